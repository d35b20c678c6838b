import { undoReplacement } from '../../group/undo-replacement.ts';
import type { Step } from '../pass.ts';
import { undoSurges } from '../surge.ts';
import { unmark } from './clean-up.ts';

export const undo: Step = (pass) => {
  // A patch that is still on its way would land after its own undoing.
  if (pass.journal.isRunningAny('PatchNode', 'PatchPod')) return undefined;
  const undone = [unmark(pass, pass.claim && pass.node), undoSurges(pass), undoReplacement(pass)];
  if (undone.includes(false)) return undefined;
  return pass.status.ending?.phase === 'Cancelled' ? 'CANCEL' : 'FAIL';
};
