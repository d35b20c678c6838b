import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { isFinal, SECOND_MS } from '@lastcall/api';
import { type Decision, type Disruption, decide, type Effect, Journal, type Outcome } from '@lastcall/core';
import type { Context } from '../context.ts';
import { carryOut, URGENT } from './carry-out.ts';
import { type Convoy, type Departure, hasTime } from './convoy.ts';
import type { PodRemover } from './pod-remover.ts';
import { deleteExpired, isPinned, setPinned, storeStatus } from './records.ts';

/**
 * A status that no effect waits for is stored this long after it changed, so a drain costs a few writes and not one per
 * pod. The more nodes are in flight, the longer: the API server's time then goes to the writes that are waited for.
 */
const STATUS_DELAY = { leastMs: 400, perNodeMs: 10, mostMs: 5000, behindForcesMs: 15_000 } as const;
const STORE_PATIENCE = { leastMs: 2000, mostMs: 60_000 } as const;
const CONFIRMED_FOR_MS = 2000;
const CONFIRM_TIMEOUT_MS = 400;

/** What a runner needs of the loop that it is part of. */
export interface Crew {
  readonly pods: PodRemover;
  readonly convoy: Convoy;
  inFlight(): number;
}

/** Acts on the decisions for one record. Effects run in the background, so that a call that hangs delays no deadline. */
export class RecordRunner {
  readonly #context: Context;
  readonly #crew: Crew;
  readonly #onOutcome: (effect: Effect) => void;
  readonly #running = new Set<Promise<void>>();
  #journal = new Journal();
  /** The machine that the journal's answers are about. */
  #target: Decision['status']['target'];
  #storeAtMs: number | undefined;
  #departure: Departure | undefined;
  #confirmedAtMs = 0;
  #stopped = false;

  constructor(context: Context, crew: Crew, onOutcome: (effect: Effect) => void) {
    this.#context = context;
    this.#crew = crew;
    this.#onOutcome = onOutcome;
  }

  /**
   * Decides and acts once. Each write to the record shows in the snapshot and so brings another step. Undefined means that
   * the decision was overtaken and not acted on.
   */
  async step(record: Disruption): Promise<Pick<Decision, 'wakeAtMs' | 'interests'> | undefined> {
    const context = this.#context;
    const decision = this.#decide(record);
    if (decision.record === 'pinned' && !isPinned(record) && !record.deleted) {
      await setPinned(context, record, true);
      return undefined;
    }

    const commitAtMs = this.#commitAtMs(decision, record);
    if (context.nowMs() < commitAtMs) return { ...decision, wakeAtMs: Math.min(decision.wakeAtMs, commitAtMs) };

    if (isIrreversible(decision, record) && context.nowMs() - this.#confirmedAtMs > CONFIRMED_FOR_MS) {
      // A watch can fall silent without failing, and must not hide a hold. The deadline does not wait on the answer.
      // Nor is a slow read cancelled at once: that would close its connection, and a busy server has no time for handshakes.
      const options = { ...URGENT, signal: AbortSignal.timeout(CONFIRMED_FOR_MS) };
      const reading = context.cluster.rereadMembership(record.spec.nodeName, options).catch(() => undefined);
      await Promise.race([reading, sleep(CONFIRM_TIMEOUT_MS)]);
      this.#confirmedAtMs = context.nowMs();
      return this.step(record);
    }

    const isDue = decision.storeFirst || isFinal(record.status.phase) || context.nowMs() >= this.#dueAtMs();
    // Comparing costs as much as deciding, and a status that is known to wait needs none.
    const changed = !isDue || differs(decision, record);
    if (!changed) this.#storeAtMs = undefined;
    if (changed && decision.storeFirst && !(await this.#store(record, decision))) return undefined;
    this.#journal.punctuality = decision.punctuality;
    for (const effect of decision.effects) this.#launch(record, decision, effect);

    if (changed && !decision.storeFirst) {
      const { leastMs, perNodeMs, mostMs } = STATUS_DELAY;
      this.#storeAtMs ??= context.nowMs() + Math.min(mostMs, leastMs + perNodeMs * this.#crew.inFlight());
      const dueAtMs = this.#dueAtMs();
      if (!isDue || context.nowMs() < dueAtMs) return { ...decision, wakeAtMs: Math.min(decision.wakeAtMs, dueAtMs) };
      if (!(await this.#store(record, decision))) return undefined;
    } else if (!changed && isFinal(record.status.phase) && decision.record !== 'pinned') {
      if (isPinned(record)) await setPinned(context, record, false);
      else if (decision.record === 'expired' && !record.deleted) await deleteExpired(context, record);
    }
    return decision;
  }

  /** Withdraws the calls that have not been sent, waits for the rest, and stores what they brought. */
  async stop(current: () => Disruption | undefined): Promise<void> {
    this.#stopped = true;
    await Promise.all(this.#running);
    const record = current();
    if (!record || !this.#context.isLeader()) return;
    const decision = this.#decide(record);
    if (differs(decision, record) && !decision.storeFirst) await this.#store(record, decision);
  }

  /** When a status that no effect waits for is to be stored. Forced deletions go first, for a while. */
  #dueAtMs(): number {
    if (this.#storeAtMs === undefined) return 0;
    if (!this.#crew.pods.isBehind) return this.#storeAtMs;
    const againAtMs = Math.max(this.#storeAtMs, this.#context.nowMs() + SECOND_MS);
    return Math.min(againAtMs, this.#storeAtMs + STATUS_DELAY.behindForcesMs);
  }

  /** When a node that is ready for termination may commit to it. */
  #commitAtMs(decision: Decision, record: Disruption): number {
    if (!terminates(decision, record)) return 0;
    this.#departure ??= this.#crew.convoy.join(decision.status, this.#crew.inFlight(), this.#context.nowMs());
    if (this.#departure && !hasTime(decision.status, this.#departure.commitAtMs)) this.#departure = undefined;
    return this.#departure?.commitAtMs ?? 0;
  }

  #decide(record: Disruption): Decision {
    const { cluster, settings, nowMs } = this.#context;
    const decision = decide({ record, cluster, settings, journal: this.#journal, nowMs: nowMs() });
    const [before, after] = [this.#target, decision.status.target];
    this.#target = after ?? before;
    if (!before || !after || before.instanceID === after.instanceID) {
      return decision;
    }
    // Another machine took the node's name before the target was stored. What was learnt of the first must not verify it.
    this.#journal = new Journal();
    return this.#decide(record);
  }

  /**
   * False when the status is not known to be stored. A write that hangs is left behind before it can make a deadline late.
   * It names the version of the record, so of it and its repeat only one can succeed.
   */
  async #store(record: Disruption, decision: Decision): Promise<boolean> {
    const { status, wakeAtMs } = decision;
    let timer: NodeJS.Timeout | undefined;
    const stored = await new Promise<boolean>((resolve, reject) => {
      const onSend = (): void => {
        if (!status.deadline) return;
        const slackMs = isIrreversible(decision, record) ? 0 : wakeAtMs - this.#context.nowMs();
        timer ??= setTimeout(
          resolve,
          Math.min(STORE_PATIENCE.mostMs, Math.max(STORE_PATIENCE.leastMs, slackMs)),
          false,
        );
      };
      storeStatus(this.#context, record, status, onSend).then(resolve, reject);
    }).finally(() => clearTimeout(timer));
    if (stored) this.#storeAtMs = undefined;
    return stored;
  }

  #launch(record: Disruption, { status }: Decision, effect: Effect): void {
    const { cluster, log, nowMs } = this.#context;
    const isWanted = (): boolean => {
      const phase = cluster.caches.disruptions.get(record.name)?.status.phase;
      return (
        !this.#stopped && (phase === status.phase || (phase !== undefined && phase !== 'Undoing' && !isFinal(phase)))
      );
    };
    const journal = this.#journal;
    journal.start(effect, nowMs());
    const call = (): Promise<Outcome> => carryOut(this.#context, this.#crew.pods, effect, isWanted);
    const waitMs = effect.type === 'TerminateInstance' ? (this.#departure?.callAtMs ?? 0) - nowMs() : 0;
    const running = (waitMs > 0 ? sleep(waitMs).then(call) : call()).then((outcome) => {
      const repeated = isDeepStrictEqual(outcome, journal.last(effect.key)?.outcome);
      const fields = { node: record.spec.nodeName, disruption: record.name, call: effect.key, outcome: outcome.type };
      if (outcome.type === 'Failed' && !repeated)
        log.warn({ ...fields, error: outcome.message }, 'a call failed; retrying');
      else log.debug(fields, 'a call finished');
      journal.finish(effect, outcome, nowMs());
      this.#running.delete(running);
      this.#onOutcome(effect);
    });
    this.#running.add(running);
  }
}

function differs({ status }: Decision, record: Disruption): boolean {
  // JSON drops the fields that are undefined, as the API server would.
  return status !== record.status && !isDeepStrictEqual(JSON.parse(JSON.stringify(status)), record.status);
}

function terminates({ status }: Decision, record: Disruption): boolean {
  return status.phase === 'Terminating' && record.status.phase !== 'Terminating';
}

function isIrreversible(decision: Decision, record: Disruption): boolean {
  return terminates(decision, record) || decision.effects.some(({ type }) => type === 'Force');
}
