import { toTime } from '@lastcall/api';
import { WATCHED } from '@lastcall/controller';
import { type Cluster, type Kind, recordInFlight } from '@lastcall/core';
import type { KubeClient } from '@lastcall/kube';
import { readCluster, withClient } from '../cluster-access.ts';
import type { StatusOptions } from '../commands/status.ts';
import { nodeNames, unknownNode } from '../node-names.ts';
import { printAs } from '../output.ts';
import { canRedraw, Screen } from '../terminal/screen.ts';
import { print } from '../terminal/text.ts';
import { UserError } from '../user-error.ts';
import { invocation } from './invocation.ts';
import { type Overview, overviewOf } from './overview.ts';
import { statusText } from './text.ts';
import { watchCluster } from './watch.ts';

/** The records tell all about a node in flight, so no pod is read, however large the cluster. */
const FEW_KINDS: readonly Kind[] = ['pools', 'nodes', 'disruptions'];
const ALL_KINDS = Object.keys(WATCHED) as Kind[];

function show(overview: Overview, nowMs: number, { output }: StatusOptions, stale?: string): void {
  if (output) printAs(output, { now: toTime(Math.round(nowMs)), stale, ...overview });
  else process.stdout.write(statusText(overview, nowMs, stale));
}

/** Why a node has not started can depend on any pod. */
function kindsFor(cluster: Cluster, nodeName: string | undefined): readonly Kind[] {
  if (nodeName === undefined || recordInFlight(cluster, nodeName)) return FEW_KINDS;
  if (cluster.node(nodeName)) return ALL_KINDS;
  if (cluster.disruptionsOf(nodeName).length > 0) return FEW_KINDS;
  throw new UserError(unknownNode(cluster, nodeName));
}

async function watch(client: KubeClient, nodeName: string | undefined, options: StatusOptions): Promise<void> {
  const say = invocation(options);
  const screen = canRedraw() && !options.output ? new Screen() : undefined;
  let last: string | undefined;
  try {
    await watchCluster(client, nodeName === undefined ? FEW_KINDS : ALL_KINDS, (cluster, stale) => {
      const nowMs = client.clock.nowMs();
      const overview = overviewOf(cluster, nodeName, nowMs, say);
      if (screen) return screen.draw(statusText(overview, nowMs, stale));
      const current = JSON.stringify([overview, stale === undefined]);
      if (current === last) return;
      if (last !== undefined && options.output !== 'json') print('---');
      last = current;
      show(overview, nowMs, options, stale);
    });
  } finally {
    screen?.close();
  }
}

export async function status(given: string | undefined, options: StatusOptions): Promise<void> {
  const [nodeName] = nodeNames(given === undefined ? [] : [given]);
  await withClient({ ...options, readOnly: true }, async (client) => {
    const cluster = await readCluster(client, FEW_KINDS);
    const kinds = kindsFor(cluster, nodeName);
    if (options.watch) return watch(client, nodeName, options);
    await readCluster(
      client,
      kinds.filter((kind) => !FEW_KINDS.includes(kind)),
      { into: cluster },
    );
    const nowMs = client.clock.nowMs();
    show(overviewOf(cluster, nodeName, nowMs, invocation(options)), nowMs, options);
  });
}
