export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const RFC_3339 = /^(\d{4}-\d\d-\d\d)[Tt]\d\d:\d\d:\d\d(\.\d{1,9})?([Zz]|[+-]\d\d:\d\d)$/;

/** Reads a time that a person wrote. One without a zone is refused, because it means different things in different places. */
export function parseTime(text: string): number | undefined {
  const day = RFC_3339.exec(text)?.[1];
  const ms = Date.parse(text);
  if (day === undefined || Number.isNaN(ms)) return undefined;
  // Date.parse rolls 30 February over into March.
  return new Date(day).toISOString().startsWith(day) ? ms : undefined;
}

/** Reads a time that the API server has already validated. */
export function toMs(time: string): number;
export function toMs(time: string | null | undefined): number | undefined;
export function toMs(time: string | null | undefined): number | undefined {
  return time ? Date.parse(time) : undefined;
}

export function toTime(ms: number): string;
export function toTime(ms: number | undefined): string | undefined;
export function toTime(ms: number | undefined): string | undefined {
  return ms === undefined || !Number.isFinite(ms) ? undefined : new Date(ms).toISOString().replace('.000Z', 'Z');
}
