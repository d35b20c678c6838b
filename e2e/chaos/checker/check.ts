import type { Evidence, Finding } from './evidence.ts';
import { historiesOf, isAccepted, removalsOf, terminationsOf, writesOf } from './history.ts';
import { NODE_RULES } from './node-rules.ts';

/** Whatever was done to a node or an instance that was not, or not yet, to be retired. */
function* wrongTargets(evidence: Evidence) {
  const isFairGame = (node, timeMs) => node?.fate === 'retired' && node.askedMs <= timeMs;
  const named = (name) => evidence.nodes.find((node) => node.name === name);
  for (const { instanceIds, timeMs } of terminationsOf(evidence)) {
    for (const id of instanceIds) {
      const node = evidence.nodes.find(({ instanceId }) => instanceId === id);
      if (!isFairGame(node, timeMs)) yield { node: node?.name, detail: `the instance ${id} was told to terminate` };
    }
  }
  for (const { node, how, name, timeMs } of removalsOf(evidence)) {
    if (!isFairGame(named(node), timeMs)) yield { node, detail: `the ${how} of ${name}` };
  }
  for (const { resource, verb, name, timeMs, requestObject } of writesOf(evidence)) {
    const harms = resource === 'nodes' && (verb === 'delete' || requestObject?.spec?.unschedulable);
    if (harms && !isFairGame(named(name), timeMs)) yield { node: name, detail: 'the Node was cordoned or deleted' };
  }
}

/** A write is a leader's if the last replica to have written the Lease is its sender, and did not give it up. */
function* usurpations(evidence: Evidence) {
  const writes = writesOf(evidence);
  const restarts = evidence.outages.filter(({ of }) => of === 'api-server');
  let lease = null;
  for (const write of writes) {
    const { resource, user, verb, uri, timeMs } = write;
    if (resource === 'leases') {
      if (isAccepted(write)) lease = { holder: write.requestObject.spec.holderIdentity && user, timeMs };
    } else if (lease?.holder !== user) {
      // The entry of a takeover can be lost with the API server. Then the next renewal says who had won.
      const inDoubt = restarts.some(({ fromMs }) => fromMs > lease?.timeMs && fromMs < timeMs);
      const next = writes.find((each) => each.resource === 'leases' && isAccepted(each) && each.timeMs > timeMs);
      if (inDoubt && next?.user === user && Date.parse(next.requestObject.spec.acquireTime) < timeMs) continue;
      yield { detail: `${user} sent ${verb} ${uri} at ${new Date(timeMs).toISOString()} without the Lease` };
    }
  }
}

const RUN_RULES = { 'wrong-target': wrongTargets, 'two-leaders': usurpations };

export const RULES = [...Object.keys(NODE_RULES), ...Object.keys(RUN_RULES)];

/** Every broken promise that the evidence shows. */
export function check(evidence: Evidence): Finding[] {
  const retired = historiesOf(evidence).filter(({ node }) => node.fate === 'retired');
  return [
    ...Object.entries(NODE_RULES).flatMap(([rule, judge]) =>
      retired.flatMap((history) =>
        [...judge(history, evidence)].map((detail) => ({ rule, node: history.node.name, detail })),
      ),
    ),
    ...Object.entries(RUN_RULES).flatMap(([rule, judge]) => [...judge(evidence)].map((found) => ({ rule, ...found }))),
  ];
}
