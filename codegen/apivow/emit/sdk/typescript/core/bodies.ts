/** Request bodies, of every media type. */

import type { Body } from "./declarations.js";
import { asPairs, joined, listed, textOf } from "./styles.js";
import { isFile, isObject, type Json, jsonText, own } from "./values.js";

const BYTES = "application/octet-stream";

/** `crypto.randomUUID` is missing on pages that are not served over HTTPS. */
export function newId(): string {
  const digit = () => crypto.getRandomValues(new Uint8Array(1))[0]! % 16;
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => digit().toString(16));
}

/** Adds each idempotency id that is missing. False if there is no place for one. */
export function fillIds(value: unknown, [step = "", ...rest]: readonly string[]): boolean {
  if (step === "*") return Array.isArray(value) && value.every((each) => fillIds(each, rest));
  if (!isObject(value)) return false;
  if (rest.length) return fillIds(value[step], rest);
  value[step] ??= newId();
  return true;
}

/** The Content-Type, and content that can be sent more than once. */
export function encoded(body: Body, value: unknown, contentType?: string): [string, Blob | string] {
  const declared = contentType ?? (body.mediaType.includes("*") ? "" : body.mediaType);
  switch (body.kind) {
    case "json":
      return [declared || "application/json", jsonText(value)];
    case "text":
      return [contentType ?? `${declared || "text/plain"}; charset=utf-8`, textOf(value)];
    case "form":
      return [declared, formText(value as Json, body.encodings)];
    case "multipart": {
      // FormData would change the line ends in text, and cannot mark a part as JSON.
      const boundary = newId();
      const all = parts(value as Json, body).flatMap((each) => [`--${boundary}\r\n`, each]);
      return [`${body.mediaType}; boundary=${boundary}`, new Blob([...all, `--${boundary}--\r\n`])];
    }
    case "binary":
      if (!isFile(value) && typeof value !== "string") {
        throw new TypeError("A file must be a Blob, a Uint8Array, an ArrayBuffer or text.");
      }
      return [declared || typeOf(value), new Blob([value as BlobPart])];
  }
}

export function formText(value: Json, encodings?: Body["encodings"]): string {
  const pairs = Object.entries(value).flatMap(([name, item]) => {
    const [style, explode] = own(encodings, name) ?? [isObject(item) ? "json" : "form", true];
    return asPairs(name, item, style, explode);
  });
  return joined(pairs).join("&");
}

function typeOf(file: unknown): string {
  return (file instanceof Blob && file.type) || BYTES;
}

function parts(value: Json, body: Body): Blob[] {
  return Object.entries(value).flatMap(([name, item]) => {
    const [style, explode] = own(body.encodings, name) ?? [];
    if (style === "json" || item === null) return [part(name, jsonText(item), "application/json")];
    if (style) return asPairs(name, item, style, explode, String).map((pair) => part(...pair));
    return listed(item).map((each) => {
      if (!isFile(each)) {
        return part(name, textOf(each), typeof each === "object" ? "application/json" : "");
      }
      return part(name, each as BlobPart, typeOf(each), (each as File).name || "upload");
    });
  });
}

function part(name: string, data: BlobPart, mediaType = "", filename = ""): Blob {
  const quoted = (text: string) =>
    `"${text.replaceAll("\\", "\\\\").replace(/["\r\n]/g, encodeURIComponent)}"`;
  let head = `Content-Disposition: form-data; name=${quoted(name)}`;
  if (filename) head += `; filename=${quoted(filename)}`;
  if (mediaType) head += `\r\nContent-Type: ${mediaType}`;
  return new Blob([head, "\r\n\r\n", data, "\r\n"]);
}
