/** The parts of a `multipart/form-data` body. */

import { checkField, checkKey, roundTrips, type Place, UnsendableError } from "./ambiguities.js";
import type { Encodings, RequestOptions } from "./declarations.js";
import { dataOf, isFile, nameOf, type Piece, typeOf } from "./files.js";
import { asPairs, encodingOf, isToken, listed, pieceOf } from "./styles.js";
import { isNested, isObject, type Json, jsonText, own } from "./values.js";

export const BYTES = "application/octet-stream";
const JSON_TYPE = "application/json";

/** Its headers' lines, and its content. */
type Part = [string, Piece];

/** JavaScript writes no other charset, so a media type must not claim one. */
export function inUtf8(mediaType: string): string {
  return mediaType.replace(/charset=[^;]*/i, "charset=utf-8");
}

export function partsOf(
  value: Json,
  place: Place,
  encodings?: Encodings,
  headers: RequestOptions["partHeaders"] = {},
): Piece[][] {
  const unknown = Object.keys(headers).find((name) => !Object.hasOwn(value, name));
  if (unknown) throw new TypeError(`partHeaders names ${unknown}, which the form does not have.`);
  return Object.entries(value).flatMap(([name, item]) => {
    checkKey(name, place);
    const parts = field(name, item, place.member(name), encodingOf(encodings, name));
    const given = own(headers, name) ?? {};
    const inTurn = Array.isArray(given) ? given : parts.map(() => given);
    if (inTurn.length !== parts.length) {
      throw new TypeError(`partHeaders needs one item for each part of ${name}.`);
    }
    return parts.map(([head, data], index) => {
      const lines = Object.entries(inTurn[index]!).map(headerLine);
      return [`${head}${lines.join("")}\r\n`, data, "\r\n"];
    });
  });
}

function headerLine([name, text]: [string, string]): string {
  if (isToken(name) && /^[\t -~]*$/.test(text)) return `${name}: ${text}\r\n`;
  throw new TypeError(`A part cannot carry the header ${name} as it is.`);
}

function field(name: string, value: unknown, place: Place, encoding: Encodings[string]): Part[] {
  const [style, explode, label = ""] = encoding;
  if (holdsFile(value)) return withFiles(name, value, place, label);
  if (style === "json") return [part(name, jsonText(value), inUtf8(label) || JSON_TYPE)];
  if (style === "deepObject" || !explode) {
    checkField(value, place, style, explode, ",");
    return asPairs(name, value, style, explode, String).map((pair) => part(...pair));
  }
  const items = listed(value);
  const isFlat = !items.some((item) => item === null || Array.isArray(item));
  let isClear = Boolean(label) || (isFlat && roundTrips(value, place));
  try {
    checkField(value, place, style, explode);
  } catch (error) {
    if (label || !(error instanceof UnsendableError)) throw error;
    isClear = false;
  }
  if (!isClear) return [part(name, jsonText(value), JSON_TYPE)];
  return items.map((item) =>
    part(name, pieceOf(item), inUtf8(label) || (isObject(item) ? JSON_TYPE : "")),
  );
}

/** JSON cannot hold a file, so what is around one is written in brackets. */
function withFiles(name: string, value: unknown, place: Place, label: string): Part[] {
  if (isFile(value)) {
    const own = typeOf(value) || BYTES;
    return [part(name, dataOf(value), label && own === BYTES ? label : own, nameOf(value))];
  }
  if (typeof value === "string" && !place.facts.types) return [part(name, value)];
  if (!holdsFile(value)) return [part(name, jsonText(value), JSON_TYPE)];
  if (!Array.isArray(value)) {
    return Object.entries(value as Json).flatMap(([key, item]) => {
      return withFiles(`${name}[${key}]`, item, place.memberInBrackets(key), "");
    });
  }
  const areFiles = value.every(isFile);
  const mayBeOne = place.takesString("") || name.includes("[");
  const isClear = areFiles && !(value.length === 1 && mayBeOne);
  return value.flatMap((item, index) => {
    const key = isClear ? name : `${name}[${areFiles ? "" : index}]`;
    return withFiles(key, item, place.item(index), label);
  });
}

function holdsFile(value: unknown): boolean {
  return isNested(value) ? Object.values(value).some(holdsFile) : isFile(value);
}

function part(name: string, data: Piece, mediaType = "", filename = ""): Part {
  if (!/^[^"\r\n]+$/.test(name)) {
    throw new TypeError(`A part cannot be called ${JSON.stringify(name)}.`);
  }
  const quoted = (text: string) =>
    `"${text.replaceAll("\\", "\\\\").replace(/["\r\n]/g, encodeURIComponent)}"`;
  let head = `Content-Disposition: form-data; name=${quoted(name)}`;
  if (filename) head += `; filename=${quoted(filename)}`;
  if (/[\r\n]/.test(mediaType)) throw new TypeError("A media type cannot hold a line break.");
  if (mediaType) head += `\r\nContent-Type: ${mediaType}`;
  return [`${head}\r\n`, data];
}
