import { undoReplacement } from '../../group/undo-replacement.ts';
import { awaitsAdmission } from '../../model/index.ts';
import type { Effect } from '../effects.ts';
import { pdbObstacle } from '../evictions.ts';
import type { Pass, Step } from '../pass.ts';
import { undoSurges } from '../surge.ts';
import { unmark } from './clean-up.ts';

function mayRemovePod(effect: Effect): boolean {
  return effect.type === 'Force' || (effect.type === 'Evict' && !pdbObstacle(effect.pod, effect.pdbs));
}

/** Whether another record waits for this one to end, and is ready to start. */
function isAwaited(pass: Pass): boolean {
  return pass.cluster
    .disruptionsOf(pass.nodeName)
    .some((other) => other.status.phase === 'Pending' && other.status.target && !awaitsAdmission(other));
}

export const undo: Step = (pass) => {
  // A patch that is still on its way would land after its own undoing.
  if (pass.journal.isRunningAny('PatchNode', 'PatchPod')) return undefined;
  const undone = [unmark(pass, pass.claim && pass.node), undoSurges(pass)];
  // The next record takes over the marks and surges that cannot be undone, so that they do not cost it its deadline.
  const handedOver = pass.blockers.length > 0 && isAwaited(pass);
  if (!undoReplacement(pass) || (undone.includes(false) && !handedOver)) return undefined;
  // A finished record never changes, so the answer to a removal that was already sent has to be in it.
  if (pass.journal.running().some(mayRemovePod)) return undefined;
  return pass.status.ending?.phase === 'Cancelled' ? 'CANCEL' : 'FAIL';
};
