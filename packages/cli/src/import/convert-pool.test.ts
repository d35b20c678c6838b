import { describeProblem } from '@lastcall/api';
import { expect, it } from 'vitest';
import { convertPool } from './convert-pool.ts';

const nodeSelector = { matchLabels: { pool: 'general' } };

function convert(version, spec) {
  const metadata = { name: 'default', uid: 'theirs', annotations: { 'karpenter.sh/nodepool-hash': '1' } };
  const object = { apiVersion: `karpenter.sh/${version}`, kind: 'NodePool', metadata, spec, status: {} };
  const { pool, notes = [], problems = [] } = convertPool(object, nodeSelector);
  return { pool, notes: notes.map(describeProblem), problems: problems.map(describeProblem) };
}

it.each(['v1', 'v1beta1'])("writes out Karpenter's defaults for a bare %s pool", (version) => {
  expect(convert(version, {}).pool).toEqual({
    apiVersion: 'lastcall.sh/v1alpha1',
    kind: 'NodePool',
    metadata: { name: 'default' },
    spec: {
      nodeSelector,
      disruption: {
        expireAfter: '720h',
        consolidationPolicy: 'WhenEmptyOrUnderutilized',
        consolidateAfter: '0s',
        drift: true,
        budgets: [{ nodes: '10%' }],
      },
    },
  });
});

it('carries over every disruption setting of v1, and names all the rest', () => {
  const freeze = { nodes: '0', schedule: '0 9 * * mon-fri', duration: '8h', reasons: ['Drifted'] };
  const { pool, notes } = convert('v1', {
    weight: 1,
    template: {
      metadata: { labels: { a: 'b' } },
      spec: { expireAfter: '168h', terminationGracePeriod: '4h', requirements: [], nodeClassRef: {} },
    },
    disruption: { consolidationPolicy: 'WhenEmpty', consolidateAfter: '1m', budgets: [freeze, {}], novelty: 1 },
  });
  expect(pool.spec.disruption).toEqual({
    expireAfter: '168h',
    terminationGracePeriod: '4h',
    consolidationPolicy: 'WhenEmpty',
    consolidateAfter: '1m',
    drift: true,
    budgets: [freeze, { nodes: '10%' }],
  });
  expect(notes.map((note) => note.split(':')[0])).toEqual([
    'spec.weight',
    'spec.template.metadata.labels',
    'spec.template.spec.requirements',
    'spec.template.spec.nodeClassRef',
    'spec.disruption.novelty',
    'spec.template.spec.expireAfter',
  ]);
  expect(notes.at(-1)).toContain('add maxLifetime: 7d4h');
});

it('reads expireAfter and the old policy name where v1beta1 has them', () => {
  const { pool } = convert('v1beta1', {
    disruption: { expireAfter: 'Never', consolidationPolicy: 'WhenUnderutilized' },
  });
  expect(pool.spec.disruption).toMatchObject({ expireAfter: 'Never', consolidationPolicy: 'WhenEmptyOrUnderutilized' });
});

it('does not consolidate a static pool', () => {
  expect(convert('v1', { replicas: 3 }).pool.spec.disruption.consolidationPolicy).toBe('Never');
});

it.each([
  ['v1', { disruption: { expireAfter: '1h' } }, 'spec.disruption.expireAfter: in this apiVersion it belongs under'],
  ['v1', { template: { spec: { expireAftr: '1h' } } }, 'did you mean expireAfter?'],
  ['v1', { template: { spec: { expireAfter: 3600 } } }, 'spec.template.spec.expireAfter: "3600" is not a duration'],
  ['v1beta1', { disruption: { budgets: [{ schedule: '@daily' }] } }, 'spec.disruption.budgets[0].duration: is needed'],
  ['v1', { disruption: { budgets: [{ node: '0' }] } }, 'did you mean nodes?'],
  ['v1', { disruption: 'none' }, 'spec.disruption: must be a map'],
])("refuses a mistake under Karpenter's own field name (%#)", (version, spec, problem) => {
  expect(convert(version, spec)).toEqual({ pool: undefined, notes: [], problems: [expect.stringContaining(problem)] });
});
