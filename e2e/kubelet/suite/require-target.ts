import { targetFrom } from './target.ts';

/** Refuses before anything is built or downloaded. */
export function setup(): void {
  targetFrom(process.env);
}
