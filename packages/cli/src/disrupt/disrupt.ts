import {
  API_VERSION,
  describeProblem,
  isEmptySelector,
  matchesSelector,
  NODE_DISRUPTIONS,
  type NodeDisruption,
  parseSelector,
} from '@lastcall/api';
import { budgetWarnings, type Cluster, membershipOf, type Node, recordName, whyUnmanaged } from '@lastcall/core';
import type { KubeClient } from '@lastcall/kube';
import { readCluster, withClient } from '../cluster-access.ts';
import type { DisruptOptions } from '../commands/disrupt.ts';
import { durationFlagMs } from '../flag-values.ts';
import { findNodes } from '../node-names.ts';
import { printObjects } from '../output.ts';
import { escapeText, print, warn } from '../terminal/text.ts';
import { UserError } from '../user-error.ts';
import { follow } from './follow.ts';
import { type Target, warningsFor } from './warnings.ts';

/** Up to this many nodes, a list of pods for each is cheaper than one of all pods. */
const FEW_NODES = 10;

function targetOf(cluster: Cluster, node: Node): Target | string {
  const membership = membershipOf(cluster, node);
  if (membership.type !== 'Managed') return whyUnmanaged(node, membership);
  const { pool } = membership;
  return pool.drainPolicy
    ? { node, pool }
    : `NodePool ${pool.name} is invalid: ${pool.problems.map(describeProblem).join('; ')}`;
}

/** Every named node must be fit to retire, or none is started. A selector passes over those that are not. */
function chooseTargets(cluster: Cluster, names: readonly string[], selectorText: string | undefined): Target[] {
  const selector = selectorText === undefined ? undefined : parseSelector(selectorText);
  if (selector && isEmptySelector(selector)) throw new UserError('the selector is empty, and would select every node');
  const nodes = selector
    ? [...cluster.nodes()].filter(({ labels }) => matchesSelector(selector, labels))
    : findNodes(cluster, names);
  const results = nodes.map((node) => targetOf(cluster, node));
  const problems = results.filter((result) => typeof result === 'string');
  if (!selector && problems.length > 0) throw new UserError(problems.join('\n'));
  for (const problem of problems) warn(`skipped: ${problem}`);
  if (problems.length === results.length) {
    throw new UserError(`no managed node matches ${selectorText}; see kubectl get nodes --show-labels`);
  }
  return results.filter((result) => typeof result !== 'string');
}

function create(client: KubeClient, node: Node, options: DisruptOptions): Promise<NodeDisruption> {
  return client.create(NODE_DISRUPTIONS, {
    apiVersion: API_VERSION,
    kind: NODE_DISRUPTIONS.kind,
    metadata: { generateName: recordName(node.name, '') },
    spec: {
      nodeName: node.name,
      terminationGracePeriod: options.gracePeriod,
      paced: options.paced,
      shrink: options.shrink,
    },
  } satisfies NodeDisruption);
}

export async function disrupt(names: string[], options: DisruptOptions): Promise<void> {
  if ((names.length === 0) === (options.selector === undefined)) {
    throw new UserError('name the nodes to disrupt, or select them with -l, but not both');
  }
  if (options.gracePeriod !== undefined) durationFlagMs('--grace-period', options.gracePeriod);

  await withClient(options, async (client) => {
    const cluster = await readCluster(client, ['pools', 'nodes', 'disruptions']);
    const targets = chooseTargets(cluster, names, options.selector);
    const slices = targets.length > FEW_NODES ? [undefined] : targets.map(({ node }) => `spec.nodeName=${node.name}`);
    await Promise.all([
      readCluster(client, ['pdbs', 'attachments', 'volumeClaims'], { into: cluster }),
      ...slices.map((fieldSelector) => readCluster(client, ['pods'], { into: cluster, fieldSelector })),
    ]);
    const nowMs = client.clock.nowMs();
    const nodes = targets.map(({ node }) => node);
    if (!options.paced) budgetWarnings(cluster, nodes, nowMs).forEach(warn);
    for (const target of targets) warningsFor(cluster, target, options.gracePeriod, nowMs).forEach(warn);

    let records: NodeDisruption[] = [];
    for (const node of nodes) {
      const record = await create(client, node, options);
      records.push(record);
      if (!options.output) print(escapeText(`nodedisruption/${record.metadata.name} created (node ${node.name})`));
    }
    if (options.wait) records = await follow(client, records, options.output ? process.stderr : process.stdout);
    if (options.output) printObjects(options.output, records);

    const unfinished = options.wait ? records.filter(({ status }) => status?.phase !== 'Succeeded') : [];
    const lines = unfinished.map(({ spec, status }) => {
      return `node ${spec.nodeName} was not retired: ${status?.ending?.message ?? 'its record was deleted'}`;
    });
    if (lines.length > 0) throw new UserError(lines.join('\n'));
  });
}
