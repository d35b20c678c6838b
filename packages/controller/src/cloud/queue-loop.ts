import { setTimeout as sleep } from 'node:timers/promises';
import type { QueueMessage } from '@lastcall/core';
import type { Context } from '../context.ts';
import { describeError } from '../errors.ts';
import type { EarlyNotices } from './early-notices.ts';
import { actOn } from './notices.ts';
import { warner } from './warner.ts';

/** Beyond this the API server is not keeping up, and the rest are better off waiting in the queue. */
const MAX_IN_HAND = 500;
const PAUSE_AFTER_NOTHING_MS = 100;
const PAUSE_AFTER_FAILURE_MS = 2000;

/** A message is deleted only when the effect of each of its notices is stored. Otherwise the queue brings it back. */
async function handle(context: Context, message: QueueMessage, early: EarlyNotices): Promise<void> {
  context.metrics.observeMessageAge(context.nowMs() - message.sentAtMs);
  const log = context.log.child({ messageId: message.id });
  if (message.ignored) log.info(`dropping a queue message: ${message.ignored}`);
  const results = await Promise.allSettled(message.notices.map((notice) => actOn(context, notice, early)));
  try {
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    await message.delete();
  } catch (error) {
    log.warn({ error: describeError(error) }, 'could not finish with a queue message; it will come again');
  }
}

/** Takes notices from the queue until `signal` aborts. No message waits for another. */
export async function readQueue(
  context: Context,
  nameOrUrl: string,
  early: EarlyNotices,
  signal: AbortSignal,
): Promise<void> {
  const queue = context.cloud.openQueue(nameOrUrl);
  const warn = warner(context.log, 'could not read the interruption queue; notices are being missed');
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal }).catch(() => {});
  const inHand = new Set<Promise<unknown>>();
  while (!signal.aborted) {
    try {
      const messages = inHand.size < MAX_IN_HAND && context.isLeader() ? await queue.receive(signal) : [];
      for (const message of messages) {
        const handling: Promise<unknown> = handle(context, message, early).then(() => inHand.delete(handling));
        inHand.add(handling);
      }
      if (messages.length === 0) await pause(PAUSE_AFTER_NOTHING_MS);
    } catch (error) {
      if (!signal.aborted) warn(error);
      await pause(PAUSE_AFTER_FAILURE_MS);
    }
  }
  await Promise.all(inHand);
}
