import { type Blocker, HOUR_MS, type Phase, type PodEntry, type Reason, SECOND_MS, toMs } from '@lastcall/api';
import {
  blockerName,
  type Cluster,
  type Disruption,
  hooksOn,
  isActive,
  isCancellable,
  qualifiedName,
} from '@lastcall/core';
import type { Invocation } from './invocation.ts';

/** A controller that is running answers, and keeps its times, well within this. */
const PATIENCE_MS = 10 * SECOND_MS;

/** One node in flight. Every time in it is absolute, so it changes only when the cluster does. */
export interface Flight {
  readonly node: string;
  readonly disruption: string;
  readonly pool?: string;
  readonly reason: Reason;
  readonly phase: Phase;
  readonly startedAt?: string;
  readonly deadline?: string;
  readonly heldUntil?: string;
  readonly pods: Readonly<Record<'evicted' | 'forced' | 'terminating' | 'remaining', number>>;
  /** Soonest forced first. */
  readonly blockers: readonly Blocker[];
  readonly hooks: readonly string[];
  readonly drainRules: readonly string[];
  readonly warnings: readonly string[];
  /** The commands that would stop it, for good and for a while. */
  readonly cancel?: string;
  readonly hold?: string;
  /** Why one of them, or both, would not. */
  readonly unstoppable?: string;
}

/** The record caps its blockers, and leaves out pods that wait for their turn. Its list of pods has them all. */
function blockersOf({ status: { blockers = [], pods = [] } }: Disruption): Blocker[] {
  const named = new Set(blockers.filter(({ kind }) => kind === 'Pod').map(blockerName));
  const others = pods
    .filter((pod) => !pod.outcome && (pod.forceAt ?? pod.message) && !named.has(qualifiedName(pod)))
    .map(({ namespace, name, message, pdbs, forceAt }) => ({
      kind: 'Pod',
      namespace,
      name,
      reason: pdbs ? 'PodDisruptionBudget' : message ? 'Blocked' : 'Queued',
      message: message ?? 'waits for the pods that go before it',
      pdbs,
      forceAt,
    }));
  const dueMs = ({ kind, forceAt }: Blocker): number => (kind === 'Pod' ? (toMs(forceAt) ?? Number.MAX_VALUE) : 0);
  return [...blockers.filter(({ reason }) => reason !== 'Terminating'), ...others].sort((a, b) => dueMs(a) - dueMs(b));
}

function drainRulesOf({ status }: Disruption): string[] {
  return (status.policy?.drainRules ?? []).map(({ namespaces, podSelector, behavior, order = 0 }) => {
    const terms = [
      ...Object.entries(podSelector?.matchLabels ?? {}).map(([key, value]) => `${key}=${value}`),
      ...(podSelector?.matchExpressions ?? []).map(({ key, operator, values }) =>
        [key, operator, ...(values?.length ? [`(${values.join(',')})`] : [])].join(' '),
      ),
    ];
    const pods = terms.length > 0 ? `pods with ${terms.join(',')}` : 'all pods';
    const where = namespaces?.length ? ` in ${namespaces.join(', ')}` : '';
    return `${behavior === 'Drain' ? `Drain at order ${order}` : behavior}: ${pods}${where}`;
  });
}

function warningsOf(record: Disruption, blockers: readonly Blocker[], nowMs: number): string[] {
  const { status, spec, createdAtMs } = record;
  const isLate = (ms: number | undefined): boolean => ms !== undefined && ms + PATIENCE_MS < nowMs;
  const missed = !status.hold && blockers.some(({ kind, forceAt }) => kind === 'Pod' && isLate(toMs(forceAt)));
  const noted = (status.conditions ?? []).filter(
    ({ type, status: holds }) => (type === 'GraceCut' || type === 'CancelRefused') && holds === 'True',
  );
  return [
    !status.phase && isLate(createdAtMs) && 'no controller has picked this up; is `lastcall run` running?',
    missed && 'a time has passed and nothing has happened; is `lastcall run` running?',
    spec.notAfter && `the cloud takes the instance at ${spec.notAfter}, whatever is done here`,
    status.ending?.message,
    ...noted.map(({ message }) => message),
  ].filter((warning) => typeof warning === 'string');
}

function brakesOf(
  cluster: Cluster,
  record: Disruption,
  nowMs: number,
  say: Invocation,
): Pick<Flight, 'cancel' | 'hold' | 'unstoppable'> {
  const { nodeName } = record.spec;
  const { phase = 'Pending' } = record.status;
  if (phase === 'Undoing') return { unstoppable: 'it is being undone already' };
  if (!isCancellable(phase)) return { unstoppable: 'too late: termination was already requested' };
  const node = cluster.node(nodeName);
  const isImposed = cluster.disruptionsOf(nodeName).some((each) => isActive(each) && each.spec.notAfter);
  // A new hold replaces the old one, so the command would cut a longer one short.
  const isHeldLonger = (toMs(record.status.hold?.until) ?? 0) > nowMs + HOUR_MS;
  const hold = node && !isImposed && !isHeldLonger ? say('hold', nodeName, '--for', '1h') : undefined;
  if (node ? node.deletedAtMs === undefined : record.spec.reason !== 'Deleted')
    return { cancel: say('cancel', nodeName), hold };
  return { hold, unstoppable: 'the Node is being deleted, which cannot be cancelled' };
}

export function flightOf(cluster: Cluster, record: Disruption, nowMs: number, say: Invocation): Flight {
  const { spec, status } = record;
  const node = cluster.node(spec.nodeName);
  const blockers = blockersOf(record);
  const having = (outcome: PodEntry['outcome']): number =>
    (status.pods ?? []).filter((pod) => pod.outcome === outcome).length;
  return {
    node: spec.nodeName,
    disruption: record.name,
    pool: status.pool,
    reason: status.reason ?? spec.reason,
    phase: status.phase ?? 'Pending',
    startedAt: status.startedAt,
    deadline: status.deadline,
    heldUntil: status.hold?.until,
    pods: {
      evicted: having('Evicted'),
      forced: having('Forced'),
      terminating: (status.blockers ?? []).filter(({ reason }) => reason === 'Terminating').length,
      remaining: having(undefined),
    },
    blockers,
    hooks: [...hooksOn(node, 'preDrain'), ...hooksOn(node, 'preTerminate')],
    drainRules: drainRulesOf(record),
    warnings: warningsOf(record, blockers, nowMs),
    ...brakesOf(cluster, record, nowMs, say),
  };
}
