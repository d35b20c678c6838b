import { join } from 'node:path';
import { Child, waitFor } from '@lastcall/sandbox';
import { useChartRoles } from '../support/chart-roles.ts';
import { BIN } from '../support/lastcall.ts';

const SKEW_CLOCK = new URL('skew-clock.js', import.meta.url);

/** Starts any build of the controller, and returns when it is ready. */
async function startBuild(sandbox, { bin = BIN, logName, env }) {
  const args = [bin, 'run', '--cluster-name', sandbox.clusterName, '--http-address=127.0.0.1:0'];
  const child = new Child(process.execPath, args, { logPath: join(sandbox.directory, logName), env });
  const logs = () => (child.log().match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line));
  await waitFor(`${logName} to say ready`, () => {
    child.assertRunning();
    return logs().some(({ msg }) => msg === 'ready');
  });
  return { child, logs };
}

/** One of the two controllers. It has a user and a proxy of its own, so that the audit log tells the two apart. */
async function startReplica(sandbox, user, { bin, skewMs }) {
  await useChartRoles(sandbox, { user });
  const proxy = await sandbox.apiProxy({ user });
  const env = {
    ...sandbox.env(proxy.kubeconfig),
    NODE_OPTIONS: `--import=${SKEW_CLOCK}`,
    CLOCK_SKEW_MS: String(skewMs),
  };
  const replica = {
    user,
    proxy,
    /** Every process that it has been, the present one last. */
    lives: [],
    signal: (name) => process.kill(replica.lives.at(-1).child.pid, name),
    async start() {
      await replica.lives.at(-1)?.child.exited;
      replica.lives.push(await startBuild(sandbox, { bin, env, logName: `${user}-${replica.lives.length}.log` }));
    },
  };
  await replica.start();
  return replica;
}

/** Two leader-elected controllers under the chart's roles. One's clock is ahead by `skewMs`, the other's behind. */
export function startReplicas(sandbox, { bin, skewMs }) {
  return Promise.all([
    startReplica(sandbox, 'replica-a', { bin, skewMs }),
    startReplica(sandbox, 'replica-b', { bin, skewMs: -skewMs }),
  ]);
}

/** The next replica to write the Lease. */
export function nextLeader(replicas) {
  const sinceMs = Date.now();
  const renews = ({ timeMs, method, path, status }) =>
    timeMs >= sinceMs && method !== 'GET' && path.includes('/leases') && status < 300;
  return waitFor('a leader', () => replicas.find(({ proxy }) => proxy.requests.findLast(renews)));
}
