import { readFileSync } from 'node:fs';

/** Linux reports processor time in hundredths of a second on every architecture. */
const TICKS_PER_SECOND = 100;

/** User and system time of all the threads of a process. */
export function cpuSeconds(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND;
}

/** In millions of bytes. */
export function residentMb(pid: number, which: 'now' | 'peak'): number {
  const pattern = which === 'now' ? /VmRSS:\s*(\d+)/ : /VmHWM:\s*(\d+)/;
  return (Number(pattern.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) * 1024) / 1e6;
}

/** Returns a function that gives the processor time that these processes have used since. */
export function cpuMeter(...pids: number[]): () => number {
  const total = (): number => pids.reduce((sum, pid) => sum + cpuSeconds(pid), 0);
  const before = total();
  return () => total() - before;
}

/** Reads meters ten times a second, until the returned function is asked what they showed at a time. */
export function record(...meters: (() => number)[]): (atMs: number) => number[] {
  const readings: { atMs: number; values: number[] }[] = [];
  const timer = setInterval(() => readings.push({ atMs: Date.now(), values: meters.map((meter) => meter()) }), 100);
  timer.unref();
  return (atMs) => {
    clearInterval(timer);
    return readings.find((reading) => reading.atMs >= atMs)?.values ?? [];
  };
}
