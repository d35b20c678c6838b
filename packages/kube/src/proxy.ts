import { BlockList, isIP } from 'node:net';

/** The proxy that kubectl would take from the environment. Unlike undici's, its NO_PROXY knows address ranges. */
export function proxyFromEnvironment(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const proxy = server.protocol === 'https:' ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  if (!proxy) return undefined;
  const rules = `localhost,127.0.0.0/8,::1,${env.NO_PROXY || env.no_proxy || ''}`.toLowerCase().split(',');
  if (rules.some((rule) => exempts(rule.trim(), server))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function exempts(rule: string, server: URL): boolean {
  const host = server.hostname.replace(/^\[|]$/g, '');
  const port = server.port || (server.protocol === 'https:' ? '443' : '80');
  if (rule === '*' || rule === host || rule === `${server.hostname}:${port}`) return true;
  const version = isIP(host);
  if (version === 0) return rule !== '' && host.endsWith(rule.replace(/^\*?\.?/, '.'));
  const [, network = '', bits] = /^(.+)\/(\d+)$/.exec(rule) ?? [];
  if (isIP(network) !== version || Number(bits) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const range = new BlockList();
  range.addSubnet(network, Number(bits), family);
  return range.check(host, family);
}
