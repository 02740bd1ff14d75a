/** Walks the pages of a list. A page stays the plain value that the server sent. */

import type { Call, NextPage } from "./calls.js";
import type { ApiPromise } from "./client.js";
import type { Api } from "./declarations.js";
import { invalidResponse } from "./errors.js";
import type { Head } from "./exchange.js";
import { at } from "./values.js";

/** Iterating it gives every item from here on, and asks for a page only when it is needed. */
export interface Pages<Body, Item> extends AsyncIterable<Item> {
  /** This page, and then each later one. */
  iterPages(): AsyncGenerator<Page<Body, Item>, void>;
}

export type Page<Body, Item> = Body extends object ? Body & Pages<Body, Item> : Body;

export interface PagePromise<Body, Item> extends ApiPromise<Page<Body, Item>>, Pages<Body, Item> {}

interface Fetched {
  call: Call;
  data: unknown;
  head: Head;
}

/** What the next page is worked out from. */
interface Position extends Fetched {
  count: number;
  hasMore: unknown;
  next: unknown;
  total: unknown;
}

type Fetch = (call: Call) => Promise<[unknown, Head]>;
type AnyPages = Pages<unknown, unknown>;

/** What it adds is not enumerable, so JSON and comparisons do not see it. */
export function asPage(first: Fetched, api: Api, fetch: Fetch): void {
  if (typeof first.data !== "object" || !first.data) return;
  const start = withPosition(first);
  async function* walk(): AsyncGenerator<Fetched> {
    const seen = new Set([String(first.call.position ?? first.head.url)]);
    for (let page = start; ;) {
      yield page;
      const nextPage = pageAfter(page, api);
      if (!nextPage) return;
      const position = String("link" in nextPage ? nextPage.link : nextPage.value);
      if (seen.has(position))
        throw invalidResponse(api, page.head, "it leads back to an earlier page.");
      seen.add(position);
      const call = page.call.forPage(nextPage);
      const [data, head] = await fetch(call);
      asPage((page = withPosition({ call, data, head })), api, fetch);
    }
  }
  const pages: AnyPages = {
    async *iterPages() {
      for await (const { data } of walk()) yield data;
    },
    async *[Symbol.asyncIterator]() {
      // A copy, since `yield*` would take a page that is itself the list for another walk.
      for await (const page of walk()) yield* itemsOf(page).slice();
    },
  };
  for (const key of ["iterPages", Symbol.asyncIterator] as const) {
    if (!Object.hasOwn(first.data, key))
      Object.defineProperty(first.data, key, { value: pages[key] });
  }
}

/** For a call that has not been awaited. An answer with no body has no pages. */
export function asPages(result: Promise<unknown>): AnyPages {
  const first = result as Promise<Partial<AnyPages> | undefined>;
  return {
    async *iterPages() {
      yield* (await first)?.iterPages?.() ?? [];
    },
    async *[Symbol.asyncIterator]() {
      const page = await first;
      if (page?.[Symbol.asyncIterator]) yield* page as AnyPages;
    },
  };
}

function itemsOf({ call, data }: Fetched): unknown[] {
  const items = at(data, call.operation.pagination?.items ?? []);
  return Array.isArray(items) ? items : [];
}

/** Read as the page arrives, since the caller may then change its items. */
function withPosition(page: Fetched): Position {
  const { kind, next, hasMore, total } = page.call.operation.pagination!;
  const [{ data }, items] = [page, itemsOf(page)];
  return {
    ...page,
    count: items.length,
    hasMore: at(data, hasMore),
    next: at(kind === "item_id" ? items.at(-1) : data, next),
    total: at(data, total),
  };
}

function pageAfter(page: Position, api: Api): NextPage | undefined {
  const nextPage = page.hasMore === false ? undefined : nextPageOf(page, api);
  if (nextPage || page.hasMore !== true) return nextPage;
  throw invalidResponse(api, page.head, "it says that there is more, but leads to no next page.");
}

function nextPageOf(
  { call, head, count, hasMore, next, total }: Position,
  api: Api,
): NextPage | undefined {
  const { kind, firstPage = 1 } = call.operation.pagination!;
  if (kind === "next_link" || kind === "link_header") {
    const text = kind === "next_link" ? next : nextLink(head.headers.get("link") ?? "");
    if (typeof text !== "string" || !text) return undefined;
    const link = URL.canParse(text, head.url) ? new URL(text, head.url) : undefined;
    if (link && /^https?:$/.test(link.protocol)) return { link };
    throw invalidResponse(api, head, "its next link is no HTTP URL.");
  }
  if (kind === "cursor" || kind === "item_id") {
    if (next != null && next !== "") return { value: next };
    if (kind === "cursor" || !count) return undefined;
    throw invalidResponse(api, head, "its last item has no id to go on from.");
  }
  const start = kind === "page" ? firstPage : 0;
  const value = Number(call.position ?? start) + (kind === "page" ? 1 : count);
  const isLast = hasMore !== true && value - start >= Number(total ?? Infinity);
  return count && !isLast ? { value } : undefined;
}

function nextLink(header: string): string | undefined {
  for (const [, target, parameters = ""] of header.matchAll(/<([^<>]*)>((?:"[^"]*"|[^"<])*)/g)) {
    const pairs = [...parameters.matchAll(/;\s*([\w*-]+)\s*=\s*(?:"([^"]*)"|([^\s;,]*))/g)];
    const [, , quoted, bare] = pairs.find(([, name]) => name?.toLowerCase() === "rel") ?? [];
    if ((quoted ?? bare)?.toLowerCase().split(/\s+/).includes("next")) return target;
  }
  return undefined;
}
