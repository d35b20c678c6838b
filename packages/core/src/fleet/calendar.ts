import { type NextRun, parseCron, parseDuration, toTime } from '@lastcall/api';
import type { Alarm } from './alarm.ts';
import type { Wait } from './wait.ts';

/** Periods of one length that begin on a cron schedule. The length is elapsed time, also when clocks change. */
export class Recurrence {
  readonly #nextRun: NextRun;
  readonly #lengthMs: number;
  #known = { afterMs: Number.POSITIVE_INFINITY, runMs: 0 };

  constructor(schedule: string, duration: string, timeZone: string | undefined) {
    this.#nextRun = parseCron(schedule, timeZone);
    this.#lengthMs = parseDuration(duration);
  }

  /** The start of the earliest period that has not ended. */
  beginsAtMs(nowMs: number): number {
    const afterMs = nowMs - this.#lengthMs;
    if (afterMs < this.#known.afterMs || afterMs >= this.#known.runMs) {
      this.#known = { afterMs, runMs: this.#nextRun(afterMs) };
    }
    return this.#known.runMs;
  }

  isActive(alarm: Alarm): boolean {
    const beginsAtMs = this.beginsAtMs(alarm.nowMs);
    return !alarm.isBefore(beginsAtMs) && alarm.isBefore(beginsAtMs + this.#lengthMs);
  }
}

export interface Freeze {
  readonly fromMs: number;
  readonly untilMs: number;
}

function described({ fromMs, untilMs }: Freeze): string {
  return `the freeze from ${toTime(fromMs)} until ${toTime(untilMs)}`;
}

/** What closes the whole pool to voluntary starts now. */
export function closure(windows: readonly Recurrence[], freezes: readonly Freeze[], alarm: Alarm): Wait | undefined {
  const freeze = freezes.find(({ fromMs, untilMs }) => !alarm.isBefore(fromMs) && alarm.isBefore(untilMs));
  if (freeze) return { cause: 'Freeze', message: `inside ${described(freeze)}`, untilMs: freeze.untilMs };
  if (windows.length === 0 || windows.some((window) => window.isActive(alarm))) return undefined;
  const untilMs = Math.min(...windows.map((window) => window.beginsAtMs(alarm.nowMs)));
  return { cause: 'Window', message: `outside every window; the next opens at ${toTime(untilMs)}`, untilMs };
}

/** The freeze into which a start now could force something. Both bounds count from now. */
export function freezeAhead(
  freezes: readonly Freeze[],
  alarm: Alarm,
  firstForceInMs: () => number,
  lastForceInMs: number,
): Wait | undefined {
  for (const freeze of freezes) {
    if (freeze.untilMs <= alarm.nowMs || alarm.nowMs + lastForceInMs < freeze.fromMs) continue;
    if (alarm.isBefore(freeze.untilMs - firstForceInMs())) {
      return { cause: 'Freeze', message: `its pods could be forced during ${described(freeze)}` };
    }
  }
  return undefined;
}
