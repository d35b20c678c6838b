import type { Effect, Outcome } from '../retire/effects.ts';
import { pdbObstacle } from '../retire/evictions.ts';
import type { World } from './world.ts';

/** Keeps back the answer to an eviction that could only be refused again, until its pod or one of its PDBs changes. */
export class HeldProbes {
  /** By the kind and UID of what they wait for. */
  readonly #held = new Map<string, (() => void)[]>();

  constructor(world: World) {
    world.subscribe(({ kind, before }) => {
      const key = `${kind} ${before?.uid}`;
      const releases = this.#held.get(key) ?? [];
      this.#held.delete(key);
      for (const release of releases) release();
    });
  }

  /** Says whether it has taken the call over. */
  hold(effect: Effect, previous: Outcome | undefined, answer: (outcome: Outcome) => void): boolean {
    if (effect.type !== 'Evict' || (previous?.type !== 'Refused' && previous?.type !== 'Failed')) return false;
    if (!pdbObstacle(effect.pod, effect.pdbs)) return false;
    let answered = false;
    const release = (): void => {
      if (!answered) answer(previous);
      answered = true;
    };
    for (const key of [`pods ${effect.pod.uid}`, ...effect.pdbs.map(({ uid }) => `pdbs ${uid}`)]) {
      this.#held.set(key, [...(this.#held.get(key) ?? []), release]);
    }
    return true;
  }
}
