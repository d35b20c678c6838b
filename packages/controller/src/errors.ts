import { explain } from '@lastcall/kube';

/** The controller cannot start. The message says what to do. */
export class StartupError extends Error {}

/** One line for a log or a status. */
export function describeError(error: unknown): string {
  return (explain(error) ?? (error instanceof Error ? error.message : String(error))).replaceAll('\n', ' ');
}
