/** The tree of errors, and how a response becomes one. */

import type { ErrorData } from "../api.js";
import { parseAs } from "./conversions.js";
import type { Api, Failure } from "./declarations.js";
import { type Head, headersOf } from "./exchange.js";
import { concealed } from "./secrets.js";
import type { Shape } from "./shapes.js";
import { at, jsonOrText } from "./values.js";

type Details = Partial<
  Pick<ApiError, "status" | "code" | "retryAfter" | "body" | "data" | "headers">
>;

/** A call that failed, at the server or on the way. */
export class ApiError extends Error {
  override readonly name: string = "ApiError";
  /** Undefined if there was no response. */
  readonly status: number | undefined;
  /** It may be newer than the SDK. Where there is none, go by the status. */
  code: string | undefined;
  /** The seconds that the server asked you to wait. */
  readonly retryAfter: number | undefined;
  /** The response's JSON, or else its text. */
  readonly body: unknown;
  /** The body, if it fits what the operation declares for the status. */
  readonly data: ErrorData | undefined;
  readonly headers: Headers | undefined;
  /** The server's id for the request, to quote when asking for help. */
  readonly requestId: string | undefined;

  constructor(message: string, details: Details & ErrorOptions = {}) {
    super(message, details);
    this.status = details.status;
    this.code = details.code;
    this.retryAfter = details.retryAfter;
    this.body = details.body;
    this.data = details.data;
    this.headers = details.headers;
    this.requestId = details.headers && requestIdOf(details.headers);
  }
}

/** The server answered with a status that is no success. */
export class ApiStatusError extends ApiError {
  override readonly name: string = "ApiStatusError";
  declare readonly status: number;
  declare readonly headers: Headers;
}

/** 400. */
export class BadRequestError extends ApiStatusError {
  override readonly name = "BadRequestError";
}

/** 401. */
export class AuthenticationError extends ApiStatusError {
  override readonly name = "AuthenticationError";
}

/** 403. */
export class PermissionDeniedError extends ApiStatusError {
  override readonly name = "PermissionDeniedError";
}

/** 404. */
export class NotFoundError extends ApiStatusError {
  override readonly name = "NotFoundError";
}

/** 409. */
export class ConflictError extends ApiStatusError {
  override readonly name = "ConflictError";
}

/** 422. */
export class UnprocessableEntityError extends ApiStatusError {
  override readonly name = "UnprocessableEntityError";
}

/** 429. */
export class RateLimitError extends ApiStatusError {
  override readonly name = "RateLimitError";
}

/** 500 and above. */
export class InternalServerError extends ApiStatusError {
  override readonly name = "InternalServerError";
}

/** The connection failed, or a stream was cut. */
export class ApiConnectionError extends ApiError {
  override readonly name: string = "ApiConnectionError";
}

/** The server took too long. */
export class ApiTimeoutError extends ApiConnectionError {
  override readonly name = "ApiTimeoutError";
}

/** The response does not fit the contract. `body` has it as it came. */
export class ApiResponseValidationError extends ApiError {
  override readonly name = "ApiResponseValidationError";
}

const BY_STATUS: Record<number, typeof ApiStatusError> = {
  400: BadRequestError,
  401: AuthenticationError,
  403: PermissionDeniedError,
  404: NotFoundError,
  409: ConflictError,
  422: UnprocessableEntityError,
  429: RateLimitError,
};
const BY_FAILURE: Partial<Record<Failure, typeof ApiError>> = {
  connection_failed: ApiConnectionError,
  stream_interrupted: ApiConnectionError,
  request_timeout: ApiTimeoutError,
};

export function requestIdOf(headers: Head["headers"]): string | undefined {
  return headers.get("x-request-id") ?? headers.get("request-id") ?? undefined;
}

export function statusError(api: Api, response: Head, text: string, shape?: Shape): ApiError {
  const { status, statusText } = response;
  const headers = headersOf(response);
  const body = concealed(jsonOrText(text), shape ?? "any");
  const forms = api.errorFields.map((ways) => ({
    message: textAt(body, ways["message"]),
    code: textAt(body, ways["code"]),
    delay: at(body, ways["retry_after"]),
  }));
  const found =
    forms.find((form) => form.message && form.code) ??
    forms.find((form) => form.message || form.code);
  const retryAfter = seconds(headers.get("retry-after")) ?? seconds(found?.delay);
  const message = found?.message || statusText || "The request failed.";
  const StatusError = BY_STATUS[status] ?? (status >= 500 ? InternalServerError : ApiStatusError);
  const data = shape && dataOf(text, shape, api);
  return new StatusError(message, { status, code: found?.code, retryAfter, body, data, headers });
}

export function ownError(api: Api, failure: Failure, message: string, cause?: unknown): ApiError {
  return new (BY_FAILURE[failure] ?? ApiError)(message, { code: api.ownCodes[failure], cause });
}

export function invalidResponse(api: Api, response: Head | undefined, cause: unknown, text = "") {
  const reason = cause instanceof Error ? cause.message : cause;
  const error = new ApiResponseValidationError(
    `The response does not fit the contract: ${reason}`,
    {
      status: response?.status,
      code: api.ownCodes.invalid_response,
      body: jsonOrText(text),
      headers: response && headersOf(response),
    },
  );
  // Nothing says where the secrets are in a body that does not fit, so none of it is printed.
  return Object.defineProperty(error, "body", { enumerable: false });
}

function dataOf(text: string, shape: Shape, api: Api): ErrorData | undefined {
  try {
    return parseAs(text, shape, api) as ErrorData;
  } catch {
    return undefined;
  }
}

function textAt(body: unknown, steps?: readonly (string | number)[]): string | undefined {
  const value = at(body, steps);
  return typeof value === "string" && value ? value : undefined;
}

function seconds(value: unknown): number | undefined {
  if (!(typeof value === "number" || (typeof value === "string" && value))) return undefined;
  const number = Number(value);
  const delay = Number.isNaN(number) ? (Date.parse(String(value)) - Date.now()) / 1000 : number;
  return Number.isFinite(delay) ? Math.max(delay, 0) : undefined;
}
