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

function movesOf(cluster: Cluster, record: Disruption): Move[] {
  const { pods = [], pool, startedAt, finishedAt } = record.status;
  const node = record.spec.nodeName;
  const staying = new Set(cluster.podsOn(node).flatMap(({ uid, deletion }) => (deletion ? [] : uid)));
  const startedAtMs = toMs(startedAt) ?? record.createdAtMs;
  const endMs = (toMs(finishedAt) ?? Number.POSITIVE_INFINITY) + LATE_MS;
  const moves = new Map<string, Move>();
  for (const { role, uid, owner, namespace, at, gracePeriodSeconds = 0, unready = false } of pods) {
    if (role === 'Daemon' || owner === undefined || staying.has(uid)) continue;
    const fromMs = Math.max(startedAtMs - SECOND_MS, (toMs(at) ?? 0) - EARLY_MS);
    const untilMs = Math.min(endMs, (toMs(at) ?? endMs) + gracePeriodSeconds * SECOND_MS + LINGER_MS);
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

/** The displaced pods of every pool, by name. */
export function* findDisplaced(input: FleetInput, census: Census, recent: readonly Disruption[]): Work<Displaced[]> {
  const { cluster } = input;
  const moves = storedMoves(input);
  for (const record of [...[...census.flights.values()].flatMap(({ record }) => record ?? []), ...recent]) {
    moves.push(...movesOf(cluster, record));
    yield;
  }
  const byOwner = new Map<string, Move[]>();
  // The latest move comes first: a pod that several could account for is put down to that one.
  for (const move of moves.sort((a, b) => b.fromMs - a.fromMs)) {
    byOwner.set(move.owner, byOwner.get(move.owner) ?? []);
    byOwner.get(move.owner)?.push(move);
  }

  const displaced: Displaced[] = [];
  for (const namespace of new Set(moves.map((move) => move.namespace))) {
    for (const [at, pod] of cluster.podsIn(namespace).entries()) {
      if (at % ITEMS_PER_SLICE === 0) yield;
      if (!isAwaited(pod, cluster, census)) continue;
      const move = byOwner
        .get(pod.traits.owner?.uid ?? '')
        ?.find(({ fromMs, untilMs }) => fromMs <= pod.createdAtMs && pod.createdAtMs <= untilMs);
      if (move && (pod.unschedulable || !move.unready)) displaced.push({ pod, move });
    }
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
