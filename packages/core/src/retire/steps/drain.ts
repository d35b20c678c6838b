import { SECOND_MS, toMs } from '@lastcall/api';
import { drainRuleFor, type Pod, protectionOf, qualifiedName, wholeGraceSeconds } from '../../model/index.ts';
import { BINDING_LAG_MS, isLatecomer, isSelf, workloadsOf } from '../cast.ts';
import { isBraked } from '../deadline.ts';
import type { Obstacle } from '../evictions.ts';
import { ensureMark, hooksOn } from '../marks.ts';
import type { Pass, Step } from '../pass.ts';
import { noteBlocked, runStage } from '../stage.ts';
import { surgeObstacle } from '../surge.ts';

const SWEEP_KEY = 'ReadPods';
const MOST_NAMED = 5;

export function protectionObstacle(pass: Pass, pod: Pod): Obstacle | undefined {
  const protection = protectionOf(pod, pass.policy, pass.nowMs);
  if (!protection || !pass.isBefore(protection.untilMs)) return undefined;
  return { reason: 'Protected', message: `protected by ${protection.by}` };
}

/** Catches a pod that was bound just as the cordon went on, and that the watch has not shown yet. */
function hasSwept(pass: Pass): boolean {
  if (pass.journal.outcome(SWEEP_KEY, 'Done') || !pass.node) return true;
  if (!pass.isBefore(pass.schedule.workloadsByMs) && !pass.isBefore(pass.overtimeUntilMs)) return true;
  if (pass.isBefore((pass.trueSinceMs('Cordoned') ?? pass.nowMs) + BINDING_LAG_MS)) return false;
  const { nodeName } = pass;
  return pass.complete({ type: 'ReadPods', key: SWEEP_KEY, nodeName }, { kind: 'Node', name: nodeName });
}

function warnOfShortGrace(pass: Pass, pods: readonly Pod[]): void {
  const startedAtMs = toMs(pass.status.startedAt) ?? pass.nowMs;
  const availableSeconds = Math.max(0, Math.ceil((pass.schedule.workloadsByMs - startedAtMs) / SECOND_MS));
  const cut = pods.filter((pod) => wholeGraceSeconds(pod) > availableSeconds);
  if (cut.length === 0 || pass.trueSinceMs('GraceCut')) return;
  const named = cut.slice(0, MOST_NAMED).map((pod) => `${qualifiedName(pod)} (${wholeGraceSeconds(pod)}s)`);
  const more = cut.length > MOST_NAMED ? ` and ${cut.length - MOST_NAMED} more` : '';
  const message = `the deadline leaves workloads ${availableSeconds}s, which cuts the grace period of ${named.join(', ')}${more}`;
  pass.setCondition('GraceCut', true, 'DeadlineTooNear', message);
}

export const drain: Step = (pass) => {
  const endMs = pass.schedule.workloadsByMs;
  const cordoned = ensureMark(pass, 'cordon');
  const pods = workloadsOf(pass).filter((pod) => !isLatecomer(pass, pod));
  for (const pod of pods) pass.roster.enrol(pod, 'Workload');
  warnOfShortGrace(pass, pods);

  const hooks = pass.isBefore(endMs) ? hooksOn(pass.node, 'preDrain') : [];
  for (const name of hooks)
    pass.block({ kind: 'Hook', name, reason: 'PreDrainHook', message: 'is still on the Node' }, endMs);

  const { told, finished, stuck } = runStage(pass, {
    pods,
    dueMs: 0,
    endMs,
    role: () => 'Workload',
    rank: (pod) => [isSelf(pass, pod) ? 2 : Number(pod.traits.critical), drainRuleFor(pod, pass.policy)?.order ?? 0],
    obstacle: (pod) => {
      if (!cordoned) return { reason: 'NotCordoned', message: 'the node is no longer cordoned' };
      if (hooks.length > 0) return { reason: 'PreDrainHook', message: `held by the hook ${hooks.join(', ')}` };
      return protectionObstacle(pass, pod) ?? surgeObstacle(pass, pod);
    },
  });
  const blocked = stuck || hooks.length > 0;
  noteBlocked(pass, blocked);
  if (blocked) isBraked(pass);
  if (told && (hooks.length === 0 || pods.length > 0)) ensureMark(pass, 'exclusion');

  return hasSwept(pass) && finished && hooks.length === 0 ? 'DONE' : undefined;
};
