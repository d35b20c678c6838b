import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DurationError, durationProblem, formatDuration, parseDuration, parseDurationOrNever } from './index.ts';

const SEEDED = { seed: 7, numRuns: 2000 };
const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

describe('parseDuration', () => {
  it.each([
    ['0s', 0],
    ['250ms', 250],
    ['90s', 90_000],
    ['1h30m', 5_400_000],
    ['1.5h', 5_400_000],
    ['1.500h', 5_400_000],
    ['720h0m0s', 2_592_000_000],
    ['30d', 2_592_000_000],
    ['2w', 1_209_600_000],
  ])('reads %s', (text, ms) => {
    expect(parseDuration(text)).toBe(ms);
  });

  it.each([
    ['86400', 'for seconds, write 24h'],
    ['1M', 'write 1m for minutes, or 30d for months'],
    ['1,5h', 'write 1.5h'],
    ['1,500s', 'write it like'],
    ['-5m', 'cannot be negative; write 5m'],
    ['30 days', 'write 30d'],
    ['1h 30min', 'write 1h30m'],
    ['24H', 'write 24h'],
    ['1h foo 2', 'write it like'],
    ['1e3s', 'write it like'],
    ['5m\n', 'write 5m'],
    ['', 'write it like'],
    ['Never', 'write it like'],
    ['99999w', 'over 100 years'],
  ])('refuses %j with the advice "%s"', (text, advice) => {
    expect(() => parseDuration(text)).toThrow(DurationError);
    expect(durationProblem(text)).toContain(advice);
  });

  it('reads Never as infinite where it is allowed', () => {
    expect(parseDurationOrNever('Never')).toBe(Number.POSITIVE_INFINITY);
    expect(() => parseDurationOrNever('never')).toThrow(DurationError);
  });

  it('gives the sum of the parts, in any order', () => {
    const part = fc.tuple(fc.stringMatching(/^[0-9]{1,3}(\.[0-9]{1,4})?$/), fc.constantFrom(...Object.keys(UNIT_MS)));
    fc.assert(
      fc.property(fc.array(part, { minLength: 1, maxLength: 3 }), (parts) => {
        const ms = parts.reduce((sum, [number, unit]) => sum + Number(number) * UNIT_MS[unit], 0);
        expect(Math.abs(parseDuration(parts.flat().join('')) - ms)).toBeLessThan(0.51);
      }),
      SEEDED,
    );
  });

  it('answers any text with whole milliseconds or a short DurationError', () => {
    const nearMiss = fc.string({ unit: fc.constantFrom(...'0159.,- smhdwMe'), maxLength: 8 });
    fc.assert(
      fc.property(fc.oneof(nearMiss, fc.string({ unit: 'binary', maxLength: 500, size: 'max' })), (text) => {
        const problem = durationProblem(text);
        if (problem === undefined) expect(parseDuration(text)).toSatisfy((ms) => Number.isInteger(ms) && ms >= 0);
        else expect(problem.length).toBeLessThan(300);
      }),
      SEEDED,
    );
  });
});

describe('formatDuration', () => {
  it.each([
    [0, '0s'],
    [-5, '0s'],
    [90_000, '1m30s'],
    [129_600_000, '36h'],
    [2_592_000_000, '30d'],
  ])('writes %d ms as %s', (ms, text) => {
    expect(formatDuration(ms)).toBe(text);
  });

  it('is undone by parseDuration', () => {
    fc.assert(
      fc.property(fc.integer({ min: 0, max: 36_500 * UNIT_MS.d }), (ms) => {
        expect(parseDuration(formatDuration(ms))).toBe(ms);
      }),
      SEEDED,
    );
  });
});
