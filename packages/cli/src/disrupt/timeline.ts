import {
  formatDuration,
  isFinal,
  type NodeDisruptionStatus,
  type Phase,
  type PodEntry,
  SECOND_MS,
  toMs,
} from '@lastcall/api';
import { blockerName, qualifiedName } from '@lastcall/core';
import { escapeText, paint, type Style } from '../terminal/text.ts';
import { wrap } from '../terminal/wrap.ts';

export interface Moment {
  readonly atMs: number;
  readonly label: string;
  readonly text: string;
  readonly style?: Style;
}

/** Blockers that the pods' own lines already tell of, or that come and go too fast to read. */
const UNREMARKABLE: ReadonlySet<string> = new Set(['Evicting', 'Forcing', 'Terminating', 'ShuttingDown']);

function within(time: string, fromMs: number): string {
  return formatDuration(Math.round((toMs(time) - fromMs) / SECOND_MS) * SECOND_MS);
}

function phaseMoment(phase: Phase, atMs: number, status: NodeDisruptionStatus): Omit<Moment, 'atMs'> | undefined {
  const instance = `instance ${status.target?.instanceID}`;
  if (isFinal(phase)) {
    return { label: phase.toLowerCase(), text: status.message ?? '', style: phase === 'Succeeded' ? 'green' : 'red' };
  }
  switch (phase) {
    case 'Replacing':
      return { label: 'replacing', text: 'waiting for a new node first' };
    case 'Cordoning':
      if (status.replacement?.state === 'Ready')
        return { label: 'replaced', text: `node ${status.replacement.nodeName} is Ready in its place` };
      return status.ending ? undefined : { label: 'verified', text: `${instance} is this cluster's and this node's` };
    case 'Draining': {
      const text = status.deadline
        ? `deadline in ${within(status.deadline, atMs)}`
        : 'no deadline: no pod will be forced';
      return { label: 'cordoned', text, style: 'bold' };
    }
    case 'StoppingDaemons':
      return { label: 'drained', text: 'stopping daemons', style: 'bold' };
    case 'Terminating':
      return { label: 'terminating', text: instance, style: 'bold' };
    case 'CleaningUp':
      return { label: 'terminated', text: 'removing the Node and what is left on it' };
    default:
      return undefined;
  }
}

function podMoment(pod: PodEntry, atMs: number): Moment {
  const grace = pod.gracePeriodSeconds === undefined ? '' : ` with ${pod.gracePeriodSeconds}s of grace`;
  const text = `${qualifiedName(pod)}${grace}`;
  if (pod.outcome === 'Evicted') return { atMs, label: pod.role === 'Daemon' ? 'stopped' : 'evicted', text };
  if (pod.outcome !== 'Forced')
    return { atMs, label: pod.outcome?.toLowerCase() ?? '', text: `${qualifiedName(pod)}: ${pod.message}` };
  const why = pod.pdbs ? `, breaking PDB ${pod.pdbs.join(' and ')}` : `: ${pod.message}`;
  return { atMs, label: 'forced', text: text + why, style: 'red' };
}

/** What happened between two statuses of one record, in order. */
export function timelineBetween(before: NodeDisruptionStatus, after: NodeDisruptionStatus, nowMs: number): Moment[] {
  const moments: Moment[] = [];
  const seenPhases = new Set(before.timeline?.map(({ phase, at }) => phase + at));
  for (const { phase, at } of after.timeline ?? []) {
    const moment = seenPhases.has(phase + at) ? undefined : phaseMoment(phase, toMs(at), after);
    if (moment) moments.push({ ...moment, atMs: toMs(at) });
  }
  const seenOutcomes = new Map(before.pods?.map(({ uid, outcome }) => [uid, outcome]));
  for (const pod of after.pods ?? []) {
    const seen = seenOutcomes.get(pod.uid);
    if (pod.outcome !== seen) moments.push(podMoment(pod, seen ? nowMs : (toMs(pod.at) ?? nowMs)));
  }
  // This clock may be a little behind the controller's.
  const latestMs = Math.max(nowMs, ...moments.map(({ atMs }) => atMs));
  const seenBlockers = new Set(before.blockers?.map((blocker) => blockerName(blocker) + blocker.reason));
  for (const blocker of after.blockers ?? []) {
    if (UNREMARKABLE.has(blocker.reason) || seenBlockers.has(blockerName(blocker) + blocker.reason)) continue;
    const limit = blocker.forceAt
      ? `; ${blocker.kind === 'Pod' ? 'last call in' : 'at most'} ${within(blocker.forceAt, nowMs)}`
      : '';
    moments.push({
      atMs: latestMs,
      label: 'waiting',
      text: `${blockerName(blocker)}: ${blocker.message}${limit}`,
      style: 'yellow',
    });
  }
  return moments.sort((a, b) => a.atMs - b.atMs);
}

const LABEL_WIDTH = 12;

/** One moment as lines that only ever append, so that they read the same in a terminal, a pipe and a CI log. */
export function renderMoment(
  { atMs, label, text, style }: Moment,
  { startMs, stream, node }: { startMs: number; stream: NodeJS.WriteStream; node?: string },
): string {
  const elapsed = `${(Math.max(0, atMs - startMs) / SECOND_MS).toFixed(1)}s`.padStart(7);
  const padded = label.padEnd(LABEL_WIDTH);
  const indent = elapsed.length + 2 + LABEL_WIDTH;
  const body = wrap(
    escapeText(node ? `${node}: ${text}` : text),
    (stream.columns || Number.POSITIVE_INFINITY) - indent,
  );
  return `${paint('dim', elapsed, stream)}  ${style ? paint(style, padded, stream) : padded}${body.join(`\n${' '.repeat(indent)}`)}\n`;
}
