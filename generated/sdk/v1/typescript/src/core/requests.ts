/** A call as a request, with its credentials, and as it goes on after a redirect. */

import type { Call } from "./calls.js";
import type { Secrets } from "./credentials.js";
import type { Api, ClientOptions } from "./declarations.js";
import type { Head, Outgoing } from "./exchange.js";
import { StreamedBody } from "./files.js";
import { escaped, isToken } from "./styles.js";

const HARMLESS_HEADERS = ["accept", "content-type"];

/** Each UTF-8 byte as a character, which is how a header holds it. */
export function asBytes(text: string): string {
  return String.fromCharCode(...new TextEncoder().encode(text));
}

/** Whether it follows a link to another origin, which gets no credential or header of the caller's. */
export function isCrossOrigin({ baseUrl }: ClientOptions, { link }: Call): boolean {
  return link !== undefined && link.origin !== new URL(baseUrl!).origin;
}

export function outgoing(api: Api, client: ClientOptions, call: Call, secrets: Secrets): Outgoing {
  const { link, operation } = call;
  if (link && isCrossOrigin(client, call)) {
    const headers = new Map([["accept", operation.accept ?? "application/json"]]);
    return { url: link.href, method: "GET", headers, body: null };
  }
  const headers = new Map<string, string>();
  const set = (name: string, text: string) => {
    if (!isToken(name)) throw new TypeError(`A header cannot be called ${name}.`);
    if (/[^\t\x20-\x7e\x80-\xff]/.test(text)) {
      throw new TypeError(`The ${name} header holds a character that HTTP cannot carry.`);
    }
    headers.set(name.toLowerCase(), text);
  };
  const [query, cookies] = [link ? [] : [...call.query], [...call.cookies]];
  for (const [name, text] of Object.entries(client.headers ?? {})) set(name, text);
  for (const [name, secret] of secrets) {
    const [location, key] = api.schemes[name]!;
    if (location === "authorization") {
      const scheme = key.replace(/^./, (letter) => letter.toUpperCase());
      set("authorization", `${scheme} ${key === "basic" ? btoa(asBytes(secret)) : secret}`);
    } else if (location === "header") {
      set(key, secret);
    } else if (location !== "query" || !link?.searchParams.has(key)) {
      (location === "query" ? query : cookies).push(`${key}=${escaped(secret)}`);
    }
  }
  call.headers.forEach((text, name) => set(name, text));
  if (cookies.length) set("cookie", [headers.get("cookie"), ...cookies].filter(Boolean).join("; "));
  if (link) {
    const search = [link.search.slice(1), ...query].filter(Boolean).join("&");
    return {
      url: link.origin + link.pathname + (search && `?${search}`),
      method: "GET",
      headers,
      body: null,
    };
  }
  const url = client.baseUrl + call.path + (query.length ? `?${query.join("&")}` : "");
  return { url, method: operation.method, headers, body: call.content };
}

/** Undefined if the response is no redirect. Another origin gets none of the caller's headers. */
export function redirected(request: Outgoing, { status, headers }: Head): Outgoing | undefined {
  const location = headers.get("location");
  const isRedirect = [301, 302, 303, 307, 308].includes(status) && location !== null;
  if (!isRedirect || !URL.canParse(location, request.url)) return undefined;
  const url = new URL(location, request.url);
  if (!/^https?:$/.test(url.protocol)) return undefined;
  const isSameOrigin = url.origin === new URL(request.url).origin;
  const kept = new Map<string, string>();
  request.headers.forEach((text, name) => {
    if (isSameOrigin || HARMLESS_HEADERS.includes(name)) kept.set(name, text);
  });
  const next = { ...request, url: url.href, headers: kept };
  if (status === 303 ? request.method === "HEAD" : status > 303 || request.method !== "POST") {
    return request.body instanceof StreamedBody ? undefined : next;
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
