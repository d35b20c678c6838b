import { defineScalarTag, FAILSAFE_SCHEMA, mergeTag, NOT_RESOLVED, nullYaml11Tag } from 'js-yaml';

const BOOLEANS = new Map([
  ...'y Y yes Yes YES true True TRUE on On ON'.split(' ').map((word) => [word, true] as const),
  ...'n N no No NO false False FALSE off Off OFF'.split(' ').map((word) => [word, false] as const),
]);

const UNSIGNED = /^(0x[0-9a-f]+|0o[0-7]+|0b[01]+|(\.[0-9]+|[0-9]+(\.[0-9]*)?)(e[-+]?[0-9]+)?)$/i;

function numberOf(source: string): number | typeof NOT_RESOLVED {
  const digits = source.replaceAll('_', '').replace(/^[-+]/, '');
  if (!UNSIGNED.test(digits)) return NOT_RESOLVED;
  const size = /^0[0-7]+$/.test(digits) ? Number.parseInt(digits, 8) : Number(digits);
  if (!Number.isFinite(size)) return NOT_RESOLVED;
  return source.startsWith('-') ? -size : size;
}

function tag(
  name: string,
  firstChars: string,
  resolve: (source: string) => unknown,
): ReturnType<typeof defineScalarTag> {
  return defineScalarTag(`tag:yaml.org,2002:${name}`, {
    implicit: firstChars !== '',
    implicitFirstChars: [...firstChars],
    resolve,
    identify: () => false,
  });
}

/**
 * Scalars as kubectl reads them, which is neither YAML 1.1 nor 1.2: `yes` and `off` are booleans and `010` is 8, but
 * `1:30` and times stay text.
 */
export const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.withTags(
  nullYaml11Tag,
  mergeTag,
  tag('bool', 'yYnNtTfFoO', (source) => BOOLEANS.get(source) ?? NOT_RESOLVED),
  tag('float', '+-.0123456789', numberOf),
  tag('int', '', numberOf),
  tag('timestamp', '', (source) => source),
  tag('binary', '', (source) => Buffer.from(source, 'base64').toString()),
);
