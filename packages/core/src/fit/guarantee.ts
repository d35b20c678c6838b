import type { Demand, Host } from './hosts.ts';
import { memo } from './memo.ts';
import type { Mover, Rivals, Scene } from './movers.ts';
import { MAX_OPEN_HOSTS, Openings } from './openings.ts';
import type { Spread } from './spread.ts';

/** Most pods are sure of a place among their first few hosts, so the search starts narrow and widens. */
const FIRST_WIDTH = 4;
const WIDENING = 4;
/** Weights are fractions. This margin keeps their rounding from deciding a tie in favour of a removal. */
const ROUNDING_MARGIN = 1e-9;

/** Rivals can close this many domains to the pod, whatever room is in them. */
interface Closure {
  readonly domainOf: (host: Host) => string | undefined;
  readonly domains: number;
}

interface Contest {
  readonly demand: Demand;
  readonly rivals: Rivals;
  readonly closures: readonly Closure[];
}

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

const byLabel =
  (key: string): Closure['domainOf'] =>
  (host) =>
    host.node.labels[key];

/** Whether filling the hosts that no closure takes must cost more than `budget`. Closures take the dearest domains. */
function outlasts(hosts: readonly Host[], costs: number[], budget: number, closures: readonly Closure[]): boolean {
  const capped = costs.map((cost) => Math.min(cost, budget + 1));
  let spare = sum(capped) - budget - ROUNDING_MARGIN;
  for (const { domainOf, domains } of closures) {
    if (spare <= 0 || domains === 0) continue;
    const worth = new Map<string | undefined, number>();
    hosts.forEach((host, index) => {
      const domain = domainOf(host);
      worth.set(domain, (worth.get(domain) ?? 0) + (capped[index] ?? 0));
    });
    worth.delete(undefined);
    spare -= sum([...worth.values()].sort((a, b) => b - a).slice(0, domains));
  }
  return spare > 0;
}

/**
 * Whether one of the hosts keeps room wherever the rivals go. Each rival lands once, so it is enough that filling all
 * the hosts takes more rivals than there are, or more weight than they have.
 */
function keepsRoom(hosts: readonly Host[], { demand, rivals, closures }: Contest): boolean {
  const podsToFill = hosts.map(() => Number.POSITIVE_INFINITY);
  const weightToFill = [...podsToFill];
  let scarceWeight = 0;
  for (const { resource, amount, unit } of demand) {
    const supply = rivals.total[resource] ?? 0;
    const largest = rivals.largest[resource] ?? 1;
    let scarce = false;
    for (let index = 0; index < hosts.length; index++) {
      const toFill = (hosts[index]?.free[resource] ?? 0) - amount + 1;
      if (toFill > supply) continue;
      scarce = true;
      podsToFill[index] = Math.min(podsToFill[index] ?? 0, Math.ceil(toFill / largest));
      weightToFill[index] = Math.min(weightToFill[index] ?? 0, toFill / unit);
    }
    if (scarce) scarceWeight += supply / unit;
  }
  return (
    outlasts(hosts, weightToFill, Math.min(rivals.weight, scarceWeight), closures) ||
    outlasts(hosts, podsToFill, rivals.count, closures)
  );
}

/** Takes each spread rule as a fixed limit per domain: the one that it sets while its emptiest domain gains nothing. */
function keepsRoomWithinLimits(hosts: readonly Host[], rules: readonly Spread[], contest: Contest): boolean {
  if (rules.length === 0) return keepsRoom(hosts, contest);
  const limits = rules.map((rule) => {
    const floor = rule.floor();
    const domainOf = byLabel(rule.topologyKey);
    return { rule, domainOf, toClose: (host: Host): number => rule.podsToClose(domainOf(host) ?? '', floor) };
  });
  const open = hosts.filter((host) => limits.every(({ toClose }) => toClose(host) > 0));
  const closures = limits.map(({ rule, domainOf, toClose }): Closure => {
    const prices = new Map(open.map((host) => [domainOf(host), toClose(host)]));
    const closable = new Set<string | undefined>();
    let [left, domains] = [rule.rivals, 0];
    for (const [domain, price] of [...prices].sort((a, b) => a[1] - b[1])) {
      if (price <= rule.rivals) closable.add(domain);
      left -= price;
      if (left >= 0) domains++;
    }
    return { domains, domainOf: (host) => (closable.has(domainOf(host)) ? domainOf(host) : undefined) };
  });
  return keepsRoom(open, { ...contest, closures: [...contest.closures, ...closures] });
}

/**
 * A rule always admits its emptiest domain. So among domains that are each sure to keep room, it shuts the pod out only
 * if some other domain is the emptiest and rivals fill every one of them to the limit that this sets.
 */
function keepsRoomByDomain(hosts: readonly Host[], rule: Spread, rules: readonly Spread[], contest: Contest): boolean {
  const groups = new Map<string, Host[]>();
  for (const host of hosts) memo(groups, host.node.labels[rule.topologyKey] ?? '', () => []).push(host);
  const others = rules.filter((other) => other !== rule);
  const sure = [...groups].filter(([, group]) => keepsRoomWithinLimits(group, others, contest)).map(([name]) => name);
  const floor = rule.floor(new Set(sure));
  return sum(sure.map((domain) => rule.podsToClose(domain, floor))) > rule.rivals;
}

/**
 * Undefined if the pod is sure to find a node, in whatever order the scheduler takes the movers and whichever feasible
 * node it gives each. Otherwise the reason, worded to follow the pod's name.
 */
export function doubtAbout(mover: Mover, scene: Scene): string | undefined {
  const { shape } = mover;
  const openings = new Openings(mover, scene);
  if (openings.first(1).length === 0) return `fits on no node that stays: ${openings.explainNone()}`;
  const rivals = scene.movers.rivalsOf(mover);
  const closures = [...openings.movingFoes()].map(([key, domains]): Closure => ({ domainOf: byLabel(key), domains }));
  if (rivals.portClashes > 0) closures.push({ domainOf: ({ node }) => node.name, domains: rivals.portClashes });
  const contest = { demand: shape.demand, rivals, closures };
  const rules = openings.spread();
  // Rivals only grow in number, so a narrower search than the last one is unlikely to do.
  for (let width = shape.lastWidth ?? FIRST_WIDTH; width <= MAX_OPEN_HOSTS; width *= WIDENING) {
    const hosts = openings.first(width);
    if (
      rules.some((rule) => keepsRoomByDomain(hosts, rule, rules, contest)) ||
      keepsRoomWithinLimits(hosts, rules, contest)
    ) {
      shape.lastWidth = width;
      return undefined;
    }
    if (hosts.length < width) break;
  }
  if (rules.length > 0 && keepsRoom(openings.first(), contest)) {
    return `could be left without a node by its topology spread over ${rules.map((rule) => rule.topologyKey).join(' and ')}`;
  }
  return 'could be left without a node if other pods that need one are placed first';
}
