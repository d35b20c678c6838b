import { toTime } from '@lastcall/api';
import { describe, expect, it } from 'vitest';
import { forceKey, Journal } from '../src/index.ts';
import { outcomeOf } from '../src/retire/outcome.ts';
import { pod, T0 } from './fixtures.ts';

describe('a last eviction that succeeds', () => {
  const { item } = pod('db');
  const [earlier, now] = [toTime(T0), toTime(T0 + 1000)];

  it.each([
    ['Evicted', 'on a first try, whatever the snapshot expected', now, true],
    ['Evicted', "after another process's try, where the PDB allows it", earlier, false],
    ['Forced', "after another process's try, where only a deleted pod gets past the PDB", earlier, true],
  ])('is %s %s', (outcome, _, askedAt, blocked) => {
    const journal = new Journal();
    const effect = { type: 'Force', key: forceKey(item.uid), pod: item, endMs: T0 + 30_000, blocked };
    journal.finish(effect, { type: 'Told', atMs: T0 + 1000, graceSeconds: 29 }, T0 + 1000);
    const asked = { at: askedAt, gracePeriodSeconds: 30 };
    const entry = { uid: item.uid, pdbs: ['default/db'], forcingAt: now, asked };
    expect(outcomeOf(entry, item, journal, T0 + 1000).outcome).toBe(outcome);
  });
});
