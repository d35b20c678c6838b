import { type Phase, toMs } from '@lastcall/api';
import { utilizationOf } from '../fit/index.ts';
import { isActive, type Node } from '../model/index.ts';
import { isCancellable } from '../retire/machine.ts';
import { type Flight, isLeaving } from './census.ts';
import { type Ground, groundsOf, KINDS, pacedGrounds, reasonOf } from './grounds.ts';
import { bornAtMs, lifetimeStarts } from './lifetime.ts';
import type { Rules } from './rules.ts';
import type { Situation } from './situation.ts';
import type { Work } from './work.ts';

/** In a busy pool some node is always about to have been quiet for long enough; such wake-ups are taken together. */
const QUIET_STEPS = 20;

export interface Queue {
  /** The grounds that hold now, in the order of their turn. */
  readonly due: readonly Ground[];
  /** For each node, the first ground that will hold later. */
  readonly upcoming: ReadonlyMap<Node, Ground>;
}

/** Whether a second record would give a node in flight the deadline that this ground calls for. */
function escalates({ input }: Situation, rules: Rules, ground: Ground, { record }: Flight): boolean {
  if (!record) return false;
  const phase: Phase = record.status.phase ?? 'Pending';
  const deadlineMs = toMs(record.status.deadline) ?? Number.POSITIVE_INFINITY;
  const active = input.cluster.disruptionsOf(ground.node.name).filter(isActive);
  if (ground.kind === 'Maintenance') {
    const { notAfterMs = 0 } = ground;
    const told = active.some(({ spec }) => (toMs(spec.notAfter) ?? Number.POSITIVE_INFINITY) <= notAfterMs);
    return isCancellable(phase) && !told && deadlineMs > notAfterMs;
  }
  if (phase !== 'Draining' || active.some(({ spec }) => spec.reason === reasonOf(ground))) return false;
  return ground.kind === 'Unhealthy' || (ground.kind === 'MaxLifetime' && deadlineMs > input.nowMs + rules.graceMs);
}

function groundsNow(situation: Situation, rules: Rules, node: Node, lifetimeStartMs: number | undefined): Ground[] {
  const { input, census, alarm } = situation;
  const flight = census.flights.get(node.name);
  if (census.unconfirmed.some((start) => start.node === node.name)) return [];
  const grounds = groundsOf(input, rules, node, lifetimeStartMs, alarm);
  if (flight) return grounds.filter((ground) => escalates(situation, rules, ground, flight));
  return isLeaving(census, node) ? grounds.filter(({ kind }) => kind === 'Paced' || kind === 'Maintenance') : grounds;
}

/** Within a kind: the least used node for consolidation, the oldest for drift, and otherwise the longest due. */
function rankOf({ input }: Situation, { kind, node, dueAtMs, notAfterMs }: Ground): number {
  if (kind === 'Underutilized') return utilizationOf(input.cluster, node);
  if (kind !== 'Drifted') return dueAtMs;
  return notAfterMs === undefined ? bornAtMs(input, node) : notAfterMs - Number.MAX_SAFE_INTEGER;
}

export function* lineUp(situation: Situation): Work<Queue> {
  const { input, rules, census, alarm } = situation;
  const upcoming = new Map<Node, Ground>();
  if (!rules) return { due: census.members.flatMap((node) => pacedGrounds(input, node)), upcoming };

  const starts = lifetimeStarts(input, rules, census);
  const stepMs = Math.max(1, Math.floor(rules.consolidateAfterMs / QUIET_STEPS));
  const ranked: { ground: Ground; turn: number; rank: number }[] = [];
  for (const node of census.members) {
    yield;
    for (const ground of groundsNow(situation, rules, node, starts.get(node))) {
      const { kind, dueAtMs } = ground;
      // The API server dates a paced record, and its clock may be a little ahead of ours.
      if (dueAtMs <= input.nowMs || kind === 'Paced') {
        ranked.push({ ground, turn: KINDS.indexOf(kind), rank: rankOf(situation, ground) });
      } else if (kind === 'Underutilized') {
        alarm.isBefore(Math.ceil(dueAtMs / stepMs) * stepMs);
      } else if (alarm.isBefore(dueAtMs) && dueAtMs < (upcoming.get(node)?.dueAtMs ?? Number.POSITIVE_INFINITY)) {
        upcoming.set(node, ground);
      }
    }
  }
  ranked.sort((a, b) => a.turn - b.turn || a.rank - b.rank || (a.ground.node.name < b.ground.node.name ? -1 : 1));
  return { due: ranked.map(({ ground }) => ground), upcoming };
}
