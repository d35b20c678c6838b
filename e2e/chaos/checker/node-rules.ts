import { STAGES } from './evidence.ts';
import { isAccepted } from './history.ts';
import {
  earliestSendMs,
  freeMs,
  lastCallMs,
  owedGraceSeconds,
  ROUNDING_MS,
  SLACK_MS,
  STAGE_OVERTIME_MS,
} from './timing.ts';

/** A Date header and a deletionTimestamp have whole seconds, so a start may be on record this much early. */
const CLOCK_STEP_MS = 1000;

const seconds = (ms) => `${(ms / 1000).toFixed(3)} s`;
const label = ({ how, name }) => `the ${how} of ${name}`;
const hasDeadline = ({ node }) => node.gracePeriodSeconds !== undefined;
const podsIn = ({ node }, stage) => node.pods.filter((pod) => pod.stage === stage);
/** The requests that ask one of the scenario's pods to stop, as opposed to those that clear away its object. */
const stopsOf = ({ removals }) =>
  removals.filter(({ pod, graceSeconds }) => STAGES.includes(pod?.stage) && graceSeconds !== 0);
const forcingsOf = (history) => stopsOf(history).filter(({ how, pod }) => how === 'delete' || pod.protected);
const cutShort = (history) => podsIn(history, 'workload').filter((pod) => history.exitMs(pod) > history.toldMs);

/** How long after the deadline the cloud was told, outages aside, and how much of that pods could claim. */
export function latenessOf({ node, outages, schedule, deadlineMs, toldMs }) {
  const fromMs = schedule.workload.endMs - SLACK_MS;
  const disturbed = outages.some((outage) => outage.untilMs > fromMs && outage.fromMs < Math.min(toldMs, deadlineMs));
  const stages = STAGES.filter((stage) => podsIn({ node }, stage).length > 0).length;
  const overtimeMs = disturbed || node.gracePeriodSeconds === 0 ? stages * STAGE_OVERTIME_MS : 0;
  return { lateMs: freeMs(outages, deadlineMs, toldMs), overtimeMs };
}

/** Each rule yields what the history of one retired node shows against it. */
export const NODE_RULES = {
  *'late-termination'(history) {
    if (!hasDeadline(history)) return;
    const { lateMs, overtimeMs } = latenessOf(history);
    if (lateMs > overtimeMs + SLACK_MS) yield `the cloud was told ${seconds(lateMs)} late, outages aside`;
  },

  *'late-force'(history) {
    if (!hasDeadline(history)) return;
    const { schedule, outages, startedMs, toldMs } = history;
    for (const pod of podsIn(history, 'workload')) {
      const stop = stopsOf(history).find((each) => each.pod === pod && isAccepted(each));
      const askedMs = Math.min(stop?.timeMs ?? toldMs, history.exitMs(pod));
      const lateMs = freeMs(outages, Math.max(startedMs, lastCallMs(schedule, pod)), askedMs);
      if (lateMs > SLACK_MS)
        yield `${pod.name} was left alone for ${seconds(lateMs)} after its last call, outages aside`;
    }
  },

  *'early-force'(history) {
    if (!hasDeadline(history)) return;
    const { node, schedule, deadlineMs, toldMs } = history;
    for (const forcing of forcingsOf(history)) {
      const earlyMs = lastCallMs(schedule, forcing.pod) - forcing.timeMs;
      if (earlyMs > ROUNDING_MS) yield `${label(forcing)} came ${seconds(earlyMs)} before its last call`;
    }
    if (toldMs < schedule.workload.endMs - ROUNDING_MS) {
      for (const pod of cutShort(history)) yield `the instance was terminated under ${pod.name}, which still had time`;
    }
    if (node.hooked && toldMs < deadlineMs) yield `a hook was overridden ${seconds(deadlineMs - toldMs)} early`;
  },

  *'forced-without-deadline'(history) {
    if (hasDeadline(history)) return;
    for (const forcing of forcingsOf(history)) yield label(forcing);
    for (const pod of cutShort(history)) yield `the instance was terminated under ${pod.name}`;
  },

  // Every request is judged, since any of them could have been the first to arrive.
  *'wrong-grace'(history) {
    const { schedule, outages } = history;
    for (const stop of stopsOf(history)) {
      const least = owedGraceSeconds(schedule, stop.pod, stop.timeMs + ROUNDING_MS);
      const most = owedGraceSeconds(schedule, stop.pod, earliestSendMs(outages, stop.timeMs));
      const right = stop.graceSeconds >= least && stop.graceSeconds <= most;
      if (!right) yield `${label(stop)} has grace ${stop.graceSeconds}, where ${least} was owed`;
    }
  },

  *'unrecorded-break'(history) {
    if (!hasDeadline(history)) return;
    const entries = history.records.flatMap(({ status }) => status?.pods ?? []);
    for (const [pdb, allowance] of Object.entries(history.node.allowances)) {
      const isRecorded = (pod) =>
        entries.some(
          ({ uid, outcome, pdbs, message }) =>
            uid === pod.uid && outcome === 'Forced' && pdbs?.includes(pdb) && message,
        );
      const others = history.node.pods.filter((pod) => pod.pdb === pdb && !isRecorded(pod)).map(({ name }) => name);
      if (others.length > allowance) yield `${pdb} lets ${allowance} go, and no break is on record for ${others}`;
    }
  },

  *'daemon-early'(history) {
    for (const stop of stopsOf(history)) {
      for (const stage of STAGES.slice(0, STAGES.indexOf(stop.pod.stage))) {
        if (stop.timeMs >= history.schedule[stage].endMs - ROUNDING_MS) continue;
        const running = podsIn(history, stage).find((pod) => history.exitMs(pod) > stop.timeMs);
        if (running) yield `${label(stop)} came while ${running.name} ran, and had time left`;
      }
    }
  },

  // The only pods that come to a node later are the replacements of daemons that tolerate the taint.
  *'daemon-twice'({ removals }) {
    for (const each of removals) if (!each.pod && each.graceSeconds !== 0) yield `${label(each)} stops a replacement`;
  },

  *'zero-grace'({ removals, terminatedMs }) {
    for (const each of removals) {
      if (each.graceSeconds === 0 && each.timeMs < terminatedMs) yield `${label(each)} came before \`terminated\``;
    }
  },

  *'missing-uid'({ removals, nodeWrites }) {
    for (const each of removals) if (!each.uid || (each.pod && each.uid !== each.pod.uid)) yield label(each);
    for (const { verb, requestObject } of nodeWrites) {
      if (verb === 'delete' && !requestObject?.preconditions?.uid) yield 'the delete of the Node';
    }
  },

  *'moved-deadline'(history) {
    const { node, statuses, outages, startedMs, deadlineMs, cordonedMs } = history;
    const first = statuses.findIndex(({ startedAt }) => startedAt);
    if (first < 0) return;
    const wrong = statuses.slice(first).find(({ startedAt, deadline }) => {
      const storedMs = deadline ? Date.parse(deadline) : Number.POSITIVE_INFINITY;
      return Date.parse(startedAt) !== startedMs || storedMs !== deadlineMs;
    });
    if (wrong)
      yield `the clock started at ${statuses[first].startedAt}, yet ${wrong.phase} has ${wrong.startedAt} to ${wrong.deadline}`;

    // A cordon that was under way when the API server was killed may have left no entry.
    const latestMs = node.trigger === 'delete' ? node.deletedMs : cordonedMs;
    if (startedMs < node.askedMs - CLOCK_STEP_MS) yield 'the clock started before anyone had asked';
    if (startedMs > latestMs) yield `the clock started ${seconds(startedMs - latestMs)} late`;
    if (freeMs(outages, startedMs, latestMs) > SLACK_MS)
      yield `the clock started ${seconds(latestMs - startedMs)} early`;
  },

  *leftovers({ node, records, nodeWrites, terminatedMs }, { remains, audit }) {
    if (terminatedMs === Number.POSITIVE_INFINITY) yield 'the instance';
    if (remains.nodes.some(({ metadata }) => metadata.name === node.name)) yield 'the Node';
    if (records.length !== 1) yield `${records.length} records`;
    for (const { metadata, status } of records) {
      if (status?.phase !== 'Succeeded') yield `a record in the phase ${status?.phase}: ${status?.message}`;
      else if (metadata.finalizers?.length) yield 'the finalizer of the record';
    }
    // A scheduler that has yet to see the Node go can still bind a pod to it. That one is the pod collector's.
    const goneMs = nodeWrites.findLast(isAccepted)?.timeMs;
    for (const { metadata } of remains.pods.filter(({ spec }) => spec.nodeName === node.name)) {
      const binding = audit.find(({ subresource, name }) => subresource === 'binding' && name === metadata.name);
      if (!(binding?.answeredMs > goneMs)) yield `the pod ${metadata.name}`;
    }
  },
};
