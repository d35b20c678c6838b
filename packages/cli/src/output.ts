import { toYaml } from '@lastcall/api';
import type { OutputFormat } from './options.ts';
import { escapeLines, escapeText, print } from './terminal/text.ts';

/** The YAML writer puts these in double quotes but leaves them raw, which a terminal obeys and kubectl refuses. */
const HIGH_CONTROLS = /[\u007f-\u009f]/g;

/** The escapes of a terminal are those of JSON and of quoted YAML too, so the values stay the same. */
export function printAs(format: OutputFormat, value: unknown): void {
  if (format === 'json') print(escapeLines(JSON.stringify(value, null, 2)));
  else process.stdout.write(toYaml(value).replace(HIGH_CONTROLS, escapeText));
}

/** Objects as kubectl prints them: one by itself, several in a List. */
export function printObjects(format: OutputFormat, items: readonly unknown[]): void {
  printAs(format, items.length === 1 ? items[0] : { apiVersion: 'v1', kind: 'List', items });
}
