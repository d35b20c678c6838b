import type { CloudFacts } from '@lastcall/core';
import type { Context, Loop } from '../context.ts';

export interface LiveCloudFacts extends CloudFacts {
  /** Calls `listener` after facts have changed, until the returned function is called. */
  subscribe(listener: () => void): () => void;
}

export function startCloudLoops(_context: Context): Loop & { readonly facts: LiveCloudFacts } {
  return { facts: { instance: () => undefined, subscribe: () => () => undefined }, stop: () => Promise.resolve() };
}
