import type { LiveCloudFacts } from '../cloud/index.ts';
import type { Context, Loop } from '../context.ts';

export function startFleet(_context: Context, _facts: LiveCloudFacts): Loop {
  return { stop: () => Promise.resolve() };
}
