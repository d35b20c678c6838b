import { z } from 'zod';

/** The fields of a pool's `disruption` block that say which nodes are retired, and when. */
export const choicePolicySchema = z.object({});
export type ChoicePolicy = z.infer<typeof choicePolicySchema>;
