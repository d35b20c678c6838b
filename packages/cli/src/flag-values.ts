import { durationProblem, parseDuration } from '@lastcall/api';
import { UserError } from './user-error.ts';

export function durationFlagMs(flag: string, text: string): number {
  const problem = durationProblem(text);
  if (problem) throw new UserError(`${flag}: ${problem}`);
  return parseDuration(text);
}
