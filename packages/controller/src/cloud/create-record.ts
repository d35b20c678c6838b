import { NODE_DISRUPTIONS, type NodeDisruption } from '@lastcall/api';
import { hasStatus } from '@lastcall/kube';
import type { Context } from '../context.ts';
import { URGENT } from '../retire/carry-out.ts';

/** Creates a record whose name says what it is for, so that one of that name is as good. False if there was one. */
export async function createRecord({ client, cluster }: Context, record: NodeDisruption): Promise<boolean> {
  const name = record.metadata.name ?? '';
  if (cluster.caches.disruptions.get(name)) return false;
  try {
    cluster.caches.disruptions.observe(await client.create(NODE_DISRUPTIONS, record, URGENT));
    return true;
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
    await cluster.reread('disruptions', { name }, URGENT);
    return false;
  }
}
