import { NODE_DISRUPTIONS, type NodeDisruption } from '@lastcall/api';
import { type Cluster, isActive, isCancellable, isLeading } from '@lastcall/core';
import { hasStatus } from '@lastcall/kube';
import { readCluster, withClient } from '../cluster-access.ts';
import { nodeNames, unknownNode } from '../node-names.ts';
import type { ConnectionOptions, OutputFormat } from '../options.ts';
import { printObjects } from '../output.ts';
import { escapeText, print } from '../terminal/text.ts';
import { UserError } from '../user-error.ts';

function whyNot(cluster: Cluster, name: string): string | undefined {
  const records = cluster.disruptionsOf(name).filter(isActive);
  const phase = records.find(isLeading)?.status.phase;
  if (records.length === 0) {
    return cluster.node(name) ? `node ${name} is not being disrupted; see lastcall status` : unknownNode(cluster, name);
  }
  if (cluster.node(name)?.deletedAtMs !== undefined) return `node ${name} is being deleted, which cannot be undone`;
  const tooLate = phase && phase !== 'Undoing' && !isCancellable(phase);
  return tooLate ? `too late for node ${name}: its instance was already told to terminate` : undefined;
}

/** This is a brake, so one name that is wrong or too late does not keep the others from being cancelled. */
export async function cancel(given: string[], options: ConnectionOptions & { output?: OutputFormat }): Promise<void> {
  await withClient(options, async (client) => {
    const cluster = await readCluster(client, ['nodes', 'disruptions']);
    const problems: string[] = [];
    const cancelled: NodeDisruption[] = [];
    for (const node of nodeNames(given)) {
      const problem = whyNot(cluster, node);
      if (problem) problems.push(problem);
      for (const { name, uid } of problem ? [] : cluster.disruptionsOf(node).filter(isActive)) {
        try {
          const patch = { metadata: { uid }, spec: { cancel: true } };
          const record = await client.patch<NodeDisruption>(NODE_DISRUPTIONS, { name }, 'merge', patch);
          // Termination is fenced on the record's version, so the reply shows which of the two came first.
          const phase = record.status?.phase;
          if (phase === 'Terminating' || phase === 'CleaningUp' || phase === 'Succeeded') {
            problems.push(`too late for node ${node}: its instance was already told to terminate`);
            continue;
          }
          cancelled.push(record);
          if (!options.output) print(escapeText(`nodedisruption/${name} cancelled (node ${node})`));
        } catch (error) {
          if (!hasStatus(error, 404)) throw error;
        }
      }
    }
    if (options.output) printObjects(options.output, cancelled);
    if (problems.length > 0) throw new UserError(problems.join('\n'));
  });
}
