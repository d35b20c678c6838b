import { randomUUID, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer, request } from 'node:https';
import { connect as connectTcp, createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { Cache, explain, pathOf, resources } from '@lastcall/kube';
import { describe, expect, it, onTestFinished } from 'vitest';
import { clientOf, configMap, configMaps, failureOf, sandbox, useApiServer } from './cluster.ts';

useApiServer();

function fileWith(content) {
  const path = join(sandbox.directory, randomUUID());
  writeFileSync(path, content);
  return path;
}

function clientWith({ cluster = {}, user = { token: sandbox.endpoint.token } }) {
  const { server, ca } = sandbox.endpoint;
  const config = {
    'current-context': 'c',
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: { server, 'certificate-authority': fileWith(ca), ...cluster } }],
    users: [{ name: 'u', user }],
  };
  return clientOf(fileWith(JSON.stringify(config)));
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

async function whoIs(client) {
  const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
  return (await client.request({ method: 'POST', path, body: {} })).status.userInfo;
}

const adviceFor = async (settings) =>
  explain(await failureOf(clientWith(settings).then((client) => client.list(resources.nodes))));

describe('logging in', () => {
  it.each([
    ['a token file', (path) => ({ tokenFile: path })],
    [
      'a plugin',
      (path) => ({ exec: { command: 'sh', args: ['-c', `printf '{"status":{"token":"%s"}}' "$(cat "$0")"`, path] } }),
    ],
  ])('takes a new token from %s when the old one is rejected, and writes once', async (_what, userFor) => {
    const path = fileWith('expired');
    const client = await clientWith({ user: userFor(path) });
    writeFileSync(path, sandbox.endpoint.token);
    const name = randomUUID();
    await client.create(configMaps, configMap(name));
    expect((await sandbox.audit.entries({ name })).map((entry) => entry.code)).toEqual([201]);
  });

  it('impersonates the user and groups that the kubeconfig names', async () => {
    const client = await clientWith({ user: { token: sandbox.endpoint.token, as: 'ann', 'as-groups': ['a', 'b'] } });
    expect(await whoIs(client)).toMatchObject({ username: 'ann', groups: ['a', 'b', 'system:authenticated'] });
  });

  it('presents a client certificate to a gateway that serves the API under a path', async () => {
    const [certPath, keyPath] = ['apiserver.crt', 'apiserver.key'].map((name) => join(sandbox.directory, name));
    const tls = {
      cert: readFileSync(certPath),
      key: readFileSync(keyPath),
      requestCert: true,
      rejectUnauthorized: false,
    };
    const seen = [];
    const gateway = createTlsServer(tls, (incoming, outgoing) => {
      seen.push([incoming.url, incoming.socket.getPeerCertificate().fingerprint]);
      const { server, ca, token } = sandbox.endpoint;
      const options = { ca, headers: { authorization: `Bearer ${token}` } };
      request(server + incoming.url.replace('/k8s/one', ''), options, (reply) => reply.pipe(outgoing)).end();
    });
    const client = await clientWith({
      cluster: { server: `https://${await listen(gateway)}/k8s/one/` },
      user: { 'client-certificate': certPath, 'client-key-data': tls.key.toString('base64') },
    });
    expect((await client.get(resources.namespaces, { name: 'default' })).kind).toBe('Namespace');
    expect(seen).toEqual([['/k8s/one/api/v1/namespaces/default', new X509Certificate(tls.cert).fingerprint]]);
  });

  it('tunnels through the proxy-url', async () => {
    const tunnels = [];
    const { host, hostname, port } = new URL(sandbox.endpoint.server);
    const proxy = createServer().on('connect', ({ url }, socket) => {
      tunnels.push(url);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(socket, connectTcp(Number(port), hostname), socket, () => {});
    });
    const client = await clientWith({ cluster: { 'proxy-url': `http://${await listen(proxy)}` } });
    expect((await whoIs(client)).username).toBe('admin');
    expect(tunnels).toEqual([host]);
  });

  it('checks the certificate against tls-server-name, or not at all when told so', async () => {
    expect(await adviceFor({ cluster: { 'tls-server-name': 'other.test' } })).toMatch(
      /^Cannot make a trusted connection/,
    );
    const unchecked = { 'certificate-authority': undefined, 'insecure-skip-tls-verify': true };
    for (const cluster of [{ 'tls-server-name': 'kubernetes.default' }, unchecked]) {
      expect((await whoIs(await clientWith({ cluster }))).username).toBe('admin');
    }
  });
});

describe('advice', () => {
  it('names a server that cannot be reached', async () => {
    const address = await listen(createTcpServer((socket) => socket.resetAndDestroy()));
    expect(await adviceFor({ cluster: { server: `https://${address}` } })).toMatch(
      new RegExp(`^Cannot reach the API server at https://${address} .*\nCheck that the cluster is up`),
    );
  });

  it('times out on a server that accepts a connection and then says nothing, and hangs up on closing', async () => {
    const sockets = [];
    const address = await listen(createTcpServer((socket) => sockets.push(socket.on('error', () => {}).resume())));
    const client = await clientWith({ cluster: { server: `https://${address}` } });
    const failure = await failureOf(client.list(resources.nodes, {}, { timeoutMs: 100 }));
    expect(explain(failure)).toContain('did not answer in 0.1 s');
    await client.close();
    await expect.poll(() => sockets.map((socket) => socket.closed), { timeout: 8_000 }).toEqual([true]);
  });

  it('sees that a web server is not an API server', async () => {
    const address = await listen(createServer((_request, response) => response.end('<html>')));
    expect(await adviceFor({ cluster: { server: `http://${address}` } })).toContain(
      'did not answer as an API server would',
    );
  });

  it.each([
    [
      { cluster: { 'certificate-authority': undefined } },
      /^Cannot make a trusted connection.*\n.*certificates in your kubeconfig/,
    ],
    [{ cluster: { server: 'ht tp://' } }, /server address is not a valid URL/],
    [
      { user: { 'client-certificate-data': 'AAAA', 'client-key-data': 'AAAA' } },
      /client certificate or key is not valid/,
    ],
    [{ user: { token: 'wrong' } }, /rejected the credentials \(401\).\nLog in again/],
  ])('says what is wrong with %j', async (settings, advice) => {
    expect(await adviceFor(settings)).toMatch(advice);
  });

  it('names the permission to grant', async () => {
    const client = await clientOf(await sandbox.kubeconfigFor({ user: 'nobody' }));
    const cache = new Cache(client, resources.podDisruptionBudgets, { project: (raw) => raw.metadata });
    expect(explain(await failureOf(cache.start()))).toBe(
      'Permission denied: "nobody" may not list poddisruptionbudgets.\n' +
        'Grant "list" on "poddisruptionbudgets" (API group policy) in a ClusterRole.',
    );
    const path = pathOf(resources.pods, { namespace: 'default', name: 'p', subresource: 'eviction' });
    expect(explain(await failureOf(client.request({ method: 'POST', path, body: {} })))).toContain(
      'Grant "create" on "pods/eviction" in namespace default.',
    );
  });
});
