import { isFinal, toTime } from '@lastcall/api';
import {
  type FleetForecast,
  type NodeStanding,
  type PoolForecast,
  qualifiedName,
  type StartForecast,
} from '@lastcall/core';
import { count } from '../terminal/count.ts';
import { Page } from '../terminal/page.ts';
import { clock, span } from '../terminal/span.ts';
import { gantt } from './mermaid.ts';
import { nodeData, type Plan } from './report.ts';
import { pdbList } from './steps.ts';
import { addAssumptions, tally } from './text.ts';

const TIME_WIDTH = '2027-01-04T12:00:00Z  '.length;
const MOST_LISTED = 10;

export interface PoolsPlan extends Omit<Plan, 'nodes'>, FleetForecast {
  readonly isCutShort: boolean;
}

function standingData(standing: NodeStanding): object {
  const { nodeName: name, state } = standing;
  if (state === 'InFlight') return { name, state };
  if (state === 'NotDue') return { name, state, reason: standing.next?.reason, dueAt: toTime(standing.next?.dueAtMs) };
  const wait = state === 'Starting' ? undefined : standing.wait;
  return { name, state, reason: standing.reason, cause: wait?.cause, message: wait?.message };
}

export function poolsData({ atMs, untilMs, isCutShort, assumptions, pools, nodes }: PoolsPlan): object {
  return {
    at: toTime(atMs),
    until: toTime(untilMs),
    cutShort: isCutShort,
    assumptions,
    pools: pools.map(({ name, nodesBefore, message, overdue, standings }) => ({
      name,
      nodes: nodesBefore,
      overdue,
      atEnd: { message, nodes: standings.map(standingData) },
    })),
    nodes: nodes.map((node) => ({ ...nodeData(node), why: node.why, waitedFor: node.waitedFor })),
  };
}

function ending({ phase, message, startMs, terminateMs }: StartForecast): string {
  if (terminateMs < Number.POSITIVE_INFINITY) return `takes ${span(terminateMs - startMs)}`;
  return `${isFinal(phase) ? phase : 'never ends'}${message ? `: ${message}` : ''}`;
}

function addStart(page: Page, node: StartForecast): void {
  const when = { text: Number.isFinite(node.startMs) ? clock(node.startMs) : '', width: TIME_WIDTH };
  const reason = `${node.reason}${node.record ? ', in flight' : ''}`;
  page.row([{ text: '', width: 2 }, when], `${node.name}: ${reason}; ${tally(node)}; ${ending(node)}`);
  for (const pod of node.pods.filter(({ action }) => action === 'force-delete')) {
    page.text(`forces ${qualifiedName(pod)}, breaking ${pdbList(pod.blockedBy)}`, 4, 'red');
  }
}

function addRest(page: Page, { standings }: PoolForecast): void {
  const held = standings.filter((standing) => standing.state === 'Waiting' || standing.state === 'Kept');
  for (const { nodeName, state, reason, wait } of held.slice(0, MOST_LISTED)) {
    const label = { text: state === 'Kept' ? 'kept' : 'still waiting', width: TIME_WIDTH };
    page.row(
      [{ text: '', width: 2 }, label],
      `${nodeName}: ${state === 'Kept' ? '' : `${reason}, but `}${wait.message}`,
    );
  }
  if (held.length > MOST_LISTED) page.text(`and ${held.length - MOST_LISTED} more; see -o yaml`, TIME_WIDTH + 2);
  const [next] = standings
    .flatMap((standing) => (standing.state === 'NotDue' && standing.next ? { ...standing, ...standing.next } : []))
    .sort((a, b) => a.dueAtMs - b.dueAtMs);
  if (next) page.text(`Due next: ${next.nodeName} (${next.reason}) at ${clock(next.dueAtMs)}.`, 2);
}

export function poolsText({ atMs, untilMs, isCutShort, assumptions, pools, nodes }: PoolsPlan): string {
  const page = new Page();
  page.text(`What the pools start from ${clock(atMs)} until ${clock(untilMs)}.`);
  if (isCutShort) page.text('The forecast ends early, because there is too much to follow.', 0, 'yellow');
  for (const pool of pools) {
    const starts = nodes.filter((node) => node.pool === pool.name);
    page.gap();
    page.text(
      `Pool ${pool.name}: ${count(pool.nodesBefore, 'node')}, ${count(starts.length, 'disruption')}`,
      0,
      'bold',
    );
    for (const node of starts) addStart(page, node);
    if (starts.length === 0) page.text(`Nothing starts: ${pool.message}.`, 2);
    addRest(page, pool);
    if (pool.overdue) page.text(`Warning: ${pool.overdue}.`, 2, 'yellow');
  }
  addAssumptions(page, assumptions);
  return page.toString();
}

export function poolsMermaid({ assumptions, pools, nodes }: PoolsPlan): string {
  const sections = pools.map(({ name }) => ({
    title: name,
    bars: nodes
      .filter(({ pool }) => pool === name)
      .map((node) => ({
        label: `retire ${node.name} (${node.reason})`,
        tag: node.pods.some(({ action }) => action === 'force-delete') ? ('crit' as const) : ('active' as const),
        fromMs: node.startMs,
        untilMs: isFinal(node.phase) && node.phase !== 'Succeeded' ? node.startMs : node.terminateMs,
      })),
  }));
  return gantt('Pool forecast', sections, assumptions);
}
