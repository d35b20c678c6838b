import { type CloudRequest, type CloudResponse, errorResponse } from '../wire.ts';

/** An answer that AWS would give as an error. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export async function orRefusal(
  request: CloudRequest,
  answer: () => CloudResponse | Promise<CloudResponse>,
): Promise<CloudResponse> {
  try {
    return await answer();
  } catch (error) {
    if (error instanceof Refusal) return errorResponse(request, error.code, error.message);
    throw error;
  }
}
