import type { CallSample } from '@lastcall/aws';
import type { ResponseSample } from '@lastcall/kube';
import { Counter, type Registry } from 'prom-client';

const API_ERROR_CAUSES = ['unanswered', 'denied', 'throttled', 'server'] as const;
/** Answers, and calls given up on the way out: nothing is wrong with AWS or with our access to it. */
const HARMLESS_CLOUD_CODE = /^(OK|Aborted|ValidationError)$|NotFound/;

/** Conflicts, "not found" and a PDB's refusal of an eviction are answers, not errors. */
function apiErrorCause({
  method,
  resourcePlural,
  status,
}: ResponseSample): (typeof API_ERROR_CAUSES)[number] | undefined {
  if (status === 0) return 'unanswered';
  if (status === 401 || status === 403) return 'denied';
  if (status === 429) return method === 'POST' && resourcePlural === 'pods' ? undefined : 'throttled';
  return status >= 500 ? 'server' : undefined;
}

/** Counts the calls that this process makes, as the leader or not. */
export class CallMetrics {
  readonly #apiRequests: Counter;
  readonly #apiErrors: Counter;
  readonly #cloudCalls: Counter;
  readonly #cloudErrors: Counter;

  constructor(registry: Registry) {
    const counter = (name: string, help: string, labelNames: string[]): Counter =>
      new Counter({ name, help, labelNames, registers: [registry] });
    this.#apiRequests = counter('lastcall_api_requests_total', 'Requests to the API server; code 0 is no answer.', [
      'method',
      'resource',
      'code',
    ]);
    this.#apiErrors = counter('lastcall_api_errors_total', 'Requests to the API server that failed.', ['cause']);
    this.#cloudCalls = counter('lastcall_cloud_calls_total', 'Calls to AWS.', ['action', 'code']);
    this.#cloudErrors = counter('lastcall_cloud_errors_total', 'Calls to AWS that failed.', []);
    for (const cause of API_ERROR_CAUSES) this.#apiErrors.inc({ cause }, 0);
  }

  observeApi(sample: ResponseSample): void {
    this.#apiRequests.inc({ method: sample.method, resource: sample.resourcePlural, code: sample.status });
    const cause = apiErrorCause(sample);
    if (cause) this.#apiErrors.inc({ cause });
  }

  observeCloud({ action, code }: CallSample): void {
    this.#cloudCalls.inc({ action, code });
    if (!HARMLESS_CLOUD_CODE.test(code)) this.#cloudErrors.inc();
  }
}
