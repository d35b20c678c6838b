import { bareDrain } from '../rig/bare.ts';
import { watchDepartures } from '../rig/departures.ts';
import { fillPlain, type Size } from '../rig/fill.ts';
import { countWrites, itemize } from '../rig/ledger.ts';
import { Rig } from '../rig/rig.ts';
import { cpuMeter, residentMb } from '../rig/usage.ts';
import type { Bench, Scenario } from '../scenario.ts';

async function byScript({ figures }: Bench, rig: Rig, size: Size): Promise<number> {
  const names = await fillPlain(rig, size);
  const { lastLeftMs } = await watchDepartures(rig, size.nodes * size.podsPerNode, { reap: true });
  const [startedMs, controlPlaneCpu] = [Date.now(), cpuMeter(...rig.sandbox.pids)];
  await bareDrain(rig.script, names);
  const seconds = ((await lastLeftMs) - startedMs) / 1000;
  figures.add('script: last pod gone, s', seconds);
  figures.add('script: CPU of the control plane, s', controlPlaneCpu());
  return seconds;
}

async function byLastcall({ figures }: Bench, rig: Rig, size: Size, scriptSeconds: number): Promise<void> {
  const pods = size.nodes * size.podsPerNode;
  const names = await fillPlain(rig, size);
  const { pid } = await rig.startController();
  await rig.quiet(500);
  const { lastLeftMs } = await watchDepartures(rig, pods, { reap: true });
  const [startedMs, controlPlaneCpu, ownCpu] = [Date.now(), cpuMeter(...rig.sandbox.pids), cpuMeter(pid)];
  await rig.disrupt(names);
  const seconds = ((await lastLeftMs) - startedMs) / 1000;
  await rig.reached('Succeeded', names);
  await rig.quiet(500);

  const requests = await rig.requestsSince(startedMs);
  const untilLast = (resource: string): number =>
    ((requests.findLast((each) => each.resource === resource && each.verb !== 'watch')?.answeredMs ?? Number.NaN) -
      startedMs) /
    1000;
  const { ofNodes, ofPods } = countWrites(requests);
  figures.add('Lastcall: last pod gone, s', seconds);
  figures.add('Lastcall / script', seconds / scriptSeconds, 1.5);
  figures.add('Lastcall: last record Succeeded, s', untilLast('nodedisruptions'));
  figures.add('the same / script', untilLast('nodedisruptions') / scriptSeconds);
  figures.add('Lastcall: last Event stored, s', untilLast('events'));
  figures.add('Lastcall: CPU of the control plane, s', controlPlaneCpu());
  figures.add('Lastcall: own CPU, s', ownCpu());
  figures.add('Lastcall: peak RSS, MB', residentMb(pid, 'peak'));
  const terminations = rig.sandbox.cloud.calls.filter(({ action }) => action === 'TerminateInstances');
  figures.add('terminate calls', terminations.length, 50);
  figures.add('writes per node', ofNodes / size.nodes, 15);
  figures.add('writes per pod', ofPods / pods, 3);
  itemize(figures, requests, size.nodes);
}

/** Many nodes at once, with no PDBs. Each contender gets a new cluster. */
export const retire: Scenario = async (bench) => {
  const size = { nodes: bench.scaled(500, 2), podsPerNode: 30 };
  for (let round = 0; round < bench.repeats; round++) {
    bench.figures.add('nodes of 30 pods', size.nodes);
    const scriptSeconds = await Rig.with(bench, (rig) => byScript(bench, rig, size));
    await Rig.with(bench, (rig) => byLastcall(bench, rig, size, scriptSeconds));
  }
};
