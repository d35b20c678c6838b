import type { NoticeQueue, QueueMessage } from '@lastcall/core';
import { AwsError, hasCode } from './errors.ts';
import { parseNotices } from './parse-notices.ts';
import type { commands } from './sdk/sqs.ts';
import type { Service } from './service.ts';

const LONG_POLL_SECONDS = 20;
/** A message whose handler died comes back after this long, with most of a spot notice's two minutes left. */
const VISIBILITY_SECONDS = 15;
const MAX_MESSAGES = 10;

/** An SQS queue of notices. */
export class SqsQueue implements NoticeQueue {
  #url: string | undefined;

  constructor(
    private readonly sqs: Service<typeof commands>,
    private readonly nameOrUrl: string,
  ) {
    if (/^https?:\/\//.test(nameOrUrl)) this.#url = nameOrUrl;
  }

  async receive(signal: AbortSignal): Promise<QueueMessage[]> {
    try {
      this.#url ??= (await this.sqs.call('GetQueueUrl', { QueueName: this.nameOrUrl }, { signal })).QueueUrl;
      return await this.#receive(this.#url, signal);
    } catch (error) {
      if (!hasCode(error, /QueueDoesNotExist|NonExistentQueue/)) throw error;
      const message = `there is no SQS queue ${this.nameOrUrl} in this account and region; check --interruption-queue`;
      throw new AwsError('Refused', error.code, message);
    }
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
    return Messages.map(({ MessageId = '', Body = '', Attributes, ReceiptHandle }) => ({
      id: MessageId,
      ...parseNotices(Body, Number(Attributes?.SentTimestamp) || Date.now()),
      delete: async () => void (await this.sqs.call('DeleteMessage', { QueueUrl, ReceiptHandle })),
    }));
  }
}
