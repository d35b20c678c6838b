/** Control characters, and the invisible ones that reorder or break a line. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Makes text from the cluster harmless on one line of a terminal. */
export function escapeText(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** The same for a message of ours that has several lines. */
export function escapeLines(text: string): string {
  return text.split('\n').map(escapeText).join('\n');
}

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 } as const;
export type Style = keyof typeof STYLES;

/** Colour only ever repeats what the words say. */
export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  const colourful = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return colourful ? `\u001b[${STYLES[style]}m${text}\u001b[0m` : text;
}

export function print(line = ''): void {
  process.stdout.write(`${line}\n`);
}

export function warn(message: string): void {
  process.stderr.write(`${paint('yellow', 'warning:', process.stderr)} ${escapeText(message)}\n`);
}
