import { describe, expect, it } from 'vitest';
import { isEmptySelector, labelSelectorSchema, matchesSelector } from './index.ts';

const where = (key, operator, values?) => ({ matchExpressions: [{ key, operator, values }] });

describe('matchesSelector', () => {
  it.each([
    [{}, true],
    [{ matchLabels: { pool: 'web' } }, true],
    [{ matchLabels: { pool: 'web', zone: 'a' } }, false],
    [{ matchLabels: { blank: '' } }, true],
    [{ matchLabels: { absent: '' } }, false],
    [where('pool', 'In', ['db', 'web']), true],
    [where('absent', 'In', ['']), false],
    [where('pool', 'NotIn', ['web']), false],
    [where('absent', 'NotIn', ['web']), true],
    [where('blank', 'Exists'), true],
    [where('constructor', 'Exists'), false],
    [where('absent', 'DoesNotExist'), true],
    [where('pool', 'Like', ['web']), false],
    [{ matchLabels: { pool: 'web' }, ...where('blank', 'DoesNotExist') }, false],
  ])('says that %j selecting a web node is %s', (selector, selected) => {
    expect(matchesSelector(selector, { pool: 'web', blank: '' })).toBe(selected);
  });
});

describe('labelSelectorSchema', () => {
  it.each([
    [where('pool', 'In', [])],
    [where('pool', 'Exists', ['web'])],
    [where('pool', 'in', ['web'])],
    [{ matchLabels: { 'a b': 'c' } }],
    [{ matchLabels: { spot: true } }],
    [{ pool: 'web' }],
  ])('refuses %j', (selector) => {
    expect(labelSelectorSchema.safeParse(selector).success).toBe(false);
  });
});

it('calls a selector empty only when it has no requirement', () => {
  expect(isEmptySelector({ matchLabels: {}, matchExpressions: [] })).toBe(true);
  expect(isEmptySelector({ matchLabels: { pool: '' } })).toBe(false);
  expect(isEmptySelector(where('pool', 'Exists'))).toBe(false);
});
