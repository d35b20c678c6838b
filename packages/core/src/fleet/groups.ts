import { ANNOTATIONS, type Ledger, SECOND_MS, toMs, toTime } from '@lastcall/api';
import { shrinks } from '../group/shrink.ts';
import type { Disruption, Node } from '../model/index.ts';
import type { Alarm } from './alarm.ts';
import { type Census, factsOf, isLeaving } from './census.ts';
import type { FleetInput } from './input.ts';
import type { Wait } from './wait.ts';

/** How long a voluntary start waits for the cloud's facts. Past that, the first step of the disruption asks again. */
const FACTS_PATIENCE_MS = 30 * SECOND_MS;
const MOST_ENTRIES = 500;

export type Unreplaced = NonNullable<Ledger['unreplaced']>[number];

interface Group {
  desiredSize: number;
  readonly nodes: Node[];
  shrinking: number;
  /** When the earliest disruption that is still looking for its replacement was asked for. */
  seekingSinceMs: number;
  /** The instances that disruptions in flight have claimed. */
  readonly replacements: Set<string | undefined>;
}

/** The rules of Auto Scaling groups. A group may span pools. */
export class Groups {
  readonly #input: FleetInput;
  readonly #census: Census;
  readonly #alarm: Alarm;
  #groups: Map<string, Group> | undefined;

  constructor(input: FleetInput, census: Census, alarm: Alarm) {
    this.#input = input;
    this.#census = census;
    this.#alarm = alarm;
  }

  /** What keeps every voluntary start off this node. */
  wait(node: Node): Wait | undefined {
    const { cloud, history } = this.#input;
    const facts = factsOf(this.#input, node);
    if (!facts && cloud && history && node.instanceId) {
      const untilMs = Math.max(history.sinceMs, node.createdAtMs) + FACTS_PATIENCE_MS;
      if (this.#alarm.isBefore(untilMs)) return { cause: 'InstanceUnread', message: 'its instance is being read' };
    }
    if (!facts?.group?.rolling) return undefined;
    return {
      cause: 'GroupRolling',
      message: `its group ${facts.group.name} is being rolled by ${facts.group.rolling}`,
    };
  }

  /** What keeps this node from going with no replacement. */
  shrinkWait(node: Node): Wait | undefined {
    const facts = factsOf(this.#input, node);
    if (!facts?.group) return undefined;
    const { name, minSize, desiredSize } = facts.group;
    if (facts.protectedFromScaleIn) {
      return { cause: 'ScaleInProtected', message: 'its instance is protected from scale-in' };
    }
    const { nodes, shrinking } = this.#group(name);
    // The desired size may have been read before the last shrink; the count of Nodes is never that late.
    if (Math.min(desiredSize, nodes.length) - shrinking > minSize) return undefined;
    return { cause: 'GroupMinimum', message: `its group ${name} would fall below its minimum size of ${minSize}` };
  }

  /** What keeps a node that looks spare from being taken for one. */
  reservation(node: Node): Wait | undefined {
    if (node.annotations[ANNOTATIONS.scaleDownDisabled] === 'true') {
      const message = `it has the annotation ${ANNOTATIONS.scaleDownDisabled}`;
      return { cause: 'ScaleInProtected', message };
    }
    const name = factsOf(this.#input, node)?.group?.name;
    if (name === undefined) return undefined;
    const { replacements, seekingSinceMs } = this.#group(name);
    if (!replacements.has(node.instanceId) && node.createdAtMs < seekingSinceMs) return undefined;
    return { cause: 'Replacement', message: 'it stands in for a node in flight' };
  }

  shrink(node: Node): void {
    const name = factsOf(this.#input, node)?.group?.name;
    if (name !== undefined) this.#group(name).shrinking += 1;
  }

  /** The pool's terminated members that their groups have yet to make up for with a Ready node, oldest first. */
  unreplaced(recent: readonly Disruption[]): Unreplaced[] {
    const { name, status } = this.#input.pool;
    const entries = [...(status.ledger?.unreplaced ?? [])];
    const known = new Set(entries.map(({ node, goneAt }) => `${node} ${goneAt}`));
    for (const record of recent) {
      const { pool, phase, finishedAt, foldedInto, group } = record.status;
      if (pool !== name || phase !== 'Succeeded' || !finishedAt || foldedInto || !group || shrinks(record)) continue;
      const key = `${record.spec.nodeName} ${finishedAt}`;
      if (known.has(key)) continue;
      known.add(key);
      entries.push({
        node: record.spec.nodeName,
        group: group.name,
        from: toTime(record.createdAtMs),
        goneAt: finishedAt,
      });
    }
    entries.sort((a, b) => toMs(a.goneAt) - toMs(b.goneAt));
    const open = [...new Set(entries.map(({ group }) => group))].flatMap((group) =>
      this.#stillOpen(
        group,
        entries.filter((entry) => entry.group === group),
      ),
    );
    const isOpen = new Set(open);
    return entries.filter((entry) => isOpen.has(entry)).slice(0, MOST_ENTRIES);
  }

  /** A group that is at its desired size owes nothing, and one that is short owes no more than it lacks. */
  #stillOpen(name: string, entries: readonly Unreplaced[]): Unreplaced[] {
    const { desiredSize, nodes } = this.#group(name);
    // A group is known only through its members, and just after a restart none may have been read.
    if (nodes.length === 0) return this.#isStillReading() ? [...entries] : [];
    const ready = nodes.filter((node) => node.ready);
    const lacking = desiredSize - ready.length;
    // As many new nodes as entries settle the matter, whatever else the group lacks.
    const latestMs = Math.max(...entries.map(({ from }) => toMs(from)));
    const arrived = ready.filter(({ createdAtMs }) => createdAtMs > latestMs).length;
    return lacking > 0 && arrived < entries.length ? entries.slice(-lacking) : [];
  }

  #isStillReading(): boolean {
    return this.#alarm.isBefore((this.#input.history?.sinceMs ?? 0) + FACTS_PATIENCE_MS);
  }

  #group(name: string): Group {
    this.#groups ??= this.#survey();
    return groupIn(this.#groups, name);
  }

  #survey(): Map<string, Group> {
    const groups = new Map<string, Group>();
    for (const node of this.#census.nodes) {
      const facts = factsOf(this.#input, node)?.group;
      if (!facts) continue;
      const group = groupIn(groups, facts.name);
      const flight = this.#census.flights.get(node.name);
      group.desiredSize = facts.desiredSize;
      group.nodes.push(node);
      // A group that was grown for a replacement is that much above its real size.
      const grown = flight?.record?.status.replacement?.method === 'Grow';
      if (flight ? flight.shrinks || grown : isLeaving(this.#census, node)) group.shrinking += 1;
    }
    for (const { record } of this.#census.flights.values()) {
      if (!record?.status.replacement || !record.status.group) continue;
      const { instanceID } = record.status.replacement;
      const group = groupIn(groups, record.status.group.name);
      if (instanceID) group.replacements.add(instanceID);
      else if (record.status.phase === 'Replacing')
        group.seekingSinceMs = Math.min(group.seekingSinceMs, record.createdAtMs);
    }
    return groups;
  }
}

function groupIn(groups: Map<string, Group>, name: string): Group {
  const group = groups.get(name) ?? {
    desiredSize: 0,
    nodes: [],
    shrinking: 0,
    seekingSinceMs: Infinity,
    replacements: new Set(),
  };
  groups.set(name, group);
  return group;
}
