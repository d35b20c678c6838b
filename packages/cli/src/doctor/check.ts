/** Only a `problem` fails the command. A `warning` is worth knowing, and Lastcall works all the same. */
export type Result = 'ok' | 'warning' | 'problem' | 'skipped';

export interface Check {
  /** Stable, for programs. */
  readonly name: 'kubernetes' | 'crds' | 'pools' | 'nodes' | 'aws' | 'clusterName' | 'instances' | 'pdbs';
  readonly result: Result;
  readonly summary: string;
  readonly details?: readonly string[];
}
