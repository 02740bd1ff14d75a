/** A method's arguments as the parts of a request. Every attempt sends the same ones. */

import { checkParameter, isPadded, Place, withoutNulls } from "./ambiguities.js";
import { chosenBody, encoded, formText } from "./bodies.js";
import { forWire } from "./conversions.js";
import type { Body, Operation, Parameter, RequestOptions } from "./declarations.js";
import { type Content, StreamedBody } from "./files.js";
import { fillIds, newId } from "./ids.js";
import { asPairs, asText, escaped, isToken, joined } from "./styles.js";
import { isObject, type Json, plain } from "./values.js";

/** How a later page is asked for. */
export type NextPage = { link: URL } | { value: unknown };

export class Call {
  readonly isStream: boolean;
  readonly path: string;
  /** Names are in lower case. */
  readonly headers = new Map<string, string>();
  readonly cookies: string[] = [];
  /** The parameters that were given, by name, but for `Last-Event-ID`. */
  readonly values = new Map<string, unknown>();
  query: string[] = [];
  content: Content | null = null;
  isRepeatable: boolean;
  /** Whether the response's body is handed over as a stream of bytes. */
  wantsBytes = false;
  /** The value of the argument that says which page is wanted. */
  position: unknown;
  /** A page's URL, which takes the place of the path, the query and the body. */
  readonly link: URL | undefined;
  readonly #variables = new Map<string, string>();
  readonly #positional: unknown[];
  readonly #params: Json;

  constructor(
    readonly operation: Operation,
    positional: unknown[],
    params: object,
    readonly options: RequestOptions,
    private readonly nextPage?: NextPage,
  ) {
    const declared = chosenBody(operation, options.contentType);
    // JSON Lines are copied one by one, as they are sent.
    const lines = declared?.kind === "lines" && { body: (params as Json)["body"] };
    this.#params = {
      ...(plain(lines ? { ...params, body: undefined } : params) as Json),
      ...lines,
    };
    this.#positional = positional.map(plain);
    this.link = nextPage && "link" in nextPage ? nextPage.link : undefined;
    const rest = new Map(Object.entries(this.#params));
    const take = (key: string) => [rest.get(key), rest.delete(key)][0];
    const streaming = operation.stream ?? operation.lines;
    this.isStream = Boolean(streaming && (take("stream") || !operation.results));
    this.isRepeatable = operation.idempotent ?? false;
    const streamType = operation.lines?.mediaType ?? "text/event-stream";
    const accept = this.isStream ? streamType : (operation.accept ?? "application/json");
    this.headers.set("accept", accept);
    operation.parameters?.forEach((parameter, index) => {
      const given = parameter.key === undefined ? this.#positional[index] : take(parameter.key);
      this.#add(
        parameter,
        this.#paged(parameter.in, parameter.name, forWire(given, parameter.shape)),
      );
    });
    const [template = "", selector] = operation.path.split("?");
    this.path = template.includes("{")
      ? template
          .split("/")
          .map((part) => this.#segment(part))
          .join("/")
      : template;
    const fixed = selector && Object.fromEntries(new URLSearchParams(selector));
    for (const [name, value] of Object.entries({ ...fixed, ...options.extraQuery })) {
      this.setQuery(name, this.#paged("query", name, value));
    }
    const flagged = this.isStream && streaming?.switch;
    if (flagged === "query") this.setQuery("stream", true);
    let body = declared && !declared.spread ? take("body") : undefined;
    if (declared?.spread) {
      body = rest.size || declared.required ? Object.fromEntries(rest) : undefined;
    } else if (rest.size) {
      throw new TypeError(`${operation.name}() has no parameter ${[...rest.keys()].join(", ")}.`);
    }
    const extraBody = { ...(flagged === "body" && { stream: true }), ...options.extraBody };
    if (!this.link) this.#addBody(declared, body, extraBody);
    for (const [name, text] of Object.entries(options.extraHeaders ?? {})) {
      this.headers.set(name.toLowerCase(), text);
    }
    if (operation.idHeader) {
      const name = operation.idHeader.toLowerCase();
      this.headers.set(name, (nextPage ? undefined : this.headers.get(name)) ?? newId());
      this.isRepeatable = true;
    }
    if (this.link) this.isRepeatable = true;
  }

  /** The same call for another page. It is a new request, so it has new idempotency ids. */
  forPage(nextPage: NextPage): Call {
    return new Call(this.operation, this.#positional, this.#params, this.options, nextPage);
  }

  async deriveHeaders(derive: NonNullable<RequestOptions["headersFromBody"]>): Promise<void> {
    if (this.content instanceof StreamedBody) {
      throw new TypeError("headersFromBody needs a body that can be read twice, not a stream.");
    }
    const bytes = new Uint8Array(await new Blob([(this.content ?? "") as BlobPart]).arrayBuffer());
    for (const [name, text] of Object.entries(await derive(bytes))) {
      this.headers.set(name.toLowerCase(), text);
    }
  }

  setQuery(name: string, value: unknown): void {
    this.query = this.query.filter((pair) => !pair.startsWith(`${escaped(name)}=`));
    if (value != null) this.query.push(...joined(asPairs(name, plain(value), "form", true)));
  }

  /** What to send for an argument, which may be the one that says which page is wanted. */
  #paged(location: string, name: string, given: unknown): unknown {
    const argument = this.operation.pagination?.argument;
    if (argument?.[0] !== location || argument[1] !== name) return given;
    return (this.position =
      this.nextPage && "value" in this.nextPage ? this.nextPage.value : given);
  }

  #add(parameter: Parameter, given: unknown): void {
    if (given == null) return;
    const { in: location, name, style, explode, encodings } = parameter;
    const value = withoutNulls(given, new Place(parameter.places), encodings, style);
    checkParameter(parameter, value);
    if (name.toLowerCase() !== "last-event-id") this.values.set(name, value);
    if (location === "path") {
      this.#variables.set(name, asText(name, value, style, explode));
    } else if (location === "header") {
      this.headers.set(name.toLowerCase(), asText(name, value, style, explode, String));
    } else if (location === "query") {
      this.query.push(...joined(asPairs(name, value, style, explode)));
    } else if (location === "cookie") {
      const escape = style === "cookie" ? cookieSafe : escaped;
      const pairs = asPairs(name, value, style, explode, escape);
      if (!pairs.every(([key]) => isToken(key))) {
        throw new TypeError(`A key of ${name} cannot be a cookie's name.`);
      }
      this.cookies.push(...joined(pairs));
    } else {
      const isForm = isObject(value) && style !== "json";
      this.query.push(isForm ? formText(value, encodings) : asText(name, value, style, explode));
    }
  }

  #segment(template: string): string {
    const method = `${this.operation.name}()`;
    const segment = template.replace(/\{(\+?)([^{}]+)\}/g, (_, spans: string, name: string) => {
      const text = this.#variables.get(name);
      if (!text) throw new TypeError(`${method} needs a value for ${name}.`);
      if (!spans) return text;
      const segments = text.replaceAll("%2F", "/");
      if (/^\/|(^|\/)\.\.?(\/|$)/.test(segments)) {
        throw new TypeError(`${name} cannot start with a slash, or have . or .. as a segment.`);
      }
      return segments;
    });
    // However it is escaped, a URL takes this for a step to another path.
    if (/^(\.|%2e){1,2}$/i.test(segment)) {
      throw new TypeError(`${method} cannot send "${segment}" as ${template}: no URL can hold it.`);
    }
    return segment;
  }

  #addBody(body: Body | undefined, given: unknown, extra: Json): void {
    const { idField, name, pagination } = this.operation;
    let value = body?.kind === "lines" ? given : forWire(given, body?.shape);
    if (Object.keys(extra).length) {
      if (!body || !(value === undefined || isObject(value))) {
        throw new TypeError(`${name}() sends no object to add extraBody to.`);
      }
      value = { ...value, ...(plain(extra) as Json) };
    }
    if (pagination?.argument?.[0] === "body") {
      const [, key] = pagination.argument;
      const position = this.#paged("body", key, isObject(value) ? value[key] : undefined);
      if (this.nextPage) value = { ...(value as Json), [key]: position };
    }
    if (!body || value === undefined) return;
    if (idField && fillIds(value, idField, Boolean(this.nextPage))) this.isRepeatable = true;
    const [contentType, content] = encoded(body, value, this.options);
    this.headers.set("content-type", contentType);
    this.content = content;
  }
}

function cookieSafe(text: string): string {
  if (!/;|^"/.test(text) && !isPadded(text)) return text;
  throw new TypeError(
    "A cookie that is sent unescaped cannot hold a semicolon, start with a quote, " +
      "or have spaces around it.",
  );
}
