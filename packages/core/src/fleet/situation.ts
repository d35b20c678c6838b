import { ANNOTATIONS, describeProblem, type Ledger, toMs, toTime } from '@lastcall/api';
import { type Hold, holdOn, type Node, type Pool } from '../model/index.ts';
import { Alarm } from './alarm.ts';
import { type Aftermath, failedReplacementOf, type Trip, tripOf } from './breaker.ts';
import { type Census, takeCensus } from './census.ts';
import { Cooldowns, flyingEntries } from './cooldowns.ts';
import { type Displaced, displacedEntries, findDisplaced, recentlyFinished } from './displaced.ts';
import { Groups } from './groups.ts';
import type { FleetInput } from './input.ts';
import { type Rules, rulesOf } from './rules.ts';
import { type Starts, settleStarts } from './starts.ts';
import type { Wait } from './wait.ts';
import type { Work } from './work.ts';

/** All that is known of a pool before any node is chosen. */
export interface Situation {
  readonly input: FleetInput;
  readonly alarm: Alarm;
  /** Absent for an invalid pool. */
  readonly rules: Rules | undefined;
  readonly census: Census;
  readonly starts: Starts;
  readonly cooldowns: Cooldowns;
  readonly groups: Groups;
  /** Of every pool; the aftermath has this pool's. */
  readonly displaced: readonly Displaced[];
  readonly aftermath: Aftermath;
  readonly trip: Trip | undefined;
  /** What stops the whole pool by an operator's wish or mistake. */
  readonly brake: Wait | undefined;
  readonly readUntil: string | undefined;
}

export function isPaused({ spec, annotations }: Pool): boolean {
  return spec?.paused === true || (annotations[ANNOTATIONS.paused] ?? 'false').toLowerCase() !== 'false';
}

export function holdWait(holder: Node | Pool, alarm: Alarm): Wait | undefined {
  const hold: Hold | undefined = holdOn([holder], alarm.nowMs);
  if (!hold || !alarm.isBefore(hold.untilMs)) return undefined;
  const until = toTime(hold.untilMs);
  const message = until
    ? `${hold.on} is held until ${until}`
    : `${hold.on} is held, because its ${ANNOTATIONS.holdUntil} is not a time like 2027-11-24T00:00:00Z`;
  return { cause: 'Held', message, untilMs: hold.untilMs };
}

export function invalidity({ problems }: Pool): Wait {
  return { cause: 'InvalidPool', message: problems.map(describeProblem).join('; ') };
}

function brakeOf(pool: Pool, alarm: Alarm): Wait | undefined {
  if (!pool.spec) return invalidity(pool);
  return holdWait(pool, alarm) ?? (isPaused(pool) ? { cause: 'Paused', message: 'the pool is paused' } : undefined);
}

export function* survey(input: FleetInput): Work<Situation> {
  const { pool } = input;
  const alarm = new Alarm(input.nowMs);
  const rules = pool.spec && rulesOf(pool.spec);
  const census = yield* takeCensus(input, alarm);
  const groups = new Groups(input, census, alarm);
  const recent = recentlyFinished(input, census);
  const displaced = yield* findDisplaced(input, census, recent);
  const aftermath = {
    displaced: displaced.filter(({ move }) => move.pool === pool.name),
    unreplaced: groups.unreplaced(recent),
    failedReplacement: failedReplacementOf(input, census, alarm),
  };
  yield;
  const readUntilMs = recent.reduce(
    (ms, { status }) => (status.pool === pool.name ? Math.max(ms, toMs(status.finishedAt) ?? 0) : ms),
    toMs(pool.status.ledger?.readUntil) ?? Number.NEGATIVE_INFINITY,
  );
  return {
    input,
    alarm,
    rules,
    census,
    starts: settleStarts(input, census, rules),
    cooldowns: new Cooldowns(pool, census, alarm),
    groups,
    displaced,
    aftermath,
    trip: tripOf(input, aftermath, alarm),
    brake: brakeOf(pool, alarm),
    readUntil: toTime(readUntilMs),
  };
}

/** The next ledger, with what this decision adds to it. Empty lists are left out. */
export function ledgerOf(situation: Situation, added: Pick<Ledger, 'starting' | 'blocked'>): Ledger | undefined {
  const { starts, cooldowns, aftermath, readUntil } = situation;
  const ledger: Ledger = {
    starting: [...starts.starting, ...(added.starting ?? [])],
    flying: flyingEntries(situation.census),
    starts: [...starts.starts],
    cooldowns: cooldowns.entries(),
    blocked: added.blocked,
    displaced: displacedEntries(aftermath.displaced),
    unreplaced: [...aftermath.unreplaced],
    failedReplacement: aftermath.failedReplacement,
    readUntil,
  };
  const filled = Object.entries(ledger).filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value));
  return filled.length > 0 ? Object.fromEntries(filled) : undefined;
}
