import type { Convoy } from './convoy.ts';
import type { PodRemover } from './pod-remover.ts';
import type { Rush } from './rush.ts';

/** What the records in flight share. */
export interface Crew {
  readonly pods: PodRemover;
  readonly convoy: Convoy;
  readonly rush: Rush;
  inFlight(): number;
}
