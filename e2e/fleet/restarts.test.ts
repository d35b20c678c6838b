import { ANNOTATIONS } from '@lastcall/api';
import { USERS, waitFor } from '@lastcall/sandbox';
import { expect, it } from 'vitest';
import { lastcall, startController } from '../support/lastcall.ts';
import { useWorld } from '../support/world.ts';
import { fleet } from './pools.ts';

const world = useWorld({ controller: false });

it('a dry run logs once what it would choose, and writes nothing', async () => {
  const { sandbox } = world;
  const f = await fleet(sandbox, 'dry', 2);
  await f.start({ expireAfter: '1ms', budgets: [{ nodes: 1 }] });
  world.controller = await startController(sandbox, { args: ['--dry-run'] });
  const lines = (text) => world.controller.logs().filter(({ msg }) => msg.includes(text));
  await waitFor('a choice', () => lines('would be chosen').length > 0, 60_000);
  const [third] = await f.addNodes(1);
  await waitFor('a later decision', () => lines(`${third} is due`).length > 0, 60_000);
  await world.controller.kill();

  expect(lines('would be chosen')).toHaveLength(1);
  const requests = await sandbox.audit.entries({ user: USERS.controller });
  const writes = requests.filter(({ verb }) => !['get', 'list', 'watch'].includes(verb));
  expect(writes.filter(({ resource }) => resource !== 'selfsubjectaccessreviews')).toEqual([]);
  await sandbox.api.delete('NodePool', f.name);
});

it('a rate and a cooldown outlive their records and a restart (karpenter#2909)', async () => {
  const { sandbox } = world;
  const [rate, cool] = await Promise.all([fleet(sandbox, 'rate', 3), fleet(sandbox, 'cool', 1)]);
  await rate.start({ expireAfter: '1ms', ttlAfterFinished: '0s', budgets: [{ nodes: 1, per: '1h' }] });
  await cool.start({ expireAfter: '1ms', hooks: { preDrain: ['stay'] } });
  world.controller = await startController(sandbox);

  const record = await cool.eventually('a cordon', async () => (await cool.records()).find((r) => r.status?.startedAt));
  await sandbox.api.delete('NodeDisruption', record.metadata.name);
  await cool.waiting('Cooldown');
  await rate.until('one node to go', ({ nodes }) => nodes === 2);
  for (const f of [rate, cool]) await f.eventually('no record', async () => (await f.records()).length === 0);

  await world.controller.kill();
  // An edit, so that the next status is known to be the new controller's.
  for (const { name } of [rate, cool]) await sandbox.api.patch('NodePool', name, { spec: { paused: false } });
  world.controller = await startController(sandbox);
  expect(await rate.waiting('Rate')).toHaveLength(2);
  await cool.waiting('Cooldown');
  expect([(await rate.creations()).length, (await cool.creations()).length]).toEqual([1, 1]);

  await rate.start({ expireAfter: '1ms', budgets: [{ nodes: 1, per: '4s' }] });
  await rate.until('the rest to go', ({ nodes }) => nodes === 0);
  const [first, second, third] = await rate.creations();
  expect(Math.min(second - first, third - second)).toBeGreaterThan(4000 - 250);
});

it('hold --all holds every pool, and --for 0s lifts every hold', async () => {
  const { sandbox } = world;
  const f = await fleet(sandbox, 'held', 1);
  await f.start({});
  const holds = async () =>
    [...(await sandbox.api.list('NodePool')), ...(await sandbox.api.list('Node'))]
      .filter(({ metadata }) => metadata.annotations?.[ANNOTATIONS.holdUntil])
      .map(({ metadata }) => metadata.name);
  const pools = (await sandbox.api.list('NodePool')).map(({ metadata }) => metadata.name);

  await lastcall(sandbox, ['hold', '--all', '--for', '2h']);
  await lastcall(sandbox, ['hold', f.nodes[0], '--for', '2h']);
  expect(await holds()).toEqual([...pools, f.nodes[0]]);
  await lastcall(sandbox, ['hold', '--all', '--for', '0s']);
  expect(await holds()).toEqual([]);
});
