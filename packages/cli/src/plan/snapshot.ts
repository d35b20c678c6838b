import { existsSync } from 'node:fs';
import { SECOND_MS } from '@lastcall/api';
import { MemoryCluster } from '@lastcall/core';
import type { PlanOptions } from '../commands/plan.ts';
import { describeFinding, loadInto, readManifests } from '../manifests/index.ts';
import { warn } from '../terminal/text.ts';
import { UserError } from '../user-error.ts';

export interface Snapshot {
  readonly cluster: MemoryCluster;
  readonly isLive: boolean;
  /** In whole seconds, and for a live cluster by its API server's clock. */
  readonly nowMs: number;
}

/** -f takes every word after it, so in `plan -f pool.yaml NODE` the node arrives among the files. */
export function splitArguments(
  nodes: readonly string[],
  paths: readonly string[],
): { nodes: string[]; paths: string[] } {
  const isNode = (word: string, index: number): boolean =>
    index > 0 && /^(nodes?\/)?[a-z0-9][-a-z0-9.]*$/.test(word) && !/\.(ya?ml|json)$/.test(word) && !existsSync(word);
  return { nodes: [...nodes, ...paths.filter(isNode)], paths: paths.filter((word, index) => !isNode(word, index)) };
}

async function readLive(options: PlanOptions): Promise<Omit<Snapshot, 'isLive'>> {
  const { readCluster, withClient } = await import('../cluster-access.ts');
  return withClient({ ...options, readOnly: true }, async (client) => ({
    cluster: await readCluster(client),
    nowMs: client.clock.nowMs(),
  }));
}

export async function readSnapshot(paths: readonly string[], options: PlanOptions): Promise<Snapshot> {
  const manifests = await readManifests(paths);
  if (paths.length > 0 && manifests.length === 0) throw new UserError(`no objects in ${paths.join(', ')}`);
  const isLive = paths.length === 0 || options.live === true;
  const { cluster, nowMs } = isLive ? await readLive(options) : { cluster: new MemoryCluster(), nowMs: Date.now() };
  for (const finding of loadInto(cluster, manifests).warnings.kept) warn(describeFinding(finding));
  return { cluster, isLive, nowMs: Math.floor(nowMs / SECOND_MS) * SECOND_MS };
}
