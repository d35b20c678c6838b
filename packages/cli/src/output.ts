import { toYaml } from '@lastcall/api';
import type { OutputFormat } from './options.ts';

export function printAs(format: OutputFormat, value: unknown): void {
  process.stdout.write(format === 'json' ? `${JSON.stringify(value, null, 2)}\n` : toYaml(value));
}

/** Objects as kubectl prints them: one by itself, several in a List. */
export function printObjects(format: OutputFormat, items: readonly unknown[]): void {
  printAs(format, items.length === 1 ? items[0] : { apiVersion: 'v1', kind: 'List', items });
}
