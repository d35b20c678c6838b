import { z } from 'zod';
import { choicePolicySchema } from './choice-policy.ts';
import { drainPolicySchema } from './drain-policy.ts';
import { NEVER } from './duration.ts';
import type { ObjectMeta } from './fields.ts';
import type { NodePoolStatus } from './pool-status.ts';
import { isEmptySelector, labelSelectorSchema } from './selector.ts';

const EMPTY_SELECTOR = 'must not be empty, or the pool would select every node';

export const nodeSelectorSchema = labelSelectorSchema
  .refine((selector) => !isEmptySelector(selector), EMPTY_SELECTOR)
  .meta({
    description: 'The nodes that this pool manages.',
    'x-kubernetes-validations': [
      {
        rule: '(has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) && size(self.matchExpressions) > 0)',
        message: EMPTY_SELECTOR,
      },
    ],
  });

export const nodePoolSpecSchema = z.strictObject({
  nodeSelector: nodeSelectorSchema,
  paused: z.boolean().optional().describe('Choose no nodes. Disruptions under way go on. Default false.'),
  disruption: z
    .strictObject({ ...drainPolicySchema.shape, ...choicePolicySchema.shape })
    .refine(({ maxLifetime = NEVER, terminationGracePeriod }) => maxLifetime === NEVER || terminationGracePeriod, {
      path: ['maxLifetime'],
      error: 'needs a terminationGracePeriod, since without a deadline no drain is sure to end',
    })
    .optional()
    .describe('How nodes are retired, and when. An empty block disrupts nothing by itself.'),
});
export type NodePoolSpec = z.infer<typeof nodePoolSpecSchema>;

export interface NodePool {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
  spec: NodePoolSpec;
  status?: NodePoolStatus;
}
