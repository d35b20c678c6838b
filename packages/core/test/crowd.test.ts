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
  const decideAt = (seconds, { journal = new Journal(), ahead } = {}) => {
    journal.punctuality = { passAtMs: s.sim.nowMs, workloadsByMs: T0 + 60_000, overtimeUntilMs: 0 };
    const [nowMs, inFlight] = [T0 + seconds * 1000, crowded ? CROWD : CROWD - 1];
    return decide({ record: s.record(), ahead, cluster: s.cluster, journal, settings, nowMs, inFlight });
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

  it('is not foretold by a warning that was never stored', () => {
    const s = warned();
    s.add(pdb('new', { app: 'db', minAvailable: 1 }));
    expect(s.decideAt(30, { ahead: s.decideAt(20).status }).foretold).toBe(false);
  });

  it('that a hold withdraws is called off, and stored again before it is made', () => {
    const s = warned({ crowded: false });
    const journal = new Journal();
    const storeAt = (seconds) => {
      const decision = s.decideAt(seconds, { journal });
      s.sim.world.put('disruptions', { ...s.record(), status: decision.status });
      return { ...decision, forcingAt: decision.status.pods[0].forcingAt };
    };
    const force = storeAt(30).effects.find(({ type }) => type === 'Force');
    journal.start(force, T0 + 30_000);
    s.annotate({ 'lastcall.sh/hold-until': at(100) });
    expect(storeAt(31)).toMatchObject({ held: true, forcingAt: at(30) });
    journal.finish(force, { type: 'Stale' }, T0 + 32_000);
    expect(storeAt(32)).toMatchObject({ held: true, forcingAt: undefined });
    expect(storeAt(100)).toMatchObject({ held: false, forcingAt: at(100), storeFirst: true });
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

  it('presumes nothing of a disruption that was being undone', () => {
    const undoing = (s) =>
      s.sim.world.put('disruptions', { ...s.record(), status: { ...s.status(), phase: 'Undoing' } });
    expect(takeOver({}, (s) => [undoing(s), remove(s)])).toMatchObject({ outcome: 'Gone' });
  });
});

describe('a cancel that a new process finds past the deadline', () => {
  it('is honoured once the cloud has shown that the instance still runs', () => {
    let isDown = false;
    const s = warned({ fateOf: ({ type }) => ({ delayMs: 0, fails: isDown && type === 'DescribeInstance' }) });
    s.sim.restart(60_000);
    s.edit({ cancel: true });
    isDown = true;
    s.runTo(200);
    expect(s.status()).toMatchObject({ phase: 'Draining', blockers: [{ reason: 'CallFailed' }] });
    isDown = false;
    expect([s.finish().phase, s.removals(), s.terminatedAt()]).toEqual(['Cancelled', [], undefined]);
  });

  it.each([{}, { 'lastcall.sh/hold-until': at(1000) }])('is too late if it is shutting down (%j)', (annotations) => {
    const s = warned();
    s.edit({ cancel: true });
    s.annotate(annotations);
    const journal = new Journal();
    const described = { type: 'Described', instance: { id: 'i-a', state: 'shutting-down' } };
    journal.finish({ type: 'DescribeInstance', key: 'DescribeInstance' }, described, T0 + 61_000);
    const { conditions } = s.decideAt(61, { journal }).status;
    expect(conditions).toContainEqual(expect.objectContaining({ type: 'CancelRefused', status: 'True' }));
  });
});
