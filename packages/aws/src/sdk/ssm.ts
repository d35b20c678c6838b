import { GetParameterCommand } from '@aws-sdk/client-ssm';

export { SSMClient as Client } from '@aws-sdk/client-ssm';

export const commands = { GetParameter: GetParameterCommand };
