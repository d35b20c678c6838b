import { MINUTE_MS, toMs } from '@lastcall/api';
import { REPLACEMENT_PATIENCE_MS } from '../group/replace.ts';
import type { Node } from '../model/index.ts';
import type { Alarm } from './alarm.ts';
import { shareOf } from './budgets.ts';
import { type Census, factsOf } from './census.ts';
import type { FleetInput } from './input.ts';
import type { Rules } from './rules.ts';

const LIFETIME_SHARE = '10%';
const LARGEST_JITTER = 0.05;
/** The time for what comes before the cordon is at most this share of the lifetime. */
const LARGEST_SLACK = 0.05;

/** How many nodes may be in flight before a MaxLifetime start waits. */
export function lifetimeSlots({ size }: Census): number {
  return shareOf(LIFETIME_SHARE, size);
}

/** An instance can be much older than its Node, as when a kubelet registers again. */
export function bornAtMs(input: FleetInput, node: Node): number {
  return Math.min(node.createdAtMs, factsOf(input, node)?.launchedAtMs ?? node.createdAtMs);
}

/** How long a disruption that keeps the group's size may wait for a replacement before its cordon. */
export function replacementWaitMs(input: FleetInput, rules: Rules, node: Node): number {
  return rules.replacesFirst && factsOf(input, node)?.group ? REPLACEMENT_PATIENCE_MS : 0;
}

/** A number in [0, 1) that depends on the text alone: FNV-1a, then mixed so that similar texts fall far apart. */
function fractionOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return (Math.imul(hash ^ (hash >>> 16), 0x85ebca6b) >>> 0) / 2 ** 32;
}

export function expiresAtMs(input: FleetInput, rules: Rules, node: Node): number {
  return bornAtMs(input, node) + Math.ceil(rules.expireAfterMs * (1 - LARGEST_JITTER * fractionOf(node.uid)));
}

/**
 * When each node must start, if every drain takes its whole grace period and only so many run at once. Nodes of one age
 * therefore go in waves, counted back from the last. No wave is moved into the first half of a node's life, or a pool
 * that cannot keep its promise would roll without end.
 */
export function lifetimeStarts(input: FleetInput, rules: Rules, census: Census): Map<Node, number> {
  const starts = new Map<Node, number>();
  if (rules.maxLifetimeMs === Number.POSITIVE_INFINITY) return starts;
  const youngestFirst = census.members
    .map((node) => ({ node, bornMs: bornAtMs(input, node) }))
    .sort((a, b) => b.bornMs - a.bornMs || (a.node.name < b.node.name ? 1 : -1));
  const slots = lifetimeSlots(census);
  const latestMs: number[] = [];
  for (const { node, bornMs } of youngestFirst) {
    const slackMs = Math.min(rules.maxLifetimeMs * LARGEST_SLACK, MINUTE_MS + replacementWaitMs(input, rules, node));
    const spanMs = rules.graceMs + slackMs;
    let startMs = bornMs + rules.maxLifetimeMs - spanMs;
    if (!census.flights.has(node.name)) {
      startMs = Math.min(startMs, (latestMs[latestMs.length - slots] ?? Number.POSITIVE_INFINITY) - spanMs);
      latestMs.push(startMs);
    }
    starts.set(node, Math.floor(Math.max(startMs, bornMs + (rules.maxLifetimeMs - spanMs) / 2)));
  }
  return starts;
}

/** The nodes that would outlive maxLifetime if their drain took its whole grace period. */
export function overdueNodes(input: FleetInput, rules: Rules, census: Census, alarm: Alarm): Node[] {
  if (rules.maxLifetimeMs === Number.POSITIVE_INFINITY) return [];
  return census.members.filter((node) => {
    const endMs = bornAtMs(input, node) + rules.maxLifetimeMs;
    const deadlineMs = toMs(census.flights.get(node.name)?.record?.status.deadline);
    return deadlineMs === undefined ? !alarm.isBefore(endMs - rules.graceMs + 1) : deadlineMs > endMs;
  });
}
