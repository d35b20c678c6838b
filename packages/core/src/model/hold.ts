import { ANNOTATIONS, parseTime } from '@lastcall/api';

export interface Hold {
  /** Infinity when the annotation cannot be read: a mistyped emergency brake must still brake. */
  readonly untilMs: number;
  /** The name of the Node or pool that carries it. */
  readonly on: string;
}

interface Holder {
  readonly name: string;
  readonly annotations: Readonly<Record<string, string>>;
}

/** The longest hold in force on any of these Nodes and pools. */
export function holdOn(holders: readonly (Holder | undefined)[], nowMs: number): Hold | undefined {
  let longest: Hold | undefined;
  for (const holder of holders) {
    const text = holder?.annotations[ANNOTATIONS.holdUntil];
    if (!holder || !text) continue;
    const untilMs = parseTime(text) ?? Number.POSITIVE_INFINITY;
    if (untilMs > (longest?.untilMs ?? nowMs)) longest = { untilMs, on: holder.name };
  }
  return longest;
}
