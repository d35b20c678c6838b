import { expect, it } from 'vitest';
import { proxyFromEnvironment } from './proxy.ts';

it.each([
  ['https://api.example.com', '', true],
  ['https://127.0.0.1:6443', '', false],
  ['https://[::1]:6443', '', false],
  ['https://api.example.com', 'other.test, .example.com', false],
  ['https://api.notexample.com', 'example.com', true],
  ['https://api.example.com', 'api.example.com:443', false],
  ['https://10.100.0.1', '10.0.0.0/8', false],
  ['https://10.100.0.1', '10.0.0.0/16,10.0.0.0/99', true],
  ['https://api.example.com', '*', false],
])('%s with NO_PROXY=%j is proxied: %s', (server, NO_PROXY, proxied) => {
  const proxy = proxyFromEnvironment(new URL(server), { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY });
  expect(proxy).toBe(proxied ? 'http://proxy.test:3128' : undefined);
});
