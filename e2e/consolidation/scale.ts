// Builds a fit check and tries every node, at 500 and at 5,000 nodes of 30 pods each.
// Fails if the larger costs over 12 times as much, or if any slice of the work blocks for 100 ms.
// Usage: pnpm exec tsx e2e/consolidation/scale.ts
import { LABELS } from '@lastcall/api';
import { FitCheck, type MemoryCluster } from '@lastcall/core';
import { Dice } from '../../packages/core/src/fit/testing/dice.ts';
import {
  clusterOf,
  nodeManifest,
  type PodOptions,
  podManifest,
} from '../../packages/core/src/fit/testing/manifests.ts';
import { emptiestFirst } from '../../packages/core/src/fit/testing/random-cluster.ts';

const [MAX_RATIO, MAX_CALL_MS, RUNS] = [12, 100, 5];
const [PODS_PER_NODE, REPLICAS] = [30, 20];
const CPU_MILLIS = [100, 250, 500];

/** A third of the workloads have anti-affinity by node, and a third a spread over zones. */
function workload(index: number): PodOptions {
  const labelSelector = { matchLabels: { app: `app${index}` } };
  const apart = [{ topologyKey: 'kubernetes.io/hostname', labelSelector }];
  const spread = { topologyKey: LABELS.zone, labelSelector, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' };
  const specs = [
    {},
    { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } } },
    { topologySpreadConstraints: [spread] },
  ];
  const requests = { cpu: `${CPU_MILLIS[Math.floor(index / 3) % 3]}m`, memory: `${128 + (index % 512)}Mi` };
  return { namespace: `team${index % 50}`, requests, spec: specs[index % 3] };
}

function clusterOfSize(size: number): MemoryCluster {
  const nodes = Array.from({ length: size }, (_, index) =>
    nodeManifest(`node${index}`, {
      labels: { [LABELS.zone]: `zone${index % 3}` },
    }),
  );
  const dice = new Dice(size);
  const order = Array.from({ length: PODS_PER_NODE }, () => dice.shuffle(nodes)).flat();
  const pods = order.map(({ metadata }, index) => {
    const app = Math.floor(index / REPLICAS);
    return podManifest(`app${app}-${index}`, metadata.name, workload(app));
  });
  // As from a watch, no two objects share a string or a part until they are projected.
  return clusterOf(JSON.parse(JSON.stringify({ nodes, pods })));
}

/** Processor time, which other work on the machine does not stretch as it does the clock. */
function timed<T>(work: () => T, callsMs: number[]): T {
  const [start, startMs] = [process.cpuUsage(), performance.now()];
  const result = work();
  const { user, system } = process.cpuUsage(start);
  // The collector's threads count as processor time too, but block nothing.
  callsMs.push(Math.min((user + system) / 1000, performance.now() - startMs));
  return result;
}

function measure(cluster: MemoryCluster): { removed: number; totalMs: number; longestCallMs: number } {
  const candidates = emptiestFirst(cluster);
  const callsMs: number[] = [];
  const check = timed(() => new FitCheck(cluster, { leaving: new Set() }), callsMs);
  const removed = candidates.filter((node) => {
    const work = check.tryRemoveInSlices(node);
    for (;;) {
      const step = timed(() => work.next(), callsMs);
      if (step.done) return step.value.fits;
    }
  }).length;
  const longestCallMs = callsMs.reduce((a, b) => Math.max(a, b));
  return { removed, totalMs: callsMs.reduce((a, b) => a + b), longestCallMs };
}

function withCpu(cluster: MemoryCluster, cpuMillis: number): MemoryCluster {
  const allocatable = { cpu: `${cpuMillis}m`, memory: '64Gi', pods: '110' };
  for (const node of cluster.nodes()) cluster.tables.nodes.set({ ...node, allocatable });
  return cluster;
}

const median = (values: number[]): number => values.sort((a, b) => a - b)[values.length >> 1] ?? 0;

const [smallCluster, largeCluster] = [clusterOfSize(500), clusterOfSize(5000)];
const rows = Object.entries({ roomy: 16_000, tight: 8000, full: 5000 }).map(([load, cpuMillis]) => {
  // The sizes take turns, so that both meet the same heap and the same load on the machine.
  const runs = Array.from({ length: RUNS }, () => ({
    small: measure(withCpu(smallCluster, cpuMillis)),
    large: measure(withCpu(largeCluster, cpuMillis)),
  }));
  const smallMs = median(runs.map(({ small }) => small.totalMs));
  const largeMs = median(runs.map(({ large }) => large.totalMs));
  return {
    load,
    removed: `${runs[0]?.small.removed} / ${runs[0]?.large.removed}`,
    totalMs: `${Math.round(smallMs)} / ${Math.round(largeMs)}`,
    ratio: Number((largeMs / smallMs).toFixed(1)),
    longestCallMs: Math.round(
      Math.max(...runs.flatMap(({ small, large }) => [small.longestCallMs, large.longestCallMs])),
    ),
  };
});
console.table(rows);
if (rows.some(({ ratio, longestCallMs }) => ratio > MAX_RATIO || longestCallMs >= MAX_CALL_MS)) process.exitCode = 1;
