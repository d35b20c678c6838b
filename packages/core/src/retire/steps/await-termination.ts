import { toTime } from '@lastcall/api';
import { evictionVerdict, isWorkload, pdbsOf, qualifiedName } from '../../model/index.ts';
import { staysToTheEnd } from '../cast.ts';
import { isBraked } from '../deadline.ts';
import { hooksOn } from '../marks.ts';
import type { Pass, Step } from '../pass.ts';

/** Accounts for the workload pods that will go down with the instance. */
function recordSurvivors(pass: Pass): void {
  const { deadlineMs, workloadsByMs } = pass.schedule;
  for (const pod of pass.pods.filter(isWorkload)) {
    const entry = pass.roster.enrol(pod, 'Latecomer');
    const message = 'was still running when the instance was told to terminate';
    if (!entry.outcome) {
      const forced = Number.isFinite(deadlineMs) && !staysToTheEnd(pass, pod);
      const selecting = pdbsOf(pass.cluster, pod);
      // Nothing has taken this pod out of its PDB's allowance, which may not cover all that go down with the instance.
      const verdict = evictionVerdict(pod, selecting);
      const breaks = verdict !== 'free' && (forced || verdict !== 'spends');
      const pdbs = breaks ? selecting.map(qualifiedName).sort() : entry.pdbs;
      pass.roster.update(entry, { outcome: forced ? 'Forced' : 'Left', at: toTime(pass.nowMs), pdbs, message });
    } else if (entry.outcome !== 'Forced' && pass.nowMs >= workloadsByMs) {
      // It was asked politely, so no PDB was broken.
      pass.roster.update(entry, { outcome: 'Forced', pdbs: undefined, message });
    }
  }
}

/** The last moment at which a disruption can be stopped, and the only way into Terminating. */
export const awaitTermination: Step = (pass) => {
  const { deadlineMs } = pass.schedule;
  const hooks = hooksOn(pass.node, 'preTerminate');
  const hooked = hooks.length > 0 && pass.isBefore(deadlineMs);
  for (const name of hooked ? hooks : []) {
    pass.block({ kind: 'Hook', name, reason: 'PreTerminateHook', message: 'is still on the Node' }, deadlineMs);
  }
  if (isBraked(pass) || hooked) return undefined;
  if (pass.trueSinceMs('Verified') === undefined) return 'UNVERIFIED';
  recordSurvivors(pass);
  return 'DONE';
};
