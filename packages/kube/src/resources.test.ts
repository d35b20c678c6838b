import { expect, it } from 'vitest';
import { accessOf, pathOf, resources } from './resources.ts';

it.each([
  [resources.pods, {}, '/api/v1/pods'],
  [resources.nodes, { namespace: 'ignored', name: 'a?b' }, '/api/v1/nodes/a%3Fb'],
  [
    resources.deployments,
    { namespace: 'n', name: 'd', subresource: 'scale' },
    '/apis/apps/v1/namespaces/n/deployments/d/scale',
  ],
])('builds path %#', (resource, target, path) => {
  expect(pathOf(resource, target)).toBe(path);
});

it.each(['', '.', '..', 'a/b'])('refuses the name %j, which would address something else', (name) => {
  expect(() => pathOf(resources.nodes, { name })).toThrow('is not a valid Node name');
});

it.each([
  ['GET', '/api/v1/namespaces', { verb: 'list', plural: 'namespaces', namespace: undefined }],
  ['GET', '/api/v1/namespaces/a', { verb: 'get', plural: 'namespaces', namespace: undefined }],
  [
    'POST',
    '/api/v1/namespaces/a/pods/b/eviction',
    { verb: 'create', plural: 'pods', subresource: 'eviction', namespace: 'a' },
  ],
  ['PUT', '/apis/apps/v1/namespaces/a/deployments/b', { verb: 'update', group: 'apps', plural: 'deployments' }],
  ['GET', '/version', { verb: 'get', plural: '' }],
])('reads %s %s as RBAC does', (method, path, access) => {
  expect(accessOf(method, path)).toMatchObject(access);
});
