import { describeProblem, durationProblem, parseTime, toTime } from '@lastcall/api';
import { awaitsAdmission, isLeading, membershipOf, type Node, whyUnmanaged } from '../../model/index.ts';
import type { Pass, Step } from '../pass.ts';

type Rejection = readonly [reason: string, message: string];

function bindNode({ status }: Pass, node: Node): void {
  status.target ??= { nodeUID: node.uid, instanceID: node.instanceId, systemUUID: node.systemUUID };
}

/** Binds the record to its Node and copies the pool's settings, or says why the record cannot run. */
function bind(pass: Pass): Rejection | undefined {
  const { record, cluster, status } = pass;
  const node = cluster.node(pass.nodeName);
  if (!node) return ['NodeNotFound', `there is no node ${pass.nodeName}; see kubectl get nodes`];
  if (record.createdAtMs < node.createdAtMs || (status.target && !pass.node)) {
    return ['NodeReplaced', `node ${node.name} is newer than this record; create another record to retire it`];
  }
  const problem = durationProblem(record.spec.terminationGracePeriod ?? '0s');
  if (problem) return ['InvalidSpec', `spec.terminationGracePeriod: ${problem}`];
  const { notAfter } = record.spec;
  if (notAfter !== undefined && parseTime(notAfter) === undefined) {
    return ['InvalidSpec', 'spec.notAfter: write it like 2027-11-24T00:00:00Z'];
  }

  const membership = membershipOf(cluster, node);
  if (membership.type !== 'Managed') {
    // A disruption under way outlives its pool, and a second record may still join it.
    const leader = cluster
      .disruptionsOf(node.name)
      .find((other) => isLeading(other) && other.status.target?.nodeUID === node.uid);
    if (!leader) return ['Unmanaged', whyUnmanaged(node, membership)];
    bindNode(pass, node);
    return undefined;
  }
  const { pool } = membership;
  if (!pool.drainPolicy && node.deletedAtMs === undefined) {
    return ['InvalidPool', `NodePool ${pool.name} is invalid: ${pool.problems.map(describeProblem).join('; ')}`];
  }
  bindNode(pass, node);
  status.pool = pool.name;
  status.policy = pool.drainPolicy;
  return undefined;
}

export const pending: Step = (pass) => {
  const { record, status, nodeName } = pass;
  status.requestedAt ??= toTime(pass.nowMs);
  status.reason = record.spec.reason;
  const rejection = bind(pass);
  if (rejection) {
    // The record may have reached the snapshot ahead of the Node or pool that was applied with it.
    const read = { type: 'ReadMembership', key: 'ReadMembership', nodeName } as const;
    return pass.complete(read, { kind: 'Node', name: nodeName }) ? pass.fail(...rejection) : undefined;
  }

  const leader = pass.cluster
    .disruptionsOf(nodeName)
    .find(
      (other) =>
        isLeading(other) && other.uid !== record.uid && other.status.target?.nodeUID === status.target?.nodeUID,
    );
  if (leader?.status.phase === 'Undoing') {
    pass.block({ kind: 'NodeDisruption', name: leader.name, reason: 'Undoing', message: 'is still being undone' });
    return undefined;
  }
  if (leader) {
    status.foldedInto = leader.name;
    return 'FOLD';
  }
  if (awaitsAdmission(record)) {
    const message = 'waiting for its budgets and pacing';
    pass.block({ kind: 'NodePool', name: status.pool ?? '', reason: 'Paced', message });
    return undefined;
  }
  return 'DONE';
};
