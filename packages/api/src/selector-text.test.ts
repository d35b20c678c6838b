import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { labelSelectorSchema, matchesSelector, parseSelector, SelectorError } from './index.ts';

const SEEDED = { seed: 7, numRuns: 1000 };
const only = (key, operator, values?) => ({ matchExpressions: [{ key, operator, ...(values && { values }) }] });

describe('parseSelector', () => {
  it.each([
    ['', {}],
    [' \t', {}],
    ['pool=general', { matchLabels: { pool: 'general' } }],
    [' pool == general ', { matchLabels: { pool: 'general' } }],
    ['pool=', { matchLabels: { pool: '' } }],
    ['a=,b=2', { matchLabels: { a: '', b: '2' } }],
    ['eks.amazonaws.com/nodegroup=ng_1.a', { matchLabels: { 'eks.amazonaws.com/nodegroup': 'ng_1.a' } }],
    ['in=notin', { matchLabels: { in: 'notin' } }],
    ['constructor=x', { matchLabels: { constructor: 'x' } }],
    ['pool!=gpu', only('pool', 'NotIn', ['gpu'])],
    ['pool in (a, b,a)', only('pool', 'In', ['a', 'b'])],
    ['pool notin(a)', only('pool', 'NotIn', ['a'])],
    ['pool in ()', only('pool', 'In', [''])],
    ['pool in (a,)', only('pool', 'In', ['a', ''])],
    ['gpu', only('gpu', 'Exists')],
    ['! gpu', only('gpu', 'DoesNotExist')],
    ['a=1,a=2', { matchLabels: { a: '1' }, ...only('a', 'In', ['2']) }],
    ['z in (a,b),pool=x', { matchLabels: { pool: 'x' }, ...only('z', 'In', ['a', 'b']) }],
  ])('reads %j', (text, selector) => {
    expect(parseSelector(text)).toEqual(selector);
  });

  it.each([
    ['pool=a,', 'expected a label key, but it ends'],
    ['=a', 'expected a label key, but found "="'],
    ['a=1 b=2', 'expected "," between requirements, but found "b"'],
    ['!a=1', 'expected "," between requirements, but found "="'],
    ['a===1', 'but found "="'],
    ['pool: general', 'write key=value, not key:value'],
    ['pool IN (a)', '"IN" is not an operator'],
    ['pool in a', 'expected values in brackets'],
    ['pool in (a b)', 'expected "," or ")", but found "b"'],
    ['pool in (a', 'but it ends'],
    ['cores>4', '">" is not supported'],
    ['pool="a"', 'is not a label value'],
    ['pool=web*', '"web*" is not a label value'],
    [`pool=${'a'.repeat(64)}`, 'at most 63'],
    ['a/b/c', 'is not a label key'],
    ['a,'.repeat(10_000), 'longer than 16384 characters'],
  ])('refuses mistake %# and says why', (text, why) => {
    expect(() => parseSelector(text)).toThrow(SelectorError);
    expect(() => parseSelector(text)).toThrow(why);
  });

  const key = fc.constantFrom('a', 'b', 'in', 'x.io/c', 'toString');
  const value = fc.constantFrom('', '1', '2', 'notin');
  const values = fc.array(value, { minLength: 1, maxLength: 3 });
  const labels = fc.dictionary(key, value);
  const has = Object.hasOwn;
  const clause = fc.oneof(
    fc.tuple(key, value).map(([k, v]) => ({ text: `${k}=${v}`, holds: (l) => l[k] === v })),
    fc.tuple(key, value).map(([k, v]) => ({ text: `${k} != ${v}`, holds: (l) => l[k] !== v })),
    fc.tuple(key, values).map(([k, v]) => ({ text: `${k} in (${v})`, holds: (l) => v.includes(l[k]) })),
    fc.tuple(key, values).map(([k, v]) => ({ text: `${k} notin (${v})`, holds: (l) => !v.includes(l[k]) })),
    key.map((k) => ({ text: k, holds: (l) => has(l, k) })),
    key.map((k) => ({ text: `!${k}`, holds: (l) => !has(l, k) })),
  );

  it('selects exactly the labels for which every clause holds', () => {
    fc.assert(
      fc.property(fc.array(clause, { maxLength: 3 }), labels, (clauses, candidate) => {
        const selector = parseSelector(clauses.map(({ text }) => text).join(','));
        expect(matchesSelector(selector, candidate)).toBe(clauses.every(({ holds }) => holds(candidate)));
      }),
      SEEDED,
    );
  });

  it('answers any text with a SelectorError or a valid selector', () => {
    const piece = fc.constantFrom(...'a b/c = == != ! , ( ) in notin < - é \u0000'.split(' '), ' ', '\n');
    let accepted = 0;
    fc.assert(
      fc.property(fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: piece, maxLength: 6 })), (text) => {
        let selector: ReturnType<typeof parseSelector>;
        try {
          selector = parseSelector(text);
        } catch (error) {
          expect(error).toBeInstanceOf(SelectorError);
          return;
        }
        if (text.trim()) accepted++;
        expect(labelSelectorSchema.safeParse(selector).success).toBe(true);
      }),
      { ...SEEDED, numRuns: 5000 },
    );
    expect(accepted).toBeGreaterThan(50);
  });
});
