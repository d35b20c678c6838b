import type { CloudFacts } from '../cloud/index.ts';
import type { NodeStanding } from '../fleet/index.ts';
import { type MemoryCluster, membershipOf, type Node, type Pool } from '../model/index.ts';
import { ELSEWHERE } from './assumptions.ts';
import type { ForecastOptions, NodeForecast } from './forecast.ts';
import { recordsInFlight } from './forecast-nodes.ts';
import { assumptionsFor, prepare } from './prepare.ts';
import { Recorder } from './recorder.ts';
import { SimulatedCapacity } from './sim-capacity.ts';
import { SimulatedFleet } from './sim-fleet.ts';
import { Simulation } from './simulation.ts';

/** Nobody reads more starts than this, and more effort would keep the user waiting. */
const MOST_STARTS = 500;
const MOST_EFFORT = 500_000;

export interface StartForecast extends NodeForecast {
  /** The ground for retiring the node; absent for one that was in flight already. */
  readonly why: string | undefined;
  /** The last thing that held it back. */
  readonly waitedFor: string | undefined;
}

export interface PoolForecast {
  readonly name: string;
  readonly nodesBefore: number;
  /** What the pool's status says at the end. */
  readonly message: string | undefined;
  /** The nodes that are not sure to be gone by maxLifetime at some point. */
  readonly overdue: string | undefined;
  /** Where each node stands at the end. */
  readonly standings: readonly NodeStanding[];
}

export interface FleetForecast {
  /** Earlier than asked for, when the forecast was cut short. */
  readonly untilMs: number;
  readonly pools: readonly PoolForecast[];
  /** In the order of their starts. */
  readonly nodes: readonly StartForecast[];
}

/** Without the cloud, the only drift that is known is what the controller has reported. */
function reportedFacts(cluster: MemoryCluster): CloudFacts {
  const waiting = cluster.pools().flatMap(({ status }) => status.waiting ?? []);
  const drifted = new Set(
    waiting.flatMap(({ node, reason }) => (reason === 'Drifted' ? cluster.node(node)?.instanceId : [])),
  );
  return {
    instance: (id) => ({
      launchedAtMs: Number.POSITIVE_INFINITY,
      protectedFromScaleIn: false,
      drift: drifted.has(id) ? 'the controller reports it as drifted' : undefined,
    }),
  };
}

/** What the pools will start until `untilMs`, and how each of those drains will go. */
export function forecastPools(source: MemoryCluster, untilMs: number, options: ForecastOptions): FleetForecast {
  const cluster = prepare(source, options.nowMs);
  let capacity: SimulatedCapacity | undefined;
  const simulation = new Simulation(cluster, {
    nowMs: options.nowMs,
    assumptions: { ...assumptionsFor(cluster, options), place: (_pod, old) => capacity?.place(old) ?? ELSEWHERE },
    skipsProbes: true,
  });
  capacity = new SimulatedCapacity(simulation.world);
  const recorder = new Recorder(simulation);
  recorder.follow(recordsInFlight(simulation));
  const overdue = new Map<string, string>();
  const noteOverdue = (pool: Pool): void => {
    const condition = pool.status.conditions?.find(({ type, status }) => type === 'Overdue' && status === 'True');
    if (condition && !overdue.has(pool.name)) overdue.set(pool.name, condition.message);
  };
  simulation.world.subscribe(({ kind, after }) => void (kind === 'pools' && after && noteOverdue(after)));
  const fleet = new SimulatedFleet(simulation, {
    cloud: reportedFacts(cluster),
    onStart: ({ record }) => recorder.follow([record]),
  });

  simulation.run(untilMs, () => fleet.starts.length >= MOST_STARTS || fleet.effort > MOST_EFFORT);
  const reachedMs = simulation.nowMs;
  fleet.stop();
  simulation.runToRest();

  const pools = [...fleet.decisions].map(([name, { status, nodes }]) => ({
    name,
    nodesBefore: source.nodes().filter((node) => poolOf(source, node) === name).length,
    message: status.message,
    overdue: overdue.get(name),
    standings: nodes,
  }));
  const starts = new Map(fleet.starts.map((start) => [start.record.uid, start]));
  const nodes = recorder.forecasts().map((node) => {
    const start = starts.get(node.recordUID);
    return { ...node, why: start?.why, waitedFor: start?.waitedFor?.message };
  });
  return { untilMs: reachedMs, pools: pools.sort((a, b) => (a.name < b.name ? -1 : 1)), nodes };
}

function poolOf(cluster: MemoryCluster, node: Node): string | undefined {
  const membership = membershipOf(cluster, node);
  return membership.type === 'Managed' ? membership.pool.name : undefined;
}
