/** Sends a call: redirects, retries and the renewal of a token. */

import type { Call } from "./calls.js";
import { cancelled, Connection, TIMEOUT_SECONDS } from "./connection.js";
import { Credentials, type Secrets } from "./credentials.js";
import type { Api, ClientOptions, SocketLink } from "./declarations.js";
import { warnIfDeprecated } from "./deprecation.js";
import { ApiError, invalidResponse, requestIdOf, statusError } from "./errors.js";
import type { Outgoing } from "./exchange.js";
import { StreamedBody } from "./files.js";
import { variable } from "./platform.js";
import { isCrossOrigin, isSafeToFollowBlindly, outgoing, redirected } from "./requests.js";
import { EventSocket } from "./sockets.js";
import { byStatus, own } from "./values.js";
import { sleep, unlessAborted } from "./waiting.js";

const FIRST_DELAY_MS = 500;
const MAX_REDIRECTS = 10;
const TRANSIENT_STATUSES = [408, 429, 502, 503, 504];

export class Transport {
  readonly maxRetryDelayMs: number;
  readonly maxReconnects: number;
  readonly validates: boolean;
  readonly #client: ClientOptions;
  readonly #credentials: Credentials;
  readonly #log: ClientOptions["log"];

  constructor(
    readonly api: Api,
    options: ClientOptions,
  ) {
    this.#client = { ...options, baseUrl: checked(options.baseUrl || api.origin || "", api) };
    this.#credentials = new Credentials(api, this.#client);
    this.maxRetryDelayMs = options.maxRetryDelayMs ?? 30_000;
    this.maxReconnects = options.maxReconnects ?? 10;
    this.validates = options.validateResponses ?? true;
    const isLogged = /^(debug|info|1|true)$/i.test(variable(api.variablePrefix, "LOG") ?? "");
    this.#log = options.log ?? (isLogged ? (line) => console.error(line) : undefined);
  }

  /** `read` takes a successful response, and is part of each attempt. */
  async send<T>(
    call: Call,
    signal: AbortSignal | undefined,
    read: (connection: Connection) => Promise<T>,
    maxRetries = call.options.maxRetries ?? this.#client.maxRetries ?? 2,
  ): Promise<T> {
    const credentials = this.#credentials;
    const isSameOrigin = !isCrossOrigin(this.#client, call);
    const once = call.content instanceof StreamedBody ? call.content : undefined;
    let mayRenew = isSameOrigin;
    for (let retries = 0; ;) {
      const { token } = credentials;
      let secrets: Secrets | undefined;
      try {
        secrets = isSameOrigin ? await this.#secrets(call, signal) : new Map();
        if (call.options.headersFromBody) await call.deriveHeaders(call.options.headersFromBody);
        const request = outgoing(this.api, this.#client, call, secrets);
        return await read(await this.#attempt(call, request, signal));
      } catch (error) {
        once?.close();
        if (!(error instanceof ApiError) || signal?.aborted) throw error;
        if (secrets && mayRenew && this.#wantsNewToken(error)) {
          mayRenew = false;
          // A call that needs no token has no cause to wait for one that is on its way.
          const timeoutMs = call.operation.security ? this.#timeoutMs(call) : 0;
          const renewal = credentials.renew(secrets, token, timeoutMs);
          const isRenewed = await unlessAborted(renewal, signal);
          if (signal?.aborted) throw cancelled(this.api, signal);
          if (isRenewed && !once) continue;
        }
        // With no secrets yet, it is the request for a token that failed.
        const wasNotRun = !secrets || (error.status === 429 && error.retryAfter !== undefined);
        const isSafe = !once && (call.isRepeatable || wasNotRun);
        if (!isSafe || retries >= maxRetries || !this.isTransient(error)) throw error;
        const ms = Math.max((error.retryAfter ?? 0) * 1000, this.backoff(retries++));
        this.#log?.(`${call.operation.name}: trying again in ${Math.round(ms)} ms`);
        await sleep(ms, signal);
      }
    }
  }

  async socket(call: Call, link: SocketLink, signal: AbortSignal): Promise<EventSocket> {
    const [secret] = (await this.#secrets(call, signal)).values();
    return new EventSocket(this.#client, call, link, secret);
  }

  /** Whether the same request could succeed after a wait that is short enough. */
  isTransient({ status, code, retryAfter = 0 }: ApiError): boolean {
    if (status === undefined) return code !== this.api.ownCodes.aborted;
    if (retryAfter * 1000 > this.maxRetryDelayMs) return false;
    const advice = own(this.api.retries, code ?? "");
    return advice
      ? ["after_delay", "with_backoff"].includes(advice)
      : TRANSIENT_STATUSES.includes(status);
  }

  backoff(failures: number): number {
    const longest = Math.min(FIRST_DELAY_MS * 2 ** failures, this.maxRetryDelayMs);
    return (longest * (1 + Math.random())) / 2;
  }

  async #secrets(call: Call, signal?: AbortSignal): Promise<Secrets> {
    const found = this.#credentials.of(call.operation);
    const secrets = found instanceof Promise ? await unlessAborted(found, signal) : found;
    if (!secrets) throw cancelled(this.api, signal!);
    return secrets;
  }

  #timeoutMs({ operation, options }: Call): number {
    const usual = (operation.timeout ?? TIMEOUT_SECONDS) * 1000;
    return options.timeoutMs ?? this.#client.timeoutMs ?? usual;
  }

  #wantsNewToken({ status, code }: ApiError): boolean {
    const advice = own(this.api.retries, code ?? "");
    return advice ? advice === "after_reauth" : status === 401;
  }

  async #attempt(call: Call, request: Outgoing, signal?: AbortSignal): Promise<Connection> {
    const { operation } = call;
    const opening = this.#finalConnection(call, request, signal);
    const connection = await (this.#log ? this.#logged(call, opening, this.#log) : opening);
    const { response } = connection;
    warnIfDeprecated(operation, response.headers);
    const { status } = response;
    const { results = {} } = operation;
    if (
      (status >= 200 && status < 300) ||
      status in results ||
      `${String(status)[0]}XX` in results
    ) {
      return connection;
    }
    throw statusError(
      this.api,
      response,
      await connection.text(),
      byStatus(operation.errors, status),
    );
  }

  /** The path is the spec's template, since any value may be a secret. */
  async #logged({ operation }: Call, opening: Promise<Connection>, log: (line: string) => void) {
    const started = performance.now();
    const tell = (outcome: unknown) =>
      log(
        `${operation.name}: ${operation.method} ${operation.path} gave ${outcome} in ${Math.round(performance.now() - started)} ms`,
      );
    const connection = await opening.catch((error: unknown) => {
      tell(error instanceof ApiError ? error.code : "failed");
      throw error;
    });
    const { status, headers } = connection.response;
    const id = requestIdOf(headers);
    tell(id ? `${status} (${id})` : status);
    return connection;
  }

  async #finalConnection(call: Call, request: Outgoing, signal?: AbortSignal): Promise<Connection> {
    const follows = !Object.values(call.operation.results ?? {}).includes("location");
    for (let hops = 0; ; hops++) {
      const connection = new Connection(
        this.api,
        this.#client.fetch,
        this.#timeoutMs(call),
        signal,
      );
      await connection.open(request);
      if (connection.response.type === "opaqueredirect") {
        if (!follows || hops || !isSafeToFollowBlindly(request)) {
          const reason = "it is a redirect that a browser cannot follow safely.";
          throw invalidResponse(this.api, connection.response, reason);
        }
        request = { ...request, followsBlindly: true };
        continue;
      }
      const next = follows && hops < MAX_REDIRECTS && redirected(request, connection.response);
      if (!next) return connection;
      connection.close();
      request = next;
    }
  }
}

function checked(text: string, api: Api): string {
  const baseUrl = text.trim().replace(/\/+$/, "");
  if (!/^https?:\/\/[^?#@]+$/i.test(baseUrl) || !URL.canParse(baseUrl)) {
    throw new TypeError("baseUrl must be an origin, such as https://api.example.com.");
  }
  const prefix = api.prefixes.find((own) => new URL(baseUrl).pathname.endsWith(own));
  if (prefix) {
    throw new TypeError(
      `baseUrl ends in the API's prefix, ${prefix}, which the SDK adds by itself. ` +
        `Pass ${baseUrl.slice(0, -prefix.length)}.`,
    );
  }
  return baseUrl;
}
