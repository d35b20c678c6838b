import { MINUTE_MS, toMs } from '@lastcall/api';
import { attachmentsToClear, isLatecomer, loadBalancerDelayMs, workloadsOf } from '../cast.ts';
import { isBraked } from '../deadline.ts';
import { ensureMark } from '../marks.ts';
import type { Pass, Step } from '../pass.ts';

const LONGEST_DETACH_MS = 5 * MINUTE_MS;

function waitForVolumes(pass: Pass): boolean {
  const untilMs = Math.min(pass.enteredAtMs('Detaching') + LONGEST_DETACH_MS, pass.schedule.daemonsAtMs);
  const staying = pass.pods.filter((pod) => pass.roster.get(pod)?.role !== 'Workload');
  const attachments = pass.successor ? [] : attachmentsToClear(pass.cluster, pass.nodeName, staying);
  if (attachments.length === 0 || !pass.isBefore(untilMs)) return false;
  for (const { name, volumeName } of attachments) {
    pass.block(
      { kind: 'Volume', name: volumeName ?? name, reason: 'Attached', message: 'has not detached yet' },
      untilMs,
    );
  }
  return true;
}

function waitForLoadBalancers(pass: Pass): boolean {
  const excluded = ensureMark(pass, 'exclusion');
  const delayMs = loadBalancerDelayMs(pass.policy);
  if (delayMs === 0) return false;
  const sinceMs = excluded ? (toMs(pass.claim?.excludedAt) ?? pass.enteredAtMs('Detaching')) : Number.POSITIVE_INFINITY;
  const untilMs = Math.min(sinceMs + delayMs, pass.schedule.daemonsAtMs);
  if (!pass.isBefore(untilMs)) return false;
  const message = 'load balancers are draining their connections';
  pass.block({ kind: 'LoadBalancer', name: pass.nodeName, reason: 'DrainDelay', message }, untilMs);
  return true;
}

/** Waits for what the drained pods leave behind. A hold also waits here, since a node that may stay needs its daemons. */
export const detach: Step = (pass) => {
  const arrived = workloadsOf(pass).some((pod) => !pass.roster.get(pod) && !isLatecomer(pass, pod));
  if (arrived && pass.nowMs < pass.schedule.workloadsByMs) return 'WORKLOAD_ARRIVED';
  ensureMark(pass, 'cordon');
  const waits = [waitForVolumes(pass), waitForLoadBalancers(pass), isBraked(pass)];
  return waits.includes(true) ? undefined : 'DONE';
};
