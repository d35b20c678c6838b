import type { NoticeQueue, QueueMessage } from '@lastcall/core';
import { AwsError, hasCode } from './errors.ts';
import { parseNotices } from './parse-notices.ts';
import type { commands } from './sdk/sqs.ts';
import type { Service } from './service.ts';

const LONG_POLL_SECONDS = 20;
/** A message whose handler died comes back after this long, with most of a spot notice's two minutes left. */
const VISIBILITY_SECONDS = 15;
const MAX_MESSAGES = 10;
/** A slow SQS must not keep the controller from starting. */
const CHECK_TIMEOUT_MS = 2000;
const NO_QUEUE = /QueueDoesNotExist|NonExistentQueue/;

/** An SQS queue of notices. */
export class SqsQueue implements NoticeQueue {
  #url: string | undefined;

  constructor(
    private readonly sqs: Service<typeof commands>,
    private readonly nameOrUrl: string,
  ) {
    if (/^https?:\/\//.test(nameOrUrl)) this.#url = nameOrUrl;
  }

  async check(): Promise<void> {
    // A queue's URL ends in its account and its name.
    const [QueueName, QueueOwnerAWSAccountId] = this.nameOrUrl.split('/').filter(Boolean).reverse();
    await this.sqs
      .call('GetQueueUrl', { QueueName, QueueOwnerAWSAccountId }, { once: true, timeoutMs: CHECK_TIMEOUT_MS })
      .catch((error) => (hasCode(error, NO_QUEUE) ? Promise.reject(this.#missing(error)) : undefined));
  }

  async receive(signal: AbortSignal): Promise<QueueMessage[]> {
    try {
      this.#url ??= (await this.sqs.call('GetQueueUrl', { QueueName: this.nameOrUrl }, { signal })).QueueUrl;
      return await this.#receive(this.#url, signal);
    } catch (error) {
      throw hasCode(error, NO_QUEUE) ? this.#missing(error) : error;
    }
  }

  #missing({ code }: AwsError): AwsError {
    const message = `there is no SQS queue ${this.nameOrUrl} that this role can see in this region; check --interruption-queue`;
    return new AwsError('Refused', code, message);
  }

  async #receive(QueueUrl: string | undefined, signal: AbortSignal): Promise<QueueMessage[]> {
    const { Messages = [] } = await this.sqs.call(
      'ReceiveMessage',
      {
        QueueUrl,
        MaxNumberOfMessages: MAX_MESSAGES,
        WaitTimeSeconds: LONG_POLL_SECONDS,
        VisibilityTimeout: VISIBILITY_SECONDS,
        MessageSystemAttributeNames: ['SentTimestamp'],
      },
      { signal, priority: 'urgent', timeoutMs: (LONG_POLL_SECONDS + 5) * 1000 },
    );
    return Messages.map(({ MessageId = '', Body = '', Attributes, ReceiptHandle }) => {
      const sentAtMs = Number(Attributes?.SentTimestamp) || Date.now();
      return {
        id: MessageId,
        sentAtMs,
        ...parseNotices(Body, sentAtMs),
        delete: async () => void (await this.sqs.call('DeleteMessage', { QueueUrl, ReceiptHandle })),
      };
    });
  }
}
