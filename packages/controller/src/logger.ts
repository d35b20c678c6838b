import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import { describeError } from './errors.ts';

/** JSON lines on standard output, written at once so that an exit loses none. */
export function createLogger(level: string): Logger {
  const formatters = { level: (label: string): object => ({ level: label }) };
  return pino({ level, base: null, timestamp: stdTimeFunctions.isoTime, formatters }, destination({ sync: true }));
}

/** An error handler that logs a warning. */
export function warnOf(log: Logger, what: string): (error: unknown) => void {
  return (error) => log.warn({ error: describeError(error) }, what);
}
