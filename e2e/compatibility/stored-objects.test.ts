import { readdirSync, readFileSync } from 'node:fs';
import { crds, PHASES } from '@lastcall/api';
import { BEHAVIOUR_ANNOTATIONS, memoryEc2, startSandbox, USERS, waitFor } from '@lastcall/sandbox';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { startController } from '../support/lastcall.ts';
import { storedStatuses } from '../support/promises.ts';
import { load } from './load.ts';

const DIRECTORY = new URL('fixtures/', import.meta.url);
const FIXTURES = readdirSync(DIRECTORY).map((file) => ({
  file,
  fixture: parse(readFileSync(new URL(file, DIRECTORY), 'utf8')),
}));
/** Every other phase leads to Succeeded. */
const ENDS = { Undoing: 'Cancelled', Cancelled: 'Cancelled', Releasing: 'Failed', Failed: 'Failed' };

const ofKind = ({ objects }, wanted) => objects.filter(({ kind }) => kind === wanted);
const recordsOf = (fixture) => ofKind(fixture, 'NodeDisruption');

/** Does what the records were waiting for others to do. The PDBs stay as they are. */
async function letGo(sandbox, loaded) {
  const { api } = sandbox;
  const annotate = (kind, name, annotations, scope) => api.patch(kind, name, { metadata: { annotations } }, scope);
  await api.patch('NodePool', 'pending', { spec: { disruption: { budgets: [{ nodes: 1 }] } } });
  await annotate('Node', 'awaiting-termination', { 'pre-terminate.hook.lastcall.sh/backup': null });
  for (const { metadata } of ofKind(loaded, 'VolumeAttachment')) await api.delete('VolumeAttachment', metadata.name);
  for (const { metadata } of ofKind(loaded, 'Pod').filter(({ metadata }) => metadata.deletionTimestamp)) {
    await annotate(
      'Pod',
      metadata.name,
      { [BEHAVIOUR_ANNOTATIONS.stopAfterMs]: '0' },
      { namespace: metadata.namespace },
    );
  }
  for (const { name, launched } of loaded.groups) {
    await sandbox.joinNode({ ...launched.at(-1), zone: 'us-east-1a' }, { labels: { pool: name } });
  }
}

it('has a stored record in every phase', () => {
  const phases = FIXTURES.flatMap(({ fixture }) => recordsOf(fixture).map(({ status }) => status.phase));
  expect(phases).toEqual(expect.arrayContaining([...PHASES]));
});

describe.for(FIXTURES)('with the objects of $file', ({ fixture }) => {
  const world = {};
  const current = ({ kind, metadata }) => world.sandbox.api.get(kind, metadata.name);
  const isOurs = ({ apiVersion }) => apiVersion.startsWith('lastcall.sh/');
  const finished = (name) =>
    waitFor(`${name} to finish`, async () => {
      const { status } = await world.sandbox.api.get('NodeDisruption', name);
      if (!status.finishedAt) throw new Error(`${status.phase}: ${status.message}`);
      return status;
    });

  beforeAll(async () => {
    const sandbox = await startSandbox({ cloud: memoryEc2(), controllerManager: false, scheduler: false });
    world.sandbox = sandbox;
    await sandbox.apply(...crds());
    world.loaded = await load(sandbox, fixture);
    world.stored = await Promise.all(world.loaded.objects.filter(isOurs).map(current));
    world.controller = await startController(sandbox);
    await letGo(sandbox, world.loaded);
  });
  afterAll(async () => {
    await world.controller?.kill();
    await world.sandbox?.stop();
  });

  it('the API server prunes no field', () => {
    const content = ({ spec, status }) => ({ spec, status });
    expect(world.stored.map(content)).toMatchObject(world.loaded.objects.filter(isOurs).map(content));
  });

  it.for(recordsOf(fixture).map(({ metadata, status }) => [status.phase, metadata.name]))(
    'a record in the phase %s is finished, with its deadline unmoved',
    async ([phase, name]) => {
      const { sandbox, loaded } = world;
      const { spec, status: before } = recordsOf(loaded).find(({ metadata }) => metadata.name === name);
      const after = await finished(name);
      expect(after.phase).toBe(ENDS[phase] ?? 'Succeeded');
      if (before.finishedAt) expect(after).toMatchObject(before);
      for (const status of before.deadline ? [...(await storedStatuses(sandbox, name)), after] : []) {
        expect([status.startedAt, status.deadline]).toEqual([before.startedAt, before.deadline]);
      }

      const retired = after.phase === 'Succeeded';
      expect(await sandbox.cloud.instanceState(before.target.instanceID)).toBe(retired ? 'terminated' : 'running');
      const node = await sandbox.api.get('Node', spec.nodeName);
      if (retired || phase === 'Releasing') expect(node).toBeUndefined();
      else
        expect([node.spec.unschedulable, node.metadata.annotations?.['lastcall.sh/claim']]).toEqual([
          undefined,
          undefined,
        ]);
      if (retired)
        expect(await sandbox.api.list('Pod', { fieldSelector: `spec.nodeName=${spec.nodeName}` })).toEqual([]);
    },
  );

  it('a blocked pod is forced no earlier than was stored, and a daemon that was put back is left alone', async () => {
    const [{ pods }] = await Promise.all([finished('draining'), finished('stopping-critical-daemons')]);
    const removals = await world.sandbox.audit.removals({ user: USERS.controller });
    const stored = recordsOf(world.loaded).find(({ metadata }) => metadata.name === 'draining').status.pods;
    const { uid, forceAt } = stored.find(({ name }) => name === 'db');
    const deletion = removals.find((removal) => removal.uid === uid && removal.kind === 'delete');
    expect(deletion.timeMs).toBeGreaterThanOrEqual(Date.parse(forceAt));
    expect(pods.find((pod) => pod.uid === uid)).toMatchObject({ outcome: 'Forced', pdbs: ['draining/db'] });

    const daemons = removals.filter(({ namespace }) => namespace === 'stopping-critical-daemons');
    expect(daemons.map(({ gracePeriodSeconds }) => gracePeriodSeconds)).toEqual([0]);
  });

  it('no second replacement is asked for', async () => {
    await finished('replacing');
    const changes = world.sandbox.cloud.calls.filter(
      ({ service, action }) => service === 'autoscaling' && !action.startsWith('Describe'),
    );
    expect(changes).toEqual([]);
  });
});
