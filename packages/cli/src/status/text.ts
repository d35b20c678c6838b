import { type Blocker, type Budget, toMs } from '@lastcall/api';
import { blockerName } from '@lastcall/core';
import { count } from '../terminal/count.ts';
import { type Cell, Page } from '../terminal/page.ts';
import { clock, relative } from '../terminal/span.ts';
import type { Style } from '../terminal/text.ts';
import type { Flight } from './flight.ts';
import type { Overview, PoolSummary } from './overview.ts';

const LABEL_WIDTH = 'forced in 23h59m59s  '.length;
/** How much of each list the view of the whole cluster shows. */
const MOST_LISTED = 5;

function label(text: string, style?: Style): Cell[] {
  return [
    { text: '', width: 2 },
    { text, width: LABEL_WIDTH, style },
  ];
}

function addList<T>(page: Page, items: readonly T[], most: number, add: (item: T) => void, total = items.length): void {
  for (const item of items.slice(0, most)) add(item);
  const shown = Math.min(items.length, most);
  if (total > shown) page.row(label(''), `and ${total - shown} more`);
}

function addBlocker(page: Page, blocker: Blocker, nowMs: number): void {
  const { kind, reason, message, forceAt } = blocker;
  const name = kind === 'Pod' ? blockerName(blocker) : `${kind} ${blockerName(blocker)}`;
  const atMs = toMs(forceAt);
  const isPassing = reason === 'Evicting' || reason === 'Forcing' || reason === 'ShuttingDown';
  const verb = kind === 'Pod' && reason !== 'DeleteFailed' ? 'forced' : 'ends';
  const when =
    atMs === undefined
      ? 'no time limit'
      : atMs < nowMs - 1000
        ? `due ${relative(atMs, nowMs)}`
        : `${verb} ${relative(atMs, nowMs)}`;
  page.row(
    isPassing ? label('under way') : label(when, kind === 'Pod' && forceAt ? 'red' : 'yellow'),
    `${name}: ${message}`,
  );
}

function addCommand(page: Page, purpose: string, command: string | undefined): void {
  if (command) page.command(purpose, command, 2);
}

function addFlight(page: Page, flight: Flight, nowMs: number, inFull: boolean): void {
  const { startedAt, deadline, heldUntil, pods } = flight;
  const at = (time: string): string => `${relative(toMs(time), nowMs)}, at ${clock(toMs(time))}`;
  page.gap();
  page.text(`${flight.node}: ${flight.phase} (${[flight.reason, flight.pool].filter(Boolean).join(', ')})`, 0, 'bold');
  if (inFull) page.row(label('disruption'), flight.disruption);
  if (inFull && startedAt) page.row(label('started'), at(startedAt));
  if (deadline || startedAt) page.row(label('deadline'), deadline ? at(deadline) : 'none, so no pod is forced');
  if (heldUntil) page.row(label('hold ends', 'yellow'), at(heldUntil));
  const counts = Object.entries(pods).flatMap(([state, number]) => (number > 0 ? `${number} ${state}` : []));
  if (counts.length > 0) page.row(label('pods'), counts.join(', '));
  const blockers = flight.blockers.filter(({ kind }) => kind !== 'Hold' || !heldUntil);
  addList(page, blockers, inFull ? Infinity : MOST_LISTED, (blocker) => addBlocker(page, blocker, nowMs));
  for (const hook of flight.hooks)
    if (!blockers.some(({ name }) => name === hook)) page.row(label('hook to come'), hook);
  for (const rule of inFull ? flight.drainRules : []) page.row(label('drain rule'), rule);
  for (const warning of flight.warnings) page.row(label('warning', 'yellow'), warning);
  if (flight.unstoppable) page.row(label('cannot stop'), flight.unstoppable);
  addCommand(page, 'to stop', flight.cancel);
  if (inFull || !flight.cancel) addCommand(page, 'to wait', flight.hold);
}

function describeBudget({ nodes, per, reasons, schedule, duration, timeZone }: Budget): string {
  const parts = [
    per ? `${nodes} per ${per}` : `${nodes} at once`,
    reasons?.length && `for ${reasons.join(', ')}`,
    schedule && `from "${schedule}"${timeZone ? ` (${timeZone})` : ''} for ${duration}`,
  ];
  return parts.filter(Boolean).join(' ');
}

function describeAllowed(allowed: NonNullable<PoolSummary['allowed']>): string {
  const entries = Object.entries(allowed);
  if (new Set(entries.map(([, number]) => number)).size === 1) return `${entries[0]?.[1]} more now`;
  return `${entries.map(([reason, number]) => `${number} ${reason}`).join(', ')} now`;
}

function addPool(page: Page, pool: PoolSummary, nowMs: number, inFull: boolean): void {
  page.gap();
  page.text(`Pool ${pool.name}: ${count(pool.nodes, 'node')}, ${pool.inFlight} in flight, ${pool.due} due`, 0, 'bold');
  for (const alert of pool.alerts) page.row(label('attention', 'yellow'), alert);
  if (pool.budgets.length > 0) page.row(label('budgets'), pool.budgets.map(describeBudget).join('; '));
  if (pool.allowed && pool.budgets.length > 0) page.row(label('budgets allow'), describeAllowed(pool.allowed));
  if (inFull) return;
  const addWaiting = ({ node, reason, message, until }: PoolSummary['waiting'][number]): void => {
    const rest = until ? ` (${relative(toMs(until), nowMs)})` : '';
    page.row(label(`due: ${reason}`), `${node}: ${message}${rest}`);
  };
  addList(page, pool.waiting, MOST_LISTED, addWaiting, pool.due);
  addList(page, pool.leftAlone ?? [], MOST_LISTED, ({ message }) => page.row(label('left alone', 'yellow'), message));
  if (pool.nextDueAt) page.row(label('next due'), relative(toMs(pool.nextDueAt), nowMs));
}

/** What needs attention soonest stands first, since a terminal may cut off the rest. */
export function statusText(overview: Overview, nowMs: number, stale?: string): string {
  const { node, inFlight, pools, finished } = overview;
  const page = new Page();
  const inFull = node !== undefined;
  const atRisk = inFlight.flatMap(({ blockers }) => blockers).filter(({ kind, forceAt }) => kind === 'Pod' && forceAt);
  const risk = atRisk.length > 0 ? `, ${count(atRisk.length, 'pod')} may be forced` : '';
  page.row([{ text: clock(nowMs), width: 22 }], inFull ? '' : `${count(inFlight.length, 'node')} in flight${risk}`);
  if (stale) page.text(`OUT OF DATE: ${stale}`, 0, 'red');
  if (node && node.state !== 'InFlight') {
    page.gap();
    page.text(`Node ${node.node} ${node.message}.`);
  }
  for (const flight of inFlight) addFlight(page, flight, nowMs, inFull);
  for (const pool of pools) addPool(page, pool, nowMs, inFull);
  if (pools.length === 0 && !inFull) page.text('There is no NodePool, so no node is managed.');
  if (finished.length > 0) {
    page.gap();
    page.text(inFull ? 'Earlier disruptions' : 'Finished in the last hour', 0, 'bold');
  }
  addList(
    page,
    finished,
    inFull ? Infinity : MOST_LISTED,
    ({ node: name, disruption, phase, reason, finishedAt, message }) => {
      const when = label(relative(toMs(finishedAt) ?? nowMs, nowMs));
      const style = phase === 'Failed' ? 'red' : undefined;
      page.row(when, `${inFull ? disruption : name}: ${phase} (${reason}); ${message}`, style);
    },
  );
  return page.toString();
}
