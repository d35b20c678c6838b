import { Lane } from '@lastcall/kube';
import type { Context } from '../context.ts';
import { URGENT } from './carry-out.ts';
import { Convoy } from './convoy.ts';
import { PodRemover } from './pod-remover.ts';
import { Rush } from './rush.ts';

const MOST_LATE_STATUSES = 8;
/** How long Events and late statuses stand back when many nodes come due together. */
const RIGHT_OF_WAY_MS = 1500;

/** What the records in flight share. */
export interface Crew {
  readonly pods: PodRemover;
  readonly convoy: Convoy;
  readonly rush: Rush;
  /** For the statuses that no action waits for. */
  readonly lateStatuses: Lane;
  inFlight(): number;
}

export function crewOf(context: Context, inFlight: () => number): Crew {
  const pods = new PodRemover(context);
  const lateStatuses = new Lane(MOST_LATE_STATUSES, [pods.forces]);
  const read = (signal: AbortSignal): Promise<void> => {
    lateStatuses.pause(RIGHT_OF_WAY_MS);
    context.client.pauseBackground(RIGHT_OF_WAY_MS);
    return context.cluster.rereadBrakes({ ...URGENT, signal });
  };
  return { pods, convoy: new Convoy(), rush: new Rush(read, context.nowMs), lateStatuses, inFlight };
}
