import { type Reason, toTime, type WaitCause } from '@lastcall/api';
import {
  type Cluster,
  choose,
  hasDueTaint,
  membershipOf,
  type Node,
  recordInFlight,
  whyUnmanaged,
} from '@lastcall/core';

/** Where one node stands. */
export interface Standing {
  readonly node: string;
  readonly pool?: string;
  readonly state: 'Gone' | 'Unmanaged' | 'InFlight' | 'Waiting' | 'Kept' | 'Due' | 'NotDue';
  readonly reason?: Reason;
  readonly cause?: WaitCause;
  readonly message: string;
  /** When the wait ends, or when the node falls due. */
  readonly until?: string;
}

/**
 * The pool's status is the controller's own word, and it alone has read the cloud, but it lists only the first nodes.
 * For the others the same choice is made here.
 */
export function standingOf(cluster: Cluster, node: Node, nowMs: number): Standing {
  const record = recordInFlight(cluster, node.name);
  if (record) {
    const { pool, reason = record.spec.reason } = record.status;
    return { node: node.name, pool, state: 'InFlight', reason, message: `is being retired (${reason})` };
  }
  const membership = membershipOf(cluster, node);
  if (membership.type !== 'Managed') {
    return { node: node.name, state: 'Unmanaged', message: `is not managed: ${whyUnmanaged(node, membership)}` };
  }
  const { pool } = membership;
  const base = { node: node.name, pool: pool.name };
  const held = (
    state: 'Waiting' | 'Kept',
    wait: Pick<Standing, 'reason' | 'cause' | 'message' | 'until'>,
  ): Standing => {
    const verdict = state === 'Kept' ? 'is kept by consolidation' : `is due (${wait.reason}) and has not started`;
    return { ...wait, ...base, state, message: `${verdict}: ${wait.message}` };
  };
  const waiting = pool.status.waiting?.find((entry) => entry.node === node.name);
  const kept = pool.status.kept?.find((entry) => entry.node === node.name);
  if (waiting) return held('Waiting', waiting);
  if (kept) return held('Kept', kept);

  const standing = choose({ cluster, pool, nowMs }).nodes.find(({ nodeName }) => nodeName === node.name);
  if (standing?.state === 'Waiting' || standing?.state === 'Kept') {
    const { cause, message, untilMs } = standing.wait;
    return held(standing.state, { reason: standing.reason, cause, message, until: toTime(untilMs) });
  }
  if (standing?.state === 'Starting') {
    return { ...base, state: 'Due', reason: standing.reason, message: `may start at any moment: ${standing.why}` };
  }
  if (hasDueTaint(node))
    return { ...base, state: 'Waiting', message: `is due, behind other nodes: ${pool.status.message}` };
  const next = standing?.state === 'NotDue' ? standing.next : undefined;
  if (!next) return { ...base, state: 'NotDue', message: 'is not due' };
  const until = toTime(next.dueAtMs);
  return { ...base, state: 'NotDue', reason: next.reason, until, message: `falls due (${next.reason}) at ${until}` };
}
