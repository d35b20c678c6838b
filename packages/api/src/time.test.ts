import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseTime, toTime } from './index.ts';

const SEEDED = { seed: 7, numRuns: 3000 };

describe('parseTime', () => {
  it.each([
    ['2027-11-24T00:00:00Z', Date.UTC(2027, 10, 24)],
    ['2027-11-24t00:00:00z', Date.UTC(2027, 10, 24)],
    ['2027-11-24T01:30:00+01:30', Date.UTC(2027, 10, 24)],
    ['2027-11-24T00:00:00.250000000Z', Date.UTC(2027, 10, 24, 0, 0, 0, 250)],
    ['2028-02-29T00:00:00Z', Date.UTC(2028, 1, 29)],
  ])('reads %s', (text, ms) => {
    expect(parseTime(text)).toBe(ms);
  });

  it.each([
    '2027-11-24',
    '2027-11-24T00:00:00',
    '2027-11-24 00:00:00Z',
    '2027-02-29T00:00:00Z',
    '2027-13-01T00:00:00Z',
    '2027-11-24T25:00:00Z',
    '24/11/2027',
    '1827014400',
    '',
  ])('refuses %j', (text) => {
    expect(parseTime(text)).toBeUndefined();
  });

  it('accepts exactly the days and times that exist', () => {
    const two = (number) => String(number).padStart(2, '0');
    const fields = fc.tuple(fc.integer({ min: 1970, max: 2400 }), fc.nat(14), fc.nat(33), fc.nat(23), fc.nat(61));
    fc.assert(
      fc.property(fields, ([year, month, day, hour, minute]) => {
        const ms = Date.UTC(year, month - 1, day, hour, minute);
        const exists = new Date(ms).getUTCMonth() === month - 1 && new Date(ms).getUTCDate() === day && minute < 60;
        const text = `${year}-${two(month)}-${two(day)}T${two(hour)}:${two(minute)}:00Z`;
        expect(parseTime(text)).toBe(exists ? ms : undefined);
      }),
      SEEDED,
    );
  });

  it('answers a damaged time with a number or nothing, and never throws', () => {
    const time = '2027-11-24T09:30:00.5+01:00';
    const damage = fc.string({ unit: fc.constantFrom(...'0139:-+TZ. '), maxLength: 2 });
    fc.assert(
      fc.property(fc.nat(time.length), fc.nat(2), damage, (at, cut, text) => {
        const ms = parseTime(time.slice(0, at) + text + time.slice(at + cut));
        expect(ms === undefined || Number.isFinite(ms)).toBe(true);
      }),
      SEEDED,
    );
  });

  it('undoes toTime', () => {
    fc.assert(
      fc.property(fc.integer({ min: 0, max: Date.UTC(9999, 0) }), (ms) => {
        expect(parseTime(toTime(ms))).toBe(ms);
      }),
      SEEDED,
    );
  });
});
