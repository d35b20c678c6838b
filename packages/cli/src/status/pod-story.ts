import { type Phase, type PodEntry, type Reason, SECOND_MS, toMs } from '@lastcall/api';
import {
  type Cluster,
  DEFAULT_READY_MS,
  type Disruption,
  forecastNodes,
  isActive,
  type MemoryCluster,
  type Pod,
  type PodForecast,
  qualifiedName,
} from '@lastcall/core';
import { type Standing, standingOf } from './standing.ts';

const SLACK_MS = 5 * SECOND_MS;

export type PodName = Pick<Pod, 'namespace' | 'name'>;

/** What one disruption did with one pod. */
export interface Episode extends Omit<PodEntry, 'owner' | 'unready' | 'forcingAt'> {
  readonly node: string;
  readonly disruption: string;
  readonly pool?: string;
  readonly reason: Reason;
  readonly phase?: Phase;
  readonly active: boolean;
  readonly startedAt?: string;
  readonly deadline?: string;
  /** Why the disruption did not succeed. */
  readonly ending?: string;
}

export interface PodStory extends PodName {
  /** The pod that has the name now. */
  readonly current?: { readonly uid: string; readonly node?: Standing; readonly forecast?: PodForecast };
  /** Of every pod that has had the name, the latest first. */
  readonly history: readonly Episode[];
  /** For a pod that exists and has no history: the removal that it seems to make up for. */
  readonly replaces?: Episode;
}

function episodeOf(record: Disruption, { owner: _, unready: __, forcingAt: ___, ...entry }: PodEntry): Episode {
  const { pool, reason = record.spec.reason, phase, startedAt, deadline, ending } = record.status;
  const context = { node: record.spec.nodeName, disruption: record.name, pool, reason, phase, startedAt, deadline };
  return { ...entry, ...context, active: isActive(record), ending: ending?.message };
}

function episodes(cluster: Cluster, matches: (entry: PodEntry) => boolean): Episode[] {
  const timeMs = ({ at, startedAt }: Episode): number => toMs(at ?? startedAt) ?? 0;
  return [...cluster.disruptions()]
    .flatMap((record) => (record.status.pods ?? []).filter(matches).map((entry) => episodeOf(record, entry)))
    .sort((a, b) => timeMs(b) - timeMs(a));
}

/** A controller makes the new pod when the old one is told to stop, or at the latest when it is gone. */
function predecessorOf(cluster: Cluster, { traits, createdAtMs, uid }: Pod): Episode | undefined {
  return episodes(cluster, (entry) => {
    const atMs = toMs(entry.at) ?? Number.POSITIVE_INFINITY;
    const inTime =
      atMs - SLACK_MS <= createdAtMs && createdAtMs <= atMs + (entry.gracePeriodSeconds ?? 0) * SECOND_MS + SLACK_MS;
    return (
      entry.uid !== uid &&
      entry.role !== 'Daemon' &&
      entry.owner !== undefined &&
      entry.owner === traits.owner?.uid &&
      inTime
    );
  })[0];
}

function outlookOf(cluster: MemoryCluster, pod: Pod, nowMs: number): NonNullable<PodStory['current']> {
  const node = cluster.node(pod.nodeName);
  const standing = node && standingOf(cluster, node, nowMs);
  if (!standing || standing.state === 'Unmanaged') return { uid: pod.uid, node: standing };
  const options = { nowMs, readyMs: DEFAULT_READY_MS, stopMs: Number.POSITIVE_INFINITY };
  const [forecast] = forecastNodes(cluster, [pod.nodeName], options);
  return { uid: pod.uid, node: standing, forecast: forecast?.pods.find(({ uid }) => uid === pod.uid) };
}

export function storyOf(cluster: MemoryCluster, { namespace, name }: PodName, nowMs: number): PodStory {
  const pod = cluster.tables.pods.get(name, namespace);
  const history = episodes(cluster, (entry) => entry.namespace === namespace && entry.name === name);
  const replaces = pod && history.length === 0 ? predecessorOf(cluster, pod) : undefined;
  return { namespace, name, current: pod && outlookOf(cluster, pod, nowMs), history, replaces };
}

/** Recorded pods that the user may have meant: by the start of the name, or in another namespace. */
export function similarNames(cluster: Cluster, { name }: PodName): string[] {
  return [...new Set(episodes(cluster, (entry) => entry.name.startsWith(name)).map(qualifiedName))];
}
