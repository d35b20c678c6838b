import { choose, isSameJson, taintsWhenDue, Witness } from '../../src/index.ts';
import { node, scenario } from '../fixtures.ts';
import { changed } from './builders.ts';

/** As the scheduler does: no second pod of an app on a node, due nodes last, and then the emptiest. */
function schedule(cluster, pod) {
  let best = { score: Number.POSITIVE_INFINITY, name: undefined };
  for (const { name, ready, cordoned, taints } of cluster.nodes()) {
    const floor = taints.length > 0 ? 1000 : 0;
    if (!ready || cordoned || floor >= best.score) continue;
    const pods = cluster.podsOn(name);
    if (floor + pods.length < best.score && !pods.some(({ labels }) => labels.app === pod.labels.app)) {
      best = { score: floor + pods.length, name };
    }
  }
  return best.name;
}

/**
 * The chooser and the real drain on one virtual clock, in a controller that can crash. Each node that goes is replaced
 * `joinMs` later. `lagMs` is how long a change waits for its decision; `dies` kills the controller between storing a
 * ledger and creating its records, and says for how long.
 */
export function runningFleet(objects, { assumptions, joinMs = 120_000, lagMs = () => 1000, dies = () => 0 } = {}) {
  const place = (pod) => schedule(cluster, pod);
  const running = scenario(objects, { assumptions: { place, ...assumptions } });
  const { sim, cluster } = running;
  const { world } = sim;
  let history = new Witness(sim.nowMs);
  let bookedAtMs = Number.POSITIVE_INFINITY;

  function book(wantedAtMs) {
    const atMs = Math.max(wantedAtMs, history.sinceMs);
    if (atMs >= bookedAtMs) return;
    bookedAtMs = atMs;
    world.agenda.at(atMs, () => {
      if (bookedAtMs !== atMs) return;
      bookedAtMs = Number.POSITIVE_INFINITY;
      for (const { name } of cluster.pools()) if (sim.nowMs >= history.sinceMs) decide(cluster.pool(name));
    });
  }

  function crash(downMs) {
    if (sim.nowMs < history.sinceMs) return;
    sim.restart(downMs);
    history = new Witness(sim.nowMs + downMs);
    bookedAtMs = Number.POSITIVE_INFINITY;
    book(sim.nowMs);
  }

  function decide(pool) {
    history.forget(cluster, sim.nowMs);
    const { status, effects, wakeAtMs } = choose({ cluster, pool, history, nowMs: sim.nowMs });
    book(wakeAtMs);
    if (!isSameJson(status, pool.status)) cluster.tables.pools.set({ ...pool, status });
    const downMs = effects.some(({ type }) => type === 'Create') && dies();
    if (downMs) return crash(downMs);
    for (const { type, node, due, manifest } of effects) {
      if (type === 'Create') sim.create(manifest);
      else sim.api.patchNode(cluster.node(node.name), { spec: { taints: taintsWhenDue(node, due) } });
    }
  }

  world.subscribe(({ kind, before, after }) => {
    if (kind === 'nodes' && !after) {
      world.agenda.after(joinMs, () => {
        running.add(changed(node(`new${world.serial()}`, { labels: before.labels }), { createdAtMs: sim.nowMs }));
        sim.pods.reschedule();
      });
    }
    if (sim.nowMs < history.sinceMs) return;
    if (kind === 'pods') history.sawPod(before, after, sim.nowMs);
    if (kind === 'disruptions') history.sawRecord(before, after, sim.nowMs);
    book(kind === 'disruptions' && !before ? sim.nowMs + 200 : nextLook());
  });
  let lookAtMs = 0;
  const nextLook = () => {
    if (lookAtMs <= sim.nowMs) lookAtMs = sim.nowMs + lagMs();
    return lookAtMs;
  };
  book(sim.nowMs);
  return { ...running, crash, ...observe(sim) };
}

/** What an outsider sees. It reads Nodes, records and requests, and calls nothing of the chooser's. */
function observe({ world, api }) {
  const { cluster } = world;
  const starts = [];
  const cordons = [];
  world.subscribe(({ kind, before, after }) => {
    const atMs = world.agenda.nowMs;
    if (kind === 'nodes' && after?.cordoned && !before.cordoned) cordons.push({ atMs, node: after });
    if (kind !== 'disruptions' || before || !after.chosenBy) return;
    const node = cluster.node(after.spec.nodeName);
    const members = cluster.nodes().filter(({ labels }) => labels.pool === node.labels.pool);
    const leaving = members.filter(({ name }) => cluster.disruptionsOf(name).some(({ status }) => !status.finishedAt));
    const unavailable = members.filter((member) => !member.ready || leaving.includes(member)).length;
    starts.push({ atMs, node, reason: after.spec.reason, size: members.length, leaving, unavailable });
  });
  return {
    starts,
    cordons,
    forced: () => api.requests.filter(({ verb, pdbs }) => verb === 'delete' && pdbs.length > 0),
  };
}
