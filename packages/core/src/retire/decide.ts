import {
  DRAIN_DEFAULTS,
  type FinalPhase,
  isFinal,
  type NodeDisruptionStatus,
  type Phase,
  parseDurationOrNever,
  SECOND_MS,
  toMs,
  toTime,
} from '@lastcall/api';
import { replace } from '../group/replace.ts';
import { cancelAwaitsCloud, isForetold, noteCrowd, presumeForcing } from './crowd.ts';
import { keepTime, scheduleOf } from './deadline.ts';
import type { Effect } from './effects.ts';
import { interruptOf } from './interrupts.ts';
import type { Punctuality } from './journal.ts';
import { isCancellable, nextPhase } from './machine.ts';
import { applyMarks } from './marks.ts';
import { Pass, type RetireInput, type Step } from './pass.ts';
import { statusOf } from './report.ts';
import { callOffForcing } from './stage.ts';
import { awaitTermination } from './steps/await-termination.ts';
import { cleanUp, release } from './steps/clean-up.ts';
import { cordon } from './steps/cordon.ts';
import { detach } from './steps/detach.ts';
import { drain } from './steps/drain.ts';
import { folded } from './steps/folded.ts';
import { pending } from './steps/pending.ts';
import { stopCriticalDaemons, stopDaemons } from './steps/stop-daemons.ts';
import { terminateUnlessHeld } from './steps/terminate.ts';
import { undo } from './steps/undo.ts';
import { verify } from './steps/verify.ts';

const MOST_TIMELINE_ENTRIES = 40;

const STEPS: Record<Exclude<Phase, FinalPhase>, Step> = {
  Pending: pending,
  Folded: folded,
  Verifying: verify,
  Replacing: replace,
  Cordoning: cordon,
  Draining: drain,
  Detaching: detach,
  StoppingDaemons: stopDaemons,
  StoppingCriticalDaemons: stopCriticalDaemons,
  AwaitingTermination: awaitTermination,
  Terminating: terminateUnlessHeld,
  CleaningUp: cleanUp,
  Releasing: release,
  Undoing: undo,
};

export interface Decision {
  readonly status: NodeDisruptionStatus;
  /**
   * Store the status, on the version of the record that was read, before carrying out any effect. That is the fence
   * against a cancel that the snapshot has not shown yet. Without it the status may be stored later.
   */
  readonly storeFirst: boolean;
  /** The stored status has announced these effects, so a fresh read of the record may stand in for `storeFirst`. */
  readonly foretold: boolean;
  readonly effects: readonly Effect[];
  /** A hold is in force, so a forced deletion or a termination that has not been sent yet must not be. */
  readonly held: boolean;
  /** What should become of the record itself: `pinned` by the finalizer, `free` of it, or deleted as `expired`. */
  readonly record: 'pinned' | 'free' | 'expired';
  /** When to decide again if nothing changes before; Infinity for never. */
  readonly wakeAtMs: number;
  /** Topics beyond the node's own objects on which a change calls for another decision. */
  readonly interests: ReadonlySet<string>;
  /** For the journal, once the decision has been acted on. */
  readonly punctuality: Punctuality;
}

/**
 * These phases only read, wait or mark the Node until they take on a pod, and that is stored first in any case. So a quick
 * one costs no write. Where a node has several records, the stored phase is what says which of them leads.
 */
function mayBeStoredLater(pass: Pass, phase: Phase): boolean {
  if (phase === 'Verifying') return pass.cluster.disruptionsOf(pass.nodeName).length === 1;
  return phase === 'Detaching' || phase === 'StoppingDaemons';
}

function enter(pass: Pass, phase: Phase): void {
  const at = toTime(pass.nowMs);
  pass.status.phase = phase;
  pass.status.timeline = [...(pass.status.timeline ?? []), { phase, at }].slice(-MOST_TIMELINE_ENTRIES);
  if (isFinal(phase)) pass.status.finishedAt = at;
  if (!isCancellable(phase)) pass.marks.clear();
  pass.blockers = [];
  pass.storeFirst ||= !mayBeStoredLater(pass, phase);
}

/** Runs steps, and follows the chart, until a step has to wait. */
function advance(pass: Pass): void {
  for (let phase = pass.phase; !isFinal(phase); phase = pass.phase) {
    // The clock runs from the start until termination has been requested.
    if (nextPhase(phase, 'CANCEL') === 'Undoing') keepTime(pass);
    const finding = interruptOf(pass) ?? STEPS[phase](pass);
    if (!finding) return;
    const next = nextPhase(phase, finding);
    if (!next) throw new Error(`the lifecycle has no transition for ${finding} in ${phase}`);
    enter(pass, next);
  }
}

/** A pass that could tell no pod to stop must not use up the overtime. A cordon that hangs past W gets it only once. */
function couldTellPods({ phase, brake, nowMs, schedule }: Pass): boolean {
  if (brake || phase === 'Verifying' || phase === 'Replacing') return false;
  return phase !== 'Cordoning' || nowMs >= schedule.workloadsByMs;
}

function expiresAtMs({ record, status, cluster, policy }: Pass): number {
  const ttl =
    (cluster.pool(status.pool ?? '')?.drainPolicy ?? policy).ttlAfterFinished ?? DRAIN_DEFAULTS.ttlAfterFinished;
  const { ttlSecondsAfterFinished } = record.spec;
  const ttlMs = ttlSecondsAfterFinished === undefined ? parseDurationOrNever(ttl) : ttlSecondsAfterFinished * SECOND_MS;
  return (toMs(status.finishedAt) ?? record.createdAtMs) + ttlMs;
}

function fateOf(pass: Pass): Decision['record'] {
  if (pass.phase === 'Pending') return 'free';
  if (!isFinal(pass.phase) || pass.followers.length > 0) return 'pinned';
  return pass.isBefore(expiresAtMs(pass)) ? 'free' : 'expired';
}

/** Everything that should happen next to one disruption. A pure function: the controller and forecasts both run it. */
export function decide(input: RetireInput): Decision {
  const pass = new Pass(input);
  const finished = isFinal(pass.phase);
  if (!finished) {
    pass.schedule = scheduleOf(pass.status);
    presumeForcing(pass);
    pass.roster.settle(pass.pods, pass.journal, pass.nowMs);
    if (!cancelAwaitsCloud(pass)) advance(pass);
    callOffForcing(pass);
    noteCrowd(pass);
    applyMarks(pass);
  }
  const record = fateOf(pass);
  const storeFirst = pass.storeFirst || pass.roster.grew;
  return {
    status: finished ? input.record.status : statusOf(pass),
    storeFirst,
    foretold: storeFirst && isForetold(pass),
    effects: isFinal(pass.phase) ? [] : pass.effects,
    held: pass.brake !== undefined,
    record,
    wakeAtMs: pass.wakeAtMs,
    interests: pass.interests,
    punctuality: {
      passAtMs: pass.nowMs,
      workloadsByMs: couldTellPods(pass) ? pass.schedule.workloadsByMs : undefined,
      overtimeUntilMs: pass.overtimeUntilMs,
    },
  };
}
