/** The failures that the session layer adds to the client's. */

import { ApiConnectionError, ApiError } from "../core/errors.js";
import { HttpCode, SdkCode } from "../registries.js";
import type { Request } from "./requests.js";

/** The request is in the queue, and will be sent. Do not send it again. */
export class QueuedOffline extends ApiError {
  override readonly name = "QueuedOffline";

  constructor(
    readonly request: Request,
    cause?: unknown,
  ) {
    const message = "The request is queued, and will be sent when the server can take it.";
    super(message, { code: SdkCode.QUEUED_OFFLINE, cause });
  }
}

/** A queued request was refused, and has left the queue. The code is the refusal's. */
export class NotDelivered extends ApiError {
  override readonly name = "NotDelivered";

  constructor(
    readonly request: Request,
    cause: unknown,
  ) {
    const message = `A queued ${request.type} was not delivered: ${asError(cause).message}`;
    super(message, { ...(cause instanceof ApiError && cause), cause });
  }
}

export function failure(code: SdkCode, message: string, cause?: unknown): ApiError {
  return new ApiError(message, { code, cause });
}

export function cancelled(signal: AbortSignal | undefined): ApiError {
  return failure(SdkCode.ABORTED, "The call was cancelled.", signal?.reason);
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown), { cause: thrown });
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof ApiError ? error.code : undefined;
}

export function isGone(error: unknown): boolean {
  return codeOf(error) === HttpCode.SESSION_NOT_FOUND;
}

/** A gateway's own error has no code, and means that the server behind it is away. */
export function isOffline(error: unknown): boolean {
  if (error instanceof ApiConnectionError) return true;
  return error instanceof ApiError && !error.code && [502, 503, 504].includes(error.status ?? 0);
}
