import type { CallSample } from '@lastcall/aws';
import type { ResponseSample, WorkQueue } from '@lastcall/kube';
import { Counter, Gauge, Registry } from 'prom-client';

export class Metrics {
  readonly registry: Registry = new Registry();
  readonly #queues = new Map<string, WorkQueue>();
  readonly #apiRequests = new Counter({
    name: 'lastcall_api_requests_total',
    help: 'Requests to the API server.',
    labelNames: ['method', 'resource', 'code'],
    registers: [this.registry],
  });
  readonly #cloudCalls = new Counter({
    name: 'lastcall_cloud_calls_total',
    help: 'Calls to AWS.',
    labelNames: ['action', 'code'],
    registers: [this.registry],
  });

  constructor() {
    const queueAge = new Gauge({
      name: 'lastcall_queue_oldest_wait_seconds',
      help: 'How long the oldest ready item of a work queue has waited.',
      labelNames: ['queue'],
      registers: [this.registry],
      collect: () => {
        for (const [queue, items] of this.#queues) queueAge.set({ queue }, items.oldestWaitMs() / 1000);
      },
    });
  }

  observeApi({ method, resourcePlural, status }: ResponseSample): void {
    this.#apiRequests.inc({ method, resource: resourcePlural, code: status });
  }

  observeCloud({ action, code }: CallSample): void {
    this.#cloudCalls.inc({ action, code });
  }

  trackQueue(name: string, queue: WorkQueue): void {
    this.#queues.set(name, queue);
  }
}
