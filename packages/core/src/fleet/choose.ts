import type { WaitCause } from '@lastcall/api';
import type { Node } from '../model/index.ts';
import { recordOf, type Start } from './census.ts';
import type { NodeStanding, PoolDecision } from './decision.ts';
import { hasDueTaint, type StartEffect, startEffect, startOf, type TaintEffect } from './effects.ts';
import { reasonOf } from './grounds.ts';
import type { FleetInput } from './input.ts';
import { Limits, type Verdict } from './limits.ts';
import { statusOf } from './pool-report.ts';
import { lineUp, type Queue } from './queue.ts';
import { calendarTurnsAtMs } from './rules.ts';
import { holdWait, invalidity, ledgerOf, type Situation, survey } from './situation.ts';
import { finish, type Work } from './work.ts';

/** Bounds the ledger's growth in one decision. The next decision follows at once. */
const MOST_STARTS = 200;
const NEXT_BATCH: Verdict = { type: 'Wait', wait: { cause: 'Pacing', message: 'it starts with the next batch' } };

/** An operator has asked for such a node to stay, so it is as good a home for pods as any. */
const STAYING: readonly WaitCause[] = ['Cooldown', 'DoNotDisrupt', 'InvalidPool'];

interface Choices {
  readonly standings: Map<Node, NodeStanding>;
  readonly starting: Start[];
  readonly effects: StartEffect[];
}

/** Gives each ground its turn. A node that one ground cannot start may still start on another. */
function* takeTurns(situation: Situation, { due }: Queue, limits: Limits | undefined): Work<Choices> {
  const { input, census, alarm } = situation;
  const choices: Choices = { standings: new Map(), starting: [], effects: [] };
  const started = new Set<Node>();
  for (const ground of due) {
    yield;
    const { node, why, record } = ground;
    if (started.has(node)) continue;
    let verdict: Verdict = limits ? yield* limits.judge(ground) : { type: 'Wait', wait: invalidity(input.pool) };
    if (verdict.type === 'Start' && started.size >= MOST_STARTS && alarm.isBefore(input.nowMs + 1))
      verdict = NEXT_BATCH;
    const cause = { nodeName: node.name, reason: reasonOf(ground), why };
    let standing: NodeStanding;
    if (verdict.type === 'Start') {
      const start = startOf(ground, input.nowMs);
      limits?.take(ground);
      started.add(node);
      choices.starting.push(start);
      choices.effects.push(startEffect(input.pool, node, start, why, record));
      standing = { ...cause, state: 'Starting' };
    } else if (choices.standings.get(node)?.state === 'Waiting') {
      continue;
    } else {
      standing = { ...cause, state: verdict.type === 'Wait' ? 'Waiting' : 'Kept', wait: verdict.wait };
    }
    if (!census.flights.has(node.name)) choices.standings.set(node, standing);
  }
  return choices;
}

/** Repeats the starts that the ledger holds and the snapshot does not show, unless something has come to forbid them. */
function retries({ input, census, alarm, brake, trip }: Situation, limits: Limits | undefined): StartEffect[] {
  return census.unconfirmed.flatMap((start) => {
    const node = input.cluster.node(start.node);
    const record = recordOf(input.cluster, census.finished, start);
    if (!node || !limits || (start.reason === 'Manual' && !record)) return [];
    const stopped = brake ?? trip ?? holdWait(node, alarm) ?? limits.ban(node, start.reason);
    if (stopped && start.reason !== 'Interrupted') return [];
    return startEffect(input.pool, node, start, 'it was chosen a moment ago', record);
  });
}

/**
 * Nodes that start are tainted too, or the pods of one could land on another that is not cordoned yet. A node in flight
 * keeps what it has.
 */
function taints({ census }: Situation, standings: ReadonlyMap<Node, NodeStanding>): TaintEffect[] {
  const leaving = [...standings.values()].filter(({ state }) => state !== 'Kept').length + census.flights.size;
  return census.members.flatMap((node) => {
    const standing = standings.get(node);
    if (census.flights.has(node.name) || (standing?.state === 'Starting' && leaving === 1)) return [];
    const due = standing?.state === 'Waiting' ? !STAYING.includes(standing.wait.cause) : standing?.state === 'Starting';
    return due === hasDueTaint(node) ? [] : { type: 'Taint', node, due };
  });
}

function restingStanding({ census }: Situation, { upcoming }: Queue, node: Node): NodeStanding {
  if (census.flights.has(node.name)) return { nodeName: node.name, state: 'InFlight' };
  const ground = upcoming.get(node);
  const next = ground && { reason: reasonOf(ground), why: ground.why, dueAtMs: ground.dueAtMs };
  return { nodeName: node.name, state: 'NotDue', next };
}

function podsCould({ census, aftermath }: Situation, nodes: readonly NodeStanding[]): PoolDecision['podsCould'] {
  const busy = census.ownFlights.length > 0 || aftermath.displaced.length > 0;
  if (busy || nodes.some(({ state }) => state === 'Waiting' || state === 'Starting')) return 'Start';
  return nodes.some(({ state }) => state === 'Kept') ? 'Fit' : 'Nothing';
}

/** `choose`, in slices. The snapshot may move on between two of them. */
export function* choosing(input: FleetInput): Work<PoolDecision> {
  const situation = yield* survey(input);
  const { rules, census, alarm } = situation;
  const queue = yield* lineUp(situation);
  yield;
  const limits = rules && new Limits(situation, rules);
  const { standings, starting, effects } = yield* takeTurns(situation, queue, limits);
  const resting = census.members.filter((node) => !standings.has(node));
  const nodes = [...standings.values(), ...resting.map((node) => restingStanding(situation, queue, node))];
  yield;
  const ledger = ledgerOf(situation, { starting, blocked: limits?.patience.entries() });
  return {
    status: statusOf(situation, limits, nodes, ledger),
    effects: [...taints(situation, standings), ...retries(situation, limits), ...effects],
    startByMs: rules ? calendarTurnsAtMs(rules, input.nowMs) : Number.POSITIVE_INFINITY,
    nodes,
    podsCould: podsCould(situation, nodes),
    consolidateAfterMs: rules?.consolidateAfterMs ?? Number.POSITIVE_INFINITY,
    // Last, since everything above may book a wake-up.
    wakeAtMs: alarm.wakeAtMs,
  };
}

/**
 * Which nodes of one pool start now, and why the others do not. A pure function: the controller, `status` and `plan`
 * all run it. Pacing spans pools, so store one pool's status before deciding for the next.
 */
export function choose(input: FleetInput): PoolDecision {
  return finish(choosing(input));
}
