import { type LifecycleAction, MINUTE_MS, SECOND_MS, toMs, toTime } from '@lastcall/api';
import { type Disruption, type LifecycleHook, mayComplete } from '@lastcall/core';
import type { Context } from '../context.ts';
import { patchObject } from '../retire/carry-out.ts';
import type { Chores } from './chores.ts';

/** Safe for the shortest timeout that a hook can have, 30 seconds. */
const UNKNOWN_HOOK_INTERVAL_MS = 10 * SECOND_MS;
const LONGEST_INTERVAL_MS = 5 * MINUTE_MS;
/** Two heartbeats in a row can be lost without harm. */
const HEARTBEATS_PER_TIMEOUT = 3;

interface Held {
  readonly action: LifecycleAction;
  hook?: LifecycleHook;
  heartbeatAtMs: number;
  completed: boolean;
}

/** Keeps each stored lifecycle action alive while its node drains, and completes it however the disruption ends. */
export class LifecycleActions {
  /** By the record's UID. An entry outlives a record that is deleted, until its action is complete. */
  readonly #held = new Map<string, Held>();
  /** Hooks are read once for all the instances that a group lets go together. */
  readonly #hookReads = new Map<string, Promise<LifecycleHook | undefined>>();

  constructor(
    private readonly context: Context,
    private readonly chores: Chores,
  ) {}

  /** `candidates` must include every record whose action is not complete. */
  tend(candidates: Iterable<Disruption>): void {
    const { cluster, nowMs, isLeader } = this.context;
    if (!isLeader()) return;
    const records = new Map<string, Disruption>();
    for (const record of candidates) {
      const action = record.spec.lifecycleAction;
      if (!action || action.completed || !this.#isOurs(record, action)) continue;
      records.set(record.uid, record);
      if (!this.#held.has(record.uid)) this.#held.set(record.uid, { action, heartbeatAtMs: 0, completed: false });
    }
    for (const [uid, held] of this.#held) {
      const record = records.get(uid);
      if (!record && held.completed) this.#held.delete(uid);
      else if (!record || mayComplete(cluster, record))
        this.chores.start(`complete ${uid}`, () => this.#complete(held, record));
      else {
        if (nowMs() >= held.heartbeatAtMs) this.chores.start(`heartbeat ${uid}`, () => this.#heartbeat(held));
        if (!held.hook || !record.spec.notAfter) this.chores.start(`limit ${uid}`, () => this.#limit(held, record));
      }
    }
  }

  /** Anyone who may create a record could name an action in it. */
  #isOurs({ status }: Disruption, { hook, instanceID }: LifecycleAction): boolean {
    return hook === this.context.settings.lifecycleHook && (status.target?.instanceID ?? instanceID) === instanceID;
  }

  async #complete(held: Held, record: Disruption | undefined): Promise<void> {
    const { cloud, log } = this.context;
    if (!held.completed) {
      await cloud.groups.complete(held.action);
      log.info({ instance: held.action.instanceID, group: held.action.group }, 'completed a lifecycle action');
    }
    held.completed = true;
    if (record) await this.#edit(record, { lifecycleAction: { completed: true } });
  }

  async #heartbeat(held: Held): Promise<void> {
    const { cloud, nowMs } = this.context;
    const sentAtMs = nowMs();
    const active = await cloud.groups.heartbeat(held.action);
    const intervalMs = held.hook ? held.hook.heartbeatTimeoutMs / HEARTBEATS_PER_TIMEOUT : UNKNOWN_HOOK_INTERVAL_MS;
    held.heartbeatAtMs = sentAtMs + Math.min(LONGEST_INTERVAL_MS, active ? intervalMs : LONGEST_INTERVAL_MS);
  }

  /** Makes the hook's limit the record's deadline. */
  async #limit(held: Held, record: Disruption): Promise<void> {
    const { action } = held;
    held.hook ??= await this.#readHook(action);
    if (!held.hook) throw new Error(`the group ${action.group} has no lifecycle hook ${action.hook}`);
    if (!record.spec.notAfter)
      await this.#edit(record, { notAfter: toTime(toMs(action.startedAt) + held.hook.limitMs) });
  }

  #readHook({ group, hook }: LifecycleAction): Promise<LifecycleHook | undefined> {
    const { groups } = this.context.cloud;
    const read =
      this.#hookReads.get(group) ?? groups.describeHook(group, hook).finally(() => this.#hookReads.delete(group));
    this.#hookReads.set(group, read);
    return read;
  }

  async #edit(record: Disruption, spec: object): Promise<void> {
    await patchObject(this.context, 'disruptions', record, { metadata: { uid: record.uid }, spec });
  }
}
