import { formatDuration } from '@lastcall/api';
import { type Cluster, DEFAULT_ASSUMPTIONS, type ForecastOptions, type NodeForecast } from '@lastcall/core';

/** What a forecast takes for granted, leaving out what has no bearing on these nodes. */
export function assumptionsOf(cluster: Cluster, nodes: readonly NodeForecast[], options: ForecastOptions): string[] {
  const { readyMs, stopMs } = options;
  const waitsFor = (kind: string): boolean => nodes.some(({ waits }) => waits.some((wait) => wait.kind === kind));
  const pods = nodes.flatMap(({ name }) => cluster.podsOn(name));
  const isGuarded = nodes.some((node) => node.pods.some(({ blockedBy }) => blockedBy.length > 0));
  return [
    Number.isFinite(readyMs)
      ? `A replacement pod finds a node and is Ready after ${formatDuration(readyMs)} (--ready-after).`
      : 'No replacement pod becomes Ready (--ready-after).',
    Number.isFinite(stopMs)
      ? `A pod exits after ${formatDuration(stopMs)}, or when its grace ends (--stop-after).`
      : 'A pod takes its whole grace period to exit (--stop-after).',
    (isGuarded || pods.some(({ ready, phase }) => !ready && phase === 'Running')) &&
      'No PDB is edited, and a pod that is running but not Ready stays so.',
    nodes.some((node) => node.pods.some(({ note }) => note?.startsWith('protected'))) && 'No pod finishes by itself.',
    nodes.some(({ name }) => cluster.node(name)?.ready === false) && 'The kubelet of a node that is not Ready is dead.',
    waitsFor('Volume') && `A volume detaches ${formatDuration(DEFAULT_ASSUMPTIONS.detachMs)} after its pod is gone.`,
    nodes.some(({ hooks }) => hooks.length > 0) && 'Nobody removes a hook.',
    'AWS is not read: each instance passes verification and is in no group.',
  ].filter((line) => line !== false);
}

export function poolAssumptionsOf(
  cluster: Cluster,
  nodes: readonly NodeForecast[],
  options: ForecastOptions,
): string[] {
  return [
    'Workloads keep their size, and no node fails or is added.',
    'A retired node is replaced at once by one like it, shown as NAME+1, unless it was Empty or Underutilized.',
    [...cluster.nodes()].some(({ createdAtMs }) => createdAtMs === 0) &&
      'A Node without a creationTimestamp is new at the start.',
    [...cluster.pools()].some(({ spec }) => spec?.disruption?.drift) &&
      "Only the nodes that a pool's status lists as Drifted have drifted.",
    ...assumptionsOf(cluster, nodes, options),
  ].filter((line) => line !== false);
}
