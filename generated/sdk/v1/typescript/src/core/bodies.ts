/** Request bodies, of every media type. */

import { checkForm, checkPiece, Place, withoutNulls } from "./ambiguities.js";
import type { Body, Encodings } from "./declarations.js";
import { inUtf8, partsOf, typeOf } from "./multipart.js";
import { asPairs, joined, pieceOf } from "./styles.js";
import { isFile, isObject, type Json, jsonText, own } from "./values.js";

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
  const place = new Place(body.places);
  switch (body.kind) {
    case "json":
      return [inUtf8(declared || "application/json"), jsonText(value)];
    case "text": {
      checkPiece(value, place);
      const label = /charset=/i.test(declared) ? "" : "; charset=utf-8";
      return [inUtf8(declared || "text/plain") + label, pieceOf(value)];
    }
    case "form": {
      const fields = withoutNulls(value, place, body.encodings) as Json;
      checkForm(fields, place, body.encodings);
      return [inUtf8(declared), formText(fields, body.encodings)];
    }
    case "multipart": {
      // FormData would change the line ends in text, and cannot mark a part as JSON.
      const boundary = newId();
      const parts = partsOf(value as Json, place, body.encodings);
      const all = parts.flatMap((part) => [`--${boundary}\r\n`, part]);
      const label = `${body.mediaType.replace(/; boundary=[^;]*/, "")}; boundary=${boundary}`;
      return [label, new Blob([...all, `--${boundary}--\r\n`])];
    }
    case "binary":
      if (!isFile(value) && typeof value !== "string") {
        throw new TypeError("A file must be a Blob, a Uint8Array, an ArrayBuffer or text.");
      }
      return [declared || typeOf(value), new Blob([value as BlobPart])];
  }
}

export function formText(value: Json, encodings?: Encodings): string {
  const pairs = Object.entries(value).flatMap(([name, item]) => {
    const [style, explode] = own(encodings, name) ?? ["form", true];
    const isJson = isObject(item) && explode && style !== "deepObject";
    return asPairs(name, item, isJson ? "json" : style, explode);
  });
  return joined(pairs).join("&");
}
