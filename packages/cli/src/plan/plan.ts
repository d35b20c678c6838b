import { describeProblem, durationProblem, NEVER, NEVER_MS, parseDuration, parseTime } from '@lastcall/api';
import {
  type Cluster,
  type ForecastOptions,
  forecastNodes,
  forecastPools,
  membershipOf,
  type Node,
  recordInFlight,
  whyUnmanaged,
} from '@lastcall/core';
import type { PlanOptions } from '../commands/plan.ts';
import { durationFlagMs } from '../flag-values.ts';
import { findNodes } from '../node-names.ts';
import { printAs } from '../output.ts';
import { warn } from '../terminal/text.ts';
import { UserError } from '../user-error.ts';
import { assumptionsOf, poolAssumptionsOf } from './assumptions.ts';
import { planMermaid } from './mermaid.ts';
import { type PoolsPlan, poolsData, poolsMermaid, poolsText } from './pools.ts';
import { planData } from './report.ts';
import { readSnapshot, type Snapshot, splitArguments } from './snapshot.ts';
import { planText } from './text.ts';

const LIVE_HINT = 'only the files were read; add --live to lay them over the cluster';

/** Reads --at, which may count from a time that is not known yet. */
function parseAt(text: string | undefined): (nowMs: number) => number {
  if (text === undefined || text === 'now') return (nowMs) => nowMs;
  const atMs = parseTime(text);
  if (atMs !== undefined) return () => atMs;
  const delay = text.replace(/^\+/, '');
  if (!durationProblem(delay)) return (nowMs) => nowMs + parseDuration(delay);
  throw new UserError(
    `--at: ${JSON.stringify(text)} is neither a time like 2027-11-24T09:00:00Z, with its zone, nor a duration like 2h`,
  );
}

function delayMs(flag: string, text: string | undefined): number {
  return text === undefined || text.toLowerCase() === NEVER.toLowerCase() ? NEVER_MS : durationFlagMs(flag, text);
}

function whyNot(cluster: Cluster, node: Node): string[] {
  const membership = membershipOf(cluster, node);
  if (recordInFlight(cluster, node.name)?.status.target) return [];
  if (membership.type !== 'Managed') return [whyUnmanaged(node, membership)];
  const { name, drainPolicy, problems } = membership.pool;
  return drainPolicy ? [] : [`NodePool ${name} is invalid: ${problems.map(describeProblem).join('; ')}`];
}

function namesOf({ cluster, isLive }: Snapshot, given: readonly string[]): string[] {
  if (!isLive && cluster.nodes().length === 0) throw new UserError(`there is no Node in the files; ${LIVE_HINT}`);
  const nodes = findNodes(cluster, given);
  const problems = nodes.flatMap((node) => whyNot(cluster, node));
  if (problems.length > 0 && !isLive && cluster.pools().length === 0) problems.push(LIVE_HINT);
  if (problems.length > 0) throw new UserError(problems.join('\n'));
  return nodes.map(({ name }) => name);
}

function planPools({ cluster, isLive }: Snapshot, horizonMs: number, settings: ForecastOptions): PoolsPlan {
  if (cluster.pools().length === 0) {
    throw new UserError(isLive ? 'there is no NodePool; add one with -f' : `there is no NodePool; ${LIVE_HINT}`);
  }
  if (!isLive && cluster.nodes().length === 0) warn(`there is no Node; ${LIVE_HINT}`);
  const atMs = settings.nowMs;
  const forecast = forecastPools(cluster, atMs + horizonMs, settings);
  const assumptions = poolAssumptionsOf(cluster, forecast.nodes, settings);
  return { ...forecast, atMs, assumptions, isCutShort: forecast.untilMs < atMs + horizonMs };
}

interface Formats<T> {
  text(value: T): string;
  mermaid(value: T): string;
  data(value: T): object;
}

function show<T>(value: T, formats: Formats<T>, output: PlanOptions['output']): void {
  if (output === 'json' || output === 'yaml') printAs(output, formats.data(value));
  else process.stdout.write(formats[output ?? 'text'](value));
}

export async function plan(given: readonly string[], options: PlanOptions): Promise<void> {
  const { nodes: named, paths } = splitArguments(given, options.filename ?? []);
  const { gracePeriod, output } = options;
  const at = parseAt(options.at);
  const delays = {
    readyMs: delayMs('--ready-after', options.readyAfter),
    stopMs: delayMs('--stop-after', options.stopAfter),
  };
  if (gracePeriod !== undefined) durationFlagMs('--grace-period', gracePeriod);
  const horizonMs = durationFlagMs('--for', options.for);
  if (named.length === 0 && gracePeriod !== undefined) {
    throw new UserError('--grace-period needs a node; to try another one for a pool, edit it in a file and use -f');
  }

  const snapshot = await readSnapshot(paths, options);
  const { cluster } = snapshot;
  const atMs = at(snapshot.nowMs);
  if (named.length === 0) {
    const formats = { text: poolsText, mermaid: poolsMermaid, data: poolsData };
    return show(planPools(snapshot, horizonMs, { ...delays, nowMs: atMs }), formats, output);
  }
  // A live cluster goes on until then. Files have no time of their own.
  const settings: ForecastOptions = { ...delays, nowMs: snapshot.isLive ? Math.min(snapshot.nowMs, atMs) : atMs };
  const nodes = forecastNodes(cluster, namesOf(snapshot, named), { ...settings, atMs, gracePeriod });
  const assumptions = assumptionsOf(cluster, nodes, settings);
  show({ atMs, nodes, assumptions }, { text: planText, mermaid: planMermaid, data: planData }, output);
}
