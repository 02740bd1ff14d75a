/** A call as what `fetch` takes, with its credentials, and as it goes on after a redirect. */

import type { Call } from "./calls.js";
import type { Api, ClientOptions } from "./declarations.js";
import { escaped } from "./styles.js";

export interface Outgoing {
  url: string;
  method: string;
  headers: Headers;
  body: Blob | string | null;
}

const HARMLESS_HEADERS = ["accept", "content-type"];

/** Each UTF-8 byte as a character, which is how a header holds it. */
export function asBytes(text: string): string {
  return String.fromCharCode(...new TextEncoder().encode(text));
}

export function outgoing(api: Api, client: ClientOptions, call: Call): Outgoing {
  const headers = new Headers();
  const set = (name: string, text: string) => {
    if (/[^\t\x20-\x7e\x80-\xff]/.test(text)) {
      throw new TypeError(`The ${name} header holds a character that HTTP cannot carry.`);
    }
    headers.set(name, text);
  };
  const [query, cookies] = [[...call.query], [...call.cookies]];
  for (const [name, text] of Object.entries(client.headers ?? {})) set(name, text);
  for (const [location, key, secret] of credentialsFor(api, client, call)) {
    if (location === "authorization") {
      const scheme = key.replace(/^./, (letter) => letter.toUpperCase());
      set("authorization", `${scheme} ${key === "basic" ? btoa(asBytes(secret)) : secret}`);
    } else if (location === "header") {
      set(key, secret);
    } else {
      (location === "query" ? query : cookies).push(`${key}=${escaped(secret)}`);
    }
  }
  call.headers.forEach((text, name) => set(name, text));
  if (cookies.length) set("cookie", [headers.get("cookie"), ...cookies].filter(Boolean).join("; "));
  const url = client.baseUrl + call.path + (query.length ? `?${query.join("&")}` : "");
  return { url, method: call.operation.method, headers, body: call.content };
}

/** Those of the first alternative that the client has all of. */
export function credentialsFor(
  api: Api,
  client: ClientOptions,
  call: Call,
): [string, string, string][] {
  const tokens = api.tokenSchemes.map((name) => [name, client.token] as const);
  const held = new Map([...tokens, ...Object.entries(client.credentials ?? {})]);
  const met = call.operation.security?.find((names) => names.every((name) => held.get(name)));
  return (met ?? []).map((name) => [...api.schemes[name]!, held.get(name)!.trim()]);
}

/** Undefined if the response is no redirect. Another origin gets none of the caller's headers. */
export function redirected(request: Outgoing, { status, headers }: Response): Outgoing | undefined {
  const location = headers.get("location");
  const isRedirect = [301, 302, 303, 307, 308].includes(status) && location !== null;
  if (!isRedirect || !URL.canParse(location, request.url)) return undefined;
  const url = new URL(location, request.url);
  if (!/^https?:$/.test(url.protocol)) return undefined;
  const isHome = url.origin === new URL(request.url).origin;
  const kept = new Headers();
  request.headers.forEach((text, name) => {
    if (isHome || HARMLESS_HEADERS.includes(name)) kept.set(name, text);
  });
  const next = { ...request, url: url.href, headers: kept };
  if (status === 303 ? request.method === "HEAD" : status > 303 || request.method !== "POST") {
    return next;
  }
  kept.delete("content-type");
  return { ...next, method: "GET", body: null };
}

/**
 * A browser hides where a redirect leads, so it must be asked again and left to follow. It then
 * drops Authorization on the way to another origin, but no other header.
 */
export function isSafeToFollowBlindly(request: Outgoing): boolean {
  let isSafe = ["GET", "HEAD"].includes(request.method);
  request.headers.forEach((_, name) => {
    isSafe &&= ["authorization", "last-event-id", ...HARMLESS_HEADERS].includes(name);
  });
  return isSafe;
}
