import { isActive, Triggers } from '@lastcall/core';
import type { Context, Loop } from '../context.ts';
import { guardActionFor } from './guard-node.ts';

const GUARD_WORDS = {
  AddFinalizer: 'add its finalizer to the node',
  RemoveFinalizer: 'remove its finalizer from the node',
  Unmark: 'remove the marks of an abandoned disruption',
  CreateRecord: 'retire the node, which is being deleted',
} as const;

/** Stands in for the loop that retires nodes, and logs what that would take on, once each. */
export function startDryRun(context: Context): Loop {
  const { cluster, log } = context;
  const triggers = new Triggers(cluster);
  const said = new Map<string, string>();
  const look = (node: string): void => {
    const record = cluster.disruptionsOf(node).find(isActive);
    const action = guardActionFor(context, node);
    const would = record ? `carry out ${record.name}; see lastcall plan ${node}` : action && GUARD_WORDS[action.type];
    if (would && would !== said.get(node)) log.info({ node }, `dry run: Lastcall would ${would}`);
    if (would) said.set(node, would);
    else said.delete(node);
  };
  const unsubscribe = cluster.subscribe((change) => triggers.nodesFor(change).forEach(look));
  triggers.everyNode().forEach(look);
  return { stop: async () => unsubscribe() };
}
