/** Request bodies, of every media type. */

import { checkForm, checkPiece, Place, withoutNulls } from "./ambiguities.js";
import type { Body, Encodings, Operation, RequestOptions } from "./declarations.js";
import { type Content, contentOf, dataOf, isBytes, isFile, typeOf } from "./files.js";
import { newId } from "./ids.js";
import { linesContent } from "./lines.js";
import { BYTES, inUtf8, partsOf } from "./multipart.js";
import { asPairs, encodingOf, joined, pieceOf } from "./styles.js";
import { isObject, type Json, jsonText } from "./values.js";

/** The declared one that takes the media type, or else the usual one under that label. */
export function chosenBody(
  { body, otherBodies }: Operation,
  contentType?: string,
): Body | undefined {
  if (!body || !otherBodies || !contentType) return body;
  const essence = (mediaType: string) => mediaType.split(";")[0]!.trim().toLowerCase();
  const wanted = essence(contentType);
  const bodies = [body, ...otherBodies];
  const matches = [wanted, wanted.replace(/\/.*/, "/*"), "*/*"].map((range) =>
    bodies.find(({ mediaType }) => essence(mediaType) === range),
  );
  return matches.find(Boolean) ?? body;
}

/** The Content-Type and the content. */
export function encoded(body: Body, value: unknown, options: RequestOptions): [string, Content] {
  const declared = options.contentType ?? (body.mediaType.includes("*") ? "" : body.mediaType);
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
      const parts = partsOf(value as Json, place, body.encodings, options.partHeaders);
      const all = parts.flatMap((part) => [`--${boundary}\r\n`, ...part]);
      const label = `${body.mediaType.replace(/; boundary=[^;]*/, "")}; boundary=${boundary}`;
      return [label, contentOf([...all, `--${boundary}--\r\n`])];
    }
    case "lines": {
      const isWhole = typeof value === "string" || isBytes(value);
      return [declared, isWhole ? new Blob([value as BlobPart]) : linesContent(value, body)];
    }
    case "binary":
      if (!isFile(value) && typeof value !== "string") {
        throw new TypeError(
          "A file must be a Blob, a Uint8Array, an ArrayBuffer, a stream or text.",
        );
      }
      return [declared || typeOf(value) || BYTES, contentOf([dataOf(value)])];
  }
}

export function formText(value: Json, encodings?: Encodings): string {
  const pairs = Object.entries(value).flatMap(([name, item]) => {
    const [style, explode] = encodingOf(encodings, name);
    const isJson = isObject(item) && explode && style !== "deepObject";
    return asPairs(name, item, isJson ? "json" : style, explode);
  });
  return joined(pairs).join("&");
}
