import { toTime } from '@lastcall/api';
import { describe, expect, it } from 'vitest';
import { CROWD, DEFAULT_ORPHAN_GRACE_MS, decide, Journal } from '../src/index.ts';
import { node, pdb, pod, pool, scenario, T0 } from './fixtures.ts';

const at = (seconds) => toTime(T0 + seconds * 1000);
const settings = { clusterName: 'forecast', orphanGraceMs: DEFAULT_ORPHAN_GRACE_MS };
const assumptions = { stopMs: () => Number.POSITIVE_INFINITY };

/** Ten seconds into the drain of a pod whose last call is at 30 s, on a node whose deadline is at 60 s. */
function warned({ crowded = true, objects = [], ...options } = {}) {
  const stuck = [pod('db'), pdb('db', { maxUnavailable: 0 })];
  const s = scenario([pool({ terminationGracePeriod: '60s' }), node(), stuck, objects], { assumptions, ...options });
  s.disrupt();
  s.runTo(10);
  /** The decision at that time of a process that has been there all along. */
  const decideAt = (seconds) => {
    const journal = new Journal();
    journal.punctuality = { passAtMs: s.sim.nowMs, workloadsByMs: T0 + 60_000, overtimeUntilMs: 0 };
    const [nowMs, inFlight] = [T0 + seconds * 1000, crowded ? CROWD : CROWD - 1];
    return decide({ record: s.record(), cluster: s.cluster, journal, settings, nowMs, inFlight });
  };
  s.sim.world.put('disruptions', { ...s.record(), status: decideAt(10).status });
  return { ...s, decideAt, db: () => s.cluster.podsOn('a').find(({ name }) => name === 'db') };
}

describe('a last call', () => {
  it.each([
    ['is foretold in a crowd', {}, () => {}, true],
    ['is not foretold outside one', { crowded: false }, () => {}, false],
    ['is not foretold when another PDB has come', {}, (s) => s.add(pdb('new', { app: 'db', minAvailable: 1 })), false],
    ['is not foretold when another pod has come', {}, (s) => s.add(pod('web')), false],
    ['is not foretold when the deadline has moved', {}, (s) => s.edit({ terminationGracePeriod: '50s' }), false],
    ['is not foretold when the node has a second record', {}, (s) => s.disrupt({}, 'b'), false],
  ])('%s', (_, options, change, foretold) => {
    const s = warned(options);
    change(s);
    const decision = s.decideAt(30);
    expect(decision.effects.map(({ type }) => type)).toContain('Force');
    expect(decision).toMatchObject({ storeFirst: true, foretold });
  });

  it('that a hold overtakes is called off, and stored again before it is made', () => {
    const s = warned({ crowded: false });
    s.sim.world.put('disruptions', { ...s.record(), status: s.decideAt(30).status });
    s.annotate({ 'lastcall.sh/hold-until': at(100) });
    const { held, status } = s.decideAt(31);
    expect([held, s.status().pods[0].forcingAt, status.pods[0].forcingAt]).toEqual([true, at(30), undefined]);
  });
});

describe('a termination in a crowd', () => {
  it('is foretold at the deadline, and not before', () => {
    const s = warned();
    s.runTo(59);
    expect(s.decideAt(60)).toMatchObject({ status: { phase: 'Terminating' }, foretold: true });

    const early = warned();
    early.sim.world.remove('pods', early.db());
    early.sim.world.remove('nodes', early.cluster.node('a'));
    expect(early.decideAt(11)).toMatchObject({ status: { phase: 'Terminating' }, foretold: false });
  });
});

describe('a process that takes over after a last call', () => {
  const takeOver = (options, meanwhile) => {
    const s = warned(options);
    s.sim.restart(25_000);
    meanwhile(s);
    s.runTo(40);
    return s.status().pods[0];
  };
  const deleteAt = (seconds) => (s) => {
    s.runTo(seconds);
    const deletion = { dueAtMs: T0 + (seconds + 30) * 1000, graceSeconds: 30, byEviction: false };
    s.sim.world.put('pods', { ...s.db(), deletion });
  };
  const remove = (s) => s.sim.world.remove('pods', s.db());
  const forced = { outcome: 'Forced', pdbs: ['default/db'], at: at(30) };

  it.each([
    ['a pod deleted at its last call as forced', {}, deleteAt(30), forced],
    ['a missing pod as presumably forced', {}, remove, { ...forced, message: expect.stringContaining('presumed') }],
    ["a pod deleted before its last call as someone else's", {}, deleteAt(20), { outcome: 'Gone' }],
    ['a missing pod as gone, outside a crowd', { crowded: false }, remove, { outcome: 'Gone' }],
    ['an untouched pod as forced by itself', {}, () => {}, { ...forced, at: at(35), gracePeriodSeconds: 25 }],
    [
      'a pod whose PDB has gone as evicted',
      {},
      (s) => s.sim.world.remove('pdbs', s.cluster.pdbsIn('default')[0]),
      { outcome: 'Evicted', pdbs: undefined },
    ],
  ])('records %s', (_, options, meanwhile, entry) => {
    expect(takeOver(options, meanwhile)).toMatchObject(entry);
  });

  it('honours a cancel past the deadline, once the cloud has shown that the instance still runs', () => {
    const s = warned();
    s.sim.restart(60_000);
    s.edit({ cancel: true });
    expect([s.finish().phase, s.removals(), s.terminatedAt()]).toEqual(['Cancelled', [], undefined]);
  });
});
