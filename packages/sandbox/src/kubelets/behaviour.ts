export const BEHAVIOUR_ANNOTATIONS = {
  readyAfterMs: 'sandbox.lastcall.sh/ready-after',
  stopAfterMs: 'sandbox.lastcall.sh/stop-after',
  completeAfterMs: 'sandbox.lastcall.sh/complete-after',
} as const;

/** How a pod acts under a simulated kubelet. */
export interface Behaviour {
  /** From its start until it is Ready. At once by default. */
  readyAfterMs?: number | 'never';
  /** From SIGTERM until it exits. At once by default; `never` uses its whole grace period. */
  stopAfterMs?: number | 'never';
  /** From its start until it has Succeeded. Never by default. */
  completeAfterMs?: number | 'never';
}

const DEFAULTS = { readyAfterMs: 0, stopAfterMs: 0, completeAfterMs: Number.POSITIVE_INFINITY };

export function behaviourAnnotations(behaviour: Behaviour): Record<string, string> {
  return Object.fromEntries(
    Object.entries(BEHAVIOUR_ANNOTATIONS).flatMap(([field, key]) => {
      const value = behaviour[field as keyof Behaviour];
      return value === undefined ? [] : [[key, String(value)]];
    }),
  );
}

/** `never` is Infinity. */
export function delayMs(annotations: Record<string, string> | undefined, field: keyof Behaviour): number {
  const key = BEHAVIOUR_ANNOTATIONS[field];
  const text = annotations?.[key];
  if (text === undefined) return DEFAULTS[field];
  if (text === 'never') return Number.POSITIVE_INFINITY;
  if (/^\d+$/.test(text)) return Number(text);
  throw new Error(`${key} must be a number of milliseconds or "never", not ${JSON.stringify(text)}`);
}
