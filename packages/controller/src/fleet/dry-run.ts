import type { NodePoolStatus } from '@lastcall/api';
import type { Pool, PoolDecision } from '@lastcall/core';
import type { Context } from '../context.ts';
import { announceConditions } from './writes.ts';

interface Memory {
  readonly uid: string;
  readonly status: NodePoolStatus;
  /** The lines that the latest decision gave rise to. */
  readonly said: ReadonlySet<string>;
}

/** Logs what choosing would do, each thing once, and keeps in memory the status that it may not store. */
export class Rehearsal {
  readonly #context: Context;
  readonly #pools = new Map<string, Memory>();

  constructor(context: Context) {
    this.#context = context;
  }

  recall(pool: Pool): Pool {
    const memory = this.#pools.get(pool.name);
    return memory?.uid === pool.uid ? { ...pool, status: memory.status } : pool;
  }

  forget(poolName: string): void {
    this.#pools.delete(poolName);
  }

  note(pool: Pool, { nodes, status }: PoolDecision): void {
    const before = this.#pools.get(pool.name)?.said;
    const said = new Set<string>();
    for (const standing of nodes) {
      if (standing.state !== 'Starting' && standing.state !== 'Waiting') continue;
      const { nodeName: node, reason, why } = standing;
      const wait = standing.state === 'Waiting' ? standing.wait : undefined;
      const key = `${node} ${reason} ${wait?.cause}`;
      said.add(key);
      if (before?.has(key)) continue;
      const text = wait ? `is due (${reason}) and would wait: ${wait.message}` : `would be chosen (${reason}): ${why}`;
      this.#context.log.info({ pool: pool.name, node, reason, dryRun: true }, `node ${node} ${text}`);
    }
    announceConditions(this.#context, pool, status);
    // Nothing was started, so the next decision must not count it.
    const ledger = { ...status.ledger, starting: undefined };
    this.#pools.set(pool.name, { uid: pool.uid, status: { ...status, ledger }, said });
  }
}
