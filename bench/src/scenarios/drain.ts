import { pdb as budget, deployment, pod, waitFor } from '@lastcall/sandbox';
import { bareDrain } from '../rig/bare.ts';
import { watchDepartures } from '../rig/departures.ts';
import { POOL, Rig } from '../rig/rig.ts';
import type { Bench, Scenario } from '../scenario.ts';

type Contender = 'script' | 'Lastcall' | 'kubectl';

interface Load {
  readonly pods: number;
  /** How many evictions the script sends at a time. */
  readonly width?: number;
  /** Drains by the script and by Lastcall for each by kubectl. One that takes under a second is noisy. Default: 1. */
  readonly pairs?: number;
  /** Puts the pods on the node, and returns when they can be drained. */
  place(rig: Rig, name: string): Promise<void>;
}

async function drainOnce(rig: Rig, load: Load, contender: Contender, name: string): Promise<[number, number]> {
  const { sandbox } = rig;
  await sandbox.addNode({ name, labels: { pool: POOL, group: name } });
  await load.place(rig, name);
  await rig.quiet(300);
  const { lastLeftMs } = await watchDepartures(rig, load.pods, { nodeName: name });
  const startedMs = Date.now();
  if (contender === 'script') await bareDrain(rig.script, [name], load.width);
  else if (contender === 'Lastcall') await rig.disrupt([name]);
  else {
    const { code, stderr } = await sandbox.kubectl(['drain', name, '--force']);
    if (code !== 0) throw new Error(`kubectl drain failed: ${stderr}`);
  }
  const seconds = ((await lastLeftMs) - startedMs) / 1000;
  if (contender === 'Lastcall') await rig.reached('Succeeded', [name]);
  const requests = await rig.requestsSince(startedMs);
  return [seconds, requests.filter(({ subresource, code }) => subresource === 'eviction' && code === 429).length];
}

async function race({ figures, repeats }: Bench, rig: Rig, load: Load): Promise<void> {
  await rig.startController();
  const { pairs = 1 } = load;
  for (let round = 0; round < repeats * pairs; round++) {
    const run = (contender: Contender): Promise<[number, number]> =>
      drainOnce(rig, load, contender, `${contender.toLowerCase()}-${round}`);
    // The order changes, so that neither always meets the colder API server.
    const first = round % 2 === 0 ? await run('script') : undefined;
    const [seconds, refused] = await run('Lastcall');
    const [scriptSeconds] = first ?? (await run('script'));
    figures.add('pods', load.pods);
    figures.add('script, s', scriptSeconds);
    figures.add('Lastcall, s', seconds);
    figures.add('Lastcall / script', seconds / scriptSeconds, 1.25);
    figures.add('refused evictions per pod', refused / load.pods, 2);
    if (round % pairs < pairs - 1) continue;
    const [kubectlSeconds] = await run('kubectl');
    figures.add('kubectl drain, s', kubectlSeconds);
    figures.add('kubectl / script', kubectlSeconds / scriptSeconds);
  }
}

/** One node, whose pods stop at once. */
export const drain: Scenario = (bench) => {
  const pods = bench.scaled(110);
  const place = async ({ sandbox }: Rig, name: string): Promise<void> => {
    const options = { nodeName: name, labels: { app: name } };
    await Promise.all(Array.from({ length: pods }, (_, index) => sandbox.api.create(pod(`${name}-${index}`, options))));
    await sandbox.readyPods(`app=${name}`, pods);
  };
  return Rig.with(bench, (rig) => race(bench, rig, { pods, place, pairs: bench.scaled(5) }));
};

/** One node with all the replicas of a Deployment, of which one may be unavailable. A replacement takes 500 ms. */
export const pdb: Scenario = (bench) => {
  const pods = bench.scaled(10);
  const place = async ({ sandbox }: Rig, name: string): Promise<void> => {
    const options = { replicas: pods, readyAfterMs: 500, nodeSelector: { group: name } };
    await sandbox.apply(deployment(name, options), budget(name, { maxUnavailable: 1 }));
    await sandbox.readyPods(`app=${name}`, pods);
    await sandbox.addNode({ name: `${name}-spare`, labels: { group: name } });
    await waitFor('the PDB to allow a disruption', async () => {
      const found = await sandbox.api.get<{ status: { disruptionsAllowed: number } }>('PodDisruptionBudget', name);
      return found?.status.disruptionsAllowed;
    });
  };
  // Evictions that race for one PDB conflict, and the API server then sleeps; so the script is fastest one at a time.
  return Rig.with(bench, (rig) => race(bench, rig, { pods, place, width: 1 }), { workloads: true });
};
