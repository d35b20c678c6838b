import { createCloud } from '@lastcall/aws';
import { hasCrds, MISSING_CRDS } from '@lastcall/controller';
import { type Kind, MemoryCluster, membershipOf } from '@lastcall/core';
import { hasStatus, type KubeClient } from '@lastcall/kube';
import { readCluster, withClient } from '../cluster-access.ts';
import type { ConnectionOptions, OutputFormat } from '../options.ts';
import { printAs } from '../output.ts';
import { count } from '../terminal/count.ts';
import { printItem } from '../terminal/item.ts';
import { paint, print, type Style } from '../terminal/text.ts';
import type { Check, Result } from './check.ts';
import { checkCloud } from './cloud-checks.ts';
import { checkMembership, checkPdbs, checkPermissions, checkPools } from './cluster-checks.ts';

export interface DoctorOptions extends ConnectionOptions {
  readonly clusterName?: string;
  readonly output?: OutputFormat;
}

const STYLES: Record<Result, Style> = { ok: 'green', warning: 'yellow', problem: 'red', skipped: 'dim' };
const LABEL_WIDTH = 9;
const DETAILS_SHOWN = 20;

/** Undefined when the API server says 403, which the check of permissions has already reported. */
function unlessForbidden<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error) => (hasStatus(error, 403) ? undefined : Promise.reject(error)));
}

function checkCrds(installed: boolean | undefined): Check {
  if (installed === undefined) return { name: 'crds', result: 'skipped', summary: 'Not allowed to look for the CRDs' };
  if (installed) return { name: 'crds', result: 'ok', summary: 'The CRDs are installed' };
  return { name: 'crds', result: 'problem', summary: MISSING_CRDS.replace('\n', ' ') };
}

async function runChecks(client: KubeClient, clusterName: string | undefined): Promise<Check[]> {
  const read = (...kinds: Kind[]): Promise<MemoryCluster | undefined> => unlessForbidden(readCluster(client, kinds));
  const [permissions, installed] = await Promise.all([checkPermissions(client), unlessForbidden(hasCrds(client))]);
  const [fleet, workloads] = await Promise.all([installed ? read('pools', 'nodes') : undefined, read('pdbs', 'pods')]);
  const cluster = fleet ?? new MemoryCluster();
  const managed = cluster.nodes().filter((node) => membershipOf(cluster, node).type === 'Managed');
  const cloud = createCloud({ clusterName: clusterName ?? '' });
  return [
    permissions,
    checkCrds(installed),
    ...(fleet
      ? [checkPools(fleet), ...checkMembership(fleet)]
      : [{ name: 'pools', result: 'skipped', summary: 'Pools and nodes could not be read' } as const]),
    ...(await checkCloud(cloud, managed, clusterName).finally(() => cloud.close())),
    workloads ? checkPdbs(workloads) : { name: 'pdbs', result: 'skipped', summary: 'PDBs and pods could not be read' },
  ];
}

function printCheck({ result, summary, details = [] }: Check): void {
  printItem(paint(STYLES[result], result.padEnd(LABEL_WIDTH)), LABEL_WIDTH, summary);
  const bullet = '- '.padStart(LABEL_WIDTH + 2);
  for (const detail of details.slice(0, DETAILS_SHOWN)) printItem(bullet, bullet.length, detail);
  const hidden = details.length - DETAILS_SHOWN;
  if (hidden > 0) printItem(bullet, bullet.length, `and ${hidden} more; -o json lists all`);
}

export async function doctor(options: DoctorOptions): Promise<void> {
  // Not a read-only client: asking about permissions takes a POST, though nothing is stored.
  const checks = await withClient(options, (client) => runChecks(client, options.clusterName));
  const problems = checks.filter(({ result }) => result === 'problem').length;
  if (problems > 0) process.exitCode = 1;
  if (options.output) return printAs(options.output, { healthy: problems === 0, checks });
  checks.forEach(printCheck);
  print(`\n${problems === 0 ? 'No problems' : count(problems, 'problem')} found.`);
}
