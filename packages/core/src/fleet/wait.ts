import type { WaitCause } from '@lastcall/api';

/** Why a node does not start. The message holds no countdown, so that it stays the same while nothing changes. */
export interface Wait {
  readonly cause: WaitCause;
  readonly message: string;
  /** When this particular obstacle ends, if that is known. */
  readonly untilMs?: number;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
