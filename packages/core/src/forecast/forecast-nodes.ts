import { awaitsAdmission, type Cluster, type Disruption, isActive, type MemoryCluster } from '../model/index.ts';
import { guardNode } from '../retire/guard.ts';
import { inTurn } from '../retire/triggers.ts';
import type { ForecastOptions, NodeForecast } from './forecast.ts';
import { assumptionsFor, prepare } from './prepare.ts';
import { Recorder } from './recorder.ts';
import { Simulation } from './simulation.ts';

export interface NodesOptions extends ForecastOptions {
  /** When the nodes are disrupted. Default: `nowMs`. */
  readonly atMs?: number;
  /** In place of the pool's. For a node in flight it can bring the deadline nearer. */
  readonly gracePeriod?: string;
}

/** The record that retires the node, or is about to. */
export function recordInFlight(cluster: Cluster, nodeName: string): Disruption | undefined {
  return inTurn(cluster.disruptionsOf(nodeName)).find((record) => isActive(record) && !awaitsAdmission(record));
}

/** The records that are in flight. A Node that is being deleted gets the one that the controller would give it. */
export function recordsInFlight(simulation: Simulation): Disruption[] {
  const { cluster } = simulation.world;
  for (const node of cluster.nodes().filter(({ deletedAtMs }) => deletedAtMs !== undefined)) {
    const action = guardNode(cluster, node);
    if (action?.type === 'CreateRecord') simulation.create(action.record);
  }
  const nodeNames = new Set(cluster.disruptions().map(({ spec }) => spec.nodeName));
  return [...nodeNames].sort().flatMap((name) => recordInFlight(cluster, name) ?? []);
}

/** What would happen if these nodes were disrupted together. Those in flight go on from their records. */
export function forecastNodes(source: MemoryCluster, names: readonly string[], options: NodesOptions): NodeForecast[] {
  const { nowMs, atMs = nowMs, gracePeriod } = options;
  const cluster = prepare(source, nowMs);
  const simulation = new Simulation(cluster, {
    nowMs,
    assumptions: assumptionsFor(cluster, options),
    skipsProbes: true,
  });
  const recorder = new Recorder(simulation);
  const inFlight = new Set(recordsInFlight(simulation).map(({ spec }) => spec.nodeName));
  const disrupt = (nodeName: string): void => {
    const spec = { nodeName, terminationGracePeriod: gracePeriod };
    simulation.create({ metadata: { generateName: 'forecast-' }, spec });
  };
  const follow = (nodeNames: readonly string[]): void => {
    const records = nodeNames.flatMap((name) => recordInFlight(cluster, name) ?? []);
    if (records.length > 0) recorder.follow(records, [...inFlight, ...names]);
  };

  const isLater = atMs > nowMs;
  if (isLater) {
    follow(names.filter((name) => inFlight.has(name)));
    simulation.run(atMs);
  }
  for (const name of names) if (!inFlight.has(name) || gracePeriod !== undefined) disrupt(name);
  follow(names.filter((name) => !isLater || !inFlight.has(name)));
  simulation.runToRest();
  return recorder.forecasts().sort((a, b) => names.indexOf(a.name) - names.indexOf(b.name));
}
