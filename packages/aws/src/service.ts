import { AwsError, noCredentials, noRegion, toAwsError } from './errors.ts';
import { Pacer, type Priority } from './pacer.ts';

const CALL_TIMEOUT_MS = 10_000;
const CREDENTIALS_TIMEOUT_MS = 8000;
const MAX_ATTEMPTS = 3;

/** One HTTP request. `code` is `OK`, or that of the error. */
export interface CallSample {
  readonly service: string;
  readonly action: string;
  readonly code: string;
  readonly durationMs: number;
}

export interface CloudOptions {
  readonly clusterName: string;
  readonly onCall?: (sample: CallSample) => void;
  /** Asked as each call that is not a read leaves its queue, retries included: a Lease can run out meanwhile. */
  readonly mayWrite?: () => boolean;
  /** Laid over the SDK's usual chain of settings. */
  readonly clientConfig?: object;
}

/** Called as each request leaves, which may be long after it was asked for. What it returns is called at its end. */
export type Watch = () => () => void;

export interface CallOptions {
  readonly priority?: Priority;
  /** For a call that is not idempotent: it is sent once, and a failure is the caller's to judge. */
  readonly once?: boolean;
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
  readonly watch?: Watch;
}

export const BACKGROUND: CallOptions = { priority: 'background' };

interface SdkClient {
  readonly config: { region(): Promise<string>; credentials(): Promise<unknown> };
  send(command: never, options: { abortSignal: AbortSignal }): Promise<unknown>;
  destroy(): void;
}

type CommandClass = new (
  input: never,
) => { resolveMiddleware(...args: never[]): (args: never) => Promise<{ output: unknown }> };
type Commands = Record<string, CommandClass>;
type InputOf<C extends CommandClass> = NonNullable<ConstructorParameters<C>[0]>;
type OutputOf<C extends CommandClass> = Awaited<ReturnType<ReturnType<InstanceType<C>['resolveMiddleware']>>>['output'];

/** A module under sdk/. It names the commands in use, so that the bundle holds no others. */
interface Sdk<C extends Commands> {
  readonly Client: new (config: object) => SdkClient;
  readonly commands: C;
}

/** One AWS service: its SDK loaded on first use, with timeouts, pacing and errors that say what to do. */
export class Service<C extends Commands> {
  readonly #pacer = new Pacer();
  readonly #inFlight = new Set<AbortController>();
  #connection: Promise<{ client: SdkClient; commands: C }> | undefined;
  #closed = false;

  constructor(
    readonly name: string,
    readonly load: () => Promise<Sdk<C>>,
    private readonly options: CloudOptions,
  ) {}

  async checkAccess(): Promise<void> {
    const { config } = (await this.#connect()).client;
    await config.region().catch(() => Promise.reject(noRegion()));
    await this.#within(CREDENTIALS_TIMEOUT_MS, undefined, noCredentials, () => config.credentials()).catch((error) => {
      throw toAwsError('loading AWS credentials', error, this.options.clusterName);
    });
  }

  async call<A extends keyof C & string>(
    action: A,
    input: InputOf<C[A]>,
    options: CallOptions = {},
  ): Promise<OutputOf<C[A]>> {
    for (let attempt = 1; ; attempt++) {
      const outcome = await this.#attempt(action, input, options);
      if (!(outcome instanceof AwsError)) return outcome;
      // A pooled connection that the other side has just closed fails with a reset.
      const passing = outcome.kind === 'Throttled' || (attempt === 1 && /^(ECONNRESET|EPIPE)$/.test(outcome.code));
      if (!passing || options.once || attempt === MAX_ATTEMPTS) throw outcome;
    }
  }

  close(): void {
    this.#closed = true;
    this.#pacer.release();
    for (const call of this.#inFlight) call.abort();
    void this.#connection?.then(({ client }) => client.destroy());
  }

  async #attempt(action: string, input: unknown, options: CallOptions): Promise<unknown> {
    const { priority = 'normal', timeoutMs = CALL_TIMEOUT_MS, signal } = options;
    const { client, commands } = await this.#connect();
    const done = await this.#pacer.admit(action, priority);
    const name = `${this.name}:${action}`;
    if (!/^(Describe|Get)/.test(action) && this.options.mayWrite?.() === false) {
      done(false);
      return new AwsError('Unreachable', 'Fenced', `${name} was not sent, because this process is not the leader`);
    }
    const startedMs = performance.now();
    const ended = options.watch?.();
    const givenUp = (): AwsError =>
      this.#closed || signal?.aborted
        ? new AwsError('Unanswered', 'Aborted', `${name} was given up, because Lastcall is stopping`)
        : new AwsError('Unanswered', 'Timeout', `${name} got no answer in ${timeoutMs / 1000}s`);
    const outcome = await this.#within(timeoutMs, signal, givenUp, (abortSignal) =>
      client.send(new (commands[action] as CommandClass)(input as never) as never, { abortSignal }),
    ).catch((error) => toAwsError(name, error, this.options.clusterName));
    const error = outcome instanceof AwsError ? outcome : undefined;
    ended?.();
    done(error?.kind === 'Throttled');
    const durationMs = performance.now() - startedMs;
    this.options.onCall?.({ service: this.name, action, code: error?.code ?? 'OK', durationMs });
    return outcome;
  }

  /** The SDK's own timeouts cover neither finding credentials nor reading a body that stalls. */
  #within<T>(
    timeoutMs: number,
    outer: AbortSignal | undefined,
    givenUp: () => AwsError,
    run: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    if (this.#closed || outer?.aborted) return Promise.reject(givenUp());
    const call = new AbortController();
    const abort = (): void => call.abort();
    const timer = setTimeout(abort, timeoutMs);
    outer?.addEventListener('abort', abort);
    this.#inFlight.add(call);
    return new Promise<T>((resolve, reject) => {
      call.signal.addEventListener('abort', () => reject(givenUp()));
      run(call.signal).then(resolve, reject);
    }).finally(() => {
      clearTimeout(timer);
      outer?.removeEventListener('abort', abort);
      this.#inFlight.delete(call);
    });
  }

  #connect(): Promise<{ client: SdkClient; commands: C }> {
    this.#connection ??= this.load().then(({ Client, commands }) => {
      // The notice about Node versions is for those who upgrade the SDK, and would land among the structured logs.
      process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
      const agent = { keepAlive: true, maxSockets: Number.POSITIVE_INFINITY };
      const client = new Client({
        // The SDK would also repeat calls that are not idempotent.
        maxAttempts: 1,
        requestHandler: { httpAgent: agent, httpsAgent: agent },
        useQueueUrlAsEndpoint: false,
        ...this.options.clientConfig,
      });
      return { client, commands };
    });
    return this.#connection;
  }
}
