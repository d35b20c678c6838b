import { setTimeout as sleep } from 'node:timers/promises';
import { type ApiClient, ApiError } from '../cluster/api-client.ts';
import type { Condition, StoredMetadata } from '../cluster/objects.ts';

export interface Pod {
  metadata: StoredMetadata;
  spec: { nodeName: string; terminationGracePeriodSeconds?: number; containers: { name: string; image: string }[] };
  status: { phase?: string; conditions?: Condition[] };
}

export interface PodObserver {
  changed(pod: Pod): void;
  removed(uid: string): void;
  /** After a full list: the pods that exist. Others went while nobody was watching. */
  listed(uids: ReadonlySet<string>): void;
}

interface PodList {
  metadata: { resourceVersion: string; continue?: string };
  items: Pod[];
}

const BOUND_PODS = `/api/v1/pods?fieldSelector=${encodeURIComponent('spec.nodeName!=')}`;
const RETRY_MS = 100;

/** Follows all bound pods until aborted. It resumes where it left off, and lists again when that is too long ago. */
export async function watchPods(api: ApiClient, observer: PodObserver, signal: AbortSignal): Promise<void> {
  let version: string | undefined;
  while (!signal.aborted) {
    try {
      version ??= await listPods(api, observer);
      const path = `${BOUND_PODS}&watch=true&allowWatchBookmarks=true&resourceVersion=${version}`;
      for await (const line of api.lines(path, signal)) {
        const { type, object } = JSON.parse(line) as { type: string; object: Pod };
        if (type === 'ERROR') throw new ApiError(410, line);
        version = object.metadata.resourceVersion;
        if (type !== 'BOOKMARK') observer.changed(object);
        if (type === 'DELETED') observer.removed(object.metadata.uid);
      }
    } catch (error) {
      if (error instanceof ApiError) version = undefined;
      if (!signal.aborted) await sleep(RETRY_MS);
    }
  }
}

async function listPods(api: ApiClient, observer: PodObserver): Promise<string> {
  const uids = new Set<string>();
  for (let next = ''; ; ) {
    const page = await api.request<PodList>('GET', `${BOUND_PODS}&limit=1000&continue=${encodeURIComponent(next)}`);
    for (const pod of page.items) {
      uids.add(pod.metadata.uid);
      observer.changed(pod);
    }
    if (!page.metadata.continue) {
      observer.listed(uids);
      return page.metadata.resourceVersion;
    }
    next = page.metadata.continue;
  }
}
