/** OAuth's client credentials grant. */

import { Connection, TIMEOUT_SECONDS } from "./connection.js";
import type { Api, ClientOptions } from "./declarations.js";
import { invalidResponse, statusError } from "./errors.js";
import { escaped } from "./styles.js";
import { isObject, jsonOrText } from "./values.js";

const OAUTH_ERROR = { message: ["error_description"], code: ["error"] };

export interface Grant {
  token: string;
  seconds: number;
}

interface TokenRequest {
  url: string;
  basic: string;
  form: string;
}

export function tokenRequests(api: Api, options: ClientOptions): [string, TokenRequest][] {
  const { baseUrl, clientId, clientSecret, oauthScopes = [], tokenUrl } = options;
  if (!clientId && !clientSecret) return [];
  if (!clientId || !clientSecret) throw new TypeError("clientId and clientSecret go together.");
  const declared = Object.keys(api.tokenUrls);
  const names = declared.length || !tokenUrl ? declared : api.tokenSchemes;
  if (!names.length)
    throw new TypeError("The API declares no OAuth client credentials. Pass tokenUrl.");
  const basic = btoa(`${escaped(clientId)}:${escaped(clientSecret)}`.replaceAll("%20", "+"));
  const fields = new URLSearchParams({ grant_type: "client_credentials" });
  if (oauthScopes.length) fields.set("scope", oauthScopes.join(" "));
  const form = String(fields);
  return names.map((name) => {
    const { href: url, origin } = new URL(tokenUrl || api.tokenUrls[name]!, `${baseUrl}/`);
    const isUsual = api.origin && origin === new URL(api.origin).origin;
    if (!tokenUrl && isUsual && origin !== new URL(baseUrl!).origin) {
      throw new TypeError(
        `The API's token URL, ${url}, is on its usual server and not on ${baseUrl}. ` +
          "Pass tokenUrl, to say where the client's secret may go.",
      );
    }
    return [name, { url, basic, form }];
  });
}

/** It follows no redirect, which would take the secret elsewhere. */
export async function requestToken(
  api: Api,
  { fetch, timeoutMs = TIMEOUT_SECONDS * 1000 }: ClientOptions,
  { url, basic, form }: TokenRequest,
): Promise<Grant> {
  const headers = new Map([
    ["accept", "application/json"],
    ["authorization", `Basic ${basic}`],
    ["content-type", "application/x-www-form-urlencoded"],
  ]);
  const connection = new Connection(api, fetch, timeoutMs);
  await connection.open({ url, method: "POST", headers, body: form });
  const [{ response }, text] = [connection, await connection.text()];
  if (response.status >= 300 || response.status < 200) {
    throw statusError({ ...api, errorFields: [OAUTH_ERROR, ...api.errorFields] }, response, text);
  }
  const body = jsonOrText(text);
  const { access_token: token, expires_in: seconds } = isObject(body) ? body : {};
  if (typeof token !== "string" || !token)
    throw invalidResponse(api, response, "it has no access_token.");
  const life = Number(seconds ?? NaN);
  return { token, seconds: Number.isNaN(life) ? Infinity : life };
}
