import { launchInstances, namespace, startGroups, waitFor } from '@lastcall/sandbox';

/** What a fixture holds, in an order in which only a Node's claim refers to something later. */
const KINDS = {
  NodePool: 'lastcall.sh/v1alpha1',
  Node: 'v1',
  PersistentVolumeClaim: 'v1',
  PersistentVolume: 'v1',
  VolumeAttachment: 'storage.k8s.io/v1',
  Pod: 'v1',
  PodDisruptionBudget: 'policy/v1',
  NodeDisruption: 'lastcall.sh/v1alpha1',
};

const IDENTIFIER = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\bi-[0-9a-f]+|\b10(\.\d+){3}\b/g;
const WHOLE_SECONDS = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d/g;

/** Works on the text, since UIDs and times also occur inside annotations and messages. */
function translate(value, identifiers, shiftSeconds = 0) {
  const shift = (time) => new Date(Date.parse(`${time}Z`) + 1000 * shiftSeconds).toISOString().slice(0, time.length);
  const text = JSON.stringify(value).replace(IDENTIFIER, (old) => identifiers.get(old) ?? old);
  return JSON.parse(text.replace(WHOLE_SECONDS, shift));
}

/** Returns the new instance for each old one. */
async function launch({ cloud, clusterName }, fixture) {
  const instances = new Map();
  const tags = { [`kubernetes.io/cluster/${clusterName}`]: 'owned' };
  const machine = { count: 1, zone: 'us-east-1a', instanceType: 'm5.4xlarge', imageId: 'ami-00000000000000001', tags };
  for (const old of fixture.instances) {
    instances.set(old, (await launchInstances(cloud.send, { ...machine, protected: old.protected }))[0]);
  }
  const groups = startGroups({ cloud, clusterName });
  for (const { name, desired, launched } of fixture.groups) {
    const group = await groups.createGroup({ name, desired });
    for (const [index, old] of launched.entries()) {
      instances.set(old, group.launched[index]);
      if (old.detached) await group.detach(group.launched[index].id).then(() => group.settle());
    }
  }
  return instances;
}

function create({ api, kubelets }, { metadata, ...object }) {
  const { name, namespace, labels, annotations, finalizers, ownerReferences } = metadata;
  const manifest = { ...object, metadata: { name, namespace, labels, annotations, finalizers, ownerReferences } };
  if (object.kind !== 'Node') return api.create(manifest);
  const instanceId = object.spec.providerID.split('/').at(-1);
  return kubelets.register(manifest, { instanceId, address: object.status.addresses[0].address });
}

/**
 * Makes an empty sandbox look as if the fixture had been captured just now. It must have no controller manager, which
 * would collect the pods whose owners are missing. Returns the fixture in its new UIDs, instances and times.
 */
export async function load(sandbox, fixture) {
  const { api, cloud, kubelets } = sandbox;
  const instances = await launch(sandbox, fixture);
  const identifiers = new Map(
    [...instances].flatMap(([old, { id, privateIp }]) => [
      [old.id, id],
      [old.privateIp, privateIp],
    ]),
  );
  const namespaces = new Set(fixture.objects.flatMap(({ metadata }) => metadata.namespace ?? []));
  await Promise.all([...namespaces].map((name) => api.create(namespace(name))));
  for (const kind of Object.keys(KINDS)) {
    const copy = async (old) =>
      identifiers.set(old.metadata.uid, (await create(sandbox, translate(old, identifiers))).metadata.uid);
    await Promise.all(fixture.objects.filter((object) => object.kind === kind).map(copy));
  }
  const pods = fixture.objects.filter(({ kind, spec }) => kind === 'Pod' && spec.nodeName);
  await waitFor('the pods to run', () => kubelets.log.filter(({ readyMs }) => readyMs).length === pods.length);

  const loaded = translate(fixture, identifiers, Math.floor((Date.now() - Date.parse(fixture.capturedAt)) / 1000));
  await Promise.all(
    loaded.objects.map(async ({ kind, metadata, spec, status }) => {
      const { name, namespace, annotations, deletionTimestamp, deletionGracePeriodSeconds } = metadata;
      await api.patch(
        kind,
        name,
        { metadata: { annotations }, spec: kind === 'NodeDisruption' ? spec : undefined },
        { namespace },
      );
      if (status) await api.patch(kind, name, { status }, { namespace, subresource: 'status' });
      if (deletionTimestamp)
        await api.delete(kind, name, { namespace, gracePeriodSeconds: deletionGracePeriodSeconds });
    }),
  );
  for (const { id, terminated } of loaded.instances) if (terminated) await cloud.terminate(id);
  return loaded;
}
