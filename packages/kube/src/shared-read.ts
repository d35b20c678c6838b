import { abortedError } from './errors.ts';

/**
 * Lets callers that ask at about the same time share one read. Each is served by a read that begins after it asked, so
 * none sees less than a read of its own would have shown.
 */
export class SharedRead<Key = void> {
  readonly #read: (keys: Key[]) => Promise<void>;
  readonly #patienceMs: number;
  #next: { readonly keys: Set<Key>; readonly done: Promise<void> } | undefined;
  #turn: Promise<void> = Promise.resolve();

  /** A read begins when the one before has ended, or has taken `patienceMs`. */
  constructor(read: (keys: Key[]) => Promise<void>, patienceMs: number) {
    this.#read = read;
    this.#patienceMs = patienceMs;
  }

  /** The signal ends this caller's wait, and not the read. */
  ask(key: Key, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return Promise.reject(abortedError());
    if (!this.#next) {
      const keys = new Set<Key>();
      this.#next = { keys, done: this.#turn.then(() => this.#begin([...keys])) };
    }
    const { keys, done } = this.#next;
    keys.add(key);
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(abortedError());
      signal?.addEventListener('abort', giveUp);
      void done.then(resolve, reject).finally(() => signal?.removeEventListener('abort', giveUp));
    });
  }

  #begin(keys: Key[]): Promise<void> {
    this.#next = undefined;
    const reading = this.#read(keys);
    this.#turn = new Promise((resolve) => {
      const timer = setTimeout(resolve, this.#patienceMs);
      const pass = (): void => {
        clearTimeout(timer);
        resolve();
      };
      reading.then(pass, pass);
    });
    return reading;
  }
}
