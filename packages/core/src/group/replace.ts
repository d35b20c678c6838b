import type { Pass, Step } from '../retire/pass.ts';

export function wantsReplacementFirst(_pass: Pass): boolean {
  return false;
}

export const replace: Step = () => 'DONE';
