import { basename } from 'node:path';
import type { ConnectionOptions } from '../options.ts';

function quoted(word: string): string {
  return /^[\w./:@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Spells a command for the user to paste. It names the same cluster as the one that is running. */
export type Invocation = (...words: string[]) => string;

export function invocation({ kubeconfig, context }: ConnectionOptions): Invocation {
  const program = basename(process.argv[1] ?? '').startsWith('kubectl-') ? ['kubectl', 'lastcall'] : ['lastcall'];
  const flags = [...(kubeconfig ? ['--kubeconfig', kubeconfig] : []), ...(context ? ['--context', context] : [])];
  return (...words) => [...program, ...words, ...flags].map(quoted).join(' ');
}
