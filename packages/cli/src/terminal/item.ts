import { escapeText, print } from './text.ts';
import { wrap } from './wrap.ts';

const WIDTH = 80;

/** Prints text behind a label, and lines up its later lines. `labelWidth` leaves out any colour codes. */
export function printItem(label: string, labelWidth: number, text: string): void {
  print(label + wrap(escapeText(text), WIDTH - labelWidth).join(`\n${' '.repeat(labelWidth)}`));
}
