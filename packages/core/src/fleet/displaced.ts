import { type Ledger, MINUTE_MS, SECOND_MS, toMs, toTime } from '@lastcall/api';
import { type Cluster, type Disruption, isActive, isWorkload, type Pod } from '../model/index.ts';
import type { Census } from './census.ts';
import type { FleetInput } from './input.ts';
import { ITEMS_PER_SLICE, type Work } from './work.ts';

/** A controller can create the new pod before the reply to our eviction is dated, and its time is rounded down. */
const EARLY_MS = 5 * SECOND_MS;
/** How long after its old pod is gone a controller may take to create the new one. */
const LATE_MS = MINUTE_MS;
/** A pod on a dead node outlasts its grace period, until the node is gone. */
const LINGER_MS = 10 * MINUTE_MS;
/** How long a finished record is still looked at, beyond what the ledger has kept of it. */
const RECENT_MS = 2 * MINUTE_MS;
const MOST_ENTRIES = 200;

/** The pods of one workload that left one node. Its pods created in this span are taken for their replacements. */
interface Move {
  readonly pool: string | undefined;
  readonly node: string;
  readonly namespace: string;
  readonly owner: string;
  readonly fromMs: number;
  readonly untilMs: number;
  /** One of the old pods was not Ready either, so the move is not to blame if a new one is not. */
  readonly unready: boolean;
  readonly finished: boolean;
}

/** A pod that replaces one which Lastcall moved, and that is not Ready yet. */
export interface Displaced {
  readonly pod: Pod;
  readonly move: Move;
}

/** The finished records whose consequences the pool's ledger may not hold yet. */
export function recentlyFinished({ pool, nowMs }: FleetInput, { finished }: Census): Disruption[] {
  const afterMs = Math.min(nowMs - RECENT_MS, toMs(pool.status.ledger?.readUntil) ?? 0);
  return finished.filter(({ status }) => {
    const finishedAtMs = toMs(status.finishedAt) ?? 0;
    return finishedAtMs > (status.pool === pool.name ? afterMs : nowMs - RECENT_MS);
  });
}

/** `stayingUids`: the pods on the record's node that have not been asked to go. */
function movesOf(record: Disruption, stayingUids: readonly string[]): Move[] {
  const { pods = [], pool, startedAt, finishedAt } = record.status;
  const node = record.spec.nodeName;
  const staying = new Set(stayingUids);
  const startedAtMs = toMs(startedAt) ?? record.createdAtMs;
  const endMs = (toMs(finishedAt) ?? Number.POSITIVE_INFINITY) + LATE_MS;
  const moves = new Map<string, Move>();
  for (const { role, uid, owner, namespace, at, gracePeriodSeconds = 0, unready = false } of pods) {
    if (role === 'Daemon' || owner === undefined || staying.has(uid)) continue;
    const atMs = toMs(at);
    const fromMs = Math.max(startedAtMs - SECOND_MS, (atMs ?? 0) - EARLY_MS);
    const untilMs = Math.min(endMs, (atMs ?? endMs) + gracePeriodSeconds * SECOND_MS + LINGER_MS);
    const other = moves.get(owner) ?? { fromMs, untilMs, unready };
    moves.set(owner, {
      pool,
      node,
      namespace,
      owner,
      fromMs: Math.min(fromMs, other.fromMs),
      untilMs: Math.max(untilMs, other.untilMs),
      unready: unready || other.unready,
      finished: !isActive(record),
    });
  }
  return [...moves.values()];
}

/** A record's moves, with all else that they depend on. */
interface Reading {
  readonly stayingUids: readonly string[];
  readonly moves: readonly Move[];
}

/** What the last decision read. Of hundreds of nodes in flight, few change before the next. It alters no result. */
const lastReadings = new WeakMap<Cluster, ReadonlyMap<Disruption, Reading>>();

function read(cluster: Cluster, record: Disruption, last: Reading | undefined): Reading {
  const stayingUids: string[] = [];
  for (const { uid, deletion } of cluster.podsOn(record.spec.nodeName)) if (!deletion) stayingUids.push(uid);
  const holds =
    last?.stayingUids.length === stayingUids.length && last.stayingUids.every((uid, at) => uid === stayingUids[at]);
  return holds ? last : { stayingUids, moves: movesOf(record, stayingUids) };
}

function* recordedMoves(cluster: Cluster, records: readonly Disruption[]): Work<(readonly Move[])[]> {
  const last = lastReadings.get(cluster);
  const readings = new Map<Disruption, Reading>();
  for (const record of records) {
    readings.set(record, read(cluster, record, last?.get(record)));
    yield;
  }
  lastReadings.set(cluster, readings);
  return [...readings.values()].map(({ moves }) => moves);
}

function storedMoves({ cluster, pool }: FleetInput): Move[] {
  const pools = [pool, ...[...cluster.pools()].filter(({ name }) => name !== pool.name)];
  return pools.flatMap(({ name, status }) =>
    (status.ledger?.displaced ?? []).map(({ from, until, unready = false, ...names }) => ({
      ...names,
      pool: name,
      fromMs: toMs(from),
      untilMs: toMs(until),
      unready,
      finished: true,
    })),
  );
}

/** A pod that its template binds to the very node which is leaving would never be Ready, whatever the fleet did. */
function isAwaited(pod: Pod, cluster: Cluster, census: Census): boolean {
  if (pod.ready || pod.deletion || !isWorkload(pod)) return false;
  return pod.nodeName === '' || (cluster.node(pod.nodeName) !== undefined && !census.flights.has(pod.nodeName));
}

function* awaitedPods(cluster: Cluster, census: Census, namespaces: Iterable<string>): Work<Pod[]> {
  const awaited: Pod[] = [];
  for (const namespace of namespaces) {
    let seen = 0;
    for (const pod of cluster.podsIn(namespace)) {
      if (seen++ % ITEMS_PER_SLICE === 0) yield;
      if (isAwaited(pod, cluster, census)) awaited.push(pod);
    }
  }
  return awaited;
}

function ownerOf(pod: Pod): string {
  return pod.traits.owner?.uid ?? '';
}

/** A pod that several moves could account for is put down to the latest. */
function blame({ createdAtMs }: Pod, moves: readonly Move[]): Move | undefined {
  let latest: Move | undefined;
  for (const move of moves) {
    const covers = move.fromMs <= createdAtMs && createdAtMs <= move.untilMs;
    if (covers && (!latest || move.fromMs > latest.fromMs)) latest = move;
  }
  return latest;
}

/** The displaced pods of every pool, by name. */
export function* findDisplaced(input: FleetInput, census: Census, recent: readonly Disruption[]): Work<Displaced[]> {
  const { cluster } = input;
  const records = [...[...census.flights.values()].flatMap(({ record }) => record ?? []), ...recent];
  const lists = [storedMoves(input), ...(yield* recordedMoves(cluster, records))];
  const namespaces = new Set<string>();
  for (const moves of lists) for (const { namespace } of moves) namespaces.add(namespace);
  const awaited = yield* awaitedPods(cluster, census, namespaces);
  if (awaited.length === 0) return [];

  const byOwner = new Map(awaited.map((pod): [string, Move[]] => [ownerOf(pod), []]));
  for (const moves of lists) for (const move of moves) byOwner.get(move.owner)?.push(move);
  const displaced: Displaced[] = [];
  for (const [at, pod] of awaited.entries()) {
    if (at % ITEMS_PER_SLICE === 0) yield;
    const move = blame(pod, byOwner.get(ownerOf(pod)) ?? []);
    if (move && (pod.unschedulable || !move.unready)) displaced.push({ pod, move });
  }
  return displaced.sort((a, b) => a.pod.createdAtMs - b.pod.createdAtMs || (a.pod.name < b.pod.name ? -1 : 1));
}

/** What must outlive the records. A record that is still active speaks for itself. */
export function displacedEntries(displaced: readonly Displaced[]): NonNullable<Ledger['displaced']> {
  const moves = new Set(displaced.map(({ move }) => move).filter(({ finished }) => finished));
  return [...moves].slice(0, MOST_ENTRIES).map(({ node, namespace, owner, fromMs, untilMs, unready }) => ({
    node,
    namespace,
    owner,
    from: toTime(fromMs),
    until: toTime(untilMs),
    unready: unready || undefined,
  }));
}
