import { setImmediate as turn } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { SharedRead } from './shared-read.ts';

function setUp(patienceMs = 60_000) {
  const reads = [];
  const read = (keys) => new Promise<void>((resolve, reject) => reads.push({ keys, resolve, reject }));
  return { reads, shared: new SharedRead<string>(read, patienceMs) };
}

describe('SharedRead', () => {
  it('never answers from a read that began before the question, and gathers those who wait', async () => {
    const { reads, shared } = setUp();
    const served = [];
    const ask = (key) => shared.ask(key).then(() => served.push(key));
    void ask('a');
    await turn();
    const later = Promise.all([ask('b'), ask('c')]);
    await turn();
    expect(reads).toHaveLength(1);
    reads[0].resolve();
    await turn();
    expect([served, reads.map(({ keys }) => keys)]).toEqual([['a'], [['a'], ['b', 'c']]]);
    reads[1].resolve();
    await later;
  });

  it('fails only the callers of a read that fails', async () => {
    const { reads, shared } = setUp();
    const first = shared.ask('a');
    await turn();
    const second = shared.ask('b');
    reads[0].reject(new Error('refused'));
    await expect(first).rejects.toThrow('refused');
    await turn();
    reads[1].resolve();
    await second;
  });

  it('passes a read that hangs, whose caller can give up', async () => {
    const { reads, shared } = setUp(5);
    const giveUp = new AbortController();
    const first = shared.ask('a', giveUp.signal);
    await turn();
    void shared.ask('b');
    await expect.poll(() => reads.length).toBe(2);
    giveUp.abort();
    await expect(first).rejects.toMatchObject({ kind: 'aborted' });
  });
});
