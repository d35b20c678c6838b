import { isFinal, NEVER_MS, type PodEntry, toMs } from '@lastcall/api';
import { type Disruption, isLeading, type Pod, pdbsOf, qualifiedName } from '../model/index.ts';
import { scheduleOf } from '../retire/deadline.ts';
import { pdbObstacle } from '../retire/evictions.ts';
import { hooksOn } from '../retire/marks.ts';
import type { NodeForecast, NodeWait, PodForecast } from './forecast.ts';
import { forecastPod } from './pod-fate.ts';
import type { PodRequest } from './sim-api.ts';
import type { Simulation } from './simulation.ts';
import { type Latest, worstCase } from './worst-case.ts';

const WAIT_KINDS: ReadonlySet<string> = new Set(['Hook', 'Hold', 'Volume', 'LoadBalancer']);

/** What has been seen of one disruption. */
interface Track {
  record: Disruption;
  readonly existed: boolean;
  readonly pods: readonly Pod[];
  readonly stored: readonly PodEntry[];
  readonly latest: ReadonlyMap<string, Latest>;
  /** By the UID of a pod. */
  readonly obstacles: Map<string, string>;
  readonly waits: Map<string, NodeWait>;
  readonly hooks: Set<string>;
}

function byTime(a: PodForecast, b: PodForecast): number {
  const rank = ({ action }: PodForecast): number => ['stop', 'leave'].indexOf(action);
  // Two times that are both never differ by NaN, which passes on to the next key.
  return a.expectedMs - b.expectedMs || rank(a) - rank(b) || (qualifiedName(a) < qualifiedName(b) ? -1 : 1);
}

/** Watches disruptions in a simulation, and turns what happens to them into forecasts. */
export class Recorder {
  readonly #simulation: Simulation;
  readonly #existing: ReadonlySet<string>;
  /** By the UID of the record. */
  readonly #tracks = new Map<string, Track>();

  constructor(simulation: Simulation) {
    this.#simulation = simulation;
    this.#existing = new Set(simulation.world.cluster.disruptions().map(({ uid }) => uid));
    simulation.world.subscribe((change) => {
      if (change.kind === 'disruptions' && change.after) this.#see(change.after);
    });
  }

  /** Follows these records from now on. `rivals` names other nodes whose drains compete with theirs. */
  follow(records: readonly Disruption[], rivals: readonly string[] = []): void {
    const { world, nowMs } = this.#simulation;
    const latest = worstCase(world.cluster, [...records.map(({ spec }) => spec.nodeName), ...rivals], nowMs);
    for (const record of records) {
      this.#tracks.set(record.uid, {
        record,
        existed: this.#existing.has(record.uid),
        pods: world.cluster.podsOn(record.spec.nodeName),
        stored: record.status.pods ?? [],
        latest,
        obstacles: new Map(),
        waits: new Map(),
        hooks: new Set(),
      });
      this.#see(record);
    }
  }

  /** In the order in which they were followed. One that folded into another is told of by that one. */
  forecasts(): NodeForecast[] {
    const requests = new Map<string, PodRequest[]>();
    for (const request of this.#simulation.api.requests) {
      requests.set(request.pod.uid, [...(requests.get(request.pod.uid) ?? []), request]);
    }
    return [...this.#tracks.values()]
      .filter(({ record }) => !record.status.foldedInto)
      .map((track) => this.#forecast(track, requests));
  }

  #see(record: Disruption): void {
    const track = this.#tracks.get(record.uid);
    if (!track) return;
    const { nowMs } = this.#simulation;
    const { pods = [], blockers = [] } = record.status;
    track.record = record;
    const node = this.#simulation.world.cluster.node(record.spec.nodeName);
    for (const hook of [...hooksOn(node, 'preDrain'), ...hooksOn(node, 'preTerminate')]) track.hooks.add(hook);
    for (const { uid, outcome, message, pdbs } of pods) {
      const isAboutPdbs = pdbs !== undefined && message?.includes(pdbs[0] ?? '');
      if (!outcome && message && !isAboutPdbs) track.obstacles.set(uid, message);
    }
    const holding = isLeading(record) ? blockers.filter(({ kind }) => WAIT_KINDS.has(kind)) : [];
    const keys = holding.map(({ kind, name }) => `${kind} ${name}`);
    for (const [key, wait] of track.waits) {
      if (wait.untilMs === NEVER_MS && !keys.includes(key)) track.waits.set(key, { ...wait, untilMs: nowMs });
    }
    for (const { kind, name, message } of holding) {
      const fromMs = track.waits.get(`${kind} ${name}`)?.fromMs ?? nowMs;
      track.waits.set(`${kind} ${name}`, { kind, name, message, fromMs, untilMs: NEVER_MS });
    }
  }

  #forecast(track: Track, requests: ReadonlyMap<string, readonly PodRequest[]>): NodeForecast {
    const { cluster } = this.#simulation.world;
    const { name, spec, status } = track.record;
    const { phase = 'Pending', policy } = status;
    const { workloadsByMs, deadlineMs } = scheduleOf(status);
    const terminateMs = toMs(status.timeline?.find((entry) => entry.phase === 'Terminating')?.at) ?? NEVER_MS;
    const end = terminateMs < NEVER_MS || phase === 'Succeeded' ? 'terminated' : isFinal(phase) ? 'undone' : 'never';
    const pods = track.pods.map((pod) =>
      forecastPod({
        pod,
        policy,
        stored: track.stored.find(({ uid }) => uid === pod.uid),
        requests: requests.get(pod.uid) ?? [],
        obstacle: track.obstacles.get(pod.uid),
        refusing: pdbObstacle(pod, pdbsOf(cluster, pod))?.pdbs ?? [],
        latest: track.latest.get(pod.uid),
        deadlineMs,
        end,
      }),
    );
    return {
      name: spec.nodeName,
      pool: status.pool,
      reason: status.reason ?? spec.reason,
      recordUID: track.record.uid,
      record: track.existed ? name : undefined,
      startMs: toMs(status.startedAt) ?? NEVER_MS,
      workloadsByMs,
      deadlineMs,
      terminateMs,
      phase,
      message: phase === 'Succeeded' ? undefined : status.message,
      warnings: (status.conditions ?? []).filter(({ type }) => type === 'GraceCut').map(({ message }) => message),
      hooks: [...track.hooks],
      waits: [...track.waits.values()].filter(({ fromMs, untilMs }) => untilMs > fromMs),
      pods: pods.sort(byTime),
    };
  }
}
