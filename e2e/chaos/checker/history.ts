import type { Evidence, StagedNode } from './evidence.ts';
import { scheduleOf } from './timing.ts';

const NEVER_MS = Number.POSITIVE_INFINITY;

export const isAccepted = ({ code }): boolean => code >= 200 && code < 300;

/** An API server that is starting or overloaded turns requests away before it has read, or logged, their bodies. */
const wasRead = ({ code, requestObject }): boolean =>
  requestObject !== undefined || !(code === 403 || code === 429 || code >= 500);

/** The controllers' writes, accepted or not. An access review is a POST that changes nothing. */
export function writesOf({ audit, controllers }: Evidence) {
  return audit.filter(
    ({ user, verb, resource }) =>
      controllers.includes(user) && !['get', 'list', 'watch'].includes(verb) && !resource?.endsWith('reviews'),
  );
}

export function terminationsOf({ cloudCalls }: Evidence) {
  return cloudCalls.filter(({ action }) => action.startsWith('Terminate'));
}

/** The controllers' evictions and deletes, each with its pod's node. */
export function removalsOf(evidence: Evidence) {
  const bindings = evidence.audit.filter((entry) => entry.subresource === 'binding' && isAccepted(entry));
  const nodeOfPod = new Map([
    ...bindings.map(({ name, requestObject }) => [name, requestObject.target.name]),
    ...evidence.processes.map(({ name, node }) => [name, node]),
  ]);
  return writesOf(evidence)
    .filter(wasRead)
    .filter(
      ({ resource, subresource, verb }) => resource === 'pods' && (verb === 'delete' || subresource === 'eviction'),
    )
    .map(({ timeMs, code, name, verb, requestObject }) => {
      const options = (verb === 'delete' ? requestObject : requestObject?.deleteOptions) ?? {};
      const how = verb === 'delete' ? 'delete' : 'eviction';
      const { gracePeriodSeconds: graceSeconds, preconditions } = options;
      return { timeMs, code, name, how, graceSeconds, uid: preconditions?.uid, node: nodeOfPod.get(name) };
    });
}

/** What the logs say of each node. A moment that never came is Infinity. */
export function historiesOf(evidence: Evidence) {
  const writes = writesOf(evidence).filter(wasRead);
  const removals = removalsOf(evidence);
  const terminations = terminationsOf(evidence).filter(({ status }) => status === 200);
  const processes = new Map(evidence.processes.map((process) => [process.uid, process]));
  const stored = writes.filter(
    (write) => write.resource === 'nodedisruptions' && write.subresource === 'status' && isAccepted(write),
  );

  return evidence.nodes.map((node: StagedNode) => {
    const records = evidence.remains.records.filter(({ spec }) => spec.nodeName === node.name);
    const statuses = [...stored.map(({ requestObject }) => requestObject), ...records]
      .filter(({ spec, status }) => spec.nodeName === node.name && status)
      .map(({ status }) => status);
    const nodeWrites = writes.filter(({ resource, name }) => resource === 'nodes' && name === node.name);
    const startedMs = Date.parse(statuses.find(({ startedAt }) => startedAt)?.startedAt) || NEVER_MS;
    const deadlineMs = startedMs + 1000 * (node.gracePeriodSeconds ?? NEVER_MS);
    const pods = new Map(node.pods.map((pod) => [pod.name, pod]));
    return {
      node,
      records,
      statuses,
      nodeWrites,
      startedMs,
      deadlineMs,
      schedule: scheduleOf(node, deadlineMs),
      /** `pod` is undefined for a pod that came later. */
      removals: removals
        .filter((each) => each.node === node.name)
        .map((each) => ({ ...each, pod: pods.get(each.name) })),
      cordonedMs: nodeWrites.find((write) => isAccepted(write) && write.requestObject.spec?.unschedulable)?.timeMs,
      toldMs: terminations.find(({ instanceIds }) => instanceIds.includes(node.instanceId))?.timeMs ?? NEVER_MS,
      terminatedMs: evidence.terminatedMs[node.instanceId] ?? NEVER_MS,
      exitMs: (pod) => processes.get(pod.uid).exitMs ?? NEVER_MS,
      // Silent watches excuse only what no controller could know of: a clock that someone else has started.
      outages: evidence.outages.filter(
        ({ of, fromMs, untilMs }) =>
          of !== 'watches' || (node.trigger === 'delete' && fromMs <= startedMs + 1000 && node.askedMs <= untilMs),
      ),
    };
  });
}
