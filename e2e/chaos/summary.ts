import type { Evidence } from './checker/evidence.ts';
import { historiesOf } from './checker/history.ts';
import { latenessOf } from './checker/node-rules.ts';
import { freeMs } from './checker/timing.ts';

const tally = (names) =>
  Object.fromEntries([...new Set(names)].sort().map((name) => [name, names.filter((each) => each === name).length]));
const toSeconds = (ms) => Math.round(ms / 100) / 10;

/** What a run amounted to: a clean verdict means little unless there was something to judge. */
export function summarize(evidence: Evidence, faults: string[]) {
  const retired = historiesOf(evidence).filter(
    ({ node, toldMs }) => node.fate === 'retired' && Number.isFinite(toldMs),
  );
  const timed = retired.filter(({ deadlineMs }) => Number.isFinite(deadlineMs));
  const strict = timed.filter((history) => latenessOf(history).overtimeMs === 0);
  const worst = (histories) => toSeconds(Math.max(0, ...histories.map((history) => latenessOf(history).lateMs)));
  const fromMs = Math.min(...retired.map(({ node }) => node.askedMs));
  const untilMs = Math.max(...retired.map(({ toldMs }) => toldMs));
  const outages = evidence.outages.filter(({ of }) => of !== 'watches');
  const stopped = new Set(evidence.processes.filter(({ sigtermMs }) => sigtermMs).map(({ uid }) => uid));
  const entries = evidence.remains.records.flatMap(({ status }) => status?.pods ?? []);
  const stoppable = retired
    .flatMap(({ node }) => (node.deadKubelet ? [] : node.pods))
    .filter(({ stage }) => stage !== 'mirror');
  return {
    retired: retired.length,
    withDeadline: timed.length,
    withNoOvertime: strict.length,
    seconds: toSeconds(untilMs - fromMs),
    outageSeconds: toSeconds(untilMs - fromMs - freeMs(outages, fromMs, untilMs)),
    worstLateSeconds: {
      withNoOvertime: worst(strict),
      any: worst(timed),
      byTheClock: toSeconds(Math.max(...timed.map(({ toldMs, deadlineMs }) => toldMs - deadlineMs))),
    },
    pods: stoppable.length,
    podsWithoutSigterm: tally(stoppable.filter(({ uid }) => !stopped.has(uid)).map(({ stage }) => stage)),
    pdbBreaks: entries.filter(({ outcome, pdbs }) => outcome === 'Forced' && pdbs).length,
    faults: tally(faults),
    awsCallsHit: tally(evidence.cloudCalls.flatMap(({ fault }) => fault ?? [])),
  };
}
