import { API_VERSION, describeProblem } from '@lastcall/api';
import { checkManifests, describeFinding, type Finding, type Review, readManifests } from '../manifests/index.ts';
import type { OutputFormat } from '../options.ts';
import { printAs } from '../output.ts';
import { count } from '../terminal/count.ts';
import { escapeText, paint, print, warn } from '../terminal/text.ts';
import { UserError } from '../user-error.ts';

export interface ValidateOptions {
  readonly filename: readonly string[];
  readonly output?: OutputFormat;
}

function asData({ file, line, path = [], message }: Finding): object {
  return { file, line, field: describeProblem({ path, message: '' }).replace(/: $/, '') || undefined, message };
}

function countByKind({ objects }: Review): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { kind } of objects) counts[kind.kind] = (counts[kind.kind] ?? 0) + 1;
  return counts;
}

function printSummary(review: Review): void {
  for (const { kind, name } of review.objects) {
    if (kind.apiVersion === API_VERSION) print(`${kind.kind} ${escapeText(name)} is valid`);
  }
  const checked = Object.entries(countByKind(review)).map(([kind, number]) => count(number, kind));
  const ignored = review.unrelated > 0 ? `; ignored ${count(review.unrelated, 'unrelated object')}` : '';
  print(`No errors. Checked ${checked.join(', ') || 'nothing'}${ignored}.`);
}

export async function validate({ filename, output }: ValidateOptions): Promise<void> {
  const unreadable: Finding[] = [];
  const manifests = await readManifests(filename, { onUnreadable: (findings) => unreadable.push(...findings) });
  // An empty pipe means that the command before it failed, which must not pass for a success.
  if (manifests.length === 0 && unreadable.length === 0) throw new UserError(`no objects in ${filename.join(', ')}`);
  const review = checkManifests(manifests);
  const errors = [...unreadable, ...review.errors.kept];
  const errorCount = unreadable.length + review.errors.count;
  if (errorCount > 0) process.exitCode = 1;

  if (output) {
    printAs(output, {
      valid: errorCount === 0,
      checked: countByKind(review),
      ignored: review.unrelated,
      errorCount,
      errors: errors.map(asData),
      warnings: review.warnings.kept.map(asData),
    });
    return;
  }
  for (const finding of review.warnings.kept) warn(describeFinding(finding));
  for (const finding of errors) {
    process.stderr.write(`${paint('red', 'error:', process.stderr)} ${escapeText(describeFinding(finding))}\n`);
  }
  if (errorCount > errors.length) process.stderr.write(`and ${count(errorCount - errors.length, 'more error')}\n`);
  if (errorCount === 0) printSummary(review);
}
