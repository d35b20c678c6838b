import { waitFor } from '@lastcall/sandbox';
import { beforeAll, expect, it } from 'vitest';
import { startController } from '../support/lastcall.ts';
import { itKeepsThePromises, storedStatuses } from '../support/promises.ts';
import { useWorld } from '../support/world.ts';
import { accepted, conditionOf, entryOf, inSeconds, ms, reach, stage } from './props.ts';

// Of nodes that come due together, the first eight store their status first. Each group here is larger than that.
const world = useWorld({ proxy: true });
const GROUPS = { plain: 16, cancelled: 9, held: 9 };
const GRACE_PERIOD_SECONDS = 35;
const scenes = {};
const seen = {};

const every = (group, work) => Promise.all(group.map(work));
const forcedDeletes = async (s) =>
  accepted(await s.removals()).filter(({ kind, gracePeriodSeconds }) => kind === 'delete' && gracePeriodSeconds > 0);

async function warnAll() {
  for (const [group, length] of Object.entries(GROUPS)) {
    scenes[group] = await Promise.all(Array.from({ length }, (_, index) => stage(world, `${group}-${index}`)));
  }
  const all = Object.values(scenes).flat();
  await every(all, (s) => s.blocked('db', { graceSeconds: 15, stopAfterMs: 'never' }));
  const notAfter = inSeconds(GRACE_PERIOD_SECONDS);
  await every([...scenes.plain, ...scenes.cancelled], (s) => s.disrupt({ notAfter }));
  await every(scenes.held, (s) => s.disrupt({ terminationGracePeriod: `${GRACE_PERIOD_SECONDS}s` }));
  const isWarned = (status) => conditionOf(status, 'Crowded') && entryOf(status, 'db')?.forceAt;
  const statuses = await every(all, (s) => s.until('the warning', isWarned));
  return Math.max(...statuses.map((status) => ms(entryOf(status, 'db').forceAt)));
}

beforeAll(async () => {
  const { proxy, sandbox } = world;
  sandbox.cloud.slowShutdown(20_000);
  const lastCallMs = await warnAll();

  // Frozen, so that it meets every last call at once, with the brakes hidden from its watches.
  world.controller.signal('SIGSTOP');
  expect(proxy.stallWatches(/\/(nodes|nodedisruptions)\?/)).toBe(2);
  const hang = proxy.fault({ path: '/status', when: (_, body) => body.includes('"Forced"'), effect: { type: 'hang' } });
  await every(scenes.cancelled, (s) => s.edit({ cancel: true }));
  await every(scenes.held, (s) => s.annotateNode({ 'lastcall.sh/hold-until': inSeconds(3600) }));
  await reach(lastCallMs);
  world.controller.signal('SIGCONT');

  seen.terminated = await waitFor('a termination', () => scenes.plain.find((s) => s.terminatedAtMs()));
  await world.controller.kill();
  seen.statuses = await storedStatuses(sandbox, seen.terminated.name);
  await seen.terminated.edit({ cancel: true });
  hang.clear();
  world.controller = await startController(sandbox, { kubeconfig: proxy.kubeconfig });
  await every([...scenes.plain, ...scenes.cancelled], (s) => s.finished());
}, 180_000);

it('terminates at a shared deadline without waiting for a write', () => {
  expect(seen.statuses.at(-1).phase).toBe('Draining');
  expect(seen.terminated.terminatedAtMs()).toBeGreaterThanOrEqual(ms(seen.statuses.at(-1).deadline));
});

it('forces at a shared last call without waiting for a write', async () => {
  const waited = await every(scenes.plain, async (s) => {
    const [{ timeMs }] = await forcedDeletes(s);
    const statuses = await storedStatuses(world.sandbox, s.name);
    return statuses.some((status) => status.timeMs <= timeMs && entryOf(status, 'db')?.forcingAt);
  });
  expect(waited).toContain(false);
});

it('has every break on record, although it was killed before it could store them', async () => {
  for (const s of scenes.plain) {
    const { status } = await s.record();
    expect(entryOf(status, 'db')).toMatchObject({ outcome: 'Forced', pdbs: [`${s.name}/db`] });
  }
});

it('refuses a cancel that came after a termination that was never stored', async () => {
  const { status } = await seen.terminated.record();
  expect([status.phase, conditionOf(status, 'CancelRefused')?.reason]).toEqual(['Succeeded', 'TooLate']);
});

it.for(['cancelled', 'held'])('leaves alone the nodes that were %s unseen by its watches', async (group) => {
  for (const s of scenes[group]) expect([await forcedDeletes(s), s.terminations()]).toEqual([[], []]);
});

it('withdraws the forced deletions that are still queued when a hold comes', async () => {
  const s = await stage(world, 'queued');
  const protection = { annotations: { 'lastcall.sh/do-not-disrupt': 'true' }, graceSeconds: 3600 };
  await every(Array.from({ length: 60 }), (_, index) => s.run(`job-${index}`, protection));
  const path = /^\/api\/v1\/namespaces\/queued\/pods\/job-\d+/;
  world.proxy.fault({ path, effect: { type: 'hang' } });
  const asked = () => new Set(world.proxy.requests.flatMap((request) => path.exec(request.path) ?? [])).size;

  await s.disrupt({ terminationGracePeriod: '30m' });
  await waitFor('the forcing to begin', asked);
  await s.annotateNode({ 'lastcall.sh/hold-until': inSeconds(3600) });
  const { pods } = await s.until('the forcing to be called off', (status) =>
    status.pods?.some((pod) => !pod.forcingAt),
  );
  expect(asked()).toBeLessThan(pods.length);
});

itKeepsThePromises(world);
