import type { Cluster, Pool } from '@lastcall/core';
import { explain, type KubeClient, type Resource } from '@lastcall/kube';
import type { OutputFormat } from '../options.ts';
import { printObjects } from '../output.ts';
import { escapeText, print } from '../terminal/text.ts';
import { UserError } from '../user-error.ts';

export const NO_POOLS = 'there is no NodePool in this cluster; see kubectl config current-context';

/** One annotation to set, or with null to remove, and the line that reports it. */
export interface Edit {
  readonly resource: Resource;
  readonly name: string;
  readonly annotations: Readonly<Record<string, string | null>>;
  readonly outcome: string;
}

/** The named pools, as kubectl prints them too. A name that is wrong is added to `problems`. */
export function findPools(cluster: Cluster, given: readonly string[], problems: string[]): Pool[] {
  const known = [...cluster.pools()].map(({ name }) => name).sort();
  const names = new Set(given.map((name) => name.replace(/^nodepools?(\.lastcall\.sh)?\//, '')));
  return [...names].flatMap((name) => {
    const pool = cluster.pool(name);
    if (!pool)
      problems.push(`there is no NodePool ${JSON.stringify(name)}; the pools are: ${known.join(', ') || 'none'}`);
    return pool ?? [];
  });
}

/** These are brakes, so one name that is wrong, or one edit that fails, does not keep the others from being made. */
export async function applyEdits(
  client: KubeClient,
  edits: readonly Edit[],
  problems: readonly string[],
  output: OutputFormat | undefined,
): Promise<void> {
  const results = await Promise.allSettled(
    edits.map(({ resource, name, annotations }) =>
      client.patch<object>(resource, { name }, 'merge', { metadata: { annotations } }),
    ),
  );
  const failures = [...problems];
  const objects: object[] = [];
  for (const [at, result] of results.entries()) {
    const { resource, name, outcome } = edits[at] as Edit;
    const label = `${resource.kind.toLowerCase()}/${name}`;
    if (result.status === 'rejected') {
      failures.push(`${label} is unchanged: ${explain(result.reason) ?? String(result.reason)}`);
      continue;
    }
    objects.push(result.value);
    if (!output) print(escapeText(`${label} ${outcome}`));
  }
  if (output) printObjects(output, objects);
  if (failures.length > 0) throw new UserError(failures.join('\n'));
}
