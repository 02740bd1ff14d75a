/** Values on their way to and from JSON. */

export type FileInput = Blob | Uint8Array | ArrayBuffer | string;
export type NoParams = Record<string, never>;
export type Json = Record<string, unknown>;

/**
 * Stands for any tag that is newer than the SDK, so that a `switch` still narrows the known ones.
 * At run time it is the server's own text: read it with `String(...)`.
 */
export type UnknownTag = "(unknown)";

/** A variant that is newer than the SDK. */
export type Unknown<Tag extends string> = Record<Tag, UnknownTag> & Json;

export function isFile(value: unknown): value is Blob | Uint8Array | ArrayBuffer {
  return value instanceof Blob || value instanceof ArrayBuffer || ArrayBuffer.isView(value);
}

export function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isFile(value);
}

/** A key may come from the server, and must not find what every object inherits. */
export function own<T>(table: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return table && Object.hasOwn(table, key) ? table[key] : undefined;
}

/** A copy as JSON, but for its files and bigints. */
export function plain(value: unknown): unknown {
  if (Array.isArray(value) || value instanceof Set) return Array.from(value, plain);
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new TypeError(`${value} cannot be sent.`);
  }
  if (!isObject(value)) return value;
  if (typeof value["toJSON"] === "function") return plain(value["toJSON"]());
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  const given = entries.filter(([, item]) => item !== undefined);
  return Object.fromEntries(given.map(([key, item]) => [key, plain(item)]));
}

export function jsonText(value: unknown): string {
  if (typeof value === "bigint") return String(value);
  if (isFile(value)) throw new TypeError("Only a multipart form can hold a file. Pass text.");
  if (Array.isArray(value)) return `[${value.map(jsonText).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  const members = Object.entries(value).map(
    ([k, item]) => `${JSON.stringify(k)}:${jsonText(item)}`,
  );
  return `{${members.join(",")}}`;
}

/** An integer that a number would round becomes a bigint. */
export function parseJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!/[:,[]\s*-?\d{16}|^\s*-?\d{16}/.test(text)) return value;
  const marker = `bigint${Math.random()}:`;
  let isInText = false;
  const marked = text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInText = !isInText;
    const isLong = !isInText && /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
    return isLong ? `"${marker}${token}"` : token;
  });
  return JSON.parse(marked, (_key, item: unknown) =>
    typeof item === "string" && item.startsWith(marker) ? BigInt(item.slice(marker.length)) : item,
  );
}

export function jsonOrText(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}
