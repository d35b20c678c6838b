import { drainRuleFor, isWorkload, type Pod } from '../../model/index.ts';
import { type DaemonTier, daemonsOf, workloadsOf } from '../cast.ts';
import { isBraked } from '../deadline.ts';
import { ensureMark } from '../marks.ts';
import type { Pass, Step } from '../pass.ts';
import { noteBlocked, type Progress, runStage } from '../stage.ts';
import { protectionObstacle } from './drain.ts';

/** The daemons of a tier, less the replacements of those that were already stopped. */
function daemonsToStop(pass: Pass, tier: DaemonTier): Pod[] {
  return daemonsOf(pass.pods, pass.policy, tier).filter((pod) => !pass.roster.replaces(pod, 'Daemon'));
}

/** Workload pods that the drain did not remove. All are entered at once, so that each lineage gets one turn. */
function latecomers(pass: Pass): Pod[] {
  const pods = workloadsOf(pass).filter((pod) => {
    const entry = pass.roster.get(pod);
    return entry ? entry.role === 'Latecomer' || !entry.outcome : !pass.roster.replaces(pod, 'Latecomer');
  });
  for (const pod of pods) pass.roster.enrol(pod, 'Latecomer');
  return pods;
}

function stop(pass: Pass, pods: readonly Pod[], dueMs: number, endMs: number): Progress {
  return runStage(pass, {
    pods,
    dueMs,
    endMs,
    role: (pod) => (isWorkload(pod) ? 'Latecomer' : 'Daemon'),
    rank: (pod) => [Number(!isWorkload(pod)), drainRuleFor(pod, pass.policy)?.order ?? 0],
    obstacle: (pod) => protectionObstacle(pass, pod),
  });
}

function conclude(pass: Pass, { stuck, finished }: Progress): 'DONE' | undefined {
  noteBlocked(pass, stuck);
  return finished ? 'DONE' : undefined;
}

export const stopDaemons: Step = (pass) => {
  const { daemonsAtMs, criticalDaemonsAtMs } = pass.schedule;
  if (isBraked(pass)) return undefined;
  ensureMark(pass, 'cordon');
  ensureMark(pass, 'exclusion');
  if (!ensureMark(pass, 'taint')) {
    // The taint comes first, so that no daemon is put back. One that cannot be had is waited for only while there is time.
    const refused = pass.journal.hasFailedAny('PatchNode');
    const untilMs = refused ? daemonsAtMs : Math.max((daemonsAtMs + criticalDaemonsAtMs) / 2, pass.overtimeUntilMs);
    if (pass.isBefore(untilMs)) return undefined;
  }
  const pods = [...latecomers(pass), ...daemonsToStop(pass, 'ordinary')];
  return conclude(pass, stop(pass, pods, daemonsAtMs, criticalDaemonsAtMs));
};

/** Those on the host network go last: the others need the network that they provide in order to shut down. */
export const stopCriticalDaemons: Step = (pass) => {
  const { criticalDaemonsAtMs, hostDaemonsAtMs, deadlineMs } = pass.schedule;
  if (isBraked(pass)) return undefined;
  ensureMark(pass, 'taint');
  const first = stop(pass, daemonsToStop(pass, 'critical'), criticalDaemonsAtMs, hostDaemonsAtMs);
  return conclude(pass, first.finished ? stop(pass, daemonsToStop(pass, 'host'), hostDaemonsAtMs, deadlineMs) : first);
};
