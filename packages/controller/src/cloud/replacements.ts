import { replacementNodeOf, replacementPatch, surplusRecordOf } from '@lastcall/core';
import type { Context } from '../context.ts';
import { patchObject } from '../retire/carry-out.ts';
import type { Chores } from './chores.ts';
import type { Concerns } from './concerns.ts';
import { createRecord } from './create-record.ts';

/** Brings replacement Nodes in line with the records, however those ended and whoever led at the time. */
export function tendReplacements(context: Context, concerns: Concerns, chores: Chores): void {
  const { cluster } = context;
  const recordNames = new Map<string, string>();
  for (const record of concerns.records()) {
    const nodeName = replacementNodeOf(record);
    if (nodeName === undefined) continue;
    recordNames.set(nodeName, record.name);
    const surplus = surplusRecordOf(record);
    if (surplus) chores.start(`retire ${nodeName}`, () => createRecord(context, surplus));
  }
  for (const name of new Set([...recordNames.keys(), ...concerns.markedNodes()])) {
    const node = cluster.node(name);
    const patch = node && replacementPatch(node, recordNames.get(name));
    if (patch) chores.start(`mark ${node.name}`, () => patchObject(context, 'nodes', node, patch));
  }
}
