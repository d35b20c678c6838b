import { LABEL_KEY, LABEL_VALUE, type LabelSelector } from './selector.ts';

const SELECTOR_MAX_LENGTH = 16_384;

const FORMS = 'key=value, key!=value, key in (a,b), key notin (a,b), key or !key';
const NAME_RULE = 'at most 63 letters, digits, "-", "_" or ".", with a letter or digit at each end';
const TOKEN = /!=|==|[!=(),<>]|[^!=(),<> \t\r\n]+/g;
const SYMBOL = /^[!=(),<>]/;

export class SelectorError extends Error {}

type Requirement = NonNullable<LabelSelector['matchExpressions']>[number];

function quoted(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}...` : text);
}

class Tokens {
  readonly #text: string;
  readonly #tokens: string[];
  #index = 0;

  constructor(text: string) {
    this.#text = text;
    this.#tokens = text.match(TOKEN) ?? [];
  }

  peek(): string | undefined {
    return this.#tokens[this.#index];
  }

  accept(token: string): boolean {
    if (this.peek() !== token) return false;
    this.#index++;
    return true;
  }

  /** The next token if it is not punctuation, or else the empty string. */
  word(): string {
    const token = this.peek();
    if (token === undefined || SYMBOL.test(token)) return '';
    this.#index++;
    return token;
  }

  fail(why: string): never {
    throw new SelectorError(`${quoted(this.#text)} is not a label selector: ${why}`);
  }

  expected(what: string): never {
    const token = this.peek();
    this.fail(`expected ${what}, but ${token === undefined ? 'it ends' : `found ${quoted(token)}`}`);
  }
}

function readKey(tokens: Tokens): string {
  const key = tokens.word() || tokens.expected('a label key');
  if (LABEL_KEY.test(key)) return key;
  if (key.includes(':')) tokens.fail(`${quoted(key)} is not a label key; write key=value, not key:value`);
  return tokens.fail(`${quoted(key)} is not a label key (an optional DNS prefix and "/", then ${NAME_RULE})`);
}

function readValue(tokens: Tokens): string {
  const value = tokens.word();
  return LABEL_VALUE.test(value) ? value : tokens.fail(`${quoted(value)} is not a label value (${NAME_RULE})`);
}

function readSet(tokens: Tokens): string[] {
  if (!tokens.accept('(')) tokens.expected('values in brackets, like (a,b)');
  const values = new Set<string>();
  do values.add(readValue(tokens));
  while (tokens.accept(','));
  if (!tokens.accept(')')) tokens.expected('"," or ")"');
  return [...values];
}

function readRequirement(tokens: Tokens): Requirement | { key: string; equals: string } {
  if (tokens.accept('!')) return { key: readKey(tokens), operator: 'DoesNotExist' };
  const key = readKey(tokens);
  if (tokens.accept('=') || tokens.accept('==')) return { key, equals: readValue(tokens) };
  if (tokens.accept('!=')) return { key, operator: 'NotIn', values: [readValue(tokens)] };
  if (tokens.accept('in')) return { key, operator: 'In', values: readSet(tokens) };
  if (tokens.accept('notin')) return { key, operator: 'NotIn', values: readSet(tokens) };
  const next = tokens.peek();
  if (next === undefined || next === ',') return { key, operator: 'Exists' };
  if (next === '<' || next === '>') tokens.fail(`"${next}" is not supported; list the values, like ${key} in (1,2)`);
  return tokens.fail(`${quoted(next)} is not an operator; write ${FORMS}`);
}

/**
 * Reads what `kubectl -l` reads, except `<` and `>`, which a LabelSelector cannot hold. As there, empty text selects
 * everything: a caller that acts on the result should check `isEmptySelector`. Throws a SelectorError.
 */
export function parseSelector(text: string): LabelSelector {
  if (text.length > SELECTOR_MAX_LENGTH) {
    throw new SelectorError(`the label selector is longer than ${SELECTOR_MAX_LENGTH} characters`);
  }
  const tokens = new Tokens(text);
  if (tokens.peek() === undefined) return {};
  const labels = new Map<string, string>();
  const matchExpressions: Requirement[] = [];
  do {
    const requirement = readRequirement(tokens);
    if (!('equals' in requirement)) matchExpressions.push(requirement);
    // `a=1,a=2` selects nothing, so the second value must not replace the first.
    else if (labels.has(requirement.key)) {
      matchExpressions.push({ key: requirement.key, operator: 'In', values: [requirement.equals] });
    } else labels.set(requirement.key, requirement.equals);
  } while (tokens.accept(','));
  if (tokens.peek() !== undefined) tokens.expected('"," between requirements');
  return {
    ...(labels.size > 0 && { matchLabels: Object.fromEntries(labels) }),
    ...(matchExpressions.length > 0 && { matchExpressions }),
  };
}
