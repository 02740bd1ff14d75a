/** Checks that a response has what its type promises. What is newer than the SDK passes. */

import { isObject, own, parseJson } from "./values.js";

/** A text is a JSON type, `any`, or `#` and the name of another shape. */
export type Shape =
  | string
  | { list: Shape; prefix?: Shape[] }
  | { map: Shape }
  | { nullable: Shape }
  | { tag: string; variants: Record<string, Shape> }
  | { required?: Record<string, Shape>; optional?: Record<string, Shape> };

export function parseAs(text: string, shape: Shape, named: Record<string, Shape>): unknown {
  const value = parseJson(text);
  check(value, shape, "the value", named);
  return value;
}

function check(value: unknown, shape: Shape, at: string, named: Record<string, Shape>): void {
  const refuse = (kind: string) => new TypeError(`${at} is not ${kind}.`);
  if (typeof shape === "string") {
    const kind = typeof value === "bigint" ? "number" : typeof value;
    if (shape.startsWith("#")) check(value, own(named, shape.slice(1)) ?? "any", at, named);
    else if (shape !== "any" && shape !== kind) throw refuse(`a ${shape}`);
  } else if ("nullable" in shape) {
    if (value !== null) check(value, shape.nullable, at, named);
  } else if ("tag" in shape) {
    const tag = isObject(value) ? value[shape.tag] : undefined;
    check(value, (typeof tag === "string" && own(shape.variants, tag)) || "any", at, named);
  } else if ("list" in shape) {
    if (!Array.isArray(value)) throw refuse("a list");
    value.forEach((item, index) => check(item, shape.prefix?.[index] ?? shape.list, `${at}[${index}]`, named));
  } else if (!isObject(value)) {
    throw refuse("an object");
  } else if ("map" in shape) {
    for (const key in value) check(value[key], shape.map, `${at}.${key}`, named);
  } else {
    for (const key in shape.required) {
      if (!Object.hasOwn(value, key)) throw new TypeError(`${at}.${key} is missing.`);
    }
    for (const [key, item] of Object.entries(value)) {
      const inner = own(shape.required, key) ?? (item !== null && own(shape.optional, key));
      if (inner) check(item, inner, `${at}.${key}`, named);
    }
  }
}
