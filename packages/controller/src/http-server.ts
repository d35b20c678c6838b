import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describeError, StartupError } from './errors.ts';
import type { Metrics } from './metrics/metrics.ts';

export interface HttpAddress {
  /** Absent: every interface. */
  readonly host?: string;
  readonly port: number;
}

export interface HttpServer {
  readonly address: AddressInfo;
  close(): Promise<void>;
}

/** Serves /healthz, /readyz and /metrics. */
export async function serve(address: HttpAddress, metrics: Metrics, isReady: () => boolean): Promise<HttpServer> {
  const answer = async (path: string | undefined): Promise<[status: number, body: string, type?: string]> => {
    if (path === '/healthz') return [200, 'ok\n'];
    if (path === '/readyz') return isReady() ? [200, 'ok\n'] : [503, 'not ready\n'];
    if (path === '/metrics') return [200, await metrics.registry.metrics(), metrics.registry.contentType];
    return [404, 'not found\n'];
  };
  const server = createServer((request, response) => {
    answer(request.url?.split('?')[0]).then(
      ([status, body, type = 'text/plain']) => response.writeHead(status, { 'content-type': type }).end(body),
      (error: unknown) => response.writeHead(500).end(describeError(error)),
    );
  });
  try {
    await once(server.listen(address), 'listening');
  } catch (error) {
    const where = `${address.host ?? ''}:${address.port}`;
    throw new StartupError(`Cannot listen on ${where}: ${describeError(error)}.\nChoose another --http-address.`);
  }
  return {
    address: server.address() as AddressInfo,
    async close(): Promise<void> {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
