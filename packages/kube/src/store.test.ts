import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { isNewer, Store } from './store.ts';

const pod = (name, version, { uid = name, node = 'n1' } = {}) => ({
  metadata: { name, namespace: 'ns', uid, resourceVersion: String(version) },
  node,
});

function setUp(project = (raw) => ({ ...raw.metadata, node: raw.node })) {
  const changes = [];
  const errors = [];
  const label = (item) => item && `${item.uid}@${item.resourceVersion}`;
  const store = new Store({
    project,
    indexes: { node: (item) => item.node },
    onChange: (before, after) => changes.push([label(before), label(after)]),
    onError: (error) => errors.push(error),
  });
  return { store, changes, errors, held: () => [...store.values()].map(label).sort() };
}

describe('Store', () => {
  it('compares versions as integers of any size', () => {
    expect(isNewer('10', '9')).toBe(true);
    expect(isNewer('9007199254740993', '9007199254740992')).toBe(true);
    expect(isNewer('7', '7')).toBe(false);
  });

  it('reports a new UID under an old name as one change, and moves it between indexes', () => {
    const { store, changes } = setUp();
    store.put(pod('a', 1));
    store.put(pod('a', 5, { uid: 'a2', node: 'n2' }));
    store.remove(pod('a', 3).metadata, '3');
    expect(changes).toEqual([
      [undefined, 'a@1'],
      ['a@1', 'a2@5'],
    ]);
    expect([store.size, store.byIndex('node', 'n1').length, store.byIndex('node', 'n2').length]).toEqual([1, 0, 1]);
  });

  it('never brings back a forgotten object, but accepts its successor', () => {
    const { store, held } = setUp();
    store.put(pod('a', 1));
    store.forget(pod('a', 1).metadata);
    store.put(pod('a', 2));
    expect(held()).toEqual([]);
    store.put(pod('a', 4, { uid: 'a2' }));
    store.forget(pod('a', 1).metadata);
    expect(held()).toEqual(['a2@4']);
  });

  it('keeps what was written after a list, and refuses what the list showed to be gone', () => {
    const { store, held } = setUp();
    for (const raw of [pod('gone', 1), pod('listed', 2), pod('later', 11)]) store.put(raw);
    store.finishFullList(new Set(['listed']), '10');
    store.put(pod('brief', 5));
    expect(held()).toEqual(['later@11', 'listed@2']);
  });

  it('takes back an object that left a slice without being deleted', () => {
    const { store, held } = setUp();
    store.put(pod('a', 1));
    store.sweep(store.byIndex('node', 'n1'), new Set(), '10');
    store.put(pod('a', 3));
    expect(held()).toEqual([]);
    store.put(pod('a', 11, { node: 'n2' }));
    expect(held()).toEqual(['a@11']);
  });

  it('accepts older versions after the cluster was restored from a backup', () => {
    const { store, held } = setUp();
    store.put(pod('a', 90));
    store.finishFullList(new Set(['a']), '100');
    store.rewind('50');
    store.put(pod('a', 40));
    expect(held()).toEqual(['a@40']);
  });

  it('keeps the last good version of an object that cannot be projected, unless it was replaced', () => {
    const { store, held, errors } = setUp((raw) => {
      if (raw.node === 'bad') throw new Error('bad');
      return raw.metadata;
    });
    store.put(pod('a', 1));
    store.put(pod('a', 2, { node: 'bad' }));
    expect(held()).toEqual(['a@1']);
    store.put(pod('a', 4, { uid: 'a2', node: 'bad' }));
    expect([held(), errors.length]).toEqual([[], 2]);
  });

  it('ends up true and never goes back in time, however replies interleave with the watch', () => {
    const step = fc.record({ name: fc.constantFrom('a', 'b'), deletes: fc.boolean(), replyAt: fc.nat(30) });
    fc.assert(
      fc.property(fc.array(step, { maxLength: 25 }), (steps) => {
        const live = new Map();
        const history = steps.map(({ name, deletes, replyAt }, index) => {
          const deleted = deletes && live.has(name);
          const raw = pod(name, index + 1, { uid: live.get(name)?.metadata.uid ?? `${name}${index}` });
          if (deleted) live.delete(name);
          else live.set(name, raw);
          return { raw, deleted, replyAt };
        });
        const { store, held, changes } = setUp();
        for (let tick = 0; tick <= 30; tick++) {
          const event = history[tick];
          if (event?.deleted) store.remove(event.raw.metadata, event.raw.metadata.resourceVersion);
          else if (event) store.put(event.raw);
          for (const { raw, replyAt } of history) if (replyAt === tick) store.put(raw);
        }
        expect(held()).toEqual(
          [...live.values()].map(({ metadata }) => `${metadata.uid}@${metadata.resourceVersion}`).sort(),
        );
        expect(store.byIndex('node', 'n1')).toHaveLength(live.size);
        for (const name of ['a', 'b']) {
          const versions = changes.flatMap(([, after]) =>
            after?.startsWith(name) ? [Number(after.split('@')[1])] : [],
          );
          expect(versions).toEqual([...new Set(versions)].sort((x, y) => x - y));
        }
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});
