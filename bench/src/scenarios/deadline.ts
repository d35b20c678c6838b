import { setTimeout as sleep } from 'node:timers/promises';
import { toTime } from '@lastcall/api';
import { percentile } from '../figures.ts';
import { evict, inParallel, podPath, podsOf } from '../rig/bare.ts';
import { fillPlain, type Size } from '../rig/fill.ts';
import { itemize } from '../rig/ledger.ts';
import { Rig } from '../rig/rig.ts';
import { cpuMeter, record, residentMb } from '../rig/usage.ts';
import type { Bench, Scenario } from '../scenario.ts';

/** What the API server needs for the requests of a last call: a refused eviction and a delete for each pod. */
async function byScript({ figures }: Bench, rig: Rig, size: Size): Promise<number> {
  await fillPlain(rig, size, { blocked: true });
  const pods = await podsOf(rig.script);
  const [startedMs, controlPlaneCpu, ownCpu] = [Date.now(), cpuMeter(...rig.sandbox.pids), cpuMeter(process.pid)];
  await inParallel(pods, async (pod) => {
    if (await evict(rig.script, pod)) throw new Error(`The PDB of ${pod.name} did not block its eviction`);
    await rig.script.request('DELETE', podPath(pod), { preconditions: { uid: pod.uid } });
  });
  figures.add('script: CPU of the control plane, s', controlPlaneCpu());
  figures.add('script: own CPU, s', ownCpu());
  return (Date.now() - startedMs) / 1000;
}

async function byLastcall({ figures, scaled }: Bench, rig: Rig, size: Size, scriptSeconds: number): Promise<void> {
  const graceSeconds = scaled(30, 3);
  const names = await fillPlain(rig, size, { blocked: true, graceSeconds });
  // An instance that vanished at once would set its node's clean-up against the other nodes' terminations.
  const shutdownMs = scaled(10_000, 500);
  rig.sandbox.cloud.slowShutdown(shutdownMs);
  const { pid } = await rig.startController();
  const startedMs = Date.now();
  // Time for every pod to be refused and warned first.
  const lastCallMs = startedMs + scaled(60_000, 3000);
  const deadlineMs = lastCallMs + graceSeconds * 1000;
  await rig.disrupt(names, { notAfter: toTime(deadlineMs) });
  await sleep(lastCallMs - Date.now());
  const cpuAt = record(cpuMeter(...rig.sandbox.pids), cpuMeter(pid));
  await sleep(deadlineMs + shutdownMs - Date.now());
  await rig.reached('Succeeded', names);

  const requests = await rig.requestsSince(startedMs);
  const deletes = requests.filter(({ resource, verb }) => resource === 'pods' && verb === 'delete');
  // A pod's second delete is the clean-up, after its instance has gone.
  const toldMs = [...new Map(deletes.toReversed().map(({ name, answeredMs }) => [name, answeredMs])).values()];
  const calls = rig.sandbox.cloud.calls.filter(({ action }) => action === 'TerminateInstances');
  const askedMs = new Map(
    calls.toReversed().flatMap(({ instanceIds, timeMs }) => instanceIds.map((id) => [id, timeMs])),
  );
  if (toldMs.length !== size.nodes * size.podsPerNode || askedMs.size !== size.nodes) {
    throw new Error(`Only ${toldMs.length} pods were deleted, and ${askedMs.size} instances terminated`);
  }
  const lateSeconds = [...askedMs.values()].map((atMs) => (atMs - deadlineMs) / 1000);
  const seconds = (percentile(toldMs, 1) - lastCallMs) / 1000;
  const [controlPlaneCpu = Number.NaN, ownCpu = Number.NaN] = cpuAt(percentile(toldMs, 1));
  figures.add('script: evict and delete every pod, s', scriptSeconds);
  figures.add('Lastcall: last call to last delete, s', seconds);
  figures.add('Lastcall / script', seconds / scriptSeconds, 1.25);
  figures.add('Lastcall: CPU of the control plane, s', controlPlaneCpu);
  figures.add('Lastcall: own CPU, s', ownCpu);
  const lastEvictions = requests.filter(
    ({ subresource, timeMs }) => subresource === 'eviction' && timeMs >= lastCallMs,
  );
  figures.add('last evictions per pod', lastEvictions.length / toldMs.length);
  figures.add('termination late: earliest, s', percentile(lateSeconds, 0));
  figures.add('termination late: median, s', percentile(lateSeconds, 0.5));
  figures.add('termination late: 99th percentile, s', percentile(lateSeconds, 0.99), 1);
  const stores = requests.filter(
    ({ subresource, timeMs }) =>
      subresource === 'status' && timeMs >= deadlineMs && timeMs <= percentile([...askedMs.values()], 1),
  );
  figures.add('statuses stored meanwhile', stores.length);
  figures.add('terminate calls', calls.length);
  figures.add('peak RSS, MB', residentMb(pid, 'peak'));
  itemize(figures, requests, size.nodes);
}

/** Every pod is blocked until its last call, and then never stops. So every node runs to the same deadline. */
export const deadline: Scenario = async (bench) => {
  const size = { nodes: bench.scaled(500, 2), podsPerNode: 10 };
  for (let round = 0; round < bench.repeats; round++) {
    bench.figures.add('nodes of 10 blocked pods', size.nodes);
    const scriptSeconds = await Rig.with(bench, (rig) => byScript(bench, rig, size));
    await Rig.with(bench, (rig) => byLastcall(bench, rig, size, scriptSeconds));
  }
};
