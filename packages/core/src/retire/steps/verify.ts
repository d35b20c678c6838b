import { checkGroup } from '../../group/check-group.ts';
import { blockOnUnknownInstance, instanceOf, instanceSubject } from '../instance.ts';
import type { Finding } from '../machine.ts';
import type { Pass, Step } from '../pass.ts';
import { noInstance, type Objection, verifyInstance } from '../verify-instance.ts';

const PROTECTION_KEY = 'ReadProtection';

function refuse(pass: Pass, { reason, message }: Objection): Finding {
  pass.setCondition('Verified', false, reason, message);
  if (!pass.nodeIsBeingDeleted) return pass.fail(reason, message);
  // The Node is going whatever happens, so its pods are still moved with care.
  pass.fail(reason, `the node was drained and removed, but its instance was left running: ${message}`);
  return 'DONE';
}

export const verify: Step = (pass) => {
  const { node } = pass;
  const instanceId = pass.status.target?.instanceID;
  const vanished = (): Finding => pass.fail('NodeGone', 'the Node went away before its instance was verified');
  if (instanceId === undefined) return node ? refuse(pass, noInstance(node)) : vanished();

  const instance = instanceOf(pass);
  const protection = pass.journal.outcome(PROTECTION_KEY, 'Protection');
  if (!protection) pass.attempt({ type: 'ReadProtection', key: PROTECTION_KEY, instanceId });
  if (!instance) {
    blockOnUnknownInstance(pass);
    return undefined;
  }

  const facts = { clusterName: pass.settings.clusterName, isProtected: protection?.isProtected ?? false };
  const objection = node && verifyInstance(node, instance, facts);
  if (instance.state === 'shutting-down' && (objection || !node)) {
    // It may have lost its addresses already, and will be terminated without our help.
    pass.block({ ...instanceSubject(pass), reason: 'ShuttingDown', message: 'is already shutting down' });
    return undefined;
  }
  if (!node) return vanished();
  if (objection) return refuse(pass, objection);
  if (!protection) {
    pass.blockOnFailure(PROTECTION_KEY, instanceSubject(pass));
    return undefined;
  }
  pass.setCondition('Verified', true, 'Verified', `instance ${instanceId} is this cluster's and this Node's`);
  return checkGroup(pass);
};
