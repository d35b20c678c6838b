import { setTimeout as sleep } from 'node:timers/promises';
import { launchInstances, memoryEc2, rateLimits, startCloud, waitFor } from '@lastcall/sandbox';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { createCloud } from '../src/index.ts';

async function setUp({ onTestFinished }, count, ec2 = memoryEc2()) {
  const { cloud: aws, stop } = await startCloud({ backend: ec2 });
  const samples = [];
  const cloud = createCloud({
    clusterName: 'test',
    clientConfig: aws.clientConfig,
    onCall: (each) => samples.push(each),
  });
  onTestFinished(() => {
    cloud.close();
    return stop();
  });
  const launch = { count, zone: 'us-east-1a', instanceType: 'm5.large', imageId: 'ami-1', tags: {}, protected: false };
  const ids = (await launchInstances(aws.send, launch)).map(({ id }) => id);
  return { aws, cloud, ids, samples, calls: (action) => aws.calls.filter((call) => call.action === action) };
}

// Loading the SDK blocks the process, which the calls of the other tests would take for a hang.
beforeAll(() => Promise.all([import('../src/sdk/ec2.ts'), import('../src/sdk/auto-scaling.ts')]));

describe.concurrent('EC2', () => {
  it('terminates 500 instances that come one by one in at most 50 calls', async (test) => {
    const { aws, cloud, ids, calls } = await setUp(test, 500);
    const results = [];
    for (const id of ids) {
      results.push(cloud.terminateInstance(id));
      await sleep(2);
    }
    await Promise.all(results);
    expect(aws.shutdowns.size).toBe(500);
    expect(calls('TerminateInstances').length).toBeLessThanOrEqual(50);
  });

  it('describes across pages, and an unknown id fails nothing', async (test) => {
    const { cloud, ids, calls } = await setUp(test, 30, memoryEc2({ pageSize: 10 }));
    const found = await Promise.all([...ids, 'i-0bad'].map(cloud.describeInstance));
    expect(found.map((instance) => instance?.id)).toEqual([...ids, undefined]);
    expect(calls('DescribeInstances').some(({ params }) => params.NextToken)).toBe(true);
  });

  it('terminates the rest beside a protected, a denied, an unknown and a hanging instance', async (test) => {
    const { aws, cloud, ids } = await setUp(test, 20);
    const [guarded, denied, hanging, ...healthy] = ids;
    await aws.setProtected(guarded, true);
    aws.fault({ instanceId: denied, effect: { type: 'error', code: 'UnauthorizedOperation' } });
    aws.fault({ instanceId: hanging, effect: { type: 'hang' } });
    const stuck = cloud.terminateInstance(hanging).catch((error) => error);
    const errors = [guarded, denied, 'i-0bad'].map((id) => cloud.terminateInstance(id).catch((error) => error));
    const done = Promise.all(healthy.map(cloud.terminateInstance)).then(() => 'the rest');

    expect(await Promise.race([done, stuck])).toBe('the rest');
    expect([...aws.shutdowns.keys()].sort()).toEqual(healthy.toSorted());
    expect(await Promise.all(errors)).toMatchObject([
      { code: 'OperationNotPermitted' },
      { code: 'UnauthorizedOperation', message: expect.stringContaining('grant ec2:TerminateInstances') },
      { code: 'InvalidInstanceID.NotFound' },
    ]);
    expect(await stuck).toMatchObject({ code: 'Timeout', inDoubt: true });
  });

  it.sequential('keeps an instance that has failed out of the next batch', async (test) => {
    const { aws, cloud, ids, calls } = await setUp(test, 5);
    await aws.setProtected(ids[0], true);
    await expect(cloud.terminateInstance(ids[0])).rejects.toThrow('may not be terminated');
    await Promise.allSettled(ids.map(cloud.terminateInstance));
    expect(
      calls('TerminateInstances')
        .map(({ instanceIds }) => instanceIds.length)
        .sort(),
    ).toEqual([1, 1, 4]);
  });

  it('slows down when reads are throttled, and lets a termination pass them', async (test) => {
    const { aws, cloud, ids, samples } = await setUp(test, 100);
    aws.use(rateLimits({ DescribeInstanceAttribute: { size: 2, refillPerSecond: 20 } }));
    const reads = Promise.allSettled(ids.map(cloud.isProtectedFromTermination)).then(() => 'reads');
    await waitFor('throttling', () => samples.some(({ code }) => code === 'RequestLimitExceeded'));
    expect(await Promise.race([reads, cloud.terminateInstance(ids[0])])).toBe('shutting-down');
    await reads;
    expect(samples.filter(({ code }) => code === 'RequestLimitExceeded').length).toBeLessThan(60);
  });

  it.for([
    [{ type: 'lose-reply' }, true],
    [{ type: 'error', code: 'InternalFailure' }, true],
    [{ type: 'error', code: 'Throttling' }, false],
    [{ type: 'error', code: 'ResourceContention', status: 500 }, false],
  ])('sends a shrink once, and says whether it is in doubt: %j', async ([effect, inDoubt], test) => {
    const { aws, cloud, ids } = await setUp(test, 1);
    aws.fault({ effect });
    await expect(cloud.groups.terminate(ids[0], { shrink: true })).rejects.toMatchObject({ inDoubt });
    expect(aws.calls).toHaveLength(1);
  });
});

it.for([
  ['NoRegion', { AWS_REGION: undefined, AWS_DEFAULT_REGION: undefined }, /set AWS_REGION/],
  ['NoCredentials', { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined }, /Pod Identity/],
])('checkAccess says what to do about %s, and calls no service', async ([code, missing, remedy], test) => {
  const { aws } = await setUp(test, 1);
  for (const [name, value] of Object.entries({ ...aws.env, ...missing })) vi.stubEnv(name, value);
  test.onTestFinished(() => vi.unstubAllEnvs());
  const error = await createCloud({ clusterName: 'test' })
    .checkAccess()
    .catch((thrown) => thrown);
  expect(error).toMatchObject({ code, message: expect.stringMatching(remedy) });
  expect(aws.calls).toEqual([]);
});
