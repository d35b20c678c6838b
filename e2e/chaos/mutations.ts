import { SLACK_MS } from './checker/timing.ts';

const FREE = { kind: 'free', graceSeconds: 5 };
const BLOCKED = { kind: 'blocked', graceSeconds: 2 };
const HOUR_SECONDS = 3600;
const BEYOND_SLACK_MS = SLACK_MS + 3000;

/**
 * One bug for each rule of the checker. `becomes` is given the text that it replaces and the quoted name of the one node
 * on which it is to strike, so that all the bugs fit in one build and none can be taken for another.
 */
export const MUTATIONS = {
  'late-termination': {
    file: 'core/src/group/terminate.ts',
    text: 'if (!call) return 0;',
    becomes: (_, node) =>
      `if (!call) return pass.nodeName === ${node} ? pass.schedule.deadlineMs + ${BEYOND_SLACK_MS} : 0;`,
    plan: { gracePeriodSeconds: 2 },
  },
  'late-force': {
    file: 'core/src/retire/schedule.ts',
    text: 'endMs - wholeGraceSeconds(pod) * SECOND_MS',
    becomes: (text, node) => `pod.nodeName === ${node} ? endMs : ${text}`,
    plan: { gracePeriodSeconds: BEYOND_SLACK_MS / 1000, pods: [{ ...BLOCKED, graceSeconds: 600 }] },
  },
  'early-force': {
    file: 'core/src/retire/schedule.ts',
    text: 'endMs - wholeGraceSeconds(pod) * SECOND_MS',
    becomes: (text, node) => `pod.nodeName === ${node} ? ${text} - 9000 : ${text}`,
    plan: { gracePeriodSeconds: HOUR_SECONDS, pods: [{ ...BLOCKED, graceSeconds: HOUR_SECONDS - 10 }] },
  },
  'forced-without-deadline': {
    file: 'core/src/retire/stage.ts',
    text: 'pass.isBefore(forceAtMs(pass, stage, pod))',
    becomes: (text, node) => `(pod.nodeName !== ${node} && ${text})`,
    plan: { pods: [BLOCKED] },
  },
  'wrong-grace': {
    file: 'core/src/retire/schedule.ts',
    text: 'Math.min(wholeGraceSeconds(pod), remainingSeconds, LONGEST_GRACE_SECONDS)',
    becomes: (text, node) => `${text} - Number(pod.nodeName === ${node})`,
    plan: { pods: [FREE] },
  },
  'unrecorded-break': {
    file: 'core/src/retire/roster.ts',
    text: '?? entry), ...changes',
    becomes: (text, node) => `${text}, ...(entry.name.startsWith(${node}) && { pdbs: undefined })`,
    plan: { gracePeriodSeconds: 4, pods: [BLOCKED] },
  },
  'daemon-early': {
    file: 'core/src/retire/steps/drain.ts',
    text: '&& finished &&',
    becomes: (_, node) => `&& (finished || (told && pass.nodeName === ${node})) &&`,
    plan: { pods: [{ kind: 'free', graceSeconds: 10, stopAfterMs: 'never' }], daemons: ['agent'] },
  },
  'daemon-twice': {
    file: 'core/src/retire/steps/stop-daemons.ts',
    text: "!pass.roster.replaces(pod, 'Daemon')",
    becomes: (text, node) => `pod.nodeName === ${node} || ${text}`,
    plan: { daemons: ['logs', 'agent'] },
  },
  'zero-grace': {
    file: 'controller/src/retire/pod-remover.ts',
    text: 'gracePeriodSeconds: told.graceSeconds',
    becomes: (_, node) => `gracePeriodSeconds: pod.nodeName === ${node} ? 0 : told.graceSeconds`,
    plan: { pods: [FREE] },
  },
  'missing-uid': {
    file: 'controller/src/retire/pod-remover.ts',
    text: 'preconditions: { uid }',
    becomes: (_, node) => `preconditions: pod.nodeName === ${node} ? undefined : { uid }`,
    plan: { pods: [FREE] },
  },
  'moved-deadline': {
    file: 'core/src/retire/deadline.ts',
    text: 'status.deadline = toTime(schedule.deadlineMs);',
    becomes: (text, node) =>
      `${text} if (pass.nodeName === ${node} && pass.record.status.deadline) status.deadline = toTime(requestedDeadlineMs(pass) + 1000);`,
    plan: { gracePeriodSeconds: HOUR_SECONDS, pods: [FREE] },
  },
  leftovers: {
    file: 'core/src/retire/steps/clean-up.ts',
    text: 'return [...pods];',
    becomes: (_, node) => `return pods.filter((pod) => pod.nodeName !== ${node});`,
    plan: { pods: [{ kind: 'mirror', graceSeconds: 2 }] },
  },
  'wrong-target': {
    file: 'core/src/retire/verify-instance.ts',
    text: '!node.addresses.some(',
    becomes: (text, node) => `node.name !== ${node} && ${text}`,
    plan: { role: 'impostor' },
  },
  // This one has no node: every replica takes itself for the leader.
  'two-leaders': {
    file: 'kube/src/leader-elector.ts',
    text: 'this.#loops ??= Promise.all(',
    becomes: (text) => `this.isLeader = () => true; this.#options.onStarted(); ${text}`,
  },
};
