import type { Phase } from '@lastcall/api';
import { setup, transition } from 'xstate';

/** What a pass can find out. The chart alone says what follows from it, and where it is ignored. */
export type Finding =
  | 'DONE'
  | 'FOLD'
  | 'UNFOLD'
  | 'REPLACE_FIRST'
  | 'WORKLOAD_ARRIVED'
  | 'DEADLINE'
  | 'UNVERIFIED'
  | 'INSTANCE_GONE'
  | 'CANCEL'
  | 'FAIL';

/** The ways out of every phase between the start and the request to terminate. */
const exits = { INSTANCE_GONE: 'CleaningUp', CANCEL: 'Undoing', FAIL: 'Undoing' } as const;

/**
 * The life of a NodeDisruption. It has no context and no timers: the phase and every time are stored in the record, so
 * any process can take over at any moment.
 */
export const lifecycle = setup({ types: { events: {} as { type: Finding } } }).createMachine({
  id: 'disruption',
  initial: 'Pending',
  states: {
    Pending: { on: { DONE: 'Verifying', FOLD: 'Folded', CANCEL: 'Cancelled', FAIL: 'Failed' } },
    Folded: { on: { DONE: 'Succeeded', UNFOLD: 'Pending', CANCEL: 'Cancelled', FAIL: 'Failed' } },

    Verifying: { on: { DONE: 'Cordoning', REPLACE_FIRST: 'Replacing', ...exits } },
    Replacing: { on: { DONE: 'Cordoning', ...exits } },
    Cordoning: { on: { DONE: 'Draining', DEADLINE: 'AwaitingTermination', ...exits } },
    Draining: { on: { DONE: 'Detaching', ...exits } },
    Detaching: { on: { DONE: 'StoppingDaemons', WORKLOAD_ARRIVED: 'Draining', ...exits } },
    StoppingDaemons: { on: { DONE: 'StoppingCriticalDaemons', ...exits } },
    StoppingCriticalDaemons: { on: { DONE: 'AwaitingTermination', ...exits } },
    AwaitingTermination: { on: { DONE: 'Terminating', UNVERIFIED: 'Releasing', ...exits } },

    // From here on there is no way back.
    Terminating: { on: { INSTANCE_GONE: 'CleaningUp' } },
    CleaningUp: { on: { DONE: 'Succeeded' } },
    Releasing: { on: { DONE: 'Failed' } },
    Undoing: { on: { CANCEL: 'Cancelled', FAIL: 'Failed' } },

    Succeeded: { type: 'final' },
    Cancelled: { type: 'final' },
    Failed: { type: 'final' },
  } as const satisfies Record<Phase, unknown>,
});

const transitions = new Map<string, Phase>();

/** The phase that `finding` leads to, or undefined where the chart ignores it. */
export function nextPhase(phase: Phase, finding: Finding): Phase | undefined {
  const key = `${phase} ${finding}`;
  let next = transitions.get(key);
  if (!next) {
    const [state] = transition(lifecycle, lifecycle.resolveState({ value: phase }), { type: finding });
    next = state.value as Phase;
    transitions.set(key, next);
  }
  return next === phase ? undefined : next;
}

/** Whether an operator can still stop a disruption that is in this phase. */
export function isCancellable(phase: Phase): boolean {
  return phase !== 'Undoing' && nextPhase(phase, 'CANCEL') !== undefined;
}
