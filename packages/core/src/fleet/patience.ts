import { type Ledger, MINUTE_MS, toMs, toTime } from '@lastcall/api';
import type { Node, Pool } from '../model/index.ts';
import type { Alarm } from './alarm.ts';
import type { Outlook } from './pacing.ts';
import type { Wait } from './wait.ts';

/** The longest that a start waits for a PDB which others have used up, where a deadline will settle the matter. */
const LONGEST_WAIT_MS = 15 * MINUTE_MS;
/** Nodes further back in the queue begin their wait when they move up. */
const MOST_ENTRIES = 500;

/** Bounds the wait for a PDB that is blocked through no act of Lastcall's. */
export class Patience {
  readonly #stored: ReadonlyMap<string, string>;
  readonly #waiting = new Map<string, string>();
  readonly #alarm: Alarm;

  constructor(pool: Pool, alarm: Alarm) {
    this.#stored = new Map(pool.status.ledger?.blocked?.map(({ node, since }) => [node, since]));
    this.#alarm = alarm;
  }

  /** Call for every due node, whatever else holds it: its wait runs on while a window or budget is closed. */
  wait(node: Node, refusal: Outlook['refusal'], graceMs: number): Wait | undefined {
    if (!refusal || refusal.lasting) return undefined;
    const since = this.#stored.get(node.name) ?? toTime(this.#alarm.nowMs);
    const untilMs = toMs(since) + Math.min(graceMs, LONGEST_WAIT_MS);
    if (this.#waiting.size >= MOST_ENTRIES && !this.#waiting.has(node.name)) {
      return graceMs === 0 ? undefined : { cause: 'PodDisruptionBudget', message: refusal.message };
    }
    this.#waiting.set(node.name, since);
    if (!this.#alarm.isBefore(untilMs)) return undefined;
    const message = `${refusal.message}; waiting for it until ${toTime(untilMs)} at most`;
    return { cause: 'PodDisruptionBudget', message, untilMs };
  }

  entries(): NonNullable<Ledger['blocked']> {
    return [...this.#waiting].map(([node, since]) => ({ node, since }));
  }
}
