import { isConsolidation } from '@lastcall/api';
import type { Disruption } from '../model/index.ts';

/** Whether the node's group is to be one smaller afterwards. A stronger reason that folds in does not change that. */
export function shrinks({ spec }: Pick<Disruption, 'spec'>): boolean {
  return spec.shrink ?? isConsolidation(spec.reason);
}
