import { fileURLToPath } from 'node:url';
import { lastcall } from '../support/lastcall.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const NOWHERE = { env: () => ({ KUBECONFIG: '/nonexistent', AWS_EC2_METADATA_DISABLED: 'true' }) };

/** Runs the built CLI with no cluster and no AWS to turn to. */
export const offline = (args, options) => lastcall(NOWHERE, args, options);
