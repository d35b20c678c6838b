import type { NodeDisruptionStatus } from '@lastcall/api';
import type { Disruption } from '@lastcall/core';
import type { Context } from '../context.ts';
import type { Crew } from './crew.ts';
import { storeStatus } from './records.ts';
import { Turn } from './turn.ts';

/**
 * A status that no effect waits for is stored this long after it changed, so a drain costs a few writes and not one per
 * pod. The more nodes are in flight, the longer: the API server's time then goes to the writes that are waited for.
 */
const DELAY = { leastMs: 400, perNodeMs: 10, mostMs: 5000, inLineMs: 30_000 } as const;
const PATIENCE = { leastMs: 2000, mostMs: 60_000 } as const;

/** Stores the statuses of one record, and knows when one that nothing waits for is due. */
export class StatusWriter {
  readonly #context: Context;
  readonly #crew: Crew;
  readonly #onTurn: () => void;
  #bookedAtMs: number | undefined;
  #turn: Turn | undefined;
  /** A status that was acted on and is not stored yet. Until it is, decisions go on from this one. */
  ahead: NodeDisruptionStatus | undefined;

  constructor(context: Context, crew: Crew, onTurn: () => void) {
    this.#context = context;
    this.#crew = crew;
    this.#onTurn = onTurn;
  }

  /** Books a write that nothing waits for, unless one is booked, and says when it is due. `onTurn` may say so sooner. */
  book(): number {
    const nowMs = this.#context.nowMs();
    const { leastMs, perNodeMs, mostMs, inLineMs } = DELAY;
    this.#bookedAtMs ??= nowMs + Math.min(mostMs, leastMs + perNodeMs * this.#crew.inFlight());
    if (nowMs < this.#bookedAtMs) return this.#bookedAtMs;
    this.#turn ??= new Turn(this.#crew.lateStatuses, this.#onTurn);
    return this.#turn.hasCome ? nowMs : this.#bookedAtMs + inLineMs;
  }

  /** The record shows all that there is to store. */
  settle(): void {
    this.#bookedAtMs = undefined;
    this.#turn?.end();
    this.#turn = undefined;
    this.ahead = undefined;
  }

  /**
   * False when the status is not known to be stored. A write that hangs is left behind at `neededAtMs`, before it can make
   * a deadline late. It names the version of the record, so of it and its repeat only one can succeed.
   */
  async store(record: Disruption, status: NodeDisruptionStatus, neededAtMs: number): Promise<boolean> {
    let timer: NodeJS.Timeout | undefined;
    const stored = await new Promise<boolean>((resolve, reject) => {
      const onSend = (): void => {
        if (!status.deadline) return;
        const patienceMs = Math.min(PATIENCE.mostMs, Math.max(PATIENCE.leastMs, neededAtMs - this.#context.nowMs()));
        timer ??= setTimeout(resolve, patienceMs, false);
      };
      storeStatus(this.#context, record, status, onSend).then(resolve, reject);
    }).finally(() => clearTimeout(timer));
    if (stored) this.settle();
    return stored;
  }
}
