import { HOUR_MS, type Ledger, toMs, toTime } from '@lastcall/api';
import type { Node, Pool } from '../model/index.ts';
import type { Alarm } from './alarm.ts';
import type { Census } from './census.ts';
import type { Wait } from './wait.ts';

export const COOLDOWN_MS = HOUR_MS;
const MOST_ENTRIES = 2000;

/** For the ledger's `flying`. */
export function flyingEntries({ ownFlights }: Census): string[] {
  const uids = ownFlights.flatMap(({ node, record }) => (node && record ? node.uid : []));
  return uids.sort().slice(0, MOST_ENTRIES);
}

/** The nodes that are left alone for an hour, because their last disruption was cancelled or failed. */
export class Cooldowns {
  readonly #sinceMs = new Map<string, number>();

  constructor(pool: Pool, { members, finished, flights }: Census, alarm: Alarm) {
    const endings = [
      ...(pool.status.ledger?.cooldowns ?? []),
      ...finished
        .filter(({ status }) => status.phase !== 'Succeeded')
        .map(({ spec, status }) => ({ node: spec.nodeName, since: status.finishedAt })),
    ];
    const flying = new Set(pool.status.ledger?.flying);
    if (endings.length + flying.size === 0) return;
    const createdAtMs = new Map(members.map((node) => [node.name, node.createdAtMs]));
    for (const { node, since } of endings) {
      const sinceMs = toMs(since) ?? 0;
      // Names are reused, and a newer Node owes nothing to the one before it.
      const floorMs = this.#sinceMs.get(node) ?? createdAtMs.get(node) ?? Number.POSITIVE_INFINITY;
      if (sinceMs >= floorMs && alarm.isBefore(sinceMs + COOLDOWN_MS)) this.#sinceMs.set(node, sinceMs);
    }
    // The record ended and went while no controller could note it, so the hour counts from now.
    for (const { name, uid } of members) {
      if (!flying.has(uid) || flights.has(name) || this.#sinceMs.has(name)) continue;
      if (alarm.isBefore(alarm.nowMs + COOLDOWN_MS)) this.#sinceMs.set(name, alarm.nowMs);
    }
  }

  /** Endings before `fromMs` do not count. */
  wait(node: Node, fromMs = Number.NEGATIVE_INFINITY): Wait | undefined {
    const sinceMs = this.#sinceMs.get(node.name);
    if (sinceMs === undefined || sinceMs < fromMs) return undefined;
    const untilMs = sinceMs + COOLDOWN_MS;
    const message = `its last disruption was cancelled or failed, so it is left alone until ${toTime(untilMs)}`;
    return { cause: 'Cooldown', message, untilMs };
  }

  entries(): NonNullable<Ledger['cooldowns']> {
    return [...this.#sinceMs]
      .sort(([nameA, a], [nameB, b]) => a - b || nameA.localeCompare(nameB))
      .slice(-MOST_ENTRIES)
      .map(([node, sinceMs]) => ({ node, since: toTime(sinceMs) }));
  }
}
