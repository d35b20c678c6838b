import { isFinal, type NodeDisruptionStatus, type PodEntry } from '@lastcall/api';

/** Something worth an Event and a log line. */
export interface Notice {
  /** Absent when the notice is about the disruption as a whole. */
  readonly pod?: PodEntry;
  readonly severity: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
}

function podNotice(before: PodEntry | undefined, pod: PodEntry, context: string): Notice | undefined {
  const why = pod.message ? `: ${pod.message}` : '';
  const grace = pod.gracePeriodSeconds === undefined ? '' : ` with ${pod.gracePeriodSeconds}s of grace`;
  if (pod.outcome === before?.outcome || !pod.outcome) {
    if (pod.outcome || !pod.forceAt || pod.forceAt === before?.forceAt) return undefined;
    const message = `${context}; this pod will be removed by force at ${pod.forceAt} if it is still there${why}`;
    return { pod, severity: 'Warning', reason: 'MayBeForced', message };
  }
  switch (pod.outcome) {
    case 'Evicted':
      return { pod, severity: 'Normal', reason: 'Evicted', message: `${context}; evicted${grace}${why}` };
    case 'Forced': {
      const broken = pod.pdbs?.length ? `, breaking PodDisruptionBudget ${pod.pdbs.join(' and ')}` : '';
      return { pod, severity: 'Warning', reason: 'Forced', message: `${context}; forced${grace}${broken}${why}` };
    }
    case 'Left':
      return { pod, severity: 'Normal', reason: 'LeftOnNode', message: `${context}; not evicted${why}` };
    case 'Gone':
      return { pod, severity: 'Normal', reason: 'Gone', message: `${context}; this pod needs no eviction${why}` };
  }
}

/** What to announce once `after` has been stored over `before`. Announcing only stored changes keeps restarts quiet. */
export function noticesBetween(nodeName: string, before: NodeDisruptionStatus, after: NodeDisruptionStatus): Notice[] {
  const context = `Lastcall is retiring node ${nodeName} (${after.reason})`;
  const earlier = new Map(before.pods?.map((entry) => [entry.uid, entry]));
  const notices = (after.pods ?? []).flatMap((pod) => podNotice(earlier.get(pod.uid), pod, context) ?? []);
  const by = after.deadline ? `its deadline is ${after.deadline}` : 'it has no deadline';
  if (after.foldedInto) return notices;
  if (after.startedAt && !before.startedAt) {
    notices.unshift({ severity: 'Normal', reason: 'DisruptionStarted', message: `${context}; ${by}` });
  } else if (before.deadline !== after.deadline) {
    notices.unshift({ severity: 'Normal', reason: 'DeadlineMoved', message: `${context}; ${by}` });
  }
  if (isFinal(after.phase) && after.phase !== before.phase) {
    const severity = after.phase === 'Failed' ? 'Warning' : 'Normal';
    notices.push({ severity, reason: `Disruption${after.phase}`, message: `node ${nodeName}: ${after.message}` });
  }
  return notices;
}
