import { describeProblem, type Problem } from '@lastcall/api';
import { escapeText } from '../terminal/text.ts';
import { UserError } from '../user-error.ts';

export type FieldPath = Problem['path'];

export interface Place {
  readonly file: string;
  /** From 1. Absent when the finding is about the whole file. */
  readonly line?: number;
}

/** Something to tell the user about a place in their files. Its text comes from those files, and is not escaped. */
export interface Finding extends Place {
  readonly path?: FieldPath;
  readonly message: string;
}

export function describePlace({ file, line }: Place): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function describeFinding(finding: Finding): string {
  const { path = [], message } = finding;
  return `${describePlace(finding)}: ${path.length > 0 ? describeProblem({ path, message }) : message}`;
}

export class ManifestError extends UserError {
  /** `count` is how many there are in all, when only the first were kept. */
  constructor(
    readonly findings: readonly Finding[],
    count = findings.length,
  ) {
    const rest = count > findings.length ? [`and ${count - findings.length} more`] : [];
    super([...findings.map((finding) => escapeText(describeFinding(finding))), ...rest].join('\n'));
  }
}

export function refuse(place: Place, message: string): never {
  throw new ManifestError([{ ...place, message }]);
}
