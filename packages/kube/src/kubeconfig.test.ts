import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { explain } from './explain.ts';
import { loadConfig } from './kubeconfig.ts';

let root: string;
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'lastcall-kubeconfig-'));
});
afterEach(() => rmSync(root, { recursive: true }));

function write(name, content) {
  const path = join(root, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}

const configFor = (name, user = {}) => ({
  'current-context': name,
  contexts: [{ name, context: { cluster: name, user: 'me', namespace: `${name}-ns` } }],
  clusters: [{ name, cluster: { server: `https://${name}.test` } }],
  users: [{ name: 'me', user }],
});
const load = (selection, env = {}) =>
  loadConfig(selection, { env, homeDirectory: root, serviceAccountDirectory: join(root, 'account') });

function failureOf(selection, env) {
  try {
    return load(selection, env);
  } catch (error) {
    return explain(error);
  }
}

describe('loadConfig', () => {
  it('prefers the flag, then KUBECONFIG, then the home directory, then the service account', () => {
    const pod = { KUBERNETES_SERVICE_HOST: 'fd00::1', KUBERNETES_SERVICE_PORT: '443' };
    const tokenFile = write('account/token', 't');
    write('account/namespace', 'mine\n');
    expect(load({}, pod)).toMatchObject({
      cluster: { server: 'https://[fd00::1]:443' },
      user: { tokenFile },
      namespace: 'mine',
    });
    write('.kube/config', configFor('home'));
    expect(load({}, pod).cluster.name).toBe('home');
    const env = { ...pod, KUBECONFIG: write('listed', configFor('listed')) };
    expect(load({}, env).cluster.name).toBe('listed');
    expect(load({ kubeconfig: write('flag', configFor('flag')) }, env).cluster.name).toBe('flag');
  });

  it('merges a list, where the first file wins and paths are relative to their own file', () => {
    const first = write('one/config', configFor('a', { tokenFile: 'token', exec: { command: './plugin' } }));
    const KUBECONFIG = [join(root, 'absent'), first, write('two/config', configFor('b', { token: 'no' }))].join(
      delimiter,
    );
    expect(load({}, { KUBECONFIG }).namespace).toBe('a-ns');
    expect(load({ context: 'b', namespace: 'x' }, { KUBECONFIG })).toMatchObject({
      cluster: { server: 'https://b.test' },
      user: { token: undefined, tokenFile: join(root, 'one/token'), exec: { command: join(root, 'one/plugin') } },
      namespace: 'x',
    });
  });

  it('does not turn to the home directory when KUBECONFIG names a missing file', () => {
    write('.kube/config', configFor('production'));
    expect(failureOf({}, { KUBECONFIG: join(root, 'typo') })).toMatch(
      /^No kubeconfig found at .*typo\. Pass --kubeconfig/,
    );
  });

  it.each([
    [configFor('a'), 'b', 'The kubeconfig has no context "b". Its contexts are: a.'],
    [{ ...configFor('a'), 'current-context': '' }, undefined, 'no current context. Pass --context NAME'],
    [{ ...configFor('a'), clusters: [{ name: 'a', cluster: {} }] }, 'a', 'is not valid: cluster.server is missing'],
    [{ ...configFor('a'), users: null }, 'a', 'has no user "me"'],
    ['just words', 'a', 'is not a valid kubeconfig'],
    ['token: [hunter2', 'a', /^(?!.*hunter2).*is not a valid kubeconfig[^\n]*$/s],
  ])('says what is wrong with bad kubeconfig %#', (content, context, message) => {
    expect(failureOf({ kubeconfig: write('config', content), context })).toMatch(message);
  });
});
