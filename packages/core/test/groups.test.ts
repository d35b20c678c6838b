import { isFinal, toTime } from '@lastcall/api';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { projectVolume } from '../src/index.ts';
import { pdb, pod, T0, volume } from './fixtures.ts';
import { groupScenario } from './group-model.ts';

const UNTOUCHED = { desired: 2, members: ['a', 'b'], strays: [] };
const blockedPod = [pod('db'), pdb('db', { maxUnavailable: 0 })];
const zonalPod = [
  pod('db', { claims: ['data'] }),
  ...volume('data'),
  {
    kind: 'volumes',
    item: projectVolume({ metadata: { name: 'data', labels: { 'topology.kubernetes.io/zone': 'x' } } }),
  },
];

function drifted(options, spec) {
  const scene = groupScenario(options);
  scene.disrupt({ reason: 'Drifted', ...spec });
  return scene;
}

describe('a replacement that does not come', () => {
  it.each([
    ['detached', {}],
    ['detached at the maximum', { maxSize: 2 }],
    ['detached at the minimum', { minSize: 2 }],
    ['detached from a group of fixed size', { minSize: 2, maxSize: 2 }],
    ['grown', { hasLoadBalancers: true }],
  ])('is given back after 15 minutes, with nothing cordoned: %s', (_, options) => {
    const scene = drifted({ joining: false, ...options });
    scene.runTo(899);
    expect(scene.status()).toMatchObject({ phase: 'Replacing', blockers: [{ reason: 'AwaitingReplacement' }] });
    const status = scene.finish();
    expect(status).toMatchObject({
      phase: 'Failed',
      ending: { reason: 'ReplacementNotReady' },
      replacement: { state: 'TimedOut' },
    });
    expect(status.startedAt).toBeUndefined();
    expect(scene.census()).toEqual(UNTOUCHED);
  });

  it('leaves the instance in its group, and says that the group is one larger, when nothing is ever launched', () => {
    const scene = drifted({ launching: false });
    expect(scene.finish().message).toContain('left one larger');
    expect(scene.census()).toEqual({ ...UNTOUCHED, desired: 3 });
  });

  it('does not finish while a full group has no room to take the instance back', () => {
    const scene = drifted({ launching: false, maxSize: 2 });
    scene.runTo(3600);
    expect(scene.status()).toMatchObject({ phase: 'Undoing', blockers: [{ reason: 'AwaitingLaunch' }] });
    scene.group.launching = true;
    scene.launch();
    expect(scene.finish().phase).toBe('Failed');
    expect(scene.census()).toEqual(UNTOUCHED);
  });

  it('does not keep an interruption waiting behind its undoing', () => {
    const scene = drifted({ launching: false, maxSize: 2 });
    scene.runTo(1000);
    scene.disrupt({ reason: 'Interrupted', notAfter: toTime(T0 + 1_120_000) }, 'spot');
    expect(scene.finish('spot').phase).toBe('Succeeded');
    expect(scene.terminatedAt()).toBeLessThanOrEqual(1120);
  });

  it('is not waited for once an interruption folds in', () => {
    const scene = drifted({ joining: false });
    scene.runTo(100);
    scene.disrupt({ reason: 'Interrupted', notAfter: toTime(T0 + 220_000) }, 'spot');
    expect(scene.seconds(scene.finish().startedAt)).toBe(100);
    expect(scene.census()).toEqual({ desired: 2, members: ['b', 'new1'], strays: [] });
  });

  it('gets half the time until a maintenance', () => {
    const scene = drifted({ joining: false }, { notAfter: toTime(T0 + 600_000) });
    expect(scene.seconds(scene.finish().startedAt)).toBe(300);
  });
});

it('says that a grown group stays larger when the old instance dies during the drain', () => {
  const scene = drifted({ hasLoadBalancers: true, objects: blockedPod });
  scene.runTo(200);
  scene.sim.cloud.terminate('i-a');
  expect(scene.finish().conditions).toContainEqual(expect.objectContaining({ type: 'GroupRestored', status: 'False' }));
  expect(scene.group.desiredSize).toBe(3);
});

describe('a group of fixed size', () => {
  const fixed = { minSize: 2, maxSize: 2 };

  it('gets its replacement first, with its limits untouched', () => {
    const scene = drifted(fixed);
    expect(scene.finish()).toMatchObject({ phase: 'Succeeded', replacement: { state: 'Ready' } });
    expect(scene.changes).toEqual(['Detach i-a']);
  });

  /** Cancels while the replacement holds a pod that cannot be moved, so the minimum stays lowered. */
  function halfUndone(options) {
    const scene = drifted({ ...fixed, objects: blockedPod, ...options });
    scene.runTo(100);
    scene.add(pod('db-2', { on: 'new1', annotations: { 'lastcall.sh/do-not-disrupt': 'true' } }));
    scene.edit({ cancel: true });
    scene.runTo(150);
    expect(scene.group.minSize).toBe(1);
    return scene;
  }

  it('has its minimum put back when an interruption cuts the undoing short', () => {
    const scene = halfUndone();
    scene.disrupt({ reason: 'Interrupted', notAfter: toTime(T0 + 270_000) }, 'spot');
    expect(scene.seconds(scene.finish('spot').startedAt)).toBeLessThanOrEqual(153);
    expect(scene.group.minSize).toBe(2);
  });

  it('says so, and lets the interruption start, when the minimum cannot be put back', () => {
    const scene = halfUndone({ fates: ['ok', 'ok', ...Array(9).fill('throttled')] });
    scene.disrupt({ reason: 'Interrupted', notAfter: toTime(T0 + 270_000) }, 'spot');
    expect(scene.seconds(scene.finish('spot').startedAt)).toBeLessThanOrEqual(153);
    expect(scene.status().message).toContain('set it back to 2');
  });

  it('keeps a minimum that someone else has set meanwhile', () => {
    const scene = halfUndone();
    scene.group.minSize = 0;
    scene.runTo(160);
    scene.disrupt({ reason: 'Interrupted', notAfter: toTime(T0 + 270_000) }, 'spot');
    scene.finish('spot');
    expect(scene.group.minSize).toBe(0);
  });
});

describe('zones', () => {
  const zoneOf = (name) => (name === 'a' ? 'x' : 'y');

  it('does not take a node in another zone for one that the volumes need', () => {
    const scene = drifted({ zoneOf, objects: zonalPod, launchZone: 'y' });
    expect(scene.finish().message).toContain('a new instance in x');
    expect(scene.removals()).toEqual([]);
    expect(scene.census()).toEqual(UNTOUCHED);
  });

  it('takes any zone when no volume cares', () => {
    expect(drifted({ zoneOf, launchZone: 'y' }).finish().replacement.state).toBe('Ready');
  });

  it('does not grow a group that would launch elsewhere', () => {
    const { replacement } = drifted({ zoneOf, objects: zonalPod, hasLoadBalancers: true }).finish();
    expect(replacement).toMatchObject({ state: 'Skipped', message: expect.stringContaining('another zone') });
  });
});

it.each([
  [{ nodeGroup: 'ng', maxSize: 2 }, 'managed by EKS'],
  [{ hasLoadBalancers: true, maxSize: 2 }, 'has load balancers'],
  [{ weighted: true }, 'weights'],
  [{ suspendedProcesses: ['Launch'] }, 'suspended'],
])('says why no replacement can be had first in %j', (options, why) => {
  const scene = drifted(options);
  expect(scene.finish()).toMatchObject({ phase: 'Succeeded', replacement: { message: expect.stringContaining(why) } });
  expect(scene.changes).toEqual(['Terminate i-a']);
});

it('asks for no replacement under AfterTermination, nor during a hold', () => {
  const after = drifted({ policy: { replacement: 'AfterTermination' } });
  after.finish();
  expect(after.changes).toEqual(['Terminate i-a']);

  const held = drifted();
  held.annotate({ 'lastcall.sh/hold-until': toTime(T0 + 3_600_000) });
  held.runTo(3599);
  expect(held.changes).toEqual([]);
  expect(held.finish().replacement.state).toBe('Ready');
});

describe('shrinking', () => {
  it('counts a shrink that is under way against the minimum', () => {
    const scene = groupScenario({ minSize: 1, objects: blockedPod });
    scene.disrupt({ shrink: true });
    scene.runTo(10);
    scene.disrupt({ nodeName: 'b', reason: 'Empty' }, 'b');
    expect(scene.finish('b').ending.reason).toBe('AtMinimumSize');
  });

  it('keeps the size, and says so, when the group has reached its minimum during the drain', () => {
    const scene = groupScenario({ objects: blockedPod });
    scene.disrupt({ shrink: true, terminationGracePeriod: '5m' });
    scene.runTo(10);
    scene.group.minSize = 2;
    expect(scene.finish().conditions).toContainEqual(
      expect.objectContaining({ type: 'Shrunk', reason: 'AtMinimumSize' }),
    );
    expect(scene.group.desiredSize).toBe(2);
  });

  it('says that the group was not shrunk when the instance dies during the drain', () => {
    const scene = groupScenario({ objects: blockedPod });
    scene.disrupt({ shrink: true });
    scene.runTo(10);
    scene.sim.cloud.terminate('i-a');
    expect(scene.finish().conditions).toContainEqual(expect.objectContaining({ type: 'Shrunk', status: 'False' }));
    expect(scene.group.desiredSize).toBe(2);
  });

  it('keeps the deadline while Auto Scaling does not answer', () => {
    const scene = groupScenario({ fates: Array(99).fill('dropped') });
    scene.disrupt({ shrink: true, terminationGracePeriod: '1m' });
    scene.finish();
    expect(scene.terminatedAt()).toBe(60);
  });
});

it("does not give back another disruption's replacement after its own", () => {
  const scene = drifted({ maxSize: 2 });
  scene.runTo(1);
  scene.edit({ cancel: true });
  scene.runTo(20);
  scene.disrupt({ nodeName: 'b', reason: 'Drifted' }, 'b');
  expect([scene.finish().phase, scene.finish('b').phase]).toEqual(['Cancelled', 'Succeeded']);
  expect(scene.census()).toEqual({ desired: 2, members: ['a', 'new2'], strays: [] });
});

it('leaks no instance and ends at the right size, whatever is lost, cancelled or restarted', () => {
  const second = fc.integer({ min: 0, max: 150 });
  const plan = fc.record({
    options: fc.constantFrom(
      {},
      { maxSize: 3 },
      { minSize: 3, maxSize: 4 },
      { minSize: 3, maxSize: 3 },
      { minSize: 3, maxSize: 3, joining: false },
      { joining: false },
      { hasLoadBalancers: true },
    ),
    records: fc.array(fc.record({ at: second, cancelAt: fc.option(second, { freq: 2 }) }), {
      minLength: 1,
      maxLength: 3,
    }),
    fates: fc.array(fc.constantFrom('ok', 'lost', 'dropped', 'throttled'), { maxLength: 6 }),
    lagMs: fc.constantFrom(0, 3000, 8000),
    restarts: fc.array(fc.tuple(second, fc.nat(30)), { maxLength: 4 }),
  });
  const property = fc.property(plan, ({ options, records, fates, lagMs, restarts }) => {
    const names = ['a', 'b', 'c'];
    const objects = names.map((on) => pod(`${on}-0`, { on }));
    const scene = groupScenario({ names, objects, fates: [...fates], lagMs, ...options });
    const at = (seconds, action) => scene.sim.world.agenda.at(T0 + seconds * 1000, action);
    records.forEach(({ at: startAt, cancelAt }, index) => {
      const name = names[index];
      at(startAt, () => scene.disrupt({ nodeName: name, reason: 'Drifted' }, name));
      if (cancelAt !== null) at(startAt + cancelAt, () => scene.edit({ cancel: true }, name));
    });
    for (const [seconds, down] of restarts) at(seconds, () => scene.sim.restart(down * 1000));
    scene.runTo(340);
    scene.sim.run(T0 + 3_000_000, () => [...scene.cluster.disruptions()].every(({ status }) => isFinal(status.phase)));
    scene.runTo(scene.seconds(scene.sim.nowMs) + 100);

    const statuses = [...scene.cluster.disruptions()].map(({ status }) => status);
    expect(statuses.filter(({ phase }) => !isFinal(phase))).toEqual([]);
    const { desired, members, strays } = scene.census();
    expect({ desired, running: members.length, strays }).toEqual({ desired: 3, running: 3, strays: [] });
    expect(scene.group.minSize).toBe(options.minSize ?? 0);
    const once = scene.changes.filter((each) => !each.startsWith('Terminate'));
    expect(once).toEqual([...new Set(once)]);
  });
  const growthHiddenByAShrink = {
    options: { hasLoadBalancers: true },
    records: [18, 116].map((at) => ({ at, cancelAt: null })),
    fates: ['throttled', 'throttled', 'ok', 'lost'],
    lagMs: 0,
    restarts: [[18, 11]],
  };
  fc.assert(property, { seed: 4, numRuns: 100, examples: [[growthHiddenByAShrink]] });
});
