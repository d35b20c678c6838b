import type { Convoy } from './convoy.ts';
import type { PodRemover } from './pod-remover.ts';
import type { Rush } from './rush.ts';

/** From this many nodes in flight on, they share calls where they can. */
export const CROWD = 20;

/** What the records in flight share. */
export interface Crew {
  readonly pods: PodRemover;
  readonly convoy: Convoy;
  readonly rush: Rush;
  inFlight(): number;
}
