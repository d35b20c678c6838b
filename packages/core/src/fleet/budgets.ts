import { type Budget, type Reason, toMs, toTime } from '@lastcall/api';
import type { Node } from '../model/index.ts';
import type { Alarm } from './alarm.ts';
import { type Census, isLeaving } from './census.ts';
import type { BudgetRule } from './rules.ts';
import type { Starts } from './starts.ts';
import { counted, type Wait } from './wait.ts';

/** A percentage rounds up, so that a small pool is not stuck. */
export function shareOf(nodes: Budget['nodes'], poolSize: number): number {
  const text = String(nodes);
  return text.endsWith('%') ? Math.ceil((Number.parseInt(text, 10) * poolSize) / 100) : Number(text);
}

interface Limit {
  readonly rule: BudgetRule;
  readonly most: number;
  /** For a rate: the starts in its period, and when enough of them will have left it. */
  readonly rate?: { starts: number; readonly freeAtMs: number | undefined };
}

function covers({ reasons }: BudgetRule, reason: Reason): boolean {
  return reasons.length === 0 || reasons.includes(reason);
}

function limitOf(rule: BudgetRule, poolSize: number, { starting, starts }: Starts, alarm: Alarm): Limit {
  const { perMs } = rule;
  const most = shareOf(rule.nodes, poolSize);
  if (perMs === undefined) return { rule, most };
  let count = starting.filter(({ reason }) => covers(rule, reason)).length;
  let freeAtMs: number | undefined;
  for (const start of starts.toReversed()) {
    const leavesAtMs = toMs(start.at) + perMs;
    if (!covers(rule, start.reason) || !alarm.isBefore(leavesAtMs)) continue;
    if (count < most && count + start.count >= most) freeAtMs = leavesAtMs;
    count += start.count;
  }
  return { rule, most, rate: { starts: count, freeAtMs } };
}

/** What the active budgets of one pool still allow. Starts made through `take` count against later ones. */
export class Budgets {
  readonly #limits: readonly Limit[];
  readonly #poolSize: number;
  /** The names of the nodes that use the budgets up: those that are leaving, or not Ready. */
  readonly #using: Set<string>;

  constructor(rules: readonly BudgetRule[], census: Census, starts: Starts, alarm: Alarm) {
    this.#poolSize = census.size;
    this.#limits = rules
      .filter(({ when }) => when?.isActive(alarm) ?? true)
      .map((rule) => limitOf(rule, census.size, starts, alarm));
    this.#using = new Set([
      ...census.ownFlights.map(({ nodeName }) => nodeName),
      ...census.members.filter((node) => !node.ready || isLeaving(census, node)).map(({ name }) => name),
    ]);
  }

  isUsedBy(node: Node): boolean {
    return this.#using.has(node.name);
  }

  /** `others` is how many more nodes to count as using the budgets than do. */
  allowed(reason: Reason, others = 0): number {
    const left = this.#limits
      .filter(({ rule }) => covers(rule, reason))
      .map(({ most, rate }) => most - (rate ? rate.starts : this.#using.size + others));
    return Math.max(0, Math.min(this.#poolSize, ...left));
  }

  /** The first budget that has no room for one more start, with `others` as above. */
  wait(reason: Reason, others = 0): Wait | undefined {
    for (const { rule, most, rate } of this.#limits) {
      if (!covers(rule, reason) || (rate ? rate.starts : this.#using.size + others) < most) continue;
      if (most === 0) return { cause: 'Budget', message: `${rule.label} allows no start` };
      if (!rate) {
        const using = counted(this.#using.size, 'node');
        return { cause: 'Budget', message: `${rule.label} is used up by ${using} leaving or not Ready` };
      }
      const until = rate.freeAtMs === undefined ? '' : ` until ${toTime(rate.freeAtMs)}`;
      return { cause: 'Rate', message: `${rule.label} is used up${until}`, untilMs: rate.freeAtMs };
    }
    return undefined;
  }

  /** Whether an active budget allows no start at all. */
  forbids(reason: Reason): boolean {
    return this.#limits.some(({ rule, most }) => most === 0 && covers(rule, reason));
  }

  take(node: Node, reason: Reason): void {
    this.#using.add(node.name);
    for (const { rule, rate } of this.#limits) if (rate && covers(rule, reason)) rate.starts += 1;
  }
}
