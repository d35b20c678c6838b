import { type ConnectOptions, connect, type KubeClient, type Resource } from '@lastcall/kube';
import { type Sandbox, startSandbox } from '@lastcall/sandbox';
import { afterAll, beforeAll, onTestFinished } from 'vitest';

export const configMaps: Resource = {
  group: '',
  version: 'v1',
  plural: 'configmaps',
  kind: 'ConfigMap',
  namespaced: true,
};

/** The API server of the test file that called `useApiServer`. */
export let sandbox: Sandbox;

export function useApiServer(): void {
  beforeAll(async () => {
    sandbox = await startSandbox({ cloud: false, controllerManager: false, scheduler: false });
  }, 180_000);
  afterAll(() => sandbox?.stop());
}

/** A client that closes with the test. */
export async function clientOf(kubeconfig: string, options: Partial<ConnectOptions> = {}): Promise<KubeClient> {
  const client = await connect({ kubeconfig, userAgent: 'lastcall-test', ...options });
  onTestFinished(() => client.close());
  return client;
}

/** A client behind a fault proxy of its own. */
export async function proxied(options: Partial<ConnectOptions> = {}) {
  const proxy = await sandbox.apiProxy();
  return { proxy, client: await clientOf(proxy.kubeconfig, options) };
}

export function configMap(name: string, value = '', labels: Record<string, string> = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'default', labels }, data: { value } };
}

export function failureOf(call: Promise<unknown>): Promise<unknown> {
  return call.then(
    () => Promise.reject(new Error('The call should have failed')),
    (error) => error,
  );
}
