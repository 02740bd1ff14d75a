/** OpenAPI's serialization styles. Values are escaped before delimiters are added. */

import type { Encodings } from "./declarations.js";
import { isObject, jsonText, own } from "./values.js";

export type Pair = [name: string, text: string];
type Escape = (text: string) => string;

export const DELIMITERS: Record<string, string> = { spaceDelimited: " ", pipeDelimited: "|" };

export function escaped(text: string): string {
  if (/^[\w.~-]*$/.test(text)) return text;
  const percent = (sign: string) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text).replace(/[!'()*]/g, percent);
}

/** Whether HTTP allows it as the name of a header or a cookie. */
export function isToken(name: string): boolean {
  return /^[\w!#$%&'*+.^`|~-]+$/.test(name);
}

export function encodingOf(encodings: Encodings | undefined, field: string): Encodings[string] {
  return own(encodings, field) ?? ["form", true];
}

/** A null is spelled out, since an empty piece would be read as text. */
export function pieceOf(value: unknown): string {
  return typeof value === "string" ? value : jsonText(value);
}

export function listed(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [value];
}

export function pieces(value: unknown, escape: Escape = String): string[] {
  const items = isObject(value) ? Object.entries(value).flat() : listed(value);
  return items.map((item) => escape(pieceOf(item)));
}

/** For a path or a header. */
export function asText(
  name: string,
  value: unknown,
  style = "",
  explode = false,
  escape = escaped,
) {
  if (style === "json") {
    const ascii = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
    return escape(jsonText(value).replace(/[^ -~]/g, ascii));
  }
  if (style === "matrix") {
    const pairs = asPairs(name, value, "form", explode);
    return pairs.map(([key, text]) => `;${key}=${text}`).join("");
  }
  const start = style === "label" ? "." : "";
  const inner: Escape = explode && start ? (text) => escape(text).replaceAll(".", "%2E") : escape;
  const texts =
    explode && isObject(value)
      ? Object.entries(value).map(([key, item]) => `${inner(key)}=${inner(pieceOf(item))}`)
      : pieces(value, inner);
  return start + texts.join((explode && start) || ",");
}

/** For a query, a cookie or a form. */
export function asPairs(
  name: string,
  value: unknown,
  style = "",
  explode = false,
  escape = escaped,
): Pair[] {
  if (style === "json") return [[escape(name), escape(jsonText(value))]];
  if (typeof value !== "object") return [[escape(name), escape(pieceOf(value))]];
  if (style === "deepObject" && (isObject(value) || Array.isArray(value))) {
    return Object.entries(value).flatMap(([key, item]) =>
      asPairs(`${name}[${key}]`, item, style, explode, escape),
    );
  }
  const delimiter = style in DELIMITERS ? escape(DELIMITERS[style]!) : ",";
  if (!explode) return [[escape(name), pieces(value, escape).join(delimiter)]];
  return Object.entries(isObject(value) ? value : { [name]: value }).flatMap(([key, item]) =>
    pieces(listed(item), escape).map((text): Pair => [escape(key), text]),
  );
}

export function joined(pairs: Pair[]): string[] {
  return pairs.map((pair) => pair.join("="));
}
