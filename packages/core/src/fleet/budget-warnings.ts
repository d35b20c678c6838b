import type { Cluster, Node, Pool } from '../model/index.ts';
import { Alarm } from './alarm.ts';
import { Budgets } from './budgets.ts';
import { takeCensus } from './census.ts';
import { rulesOf } from './rules.ts';
import { settleStarts } from './starts.ts';
import { counted } from './wait.ts';
import { finish } from './work.ts';

function warningFor(cluster: Cluster, pool: Pool, names: ReadonlySet<string>, nowMs: number): string[] {
  if (!pool.spec) return [];
  const input = { cluster, pool, nowMs };
  const alarm = new Alarm(nowMs);
  const rules = rulesOf(pool.spec);
  const census = finish(takeCensus(input, alarm));
  const budgets = new Budgets(rules.budgets, census, settleStarts(input, census, rules), alarm);
  const added = census.members.filter((node) => names.has(node.name) && !budgets.isUsedBy(node));
  const allowed = budgets.allowed('Manual');
  if (added.length <= allowed) return [];
  const wait = budgets.wait('Manual');
  const excess = `disrupting ${counted(added.length, 'node')} exceeds the budgets of NodePool ${pool.name}`;
  return [wait ? `${excess}: ${wait.message}` : `${excess}, which allow ${allowed} now`];
}

/** One sentence for each pool whose budgets would be exceeded if these nodes all started now. */
export function budgetWarnings(cluster: Cluster, nodes: readonly Pick<Node, 'name'>[], nowMs: number): string[] {
  const names = new Set(nodes.map(({ name }) => name));
  return [...cluster.pools()].flatMap((pool) => warningFor(cluster, pool, names, nowMs));
}
