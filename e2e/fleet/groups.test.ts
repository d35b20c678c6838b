import { describe, it } from 'vitest';
import { useGroups } from '../aws/scene.ts';
import { fleet } from './pools.ts';

const world = useGroups();

async function groupFleet(name, options) {
  const f = await fleet(world.sandbox, name, 0);
  return { ...f, group: await world.aws.createGroup({ name, node: { labels: { pool: name } }, ...options }) };
}

describe.concurrent('a pool of an Auto Scaling group', () => {
  it('removes empty nodes down to its minimum size, and no further', async ({ expect }) => {
    const f = await groupFleet('least', { desired: 4, min: 2 });
    await f.start({ consolidationPolicy: 'WhenEmpty', consolidateAfter: '0s', budgets: [{ nodes: '100%' }] });

    const { kept } = await f.until('two nodes', ({ nodes, inFlight }) => nodes === 2 && inFlight === 0);
    expect(kept.map(({ cause }) => cause)).toEqual(['GroupMinimum', 'GroupMinimum']);
    expect((await f.records()).map(({ status }) => status.phase)).toEqual(['Succeeded', 'Succeeded']);
    expect(f.group.desired).toBe(2);
  });

  it('stops a roll after one node when what the group launches never joins (draino#89)', async ({ expect }) => {
    const f = await groupFleet('barren', { desired: 3 });
    f.group.joining = false;
    await f.start({ expireAfter: '1ms', replacement: 'AfterTermination', budgets: [{ nodes: 1 }] });

    expect((await f.waiting('Settling'))[0].message).toContain('a node in place of barren-');
    await f.eventually('a launch', () => f.group.launched.length === 4);
    // An edit, so that the next status is known to come after the launch.
    await world.sandbox.api.patch('NodePool', f.name, { spec: { paused: false } });
    expect(await f.waiting('Settling')).toHaveLength(2);
    expect(await f.creations()).toHaveLength(1);

    await f.group.join(f.group.launched[3]);
    await f.finished(2);
  });
});
