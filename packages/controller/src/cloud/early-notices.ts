import { MINUTE_MS } from '@lastcall/api';
import type { CloudNotice } from '@lastcall/core';
import type { Concerns } from './concerns.ts';

/** An interrupted instance is gone by then. */
const KEPT_MS = 2 * MINUTE_MS;
const MAX_INSTANCES = 10_000;

/**
 * Notices about instances that are no managed Node. Most are other clusters', and have no effect to store. But an
 * instance can be interrupted while it boots, and its Node must not fill up with pods for the time that it has left.
 */
export class EarlyNotices {
  /** By instance, in order of arrival. */
  readonly #kept = new Map<string, { readonly notices: Map<string, CloudNotice>; readonly untilMs: number }>();

  keep(notice: CloudNotice, nowMs: number): void {
    const notices = this.#kept.get(notice.instanceId)?.notices ?? new Map<string, CloudNotice>();
    if (notice.type !== 'Interruption' || notice.atMs < (notices.get(notice.type)?.atMs ?? Number.POSITIVE_INFINITY)) {
      notices.set(notice.type, notice);
    }
    this.#kept.delete(notice.instanceId);
    this.#kept.set(notice.instanceId, { notices, untilMs: nowMs + KEPT_MS });
  }

  forget({ instanceId, type }: CloudNotice): void {
    const notices = this.#kept.get(instanceId)?.notices;
    if (notices?.delete(type) && notices.size === 0) this.#kept.delete(instanceId);
  }

  /** Those whose instance is a managed Node by now. */
  due(concerns: Concerns, nowMs: number): CloudNotice[] {
    for (const [instanceId, { untilMs }] of this.#kept) {
      if (nowMs < untilMs && this.#kept.size <= MAX_INSTANCES) break;
      this.#kept.delete(instanceId);
    }
    if (this.#kept.size === 0) return [];
    const managed = concerns.instanceIds();
    return [...this.#kept].flatMap(([instanceId, { notices }]) =>
      managed.has(instanceId) ? [...notices.values()] : [],
    );
  }
}
