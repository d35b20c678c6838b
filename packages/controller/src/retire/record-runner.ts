import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { isFinal } from '@lastcall/api';
import {
  CROWD,
  type Decision,
  type Disruption,
  decide,
  type Effect,
  isSameJson,
  Journal,
  type Outcome,
} from '@lastcall/core';
import type { Context } from '../context.ts';
import { carryOut, URGENT } from './carry-out.ts';
import type { Departure } from './convoy.ts';
import type { Crew } from './crew.ts';
import { deleteExpired, isPinned, setPinned } from './records.ts';
import { StatusWriter } from './status-writer.ts';

const CONFIRMED_FOR_MS = 2000;
const CONFIRM_TIMEOUT_MS = 400;

/** Acts on the decisions for one record. Effects run in the background, so that a call that hangs delays no deadline. */
export class RecordRunner {
  readonly #context: Context;
  readonly #crew: Crew;
  readonly #onNews: (effect?: Effect) => void;
  readonly #writer: StatusWriter;
  readonly #running = new Set<Promise<void>>();
  #journal = new Journal();
  /** The machine that the journal's answers are about. */
  #target: Decision['status']['target'];
  #departure: Departure | undefined;
  #held = false;
  #confirmedAtMs = 0;
  #stopped = false;

  /** `onNews` asks for another step: an effect has finished, or without one, a write has its turn. */
  constructor(context: Context, crew: Crew, onNews: (effect?: Effect) => void) {
    this.#context = context;
    this.#crew = crew;
    this.#onNews = onNews;
    this.#writer = new StatusWriter(context, crew, onNews);
  }

  /**
   * Decides and acts once. Each write to the record shows in the snapshot and so brings another step. Undefined means that
   * the decision was overtaken and not acted on.
   */
  async step(record: Disruption): Promise<Pick<Decision, 'wakeAtMs' | 'interests'> | undefined> {
    const [context, writer] = [this.#context, this.#writer];
    const decision = this.#decide(record);
    const { status } = decision;
    if (decision.record === 'pinned' && !isPinned(record) && !record.deleted) {
      await setPinned(context, record, true);
      return undefined;
    }

    const terminates = status.phase === 'Terminating' && (writer.ahead ?? record.status).phase !== 'Terminating';
    const commitAtMs = terminates ? this.#commitAtMs(status) : 0;
    if (context.nowMs() < commitAtMs) return { ...decision, wakeAtMs: Math.min(decision.wakeAtMs, commitAtMs) };

    const irreversible = terminates || decision.effects.some(({ type }) => type === 'Force');
    const confirmedForAll = this.#crew.rush.isFresh;
    if (irreversible && !confirmedForAll && context.nowMs() - this.#confirmedAtMs > CONFIRMED_FOR_MS) {
      await ((decision.foretold && this.#crew.rush.join()) || this.#confirm(record));
      const current = this.#current(record);
      return current && this.step(current);
    }
    const actsFirst = irreversible && decision.foretold && confirmedForAll;
    if (actsFirst) writer.ahead = status;
    const storeFirst = decision.storeFirst && !actsFirst;
    const neededAtMs = irreversible ? 0 : decision.wakeAtMs;

    const changed = !isSameJson(status, record.status);
    if (!changed) writer.settle();
    if (changed && storeFirst && !(await writer.store(record, status, neededAtMs))) return undefined;
    this.#journal.punctuality = decision.punctuality;
    for (const effect of decision.effects) this.#launch(record, decision, effect);

    if (changed && !storeFirst) {
      const dueAtMs = writer.book();
      if (context.nowMs() < dueAtMs) return { ...decision, wakeAtMs: Math.min(decision.wakeAtMs, dueAtMs) };
      if (!(await writer.store(record, status, neededAtMs))) return undefined;
    } else if (!changed && isFinal(record.status.phase) && decision.record !== 'pinned') {
      if (isPinned(record)) await setPinned(context, record, false);
      else if (decision.record === 'expired' && !record.deleted) await deleteExpired(context, record);
    }
    return decision;
  }

  /** Withdraws the calls that have not been sent, waits for the rest, and stores what they brought. */
  async stop(identity: Pick<Disruption, 'name' | 'uid'>): Promise<void> {
    this.#stopped = true;
    await Promise.all(this.#running);
    const record = this.#current(identity);
    if (!record || !this.#context.isLeader()) return;
    const decision = this.#decide(record);
    const status = decision.storeFirst ? this.#writer.ahead : decision.status;
    if (status && !isSameJson(status, record.status)) await this.#writer.store(record, status, decision.wakeAtMs);
  }

  #current({ name, uid }: Pick<Disruption, 'name' | 'uid'>): Disruption | undefined {
    const record = this.#context.cluster.caches.disruptions.get(name);
    return record?.uid === uid ? record : undefined;
  }

  /** When a node that is ready for termination may commit to it. */
  #commitAtMs(status: Decision['status']): number {
    if (this.#crew.inFlight() >= CROWD) this.#departure ??= this.#crew.convoy.join(status, this.#context.nowMs());
    if (!this.#departure?.suits(status)) this.#departure = undefined;
    return this.#departure?.commitAtMs ?? 0;
  }

  /**
   * A watch can fall silent without failing, and must not hide a hold. The deadline does not wait on the answer. Nor is a
   * slow read cancelled at once: that would close its connection, and a busy server has no time for handshakes.
   */
  async #confirm({ spec }: Disruption): Promise<void> {
    const options = { ...URGENT, signal: AbortSignal.timeout(CONFIRMED_FOR_MS) };
    const reading = this.#context.cluster.rereadMembership(spec.nodeName, options).catch(() => undefined);
    await Promise.race([reading, sleep(CONFIRM_TIMEOUT_MS)]);
    this.#confirmedAtMs = this.#context.nowMs();
  }

  #decide(record: Disruption): Decision {
    const { cluster, settings, nowMs } = this.#context;
    const { ahead } = this.#writer;
    const inFlight = this.#crew.inFlight();
    const decision = decide({ record, ahead, cluster, settings, journal: this.#journal, nowMs: nowMs(), inFlight });
    this.#held = decision.held;
    const [before, after] = [this.#target, decision.status.target];
    this.#target = after ?? before;
    if (!before || !after || before.instanceID === after.instanceID) return decision;
    // Another machine took the node's name before the target was stored. What was learnt of the first must not verify it.
    this.#journal = new Journal();
    return this.#decide(record);
  }

  async #call(record: Disruption, { status }: Decision, effect: Effect): Promise<Outcome> {
    const isWanted = (): boolean => {
      if (this.#stopped || (this.#held && effect.type === 'Force')) return false;
      const phase = this.#context.cluster.caches.disruptions.get(record.name)?.status.phase;
      return phase === status.phase || (phase !== undefined && phase !== 'Undoing' && !isFinal(phase));
    };
    if (effect.type === 'TerminateInstance' && this.#departure) {
      await this.#departure.board();
      if (this.#held) return { type: 'Stale' };
    }
    return carryOut(this.#context, this.#crew.pods, effect, isWanted);
  }

  #launch(record: Disruption, decision: Decision, effect: Effect): void {
    const { log, nowMs } = this.#context;
    const journal = this.#journal;
    journal.start(effect, nowMs());
    const running = this.#call(record, decision, effect).then((outcome) => {
      const fields = { node: record.spec.nodeName, disruption: record.name, call: effect.key, outcome: outcome.type };
      if (outcome.type === 'Failed' && !isDeepStrictEqual(outcome, journal.last(effect.key)?.outcome))
        log.warn({ ...fields, error: outcome.message }, 'a call failed; retrying');
      else log.debug(fields, 'a call finished');
      journal.finish(effect, outcome, nowMs());
      this.#running.delete(running);
      this.#onNews(effect);
    });
    this.#running.add(running);
  }
}
