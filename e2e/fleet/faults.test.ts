import { USERS } from '@lastcall/sandbox';
import { beforeAll, expect, it } from 'vitest';
import { startController } from '../support/lastcall.ts';
import { useWorld } from '../support/world.ts';
import { condition, fleet } from './pools.ts';

const world = useWorld({ controller: false });
let proxy = null;

beforeAll(async () => {
  proxy = await world.sandbox.apiProxy();
  world.controller = await startController(world.sandbox, { kubeconfig: proxy.kubeconfig });
});

const creating = (name) => ({
  method: 'POST',
  path: '/nodedisruptions',
  when: (_, body) => body.includes(`"${name}-`),
});
/** The hook keeps a chosen node in flight, so that it goes on using the budget. */
const ONE_STAYS = { expireAfter: '1ms', budgets: [{ nodes: 1 }], hooks: { preTerminate: ['stay'] } };

it.concurrent('starts one node of a budget of one, although its creation gets no reply and is not watched', async () => {
  const f = await fleet(world.sandbox, 'lost', 3);
  proxy.fault({ ...creating(f.name), effect: { type: 'lose-reply' }, times: 1 });
  proxy.dropWatchEvents(({ type, object }) => type === 'ADDED' && object.spec?.nodeName?.startsWith('lost-'));
  await f.start(ONE_STAYS);

  await f.eventually('a cordon', async () => (await f.records()).some(({ status }) => status?.startedAt));
  await f.until('the others to wait', ({ due, ledger }) => due === 2 && !ledger.starting);
  expect(await f.creations()).toHaveLength(1);
});

it.concurrent('creates no record until the ledger is stored, and meanwhile serves other pools', async () => {
  const [stuck, other] = await Promise.all(['stuck', 'other'].map((name) => fleet(world.sandbox, name, 1)));
  const path = '/nodepools/stuck/status';
  const fault = proxy.fault({ method: 'PUT', path, effect: { type: 'answer', status: 500 } });
  await stuck.start(ONE_STAYS);
  await stuck.eventually('a refused write', () => proxy.requests.some((request) => request.path.includes(path)));
  await other.start({ expireAfter: '1ms' });
  await other.finished(1);
  expect(await stuck.records()).toEqual([]);

  fault.clear();
  await stuck.eventually('a record', async () => (await stuck.records()).length > 0);
  const [write] = await world.sandbox.audit.entries({ user: USERS.controller, verb: 'update', name: stuck.name });
  expect(write.requestObject.status.ledger.starting).toHaveLength(1);
  expect(write.answeredMs).toBeLessThan((await stuck.creations())[0]);
});

it('chooses nothing, and says so, while it cannot watch pods', async () => {
  const f = await fleet(world.sandbox, 'blind', 1);
  await f.start({});
  const fault = proxy.fault({ method: 'GET', path: '/api/v1/pods', effect: { type: 'answer', status: 503 } });
  proxy.cutWatches('/api/v1/pods');
  await f.until('the breaker', (status) => condition(status, 'Breaker').reason === 'StaleView');
  await f.start({ expireAfter: '1ms' });
  await f.waiting('Breaker');
  expect(await f.records()).toEqual([]);

  fault.clear();
  await f.finished(1);
});
