import type { Effect, Outcome } from './effects.ts';

/** The latest finished call of one key. */
export interface Call {
  readonly effect: Effect;
  readonly startedAtMs: number;
  readonly finishedAtMs: number;
  readonly outcome: Outcome;
  /** How many calls of this key have finished, and how many of the latest in a row did not succeed. */
  readonly count: number;
  readonly failures: number;
  readonly everFailed: boolean;
}

/** What one pass tells the next about how punctual this process has been. */
export interface Punctuality {
  readonly passAtMs: number;
  /** The time that the pass worked towards. Absent under a hold, which kept it from acting. */
  readonly workloadsByMs: number | undefined;
  readonly overtimeUntilMs: number | undefined;
}

/**
 * What this process has asked for on behalf of one disruption, and what came back. It only saves repeating calls:
 * losing it in a crash changes no deadline and no result.
 */
export class Journal {
  readonly #running = new Map<string, { effect: Effect; startedAtMs: number }>();
  readonly #finished = new Map<string, Call>();
  punctuality: Punctuality | undefined;

  start(effect: Effect, nowMs: number): void {
    this.#running.set(effect.key, { effect, startedAtMs: nowMs });
  }

  finish(effect: Effect, outcome: Outcome, nowMs: number): void {
    const previous = this.#finished.get(effect.key);
    const failed = outcome.type === 'Failed' || outcome.type === 'Refused';
    this.#finished.set(effect.key, {
      effect,
      outcome,
      startedAtMs: this.#running.get(effect.key)?.startedAtMs ?? nowMs,
      finishedAtMs: nowMs,
      count: (previous?.count ?? 0) + 1,
      failures: failed ? (previous?.failures ?? 0) + 1 : 0,
      everFailed: failed || (previous?.everFailed ?? false),
    });
    this.#running.delete(effect.key);
  }

  last(key: string): Call | undefined {
    return this.#finished.get(key);
  }

  /** The outcome of the latest call of `key`, if it is of this type. */
  outcome<Type extends Outcome['type']>(key: string, type: Type): Extract<Outcome, { type: Type }> | undefined {
    const outcome = this.#finished.get(key)?.outcome;
    return outcome?.type === type ? (outcome as Extract<Outcome, { type: Type }>) : undefined;
  }

  isRunning(key: string): boolean {
    return this.#running.has(key);
  }

  hasFailedAny(type: Effect['type']): boolean {
    return [...this.#finished.values()].some(
      ({ effect, outcome }) => effect.type === type && outcome.type === 'Failed',
    );
  }

  running(): Effect[] {
    return [...this.#running.values()].map(({ effect }) => effect);
  }

  isRunningAny(...types: Effect['type'][]): boolean {
    return this.running().some(({ type }) => types.includes(type));
  }
}
