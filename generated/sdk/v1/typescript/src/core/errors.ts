/** The one error type, and how a response becomes one. */

import type { Api, Failure } from "./declarations.js";
import { jsonOrText } from "./values.js";

type Details = Partial<Pick<ApiError, "status" | "code" | "retryAfter" | "body" | "headers">>;

/** A call that failed, at the server or on the way. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  /** Undefined if there was no response. */
  readonly status: number | undefined;
  /** It may be newer than the SDK. Where there is none, go by the status. */
  code: string | undefined;
  /** The seconds that the server asked you to wait. */
  readonly retryAfter: number | undefined;
  /** The response's JSON, or else its text. */
  readonly body: unknown;
  readonly headers: Headers | undefined;

  constructor(message: string, details: Details & ErrorOptions = {}) {
    super(message, details);
    this.status = details.status;
    this.code = details.code;
    this.retryAfter = details.retryAfter;
    this.body = details.body;
    this.headers = details.headers;
  }
}

export function refusal(api: Api, { status, statusText, headers }: Response, text: string) {
  const body = jsonOrText(text);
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
  return new ApiError(message, { status, code: found?.code, retryAfter, body, headers });
}

export function ownError(api: Api, failure: Failure, message: string, cause?: unknown): ApiError {
  return new ApiError(message, { code: api.ownCodes[failure], cause });
}

export function invalidResponse(api: Api, response: Response, cause: unknown, text = "") {
  const reason = cause instanceof Error ? cause.message : cause;
  return new ApiError(`The response does not fit the contract: ${reason}`, {
    status: response.status,
    code: api.ownCodes.invalid_response,
    body: jsonOrText(text),
    headers: response.headers,
  });
}

function at(body: unknown, steps?: readonly (string | number)[]): unknown {
  const inner = (value: unknown, step: string | number) =>
    typeof value === "object" && value ? (value as Record<string, unknown>)[step] : undefined;
  return steps?.reduce(inner, body);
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
