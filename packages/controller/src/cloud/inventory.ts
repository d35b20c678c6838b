import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { MINUTE_MS, SECOND_MS } from '@lastcall/api';
import {
  type Cloud,
  CloudError,
  type CloudFacts,
  driftOf,
  type Group,
  INSTANCE_TAGS,
  type Instance,
  type InstanceFacts,
  nodeGroupUpdate,
  originOf,
  type ResolveTemplate,
  type Survey,
} from '@lastcall/core';
import { TemplateReader } from './template-reader.ts';

const TICK_MS = SECOND_MS;
const GROUPS_EVERY_MS = 20 * SECOND_MS;
/** A round costs a few calls for each group, so with many groups it comes less often. */
const ROUND_MS_PER_GROUP = 500;
/** Only the group tag of an instance can change, and the groups themselves show that sooner. */
const INSTANCES_EVERY_MS = 10 * MINUTE_MS;
const RETRY_MS = 10 * SECOND_MS;
const KEPT_TAGS: readonly string[] = Object.values(INSTANCE_TAGS);

export interface InventoryOptions {
  readonly cloud: Pick<Cloud, 'survey'>;
  /** The instances of the Nodes that matter now. Asked once a second: the same set as last time means no change. */
  instanceIds(): ReadonlySet<string>;
  /** A read failed. What depended on it is unsure until the next round. */
  onError(error: Error): void;
  readonly nowMs?: () => number;
}

interface Entry {
  /** Undefined when the cloud did not find it. */
  readonly instance: Instance | undefined;
  readonly dueAtMs: number;
}

/** What the cloud says of the cluster's instances and their groups, kept fresh with few calls. */
export class Inventory implements CloudFacts {
  readonly #survey: Survey;
  readonly #templates: TemplateReader;
  readonly #nowMs: () => number;
  readonly #entries = new Map<string, Entry>();
  readonly #facts = new Map<string, InstanceFacts>();
  readonly #refreshes = new Map<string, string | undefined>();
  readonly #listeners = new Set<() => void>();
  /** What the entries were last brought in line with. */
  #ids: ReadonlySet<string> | undefined;
  #instancesDueAtMs = 0;
  #groupsDueAtMs = 0;
  #changed = false;

  constructor(private readonly options: InventoryOptions) {
    this.#survey = options.cloud.survey;
    this.#templates = new TemplateReader(this.#survey, options.onError);
    this.#nowMs = options.nowMs ?? (() => performance.now());
  }

  instance(id: string): InstanceFacts | undefined {
    return this.#facts.get(id);
  }

  /** Calls the listener after each round that changed a fact. Returns a function that stops that. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.refresh();
      await sleep(TICK_MS, undefined, { signal }).catch(() => {});
    }
  }

  /** Reads what is new or due; with nothing of either it makes no call. Never rejects. */
  async refresh(): Promise<void> {
    const ids = this.options.instanceIds();
    const groupNames = new Set(await this.#updateEntries(ids));
    if (this.#nowMs() >= this.#groupsDueAtMs) {
      const all = new Set([...ids].flatMap((id) => this.#groupNameOf(id) ?? []));
      for (const name of all) groupNames.add(name);
      for (const name of this.#refreshes.keys()) if (!all.has(name)) this.#refreshes.delete(name);
      this.#groupsDueAtMs = this.#nowMs() + Math.max(GROUPS_EVERY_MS, all.size * ROUND_MS_PER_GROUP);
    }
    if (groupNames.size > 0) await this.#readGroups(groupNames);
    if (!this.#changed) return;
    this.#changed = false;
    for (const listener of this.#listeners) listener();
  }

  /** Returns the groups that must be read because of it. */
  async #updateEntries(ids: ReadonlySet<string>): Promise<string[]> {
    if (ids === this.#ids && this.#nowMs() < this.#instancesDueAtMs) return [];
    const groupNames = [...this.#forgetAllBut(ids), ...(await this.#readInstances(ids))];
    this.#ids = ids;
    this.#instancesDueAtMs = [...this.#entries.values()].reduce(
      (ms, { dueAtMs }) => Math.min(ms, dueAtMs),
      Number.POSITIVE_INFINITY,
    );
    return groupNames;
  }

  /** Returns the groups that have lost a member, since their size may have changed. */
  #forgetAllBut(ids: ReadonlySet<string>): string[] {
    const gone = [...this.#entries.keys()].filter((id) => !ids.has(id));
    const groupNames = gone.flatMap((id) => this.#groupNameOf(id) ?? []);
    for (const id of gone) {
      this.#entries.delete(id);
      this.#facts.delete(id);
    }
    return groupNames;
  }

  /** Returns the groups of the instances that it read. */
  async #readInstances(ids: ReadonlySet<string>): Promise<string[]> {
    const nowMs = this.#nowMs();
    const due = [...ids].filter((id) => (this.#entries.get(id)?.dueAtMs ?? nowMs) <= nowMs);
    if (due.length === 0) return [];
    const answer = await this.#survey.instances(due).catch((error) => void this.options.onError(error));
    const found = new Map((answer ?? []).map((instance) => [instance.id, trim(instance)]));
    for (const id of due) {
      const earlier = this.#entries.get(id);
      const instance = found.get(id) ?? earlier?.instance;
      // EC2 may not list an instance in its first seconds; one that stays unknown is not worth asking about often.
      const settled = found.has(id) || (answer !== undefined && earlier !== undefined);
      const waitMs = found.has(id) ? INSTANCES_EVERY_MS : settled ? MINUTE_MS : RETRY_MS;
      this.#entries.set(id, { instance, dueAtMs: nowMs + waitMs });
      if (instance && this.#groupNameOf(id) === undefined) this.#publish(id, plainFacts(instance));
    }
    return [...found.keys()].flatMap((id) => this.#groupNameOf(id) ?? []);
  }

  async #readGroups(names: ReadonlySet<string>): Promise<void> {
    const groups = await this.#survey.groups([...names]).catch((error) => void this.options.onError(error));
    const unseen = new Set([...this.#entries.keys()].filter((id) => names.has(this.#groupNameOf(id) ?? '')));
    if (!groups) {
      for (const id of unseen) this.#publish(id, undefined);
      return;
    }
    const [resolve] = await Promise.all([
      this.#readTemplates(groups.filter(({ nodeGroup }) => nodeGroup === undefined)),
      ...groups.map(({ name }) => this.#readRefresh(name)),
    ]);
    for (const group of groups) {
      this.#publishMembers(group, resolve);
      for (const { id } of group.members) unseen.delete(id);
    }
    for (const id of unseen) {
      const instance = this.#entries.get(id)?.instance;
      this.#publish(id, instance && plainFacts(instance));
    }
  }

  /** Reads what the groups would launch, and then the versions that the members which differ have come from. */
  async #readTemplates(groups: readonly Group[]): Promise<ResolveTemplate> {
    const wanted = await this.#templates.read(
      groups.flatMap((group) => group.launchChoices.map(({ template }) => template)),
    );
    const refs = groups.flatMap((group) =>
      group.members.flatMap((member) => {
        const instance = this.#entries.get(member.id)?.instance;
        return (instance && driftOf(instance, member, group, wanted) && originOf(instance, member)) || [];
      }),
    );
    const origins = await this.#templates.read(refs.filter((ref) => !wanted(ref)));
    return (ref) => wanted(ref) ?? origins(ref);
  }

  async #readRefresh(name: string): Promise<void> {
    try {
      const id = await this.#survey.instanceRefresh(name);
      this.#refreshes.set(name, id && `the instance refresh ${id}`);
    } catch (error) {
      this.options.onError(error as Error);
      // A refusal can last, and would hide every refresh. After a mere outage the last answer stands.
      const refused = error instanceof CloudError && !error.inDoubt;
      if (refused) this.#refreshes.set(name, `an instance refresh, for all that is known (${error.message})`);
    }
  }

  #publishMembers(group: Group, resolve: ResolveTemplate): void {
    const { name, desiredSize, minSize } = group;
    const facts = { name, desiredSize, minSize, rolling: this.#refreshes.get(name) ?? nodeGroupUpdate(group) };
    for (const member of group.members) {
      const instance = this.#entries.get(member.id)?.instance;
      if (!instance) continue;
      this.#publish(member.id, {
        launchedAtMs: instance.launchedAtMs,
        group: facts,
        protectedFromScaleIn: member.protectedFromScaleIn,
        drift: driftOf(instance, member, group, resolve),
      });
    }
  }

  #publish(id: string, facts: InstanceFacts | undefined): void {
    if (isDeepStrictEqual(this.#facts.get(id), facts)) return;
    this.#changed = true;
    if (facts) this.#facts.set(id, facts);
    else this.#facts.delete(id);
  }

  #groupNameOf(id: string): string | undefined {
    return this.#entries.get(id)?.instance?.tags[INSTANCE_TAGS.group] ?? this.#facts.get(id)?.group?.name;
  }
}

function plainFacts({ launchedAtMs }: Instance): InstanceFacts {
  return { launchedAtMs, protectedFromScaleIn: false };
}

function trim(instance: Instance): Instance {
  const tags = Object.entries(instance.tags).filter(([key]) => KEPT_TAGS.includes(key));
  return { ...instance, addresses: [], tags: Object.fromEntries(tags) };
}
