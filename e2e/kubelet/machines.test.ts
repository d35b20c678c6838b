import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DescribeInstancesCommand, EC2Client, TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { memoryEc2, startCloud, waitFor } from '@lastcall/sandbox';
import { describe, expect, it, onTestFinished } from 'vitest';
import { docker, standIns } from './stand-ins.ts';
import { serveAsInstance } from './suite/instance.ts';
import { machineOf } from './suite/machines.ts';

const ID = 'i-0123456789abcdef0';
const REMOVAL = 'docker container rm --force --volumes c0ffee';

async function kindWorker(options = {}, providerID = `aws:///us-east-1a/${ID}`) {
  const programs = standIns({ docker: docker(options) });
  const { cloud, stop } = await startCloud({ backend: memoryEc2() });
  onTestFinished(stop);
  await serveAsInstance(cloud, await machineOf('container:worker', programs.env), { providerID, clusterName: 'e2e' });
  const ec2 = new EC2Client({ ...cloud.clientConfig, maxAttempts: 1 });
  const query = { Filters: [{ Name: 'instance-id', Values: [ID] }] };
  return {
    removals: () => programs.calls().filter((call) => call.includes(' rm ')),
    release: () => writeFileSync(join(programs.directory, 'released'), ''),
    instance: async () => (await ec2.send(new DescribeInstancesCommand(query))).Reservations[0].Instances[0],
    terminate: (id = ID) => ec2.send(new TerminateInstancesCommand({ InstanceIds: [id] })),
  };
}

describe('a kind worker behind the EC2 endpoint', () => {
  it("has the node's instance id, the container's address and the cluster's tag", async () => {
    expect(await (await kindWorker()).instance()).toMatchObject({
      InstanceId: ID,
      PrivateIpAddress: '172.18.0.3',
      State: { Name: 'running' },
      Tags: [{ Key: 'kubernetes.io/cluster/e2e', Value: 'owned' }],
    });
  });

  it('is removed once, and is terminated only when the container is gone', async () => {
    const worker = await kindWorker({
      onRemove: 'while [ -d "$here" ] && [ ! -e "$here/released" ]; do sleep 0.05; done',
    });
    const terminations = Promise.all([worker.terminate(), worker.terminate()]);
    await waitFor('the removal to begin', () => worker.removals().length);
    expect((await worker.instance()).State.Name).toBe('running');
    worker.release();
    await terminations;
    expect((await worker.instance()).State.Name).toBe('terminated');
    expect(worker.removals()).toEqual([REMOVAL]);
  });

  it('stays running when Docker fails, and the next call tries again', async () => {
    const worker = await kindWorker({ onRemove: '[ -e "$here/released" ] || { echo engine is busy >&2; exit 1; }' });
    await expect(worker.terminate()).rejects.toThrow('engine is busy');
    expect((await worker.instance()).State.Name).toBe('running');
    worker.release();
    await worker.terminate();
    expect(worker.removals()).toEqual([REMOVAL, REMOVAL]);
  });

  it('is not removed by a call that names another instance', async () => {
    const worker = await kindWorker();
    await expect(worker.terminate('i-0000000000000000f')).rejects.toThrow('does not exist');
    expect(worker.removals()).toEqual([]);
  });

  it("is refused with kind's own providerID, with advice", async () => {
    await expect(kindWorker({}, 'kind://docker/kind/kind-worker')).rejects.toThrow('--provider-id=aws:///');
  });
});

describe('naming a machine', () => {
  it.each([
    ['container:node', { role: 'control-plane' }, 'is not a kind worker'],
    ['container:database', { role: '' }, 'is not a kind worker'],
    ['container:node', { address: '' }, 'Is it running?'],
    ['node', {}, 'neither container:NAME nor process:PID@ADDRESS'],
    ['container:--all', {}, 'neither container:NAME nor process:PID@ADDRESS'],
  ])('refuses %s with %j', async (text, container, message) => {
    await expect(machineOf(text, standIns({ docker: docker(container) }).env)).rejects.toThrow(message);
  });

  it('says so when there is no docker', async () => {
    await expect(machineOf('container:node', { PATH: standIns({}).directory })).rejects.toThrow(
      'docker is not on PATH',
    );
  });

  it('refuses an ordinary process', async () => {
    const child = spawn('sleep', ['60']);
    onTestFinished(() => void child.kill());
    await expect(machineOf(`process:${child.pid}@10.99.0.2`)).rejects.toThrow('not the first of a PID namespace');
  });
});
