import { stripVTControlCharacters } from 'node:util';

const ENTER = '\u001b[?1049h\u001b[?25l';
const LEAVE = '\u001b[?25h\u001b[?1049l';
const HOME = '\u001b[H';
const CLEAR_BELOW = '\u001b[J';

export function canRedraw(): boolean {
  return process.stdout.isTTY && process.env.TERM !== 'dumb';
}

/** A view that is redrawn in place. The last one stays on the terminal afterwards. */
export class Screen {
  #text: string | undefined;

  draw(text: string): void {
    const { rows, columns } = process.stdout;
    const room = Math.max(1, (rows || Number.POSITIVE_INFINITY) - 1);
    const lines = text.trimEnd().split('\n');
    const shown: string[] = [];
    let used = 0;
    for (const line of lines) {
      // A command that is too long wraps by itself, and is still one line to copy.
      used += Math.ceil(stripVTControlCharacters(line).length / (columns || Number.POSITIVE_INFINITY)) || 1;
      if (used <= room) shown.push(line);
    }
    if (shown.length < lines.length) shown.push(`(${lines.length - shown.length} more lines do not fit)`);
    process.stdout.write(`${this.#text === undefined ? ENTER : ''}${HOME}${CLEAR_BELOW}${shown.join('\n')}`);
    this.#text = text;
  }

  close(): void {
    if (this.#text !== undefined) process.stdout.write(LEAVE + this.#text);
    this.#text = undefined;
  }
}
