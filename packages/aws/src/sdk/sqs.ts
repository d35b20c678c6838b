import { DeleteMessageCommand, GetQueueUrlCommand, ReceiveMessageCommand } from '@aws-sdk/client-sqs';

export { SQSClient as Client } from '@aws-sdk/client-sqs';

export const commands = {
  DeleteMessage: DeleteMessageCommand,
  GetQueueUrl: GetQueueUrlCommand,
  ReceiveMessage: ReceiveMessageCommand,
};
