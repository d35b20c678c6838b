import { type Ledger, type Reason, toMs, toTime } from '@lastcall/api';
import { isActive } from '../model/index.ts';
import { type Census, recordOf, START_PATIENCE_MS, type Start } from './census.ts';
import type { FleetInput } from './input.ts';
import type { Rules } from './rules.ts';

const MOST_ENTRIES = 200;

type Entry = NonNullable<Ledger['starts']>[number];

/** The part of the ledger that rate budgets count. */
export interface Starts {
  /** Not cordoned yet, and so counted as if they started now. */
  readonly starting: readonly Start[];
  readonly starts: readonly Entry[];
}

/** Merges the closest entries of one reason into the later, which can only make a rate stricter. */
function compacted(entries: readonly Entry[]): Entry[] {
  const kept = [...entries];
  const timesMs = kept.map(({ at }) => toMs(at));
  while (kept.length > MOST_ENTRIES) {
    const latest = new Map<Reason, number>();
    let closest = { earlier: 0, later: 0, gapMs: Number.POSITIVE_INFINITY };
    for (const [later, { reason }] of kept.entries()) {
      const earlier = latest.get(reason) ?? -1;
      const gapMs = (timesMs[later] ?? 0) - (timesMs[earlier] ?? Number.NEGATIVE_INFINITY);
      if (gapMs < closest.gapMs) closest = { earlier, later, gapMs };
      latest.set(reason, later);
    }
    const [earlier, later] = [kept[closest.earlier], kept[closest.later]] as [Entry, Entry];
    kept[closest.later] = { ...later, count: earlier.count + later.count };
    kept.splice(closest.earlier, 1);
    timesMs.splice(closest.earlier, 1);
  }
  return kept;
}

/**
 * Dates each start by its cordon, so that a rate holds for cordons as well as for records. One whose record was never
 * seen is counted too: it may have run and expired while the controller was down.
 */
export function settleStarts({ cluster, pool, nowMs }: FleetInput, census: Census, rules: Rules | undefined): Starts {
  const { starting: before = [], starts = [] } = pool.status.ledger ?? {};
  const starting: Start[] = [];
  const settled: Entry[] = [];
  for (const start of before) {
    const record = recordOf(cluster, census.finished, start);
    const underWay = record && isActive(record) && census.flights.has(start.node);
    if (census.unconfirmed.includes(start) || (underWay && !record.status.startedAt && !record.status.foldedInto)) {
      starting.push(start);
      continue;
    }
    const atMs = toMs(record?.status.startedAt) ?? Math.min(nowMs, toMs(start.at) + START_PATIENCE_MS);
    settled.push({ at: toTime(atMs), reason: start.reason, count: 1 });
  }
  if (settled.length === 0) return { starting, starts };

  // A pool that is invalid for a while must find its starts again when it is mended.
  const keepMs = rules ? Math.max(0, ...rules.budgets.map(({ perMs }) => perMs ?? 0)) : Number.POSITIVE_INFINITY;
  const recent = [...starts, ...settled].filter(({ at }) => keepMs > 0 && toMs(at) + keepMs > nowMs);
  return { starting, starts: compacted(recent.sort((a, b) => toMs(a.at) - toMs(b.at))) };
}
