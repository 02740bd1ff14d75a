/** A client's credentials: given, from the environment, or fetched with OAuth, and their renewal. */

import type { Api, ClientOptions, Operation } from "./declarations.js";
import { type Grant, requestToken, tokenRequests } from "./oauth.js";
import { variable } from "./platform.js";
import { sleep } from "./waiting.js";

/** A token is replaced this long before it expires, or halfway if it is short-lived. */
const MARGIN_SECONDS = 60;

/** The secrets of one request, by scheme. */
export type Secrets = ReadonlyMap<string, string>;

/** Calls that want a new value together share one request for it. */
class Token {
  staleAt = Infinity;
  renewal: Promise<void> | undefined;

  constructor(
    public value: string | undefined,
    private readonly ask: () => Promise<Grant>,
  ) {}

  renew(): Promise<void> {
    const ask = async () => {
      const askedAt = Date.now();
      const { token, seconds } = await this.ask();
      this.value = token;
      this.staleAt = askedAt + Math.max(seconds - MARGIN_SECONDS, seconds / 2) * 1000;
    };
    return (this.renewal ??= ask().finally(() => (this.renewal = undefined)));
  }
}

export class Credentials {
  readonly #given: Map<string, string>;
  readonly #own: Token;
  readonly #canRenew: boolean;
  /** OAuth's, by scheme. */
  readonly #granted = new Map<string, Token>();

  constructor(
    private readonly api: Api,
    options: ClientOptions,
  ) {
    const chosen = isGiven(api, options)
      ? options
      : { ...options, ...fromEnvironment(api, options) };
    const { token, credentials = {}, renewToken } = chosen;
    const known = Object.keys(api.schemes);
    const unknown = Object.keys(credentials).find((name) => !known.includes(name));
    if (unknown) throw new TypeError(`${unknown} is not one of the API's schemes: ${known}.`);
    if (token && !api.tokenSchemes.length) {
      throw new TypeError(`Pass credentials by scheme instead of token: ${known}.`);
    }
    this.#given = new Map(Object.entries(credentials));
    this.#own = new Token(token, async () => ({ token: await renewToken!(), seconds: Infinity }));
    this.#canRenew = Boolean(renewToken);
    const byUrl = new Map<string, Token>();
    for (const [name, request] of tokenRequests(api, chosen)) {
      const ask = () => requestToken(api, options, request);
      const granted = byUrl.get(request.url) ?? new Token(undefined, ask);
      byUrl.set(request.url, granted);
      this.#granted.set(name, granted);
    }
  }

  /** Of the first alternative that is complete, or else the first that OAuth completes. */
  of({ security = [] }: Operation): Secrets | Promise<Secrets> {
    const secrets = (names: readonly string[]) =>
      new Map(
        names.map((name) => [name, (this.#fixed(name) || this.#granted.get(name)!.value!).trim()]),
      );
    const met = security.find((names) => names.every((name) => this.#fixed(name)));
    if (met) return secrets(met);
    const names =
      security.find((own) => own.every((name) => this.#fixed(name) || this.#granted.has(name))) ??
      [];
    const tokens = names
      .filter((name) => !this.#fixed(name))
      .map((name) => this.#granted.get(name)!);
    const stale = tokens.filter(({ value, staleAt }) => !value || staleAt <= Date.now());
    if (!stale.length) return secrets(names);
    return Promise.all(stale.map((token) => token.renew())).then(() => secrets(names));
  }

  /** The one that was given, or that `renewToken` last gave. */
  get token(): string | undefined {
    return this.#own.value;
  }

  /** Whether another attempt would have another token. `token` is as it was for the refused one. */
  async renew(refused: Secrets, token: string | undefined, timeoutMs: number): Promise<boolean> {
    const granted = [...refused].filter(([name]) => this.#granted.has(name) && !this.#fixed(name));
    for (const [name, secret] of granted) {
      const own = this.#granted.get(name)!;
      if (own.value?.trim() === secret) own.staleAt = 0;
    }
    if (granted.length) return true;
    if (!this.#canRenew || this.token !== token) return this.#canRenew;
    const { renewal } = this.#own;
    if (!renewal) return this.#own.renew().then(() => true);
    // This call may be one that `renewToken` made, which would wait for itself for ever.
    const timer = new AbortController();
    const late = sleep(timeoutMs, timer.signal).then(() => false);
    return Promise.race([renewal.then(() => true), late]).finally(() => timer.abort());
  }

  #fixed(name: string): string | undefined {
    return this.#given.get(name) ?? (this.api.tokenSchemes.includes(name) ? this.token : undefined);
  }
}

/** Any credential that is given, even as a header, switches off all of the environment's. */
function isGiven(api: Api, options: ClientOptions): boolean {
  const { token, credentials = {}, clientId, clientSecret, headers = {} } = options;
  const carriers = Object.values(api.schemes).map(([location, key]) =>
    location === "header" ? key.toLowerCase() : location,
  );
  const hasHeader = Object.keys(headers).some((name) =>
    ["authorization", ...carriers].includes(name.toLowerCase()),
  );
  return (
    (token ?? clientId ?? clientSecret) !== undefined ||
    Object.keys(credentials).length > 0 ||
    hasHeader
  );
}

function fromEnvironment(api: Api, { tokenUrl }: ClientOptions): ClientOptions {
  const read = (name: string) => variable(api.variablePrefix, name);
  const byScheme = Object.entries(api.schemeVariables)
    // Held by scheme as well, the token would outlast its renewal.
    .filter(([scheme, name]) => name !== "TOKEN" || !api.tokenSchemes.includes(scheme))
    .map(([scheme, name]) => [scheme, read(name)]);
  const hasOAuth = tokenUrl || Object.keys(api.tokenUrls).length;
  return {
    token: api.tokenSchemes.length ? read("TOKEN") : undefined,
    credentials: Object.fromEntries(byScheme.filter(([, secret]) => secret)),
    ...(hasOAuth && { clientId: read("CLIENT_ID"), clientSecret: read("CLIENT_SECRET") }),
  };
}
