import { evictionVerdict, type Pdb, type Pod } from '@lastcall/core';

/** Runs the tasks of one key one after another. */
export class Turnstile {
  readonly #tails = new Map<string, Promise<unknown>>();

  run<T>(key: string, task: () => Promise<T>): Promise<T> {
    const result = (this.#tails.get(key) ?? Promise.resolve()).then(task);
    const leave = (): void => {
      if (this.#tails.get(key) === tail) this.#tails.delete(key);
    };
    const tail = result.then(leave, leave);
    this.#tails.set(key, tail);
    return result;
  }
}

/**
 * What this process has spent of each PDB since the snapshot last showed it. When one disruption becomes allowed, every
 * waiting pod on every node wants it; this lets one through and spares the API server the rest.
 */
export class Allowances {
  /** A new version of a PDB is a new object, and so starts afresh. */
  readonly #spent = new WeakMap<Pdb, number>();

  allows(pod: Pod, pdbs: readonly Pdb[]): boolean {
    const verdict = evictionVerdict(pod, pdbs);
    if (verdict !== 'spends') return verdict === 'free';
    return pdbs.every((pdb) => (this.#spent.get(pdb) ?? 0) < pdb.disruptionsAllowed);
  }

  spend(pdb: Pdb, count: number): void {
    this.#spent.set(pdb, (this.#spent.get(pdb) ?? 0) + count);
  }
}
