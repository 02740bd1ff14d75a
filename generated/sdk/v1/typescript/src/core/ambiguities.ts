/**
 * Refuses a value that its style cannot carry, lest a server read another in its place.
 *
 * A value may change its form where it keeps its meaning: an empty one is left out, as in RFC 6570,
 * a list of one may be read as its item, and a number is text where the schema names no type.
 */

import type { Encodings, Parameter, PlaceFacts } from "./declarations.js";
import { Decimal } from "./numbers.js";
import { DELIMITERS, encodingOf, pieceOf, pieces } from "./styles.js";
import { isNested, isObject, type Json, own } from "./values.js";

export class UnsendableError extends TypeError {}

/** Somewhere in a value, with what the server may take text for there. */
export class Place {
  readonly facts: PlaceFacts;
  /** Whether leaving it out would mean something other than an empty value. */
  readonly isNeeded: boolean;

  constructor(
    readonly table: readonly PlaceFacts[] = [],
    readonly name = "",
    index: number | null = 0,
    isNeeded = false,
  ) {
    this.facts = (index === null ? undefined : table[index]) ?? {};
    this.isNeeded = isNeeded || Boolean(this.facts.needed);
  }

  get isUntyped(): boolean {
    return this.facts.types?.length === 0;
  }

  item(index: number): Place {
    const { items = [] } = this.facts;
    const found = items[Math.min(index, items.length - 1)] ?? null;
    return new Place(this.table, `${this.name}[${index}]`, found, true);
  }

  member(key: string): Place {
    const declared = own(this.facts.properties, key);
    const name = this.name ? `${this.name}[${JSON.stringify(key)}]` : key;
    const found = declared === undefined ? this.facts.others : declared;
    return new Place(
      this.table,
      name,
      found ?? null,
      this.facts.patch || this.facts.needs?.includes(key),
    );
  }

  memberInBrackets(key: string): Place {
    if (!/^[^[\]]+$/.test(key)) this.refuse(`the key "${key}" cannot stand in brackets`);
    return this.member(key);
  }

  mayBe(kind: string): boolean {
    return this.facts.types?.includes(kind) ?? false;
  }

  takesString(text: string): boolean {
    return this.isUntyped || (this.mayBe("string") && (this.facts.words?.includes(text) ?? true));
  }

  /** Text that is valid as a string stands for something else only if that spells back as it. */
  kindRead(text: string): string {
    const isString = this.takesString(text);
    const isNumeric = this.mayBe("integer") || this.mayBe("number");
    if (isNumeric && /^-?\d{1,400}(\.\d{1,400})?([eE][-+]?\d{1,4})?$/.test(text)) {
      if (!isString || /^(0|-?[1-9]\d*)$/.test(text)) return "number";
      return this.mayBe("number") && isExactFraction(text) ? "number" : "string";
    }
    const booleans = isString ? /^(true|false)$/ : /^(true|false|1|0)$/i;
    if (this.mayBe("boolean") && booleans.test(text)) return "boolean";
    const opened = text.startsWith("{") ? "object" : text.startsWith("[") ? "array" : "string";
    const kind = text === "null" ? "null" : opened;
    return !isString && this.mayBe(kind) ? kind : "string";
  }

  spellsNull(): boolean {
    return !this.facts.types || (this.kindRead("null") === "null" && !this.mayBe("array"));
  }

  leaveOut(): void {
    if (this.isNeeded) this.refuse("an empty value would be read as none");
  }

  refuse(reason: string): never {
    throw new UnsendableError(`${this.name || "The body"} cannot be sent in its style: ${reason}.`);
  }
}

/** Whether the server, which is in Python, spells the number so. */
function isExactFraction(text: string): boolean {
  const size = Math.abs(Number(text));
  const spelled = Number.isInteger(size) ? `${size}.0` : String(size);
  return (size === 0 || (size >= 1e-4 && size < 1e16)) && spelled === text.replace("-", "");
}

/** Leaves out the members that are null, where text cannot say so and they are not needed. */
export function withoutNulls(
  value: unknown,
  place: Place,
  encodings?: Encodings,
  outer = "form",
): unknown {
  if (!isObject(value) || !holdsNull(value)) return value;
  const kept: [string, unknown][] = [];
  for (const [key, item] of Object.entries(value)) {
    const [member, style] = [place.member(key), own(encodings, key)?.[0] ?? outer];
    if (item === null && style !== "json" && !member.isNeeded && !member.spellsNull()) continue;
    kept.push([key, style === "deepObject" ? withoutNulls(item, member, undefined, style) : item]);
  }
  return Object.fromEntries(kept);
}

function holdsNull(value: unknown): boolean {
  return value === null || (isObject(value) && Object.values(value).some(holdsNull));
}

export function checkParameter(parameter: Parameter, value: unknown): void {
  const { in: location, name, style = "form", explode = false } = parameter;
  const place = new Place(parameter.places, name);
  if (style === "json") return;
  if (location === "querystring" && isObject(value)) {
    checkSpread(value, place, parameter.encodings);
  } else if (location === "querystring" && !pieces(value).join()) {
    place.leaveOut();
  } else if (location !== "query" && location !== "cookie" && style !== "matrix") {
    const isHeader = location === "header";
    checkJoined(value, place, isHeader ? "," : "", explode && location !== "querystring");
    if (isHeader && pieces(value).some(isPadded)) {
      place.refuse("a header loses the spaces around a value");
    }
  } else if (isObject(value) && explode && style !== "deepObject") {
    checkSpread(value, place);
  } else {
    checkField(value, place, style, explode, style === "cookie" ? "," : "");
  }
  if (place.facts.blank && !pieces(value).join()) place.leaveOut();
}

export function isPadded(text: string): boolean {
  return /^[\s\x85]|[\s\x85]$/.test(text);
}

export function checkForm(value: Json, place: Place, encodings?: Encodings): void {
  for (const [key, item] of Object.entries(value)) {
    checkKey(key, place);
    const [style, explode] = encodingOf(encodings, key);
    checkField(item, place.member(key), style, explode);
  }
}

export function checkKey(key: string, place: Place): void {
  const { properties, claimed, closed } = place.facts;
  const isDeclared = own(properties, key) !== undefined;
  if (claimed?.includes(key) || (closed && !isDeclared)) {
    place.refuse(`the key "${key}" would be read as another parameter's`);
  }
  if (key.includes("[") && !isDeclared) {
    place.refuse(`the key "${key}" would be read as a nested one`);
  }
}

/** `unescaped` is the delimiter, if it is not escaped inside a value. */
export function checkField(
  value: unknown,
  place: Place,
  style: string,
  explode: boolean,
  unescaped = "",
): void {
  if (style === "json") return;
  if (style === "deepObject") checkNested(value, place);
  else if (!explode) checkJoined(value, place, DELIMITERS[style] ?? unescaped);
  else if (!Array.isArray(value)) checkWhole(value, place);
  else if (value.length) checkItems(value, place);
  else place.leaveOut();
}

export function checkPiece(value: unknown, place: Place): void {
  const kind = kindOf(value);
  if (!place.facts.types || (place.isUntyped && ["number", "boolean"].includes(kind))) return;
  const text = pieceOf(value);
  const read = place.kindRead(text);
  if (read !== kind)
    place.refuse(`the ${kind} \`${text.slice(0, 40)}\` would be read as a ${read}`);
}

/** Whether a value that passes `checkField`, exploded, is read exactly as it is. */
export function roundTrips(value: unknown, place: Place): boolean {
  if (!Array.isArray(value)) return !place.isUntyped || typeof value === "string";
  const areKept = value.every((item, index) => roundTrips(item, place.item(index)));
  return value.length > 0 && !isReadAsItsItem(value, place) && areKept;
}

function isReadAsItsItem(value: unknown[], place: Place): boolean {
  if (value.length !== 1) return false;
  const text = pieceOf(value[0]);
  return place.takesString(text) || !["string", "array", "null"].includes(place.kindRead(text));
}

function kindOf(value: unknown): string {
  if (typeof value === "bigint" || value instanceof Decimal) return "number";
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

function checkSpread(value: Json, place: Place, encodings?: Encodings): void {
  if (place.isUntyped) place.refuse("its schema does not say that it is an object");
  const isBare = Object.values(value).every((item) => Array.isArray(item) && !item.length);
  if (isBare && !place.facts.required) place.leaveOut();
  checkNotIndexes(value, place);
  checkForm(value, place, encodings);
}

function checkWhole(value: unknown, place: Place): void {
  if (value === null && place.mayBe("array")) place.refuse("null would be read as an item");
  checkPiece(value, place);
}

function checkItems(value: unknown[], place: Place): void {
  value.forEach((item, index) => checkPiece(item, place.item(index)));
  if (!isReadAsItsItem(value, place)) return;
  if (place.facts.words?.includes(value[0] as string)) {
    place.refuse(`a list of only "${value[0]}" would be read as that word`);
  }
  checkPiece(value[0], place);
}

function checkJoined(value: unknown, place: Place, unescaped: string, explode = false): void {
  const all = pieces(value);
  const isSplit = isNested(value) || place.mayBe("array") || place.mayBe("object");
  if (isSplit && unescaped && all.some((text) => text.includes(unescaped))) {
    place.refuse(`"${unescaped}" would be read as a delimiter`);
  }
  const names = isObject(value) ? Object.keys(value) : place.mayBe("object") ? all : [];
  if (explode && unescaped && names.some((name) => name.includes("="))) {
    place.refuse('"=" would be read as the end of a key');
  }
  if (!isNested(value)) return checkWhole(value, place);
  if (place.isUntyped) place.refuse("its schema names no type, so it would be read as a string");
  if (all.length ? !all.join() : place.takesString("")) {
    place.refuse("it would be read as another empty value");
  }
  if (Array.isArray(value)) return checkItems(value, place);
  if (place.mayBe("array") && !(explode && all.length)) {
    place.refuse("an object would be read as a list");
  }
  checkNotIndexes(value, place);
  for (const [key, item] of Object.entries(value)) checkPiece(item, place.member(key));
}

function checkNested(value: unknown, place: Place): void {
  if (!isNested(value)) return checkWhole(value, place);
  if (isEmpty(value)) place.leaveOut();
  if (Array.isArray(value)) return value.forEach((item, n) => checkNested(item, place.item(n)));
  checkNotIndexes(value, place);
  for (const [key, item] of Object.entries(value)) checkNested(item, place.memberInBrackets(key));
}

function isEmpty(value: unknown): boolean {
  return isNested(value) && Object.values(value).every(isEmpty);
}

function checkNotIndexes(value: Json, place: Place): void {
  const keys = Object.keys(value);
  const areIndexes = keys.length > 0 && keys.every((key) => /^\d{1,9}$/.test(key));
  if (areIndexes && (place.isUntyped || place.mayBe("array"))) {
    place.refuse("its keys would be read as a list's indexes");
  }
}
