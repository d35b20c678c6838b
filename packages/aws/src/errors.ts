import { CLUSTER_TAGS, CloudError } from '@lastcall/core';

const THROTTLED =
  /^(RequestLimitExceeded|Throttling(Exception)?|RequestThrottled(Exception)?|TooManyRequestsException)$/;
const DENIED = /^(UnauthorizedOperation|AccessDenied(Exception)?)$/;
const BAD_CREDENTIALS =
  /^(AuthFailure|InvalidClientTokenId|UnrecognizedClientException|SignatureDoesNotMatch|ExpiredToken(Exception)?|RequestExpired)$/;
/** The request never left this machine. */
const UNREACHABLE = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH)$/;
/** The actions that the shipped policy allows on the cluster's own resources only. */
const SCOPED_BY_TAG = /^(ec2|autoscaling):(?!Describe)/;
const MAX_DETAIL_LENGTH = 300;

export type FailureKind = 'Throttled' | 'Denied' | 'NoAccess' | 'Unreachable' | 'Refused' | 'Unanswered';

/** A failed call to AWS. `detail` is the service's own text, whole. */
export class AwsError extends CloudError {
  constructor(
    readonly kind: FailureKind,
    code: string,
    message: string,
    readonly detail = '',
  ) {
    super(code, message, { inDoubt: kind === 'Unanswered' });
  }
}

export function noCredentials(): AwsError {
  const remedy = 'give the service account a role (EKS Pod Identity or IRSA), or set AWS_PROFILE or AWS_ACCESS_KEY_ID';
  return new AwsError('NoAccess', 'NoCredentials', `found no AWS credentials; ${remedy}`);
}

export function noRegion(): AwsError {
  return new AwsError('NoAccess', 'NoRegion', 'no AWS region is set; set AWS_REGION to the region of the cluster');
}

/** `action` is spelled as in an IAM policy. */
export function toAwsError(action: string, thrown: unknown, clusterName: string): AwsError {
  if (thrown instanceof AwsError) return thrown;
  const error: Error & { code?: string; $metadata?: { httpStatusCode?: number } } =
    thrown instanceof Error ? thrown : new Error(String(thrown));
  if (error.name === 'CredentialsProviderError') return noCredentials();
  if (error.message === 'Region is missing') return noRegion();

  const status = error.$metadata?.httpStatusCode;
  const code = (status === undefined && error.code) || error.name;
  const said = error.message.replace(/ ?Encoded authorization failure message.*/s, '').slice(0, MAX_DETAIL_LENGTH);
  const failure = (kind: FailureKind, text: string): AwsError =>
    new AwsError(kind, code, `${action} ${text}`, error.message);

  if (THROTTLED.test(code) || status === 429) return failure('Throttled', `is being throttled (${code})`);
  if (DENIED.test(code)) {
    const scope = SCOPED_BY_TAG.test(action) ? `, and check for the tag ${CLUSTER_TAGS.prefix}${clusterName}` : '';
    return failure('Denied', `was denied (${code}); grant ${action} to Lastcall's IAM role${scope}`);
  }
  if (BAD_CREDENTIALS.test(code)) return failure('NoAccess', `failed: AWS rejected the credentials (${code}): ${said}`);
  if (UNREACHABLE.test(code)) {
    return failure('Unreachable', `could not reach AWS (${said || code}); check the network and AWS_ENDPOINT_URL`);
  }
  const refused = code.startsWith('ResourceContention') || (status !== undefined && status >= 400 && status < 500);
  return failure(refused ? 'Refused' : 'Unanswered', `failed (${code}): ${said}`);
}

export function hasCode(error: unknown, code: RegExp): error is AwsError {
  return error instanceof AwsError && code.test(error.code);
}
