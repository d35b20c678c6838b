import type { Instance, InstanceState } from './port.ts';

/** Calls to the cloud that a pass can ask for. `key` names the call in the journal. */
export type CloudEffect = { readonly key: string; readonly instanceId: string } & (
  | { readonly type: 'DescribeInstance' }
  | { readonly type: 'ReadProtection' }
  | { readonly type: 'TerminateInstance' }
);

export type CloudOutcome =
  | { readonly type: 'Described'; readonly instance: Instance | undefined }
  | { readonly type: 'Protection'; readonly isProtected: boolean }
  | { readonly type: 'TerminationAccepted'; readonly state: InstanceState };
