import { projectPdb } from '@lastcall/core';
import { expect, it } from 'vitest';
import { inferClusterName } from './cloud-checks.ts';
import { whyNeverAllows } from './cluster-checks.ts';

it.each([
  [{ maxUnavailable: 0 }, 3, true],
  [{ maxUnavailable: '0%' }, 3, true],
  [{ maxUnavailable: '1%' }, 3, false],
  [{ minAvailable: '100%' }, 0, true],
  [{ minAvailable: '67%' }, 3, true],
  [{ minAvailable: '66%' }, 3, false],
  [{ minAvailable: 3 }, 3, true],
  [{ minAvailable: 2 }, 3, false],
  [{ minAvailable: 1 }, 0, false],
  [{ maxUnavailable: 0, selector: undefined }, 0, false],
])('says that a PDB with %j over %d pods never allows an eviction: %s', (spec, expectedPods, never) => {
  const pdb = projectPdb({ spec: { selector: {}, ...spec }, status: { expectedPods } });
  expect(whyNeverAllows(pdb) !== undefined).toBe(never);
});

const owned = (name) => ({ [`kubernetes.io/cluster/${name}`]: 'owned' });

it.each([
  [[owned('a'), { 'eks:cluster-name': 'a' }, owned('b')], 'a'],
  [[{ ...owned('a'), 'eks:cluster-name': 'a' }, owned('b')], undefined],
  [[{ Name: 'a' }], undefined],
])('infers a cluster name only where most instances agree (%#)', (tags, name) => {
  expect(inferClusterName(tags.map((each) => ({ tags: each })))).toBe(name);
});
