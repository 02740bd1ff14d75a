/** What callers choose, and what generated code says about an API and its operations. */

import type { Shape } from "./shapes.js";

type Table<T> = Readonly<Record<string, T>>;

export interface ClientOptions {
  /** The API's origin, such as `https://api.example.com`. */
  baseUrl?: string | undefined;
  /** The bearer token, or the credential of the API's only scheme. */
  token?: string | undefined;
  /** By security scheme. For Basic, `user:password`. */
  credentials?: Table<string>;
  /** Returns a new token when the server refuses the last one. */
  renewToken?: () => string | Promise<string>;
  /** With `clientSecret`, gets and renews tokens by OAuth's client credentials. */
  clientId?: string | undefined;
  clientSecret?: string | undefined;
  oauthScopes?: readonly string[];
  /** In place of the one that the API declares. */
  tokenUrl?: string | undefined;
  /** If false, a response that does not fit its type is returned as it is. */
  validateResponses?: boolean;
  /** Is given a line for each attempt, with no value, header or body in it. */
  log?: ((line: string) => void) | undefined;
  headers?: Table<string>;
  /** The longest wait for the server's next bytes: 60 s, unless the operation has its own. */
  timeoutMs?: number;
  /** 2 by default. */
  maxRetries?: number;
  /** A longer `Retry-After` is thrown instead of waited for. 30 s by default. */
  maxRetryDelayMs?: number;
  /** How often in a row a stream tries to reconnect. 10 by default. */
  maxReconnects?: number;
  /** For a proxy, or to send a browser's cookies. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** Where there is no global one, as on Node 20: the `ws` package's, for example. */
  WebSocket?: new (url: string) => SocketLike;
}

export interface SocketLike {
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "open" | "error" | "close", listener: () => void): void;
  send(text: string): void;
  close(): void;
}

export interface RequestOptions {
  signal?: AbortSignal | undefined;
  /** The longest wait for the server's next bytes. */
  timeoutMs?: number;
  maxRetries?: number;
  /** Chooses among the body's declared media types, or labels bytes or text. */
  contentType?: string;
  /** Takes a stream over the API's socket where it can, and otherwise over SSE. */
  websocket?: boolean;
  /** By a multipart field's name on the wire: the headers of its parts, or of each in turn. */
  partHeaders?: Table<Table<string> | Table<string>[]>;
  /** Called for each attempt with the bytes that are sent, so that it can sign them. */
  headersFromBody?: ((body: Uint8Array) => Table<string> | Promise<Table<string>>) | undefined;
  extraHeaders?: Table<string>;
  extraQuery?: Table<unknown>;
  extraBody?: Table<unknown>;
}

/** The style of a form's field, whether it is exploded, and perhaps its part's media type. */
export type Encodings = Table<readonly [string, boolean, string?]>;

/** What the server may take text for, somewhere in a value. A number is another place's index. */
export interface PlaceFacts {
  /** Absent where it is never in doubt, and empty where the schema names none. */
  types?: readonly string[];
  /** The only strings that are allowed. */
  words?: readonly string[];
  items?: readonly (number | null)[];
  properties?: Table<number | null>;
  others?: number;
  /** The keys that are another parameter's. If it is `closed`, so is any undeclared one. */
  claimed?: readonly string[];
  closed?: boolean;
  /** Whether no keys at all are read as an empty object. */
  required?: boolean;
  /** Whether an empty value is read as none. */
  blank?: boolean;
  /** Whether it may not be left out when it is empty. */
  needed?: boolean;
  /** The members of which that is so. In a `patch`, it is so of all. */
  needs?: readonly string[];
  patch?: boolean;
}

export interface Parameter {
  /** Its key in `params`. Those of the path have none, and come in order. */
  key?: string;
  in: "path" | "query" | "querystring" | "header" | "cookie";
  name: string;
  style?: string;
  explode?: boolean;
  encodings?: Encodings;
  /** The first is the whole value. */
  places?: readonly PlaceFacts[];
  /** Only if a property in it has another name in the SDK. */
  shape?: Shape;
}

export interface Body {
  mediaType: string;
  kind: "json" | "form" | "multipart" | "text" | "binary" | "lines";
  /** Whether its properties are in `params` themselves, rather than under `body`. */
  spread?: boolean;
  required?: boolean;
  encodings?: Encodings;
  places?: readonly PlaceFacts[];
  /** Only if a property in it has another name in the SDK. */
  shape?: Shape;
}

export type Result = "text" | "bytes" | "location" | "nothing" | { json: Shape };

/** `x-pagination`. Its paths are in the SDK's names, and its argument is in the API's. */
export interface Pagination {
  kind: "cursor" | "item_id" | "offset" | "page" | "next_link" | "link_header";
  items?: readonly string[];
  argument?: readonly [location: string, name: string];
  next?: readonly string[];
  hasMore?: readonly string[];
  total?: readonly string[];
  firstPage?: number;
}

/** How the socket's opening message asks for a stream. */
export interface SocketLink {
  path: string;
  typeField: string;
  payloadField: string;
  envelope: Table<unknown>;
  stamps: Table<"id" | "ms" | "time">;
  parameters: Table<string>;
  constants: Table<unknown>;
  tokenField: string;
  cursorField: string;
  hasNumericCursor: boolean;
  ready: string;
  positionField: string;
  event: string;
}

export interface Streaming {
  /** By name. Under `""` is the one for any other name. */
  events: Table<"text" | { json: Shape }>;
  /** Where `stream: true` is sent. */
  switch?: "body" | "query";
  resume?: boolean;
  cursorParameter?: string;
  reconnectEvent?: string;
  cursorField?: string;
  endEvents?: readonly string[];
  endData?: string;
  endless?: boolean;
  socket?: SocketLink;
}

export interface Operation {
  name: string;
  method: string;
  path: string;
  parameters?: readonly Parameter[];
  body?: Body;
  otherBodies?: readonly Body[];
  accept?: string;
  /** By status. Absent for an operation that only streams. */
  results?: Table<Result>;
  /** The JSON bodies of its failures, by status. */
  errors?: Table<Shape>;
  pagination?: Pagination;
  /** A response in JSON Lines, whose items come one by one with `stream: true`. */
  lines?: { mediaType: string; item: Shape; switch?: "body" | "query" };
  stream?: Streaming;
  security?: readonly (readonly string[])[];
  idempotent?: boolean;
  idHeader?: string;
  idField?: readonly string[];
  /** In seconds. */
  timeout?: number;
  deprecation?: { sunset?: string; link?: string };
}

export type Failure =
  | "connection_failed"
  | "request_timeout"
  | "aborted"
  | "invalid_response"
  | "stream_interrupted"
  | "stream_unauthorized";

export interface Api {
  prefixes: readonly string[];
  origin: string | null;
  /** Where each credential goes, and under which name. */
  schemes: Table<readonly [string, string]>;
  tokenSchemes: readonly string[];
  /** For each form of error body, the way to its `message`, `code` and `retry_after`. */
  errorFields: readonly Table<readonly (string | number)[]>[];
  /** The registry's advice, by code. */
  retries: Table<string>;
  ownCodes: Partial<Record<Failure, string>>;
  /** By scheme, where OAuth's client credentials get a token. */
  tokenUrls: Table<string>;
  userAgent: string;
  variablePrefix: string;
  /** By scheme, what follows the prefix in the name of its environment variable. */
  schemeVariables: Table<string>;
  hasDecimals: boolean;
  /** Whether any property has another name in the SDK. */
  hasRenames: boolean;
}
