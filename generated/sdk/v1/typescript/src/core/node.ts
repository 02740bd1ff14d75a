/** A request through Node's `http` module, which takes a fraction of the time of its `fetch`. */

import type { Exchange, Head, Outgoing } from "./exchange.js";
import { StreamedBody } from "./files.js";
import { process } from "./platform.js";

// The little that is used of Node's own types, so that building the SDK needs none.
interface NodeStream {
  on(event: string, listener: (value: never) => void): this;
  destroy(): void;
}
interface Readable extends NodeStream {
  readableEnded: boolean;
  read(): Uint8Array | null;
}
interface Incoming extends Readable {
  statusCode: number;
  statusMessage: string;
  headers: Record<string, string | string[]>;
}
interface Sending extends NodeStream {
  writableFinished: boolean;
  end(data?: string, encoding?: string): void;
}
interface Builtins {
  http: { Agent: new (options: object) => object; request(options: object): Sending };
  https: Builtins["http"];
  buffer: { Buffer: { from(text: string): { toString(encoding: string): string } } };
  stream: { pipeline<T>(source: unknown, target: T, done: (error?: Error) => void): T };
  zlib: Record<string, () => Readable>;
}

/** Under the five seconds after which many servers close an idle connection. */
const IDLE_MS = 4000;
const MAX_CODINGS = 5;
const DECODERS = new Map([
  ["gzip", "createUnzip"],
  ["x-gzip", "createUnzip"],
  ["deflate", "createUnzip"],
  ["br", "createBrotliDecompress"],
]);
const loaded: Partial<Builtins> = {};
const agents: { http?: object; https?: object } = {};
let nodesFetch: unknown;
let plainAgent: object | undefined;

function builtin<Name extends keyof Builtins>(name: Name): Builtins[Name] {
  return (loaded[name] ??= process!.getBuiltinModule!(name) as Builtins[Name]);
}

/** Not if the program has put a mock, a proxy or its own settings behind `fetch`. */
export function mayUseNodeHttp(): boolean {
  if (!process?.getBuiltinModule || !isNodesOwn(globalThis.fetch)) return false;
  const dispatcher: object | undefined = Reflect.get(
    globalThis,
    Symbol.for("undici.globalDispatcher.1"),
  );
  if (dispatcher !== plainAgent && dispatcher && isPlainAgent(dispatcher)) plainAgent = dispatcher;
  return !dispatcher || dispatcher === plainAgent;
}

/** Like the one that undici makes for itself. If its fields ever change, `fetch` is used. */
function isPlainAgent(agent: object): boolean {
  const field = (name: string) =>
    Reflect.get(
      agent,
      Object.getOwnPropertySymbols(agent).find((key) => key.description === name)!,
    );
  const options: object | undefined = field("options");
  return (
    agent.constructor.name === "Agent" &&
    Reflect.get(agent, "dispatch") === Object.getPrototypeOf(agent).dispatch &&
    field("factory")?.name === "defaultFactory" &&
    options !== undefined &&
    Object.values(options).every((value) => value === undefined || value === Infinity)
  );
}

function isNodesOwn(send: unknown): boolean {
  if (send !== nodesFetch && String(send).includes("internal/deps/undici")) nodesFetch = send;
  return send === nodesFetch;
}

export class NodeExchange implements Exchange {
  #sending: Sending | undefined;
  #body!: Readable;
  #failure: Error | undefined;
  #wake = () => {};
  readonly #fail = (error?: Error) => {
    this.#failure ??= error;
    this.#wake();
  };

  async open(request: Outgoing, onProgress: () => void): Promise<Head> {
    let incoming: Incoming | undefined;
    this.#sending = this.#send(request, onProgress)
      .on("error", (error: Error) => incoming || this.#fail(error))
      .on("response", (response: Incoming) => {
        incoming = response.on("error", this.#fail);
        this.#wake();
      });
    while (!incoming) await this.#nextActivity();
    const { statusCode: status, statusMessage: statusText, headers } = incoming;
    const hasBody = request.method !== "HEAD" && status !== 204 && status !== 304;
    const isEmpty = !hasBody || headers["content-length"] === "0";
    const codings = isEmpty ? [] : String(headers["content-encoding"]).toLowerCase().split(",");
    this.#body = incoming;
    for (const coding of codings.reverse().slice(0, MAX_CODINGS)) {
      const decoder = DECODERS.get(coding.trim());
      if (!decoder) break;
      this.#body = builtin("stream").pipeline(this.#body, builtin("zlib")[decoder]!(), this.#fail);
    }
    const wake = () => this.#wake();
    this.#body.on("readable", wake).on("end", wake).on("error", this.#fail);
    return { status, statusText, url: request.url, headers: new NodeHeaders(headers) };
  }

  async chunk(): Promise<Uint8Array | undefined> {
    for (let chunk; !this.#body.readableEnded; await this.#nextActivity()) {
      if ((chunk = this.#body.read())) return chunk;
    }
    // A server may answer without reading all that it is sent.
    if (!this.#sending?.writableFinished) this.close();
    return undefined;
  }

  close(): void {
    this.#sending?.destroy();
    this.#fail(new Error("The connection was closed."));
  }

  #send({ url, method, headers: given, body }: Outgoing, onProgress: () => void): Sending {
    const { protocol, hostname, port, pathname, search } = new URL(url);
    const scheme = protocol === "https:" ? "https" : "http";
    const { Agent, request } = builtin(scheme);
    const agent = (agents[scheme] ??= new Agent({ keepAlive: true, timeout: IDLE_MS }));
    const headers: Record<string, string | number> = {};
    if (!given.has("range")) headers["accept-encoding"] = "gzip";
    given.forEach((text, name) => (headers[name] = text));
    const host = hostname.startsWith("[") ? hostname.slice(1, -1) : hostname;
    const options = { host, port, path: pathname + search, method, headers, agent };
    if (body === null || typeof body === "string") {
      // As a character for each byte, like the headers, so that both go in one write.
      const bytes = body && builtin("buffer").Buffer.from(body).toString("latin1");
      if (bytes !== null) headers["content-length"] = bytes.length;
      const sending = request(options);
      sending.end(bytes ?? undefined, "latin1");
      return sending;
    }
    if (body instanceof Blob) headers["content-length"] = body.size;
    else if (!given.has("content-length")) headers["transfer-encoding"] = "chunked";
    const streamed = body instanceof Blob ? new StreamedBody([body]) : body;
    const sending = request(options);
    return builtin("stream").pipeline(streamed.chunks(onProgress), sending, () => {
      if (streamed.failure) this.#fail(streamed.failure as Error);
    });
  }

  #nextActivity(): Promise<void> {
    if (this.#failure) throw this.#failure;
    return new Promise((resolve) => (this.#wake = resolve));
  }
}

/** Stands in for `Headers`, whose first use loads all of `fetch`. */
class NodeHeaders {
  constructor(private readonly all: Incoming["headers"]) {}

  get(name: string): string | null {
    return this.all[name]?.toString() ?? null;
  }

  *[Symbol.iterator](): Iterator<[string, string]> {
    for (const [name, texts] of Object.entries(this.all)) {
      for (const text of [texts].flat()) yield [name, text];
    }
  }
}
