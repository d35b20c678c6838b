import { type ApiClient, ignoring } from '../cluster/api-client.ts';
import { hasCondition } from '../cluster/objects.ts';
import { BEHAVIOUR_ANNOTATIONS, type Behaviour, delayMs } from './behaviour.ts';
import type { Pod } from './watch-pods.ts';

/** What happened to a pod's processes, as its node saw it. */
export interface PodRecord {
  namespace: string;
  name: string;
  uid: string;
  node: string;
  startedMs: number;
  readyMs?: number;
  sigtermMs?: number;
  /** The grace period that the kubelet honoured: the first that it saw. */
  graceSeconds?: number;
  exitMs?: number;
  /** `stopped` by itself after SIGTERM, `killed` when its grace ran out, or lost with its machine. */
  exit?: 'completed' | 'stopped' | 'killed' | 'machine-terminated';
}

export interface PodHost {
  api: ApiClient;
  /** The node's address while its kubelet can act, else undefined. */
  addressOf(node: string): string | undefined;
  started(record: PodRecord): void;
}

type Reported = 'unready' | 'ready' | 'Succeeded' | 'Failed';

const RETRY_MS = 200;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const NEVER = Number.POSITIVE_INFINITY;

/** Runs one pod. Each `step` derives what is due from the pod and the time, with at most one write under way. */
export class PodWorker {
  readonly node: string;
  readonly #host: PodHost;
  readonly #identity: Pick<PodRecord, 'namespace' | 'name' | 'uid'>;
  readonly #containers: { name: string; image: string }[];
  #delays: Record<keyof Behaviour, number> = { readyAfterMs: NEVER, stopAfterMs: 0, completeAfterMs: NEVER };
  #deletionGraceSeconds: number | undefined;
  #hasFinalizers = false;
  #record: PodRecord | undefined;
  #reported: Reported | undefined;
  #inApi = true;
  #writing = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(pod: Pod, host: PodHost) {
    const { namespace = '', name, uid } = pod.metadata;
    this.node = pod.spec.nodeName;
    this.#host = host;
    this.#identity = { namespace, name, uid };
    this.#containers = pod.spec.containers.map((container) => ({ name: container.name, image: container.image }));
  }

  update({ metadata, spec, status }: Pod): void {
    for (const field of Object.keys(BEHAVIOUR_ANNOTATIONS) as (keyof Behaviour)[]) {
      try {
        this.#delays[field] = delayMs(metadata.annotations, field);
      } catch (error) {
        process.emitWarning(`Pod ${metadata.namespace}/${metadata.name}: ${(error as Error).message}`);
      }
    }
    // As in a real kubelet, a grace period of 0 falls back to the pod's own.
    if (metadata.deletionTimestamp) {
      this.#deletionGraceSeconds = metadata.deletionGracePeriodSeconds || spec.terminationGracePeriodSeconds || 1;
    }
    this.#hasFinalizers = Boolean(metadata.finalizers?.length);
    if (status.phase === 'Succeeded' || status.phase === 'Failed') {
      this.#reported = status.phase;
      if (this.#record) this.#exit(this.#record, 'completed');
    } else if (this.#host.addressOf(this.node) === undefined && this.#reported === 'ready') {
      // The node lifecycle controller marks the pods of a silent node unready; a kubelet that returns corrects that.
      if (!hasCondition({ status }, 'Ready')) this.#reported = 'unready';
    }
    this.step();
  }

  /** The object is gone, but its processes run on until they exit. */
  removed(): void {
    this.#inApi = false;
    this.#deletionGraceSeconds ??= 1;
    this.step();
  }

  machineTerminated(): void {
    clearTimeout(this.#timer);
    if (this.#record) this.#exit(this.#record, 'machine-terminated');
  }

  step(): void {
    clearTimeout(this.#timer);
    const address = this.#host.addressOf(this.node);
    if (address === undefined) return;
    const finished = this.#reported === 'Succeeded' || this.#reported === 'Failed';
    if (!this.#record && !finished && this.#deletionGraceSeconds === undefined) {
      this.#record = { ...this.#identity, node: this.node, startedMs: Date.now() };
      this.#host.started(this.#record);
    }
    if (this.#record && this.#record.exit === undefined) this.#wakeAt(this.#advance(this.#record));
    if (this.#writing || !this.#inApi) return;

    const wanted = finished ? this.#reported : this.#wanted();
    const deletable = this.#deletionGraceSeconds !== undefined && (wanted === 'Succeeded' || wanted === 'Failed');
    // The last status is skipped when the object is about to vanish: it would double the cost of a large drain.
    if (wanted && wanted !== this.#reported && (!deletable || this.#hasFinalizers)) {
      this.#write(this.#report(wanted, address));
    } else if (deletable) {
      this.#write(this.#delete());
    }
  }

  /** Moves the pod's processes on to the present, and returns when they next change. */
  #advance(record: PodRecord): number {
    const nowMs = Date.now();
    const { readyAfterMs, stopAfterMs, completeAfterMs } = this.#delays;
    if (this.#deletionGraceSeconds !== undefined) {
      record.sigtermMs ??= nowMs;
      record.graceSeconds ??= this.#deletionGraceSeconds;
    }
    const sigtermMs = record.sigtermMs ?? NEVER;
    const exits = [
      { cause: 'completed', atMs: record.startedMs + completeAfterMs },
      { cause: 'stopped', atMs: sigtermMs + stopAfterMs },
      { cause: 'killed', atMs: sigtermMs + (record.graceSeconds ?? 0) * 1000 },
    ] as const;
    const first = exits.reduce((a, b) => (b.atMs < a.atMs ? b : a));
    if (first.atMs <= nowMs) {
      this.#exit(record, first.cause);
      return NEVER;
    }
    if (record.sigtermMs !== undefined) return first.atMs;
    const readyAtMs = record.startedMs + readyAfterMs;
    record.readyMs = readyAtMs <= nowMs ? (record.readyMs ?? nowMs) : undefined;
    return readyAtMs <= nowMs ? first.atMs : Math.min(first.atMs, readyAtMs);
  }

  #exit(record: PodRecord, cause: PodRecord['exit']): void {
    record.exit ??= cause;
    record.exitMs ??= Date.now();
  }

  #wanted(): Reported {
    switch (this.#record?.exit) {
      case undefined:
        if (!this.#record) return 'Failed';
        return this.#record.readyMs === undefined ? 'unready' : 'ready';
      case 'completed':
        return 'Succeeded';
      case 'stopped':
      case 'killed':
      case 'machine-terminated':
        return 'Failed';
    }
  }

  #wakeAt(timeMs: number): void {
    if (timeMs === NEVER) return;
    this.#timer = setTimeout(() => this.step(), Math.min(timeMs - Date.now(), LONGEST_TIMER_MS)).unref();
  }

  #write(write: Promise<void>): void {
    this.#writing = true;
    const resume = (): void => {
      this.#writing = false;
      this.step();
    };
    write.then(resume, () => setTimeout(resume, RETRY_MS).unref());
  }

  async #report(state: Reported, hostIP: string): Promise<void> {
    const now = new Date().toISOString();
    const startedAt = new Date(this.#record?.startedMs ?? Date.now()).toISOString();
    const running = state === 'ready' || state === 'unready';
    const ready = state === 'ready';
    const status = {
      phase: running ? 'Running' : state,
      hostIP,
      startTime: startedAt,
      conditions: [
        { type: 'Initialized', status: 'True', lastTransitionTime: startedAt },
        ...['ContainersReady', 'Ready'].map((type) => ({
          type,
          status: ready ? 'True' : 'False',
          lastTransitionTime: now,
        })),
      ],
      containerStatuses: this.#containers.map((container) => ({
        ...container,
        imageID: '',
        ready,
        started: running,
        restartCount: 0,
        state: running
          ? { running: { startedAt } }
          : { terminated: { exitCode: state === 'Succeeded' ? 0 : 137, startedAt, finishedAt: now } },
      })),
    };
    // The UID keeps the patch off a new pod of the same name.
    const patch = { metadata: { uid: this.#identity.uid }, status };
    const headers = { 'content-type': 'application/strategic-merge-patch+json' };
    await this.#host.api.request('PATCH', `${this.#path()}/status`, patch, headers).catch(ignoring(404, 422));
    this.#reported = state;
  }

  async #delete(): Promise<void> {
    const options = { gracePeriodSeconds: 0, preconditions: { uid: this.#identity.uid } };
    await this.#host.api.request('DELETE', this.#path(), options).catch(ignoring(404, 409));
    this.#inApi = false;
  }

  #path(): string {
    return `/api/v1/namespaces/${this.#identity.namespace}/pods/${this.#identity.name}`;
  }
}
