import { setTimeout as sleep } from 'node:timers/promises';
import { crds } from '@lastcall/api';
import { memoryEc2, startSandbox, waitFor } from '@lastcall/sandbox';
import { nodeDisruption } from '../support/world.ts';
import type { Evidence } from './checker/evidence.ts';
import { startReplicas } from './replicas.ts';
import type { NodePlan } from './scenario.ts';
import { stage } from './stage.ts';

/** For what is left when the last fault is over. A watch may still be silent for a minute. */
const WIND_UP_MS = 100_000;

/** Repeats a request until the API server is back to take it. */
function insist(description, request) {
  const attempt = () => request().catch((error) => error.code === 409 || Promise.reject(error));
  return waitFor(description, () => attempt().then(() => true), WIND_UP_MS);
}

/** Does what a node's operator and its pods' owners do. */
async function ask({ api }, plan: NodePlan, node) {
  const { name, trigger, afterMs = 0 } = plan;
  if (!trigger) return;
  await sleep(afterMs);
  node.askedMs = Date.now();
  if (trigger === 'record')
    await insist(`a record of ${name}`, () => api.create(nodeDisruption(name, { nodeName: name })));
  else {
    await insist(`the delete of ${name}`, () => api.delete('Node', name));
    node.deletedMs = Date.now();
  }
}

async function movePods({ api }, { afterMs = 0, movedAfterMs }: NodePlan, node) {
  if (movedAfterMs === undefined) return;
  await sleep(afterMs + movedAfterMs);
  for (const pod of node.pods.filter((each) => each.pdb || each.protected)) {
    // With a grace of 0 the pod would leave the API while it still ran, which no controller could see.
    const options = { gracePeriodSeconds: Math.max(1, pod.graceSeconds) };
    await insist(`the move of ${pod.name}`, () => api.delete('Pod', pod.name, options));
  }
}

async function windUp({ api }, plans: NodePlan[]) {
  const isFinished = ({ metadata, status }) => status?.finishedAt && !metadata.finalizers?.length;
  const expected = plans.filter(({ trigger }) => trigger).length;
  // What does not finish is for the checker to report.
  for (const untilMs = Date.now() + WIND_UP_MS; Date.now() < untilMs; await sleep(500)) {
    const records = await api.list('NodeDisruption');
    if (records.length >= expected && records.every(isFinished)) return;
  }
}

async function gather({ api, audit, cloud, kubelets }) {
  const [nodes, pods, records] = await Promise.all(['Node', 'Pod', 'NodeDisruption'].map((kind) => api.list(kind)));
  return {
    remains: { nodes, pods, records },
    audit: await audit.entries(),
    cloudCalls: cloud.calls,
    terminatedMs: Object.fromEntries([...cloud.shutdowns].map(([id, { terminatedMs }]) => [id, terminatedMs])),
    processes: kubelets.log,
  };
}

/** Plays a scenario on a sandbox of its own, while `disturb` injects faults. `bin` is the build to run. */
export async function play(plans: NodePlan[], { bin, skewMs = 0, disturb = async () => [] }) {
  const sandbox = await startSandbox({ cloud: memoryEc2() });
  let replicas = [];
  try {
    await sandbox.apply(...crds());
    const nodes = await stage(sandbox, plans);
    replicas = await startReplicas(sandbox, { bin, skewMs });
    await waitFor('every Node to be managed', async () =>
      (await sandbox.api.list('Node')).every(({ metadata }) => metadata.finalizers?.length),
    );

    const outages = [];
    const asking = new AbortController();
    const run = {
      sandbox,
      replicas,
      isOver: () => asking.signal.aborted,
      pause: (ms) => sleep(ms, undefined, { signal: asking.signal }).catch(() => undefined),
      /** Begins an outage, and returns the function that ends it. */
      outage(of, longestMs = Number.POSITIVE_INFINITY) {
        const outage = { of, fromMs: Date.now(), untilMs: Date.now() + longestMs };
        outages.push(outage);
        return () => Object.assign(outage, { untilMs: Math.min(outage.untilMs, Date.now()) });
      },
    };
    const [faults] = await Promise.all([
      disturb(run),
      Promise.all(plans.map((plan, index) => ask(sandbox, plan, nodes[index]))).finally(() => asking.abort()),
      ...plans.map((plan, index) => movePods(sandbox, plan, nodes[index])),
    ]);
    await windUp(sandbox, plans);
    for (const { lives } of replicas) lives.at(-1).child.assertRunning();

    const evidence: Evidence = {
      nodes,
      outages,
      controllers: replicas.map(({ user }) => user),
      ...(await gather(sandbox)),
    };
    const logs = Object.fromEntries(replicas.map(({ user, lives }) => [user, lives.flatMap((life) => life.logs())]));
    return { evidence, faults, logs };
  } finally {
    await Promise.all(replicas.map(({ lives }) => lives.at(-1).child.kill()));
    await sandbox.stop();
  }
}
