import type { Lane } from '@lastcall/kube';
import type { Convoy } from './convoy.ts';
import type { PodRemover } from './pod-remover.ts';
import type { Rush } from './rush.ts';

/** What the records in flight share. */
export interface Crew {
  readonly pods: PodRemover;
  readonly convoy: Convoy;
  readonly rush: Rush;
  /** For the statuses that no action waits for. */
  readonly lateStatuses: Lane;
  inFlight(): number;
}
