/** Values on their way to and from JSON. */

import { isFile } from "./files.js";
import { Decimal, mayBeRounded, parseExactly } from "./numbers.js";

export type NoParams = Record<string, never>;
export type Json = Record<string, unknown>;

/**
 * Stands for any tag that is newer than the SDK, so that a `switch` still narrows the known ones.
 * At run time it is the server's own text: read it with `String(...)`.
 */
export type UnknownTag = "(unknown)";

/** A variant that is newer than the SDK. */
export type Unknown<Tag extends string> = Record<Tag, UnknownTag> & Json;

export function isObject(value: unknown): value is Json {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return false;
  return !(value instanceof Decimal) && !isFile(value);
}

export function isNested(value: unknown): value is Json | unknown[] {
  return Array.isArray(value) || isObject(value);
}

/** A key may come from the server, and must not find what every object inherits. */
export function own<T>(table: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return table && Object.hasOwn(table, key) ? table[key] : undefined;
}

export function byStatus<T>(
  table: Readonly<Record<string, T>> | undefined,
  status: number,
): T | undefined {
  return table?.[status] ?? table?.[`${String(status)[0]}XX`] ?? table?.["default"];
}

/** Undefined where there is no way, or it leads nowhere. */
export function at(value: unknown, steps?: readonly (string | number)[]): unknown {
  const inner = (outer: unknown, step: string | number) =>
    typeof outer === "object" && outer ? own(outer as Json, String(step)) : undefined;
  return steps?.reduce(inner, value);
}

/** Assigning to `__proto__` would set the object's prototype. */
export function put(target: Json, key: string, value: unknown): void {
  if (key !== "__proto__") target[key] = value;
  else
    Object.defineProperty(target, key, {
      value,
      enumerable: true,
      writable: true,
      configurable: true,
    });
}

/** A copy as JSON, but for its files and exact numbers. */
export function plain(value: unknown): unknown {
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new TypeError(`${value} cannot be sent.`);
  }
  if (typeof value !== "object") return value;
  if (Array.isArray(value) || value instanceof Set) return Array.from(value, plain);
  if (!isObject(value)) return value;
  if (typeof value["toJSON"] === "function") return plain(value["toJSON"]());
  const copy: Json = {};
  for (const [key, item] of value instanceof Map ? value : Object.entries(value)) {
    if (item !== undefined) put(copy, key, plain(item));
  }
  return copy;
}

export function jsonText(value: unknown): string {
  if (typeof value === "bigint" || value instanceof Decimal) return String(value);
  if (isFile(value)) throw new TypeError("Only a multipart form can hold a file. Pass text.");
  if (Array.isArray(value)) return `[${value.map(jsonText).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  const members = Object.entries(value).map(
    ([k, item]) => `${JSON.stringify(k)}:${jsonText(item)}`,
  );
  return `{${members.join(",")}}`;
}

/** An integer that a number would round becomes a bigint. */
export function jsonOrText(text: string): unknown {
  try {
    return mayBeRounded(text) ? parseExactly(text) : JSON.parse(text);
  } catch {
    return text;
  }
}
