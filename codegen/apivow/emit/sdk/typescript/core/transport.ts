/** Sends a call: redirects, retries and the renewal of a token. */

import type { Call } from "./calls.js";
import { Connection, sleep } from "./connection.js";
import type { Api, ClientOptions, SocketLink } from "./declarations.js";
import { warnIfDeprecated } from "./deprecation.js";
import { ApiError, invalidResponse, refusal } from "./errors.js";
import { isSafeToFollowBlindly, outgoing, redirected } from "./requests.js";
import { EventSocket } from "./sockets.js";
import { own } from "./values.js";

const TIMEOUT_SECONDS = 60;
const FIRST_DELAY_MS = 500;
const MAX_REDIRECTS = 10;
const PASSING_STATUSES = [408, 429, 502, 503, 504];

export class Transport {
  readonly maxRetryDelayMs: number;
  readonly maxReconnects: number;
  readonly #client: ClientOptions;
  #renewal: Promise<void> | undefined;

  constructor(
    readonly api: Api,
    client: ClientOptions,
  ) {
    this.#client = client;
    this.maxRetryDelayMs = client.maxRetryDelayMs ?? 30_000;
    this.maxReconnects = client.maxReconnects ?? 10;
  }

  /** `read` takes a successful response, and is part of each attempt. */
  async send<T>(
    call: Call,
    signal: AbortSignal,
    read: (connection: Connection) => Promise<T>,
    maxRetries = call.options.maxRetries ?? this.#client.maxRetries ?? 2,
  ): Promise<T> {
    let mayRenew = Boolean(this.#client.renewToken);
    for (let retries = 0; ;) {
      const { token } = this.#client;
      try {
        return await read(await this.#attempt(call, signal));
      } catch (error) {
        if (!(error instanceof ApiError) || signal.aborted) throw error;
        if (mayRenew && this.#wantsNewToken(error)) {
          mayRenew = false;
          await this.#renew(token);
        } else if (call.isRepeatable && retries < maxRetries && this.mayPass(error)) {
          await sleep(Math.max((error.retryAfter ?? 0) * 1000, this.backoff(retries++)), signal);
        } else {
          throw error;
        }
      }
    }
  }

  socket(call: Call, link: SocketLink): EventSocket {
    return new EventSocket(this.api, this.#client, call, link);
  }

  /** Whether the same request could succeed after a wait that is short enough. */
  mayPass({ status, code, retryAfter = 0 }: ApiError): boolean {
    if (status === undefined) return code !== this.api.ownCodes.aborted;
    if (retryAfter * 1000 > this.maxRetryDelayMs) return false;
    const advice = own(this.api.retries, code ?? "");
    return advice
      ? ["after_delay", "with_backoff"].includes(advice)
      : PASSING_STATUSES.includes(status);
  }

  backoff(failures: number): number {
    const longest = Math.min(FIRST_DELAY_MS * 2 ** failures, this.maxRetryDelayMs);
    return (longest * (1 + Math.random())) / 2;
  }

  #wantsNewToken({ status, code }: ApiError): boolean {
    const advice = own(this.api.retries, code ?? "");
    return advice ? advice === "after_reauth" : status === 401;
  }

  /** Calls that were refused together share one new token. */
  async #renew(refused: string | undefined): Promise<void> {
    const client = this.#client;
    if (client.token !== refused) return;
    const ask = async () => {
      client.token = await client.renewToken?.();
    };
    await (this.#renewal ??= ask().finally(() => (this.#renewal = undefined)));
  }

  async #attempt(call: Call, signal: AbortSignal): Promise<Connection> {
    const connection = await this.#finalConnection(call, signal);
    const { response } = connection;
    warnIfDeprecated(call.operation, response.headers);
    const status = String(response.status);
    const { results = {} } = call.operation;
    if (!(response.ok || status in results || `${status[0]}XX` in results)) {
      throw refusal(this.api, response, await connection.text());
    }
    return connection;
  }

  async #finalConnection(call: Call, signal: AbortSignal): Promise<Connection> {
    const { timeoutMs = (call.operation.timeout ?? TIMEOUT_SECONDS) * 1000 } = this.#client;
    const follows = !Object.values(call.operation.results ?? {}).includes("location");
    let request = outgoing(this.api, this.#client, call);
    let redirect: RequestRedirect = "manual";
    for (let hops = 0; ; hops++) {
      const { url, ...init } = request;
      const connection = new Connection(this.api, call.options.timeoutMs ?? timeoutMs, signal);
      await connection.open(this.#client.fetch ?? fetch, url, { ...init, redirect });
      if (connection.response.type === "opaqueredirect") {
        if (!follows || hops || !isSafeToFollowBlindly(request)) {
          const reason = "it is a redirect that a browser cannot follow safely.";
          throw invalidResponse(this.api, connection.response, reason);
        }
        redirect = "follow";
        continue;
      }
      const next = follows && hops < MAX_REDIRECTS && redirected(request, connection.response);
      if (!next) return connection;
      connection.close();
      request = next;
    }
  }
}
