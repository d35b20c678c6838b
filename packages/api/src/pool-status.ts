import { z } from 'zod';
import { conditionSchema } from './fields.ts';

export const nodePoolStatusSchema = z.object({
  observedGeneration: z.int().optional(),
  conditions: z.array(conditionSchema).optional(),
  nodes: z.int().optional().describe('How many nodes this pool manages.'),
});
export type NodePoolStatus = z.infer<typeof nodePoolStatusSchema>;

export const NODE_POOL_COLUMNS = [
  { name: 'Ready', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
  { name: 'Nodes', type: 'integer', jsonPath: '.status.nodes' },
  { name: 'Grace', type: 'string', jsonPath: '.spec.disruption.terminationGracePeriod' },
  { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
] as const;
