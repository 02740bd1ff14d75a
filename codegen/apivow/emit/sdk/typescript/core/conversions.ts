/** Between a value as JSON has it and as its type does: the names of properties, and numbers. */

import type { Api } from "./declarations.js";
import { Decimal, mayBeRounded, parseExactly } from "./numbers.js";
import { concealed } from "./secrets.js";
import { fieldOf, misfit, resolved, type Shape, wireName } from "./shapes.js";
import { isObject, type Json, own } from "./values.js";

type Side = "sdk" | "wire";

/** Throws if it is not JSON, or if it is `checked` and does not fit. */
export function parseAs(text: string, shape: Shape, api: Api, checked = true): unknown {
  const isLong = mayBeRounded(text, api.hasDecimals);
  const value: unknown = isLong ? parseExactly(text, api.hasDecimals) : JSON.parse(text);
  const problem = misfit(value, shape);
  if (problem && checked) throw new TypeError(problem);
  return concealed(isLong || api.hasRenames ? converted(value, shape, "sdk") : value, shape);
}

/** There is no shape where nothing has another name. */
export function forWire(value: unknown, shape: Shape | undefined): unknown {
  return shape ? converted(value, shape, "wire") : value;
}

function converted(value: unknown, given: Shape | undefined, to: Side): unknown {
  const shape = resolved(given ?? "any");
  if (typeof shape === "string") return to === "sdk" ? asDeclared(value, shape) : value;
  if ("nullable" in shape) return converted(value, shape.nullable, to);
  if ("anyOf" in shape) {
    const scores = shape.anyOf.map((member) => matchScore(value, member, to));
    const best = Math.max(...scores);
    return best === -Infinity ? value : converted(value, shape.anyOf[scores.indexOf(best)], to);
  }
  if ("list" in shape) {
    if (!Array.isArray(value)) return value;
    return value.map((item, index) => converted(item, shape.prefix?.[index] ?? shape.list, to));
  }
  if (!isObject(value)) return value;
  if ("tag" in shape) return converted(value, variantOf(value, shape, to), to);
  const entries = Object.entries(value).flatMap(([key, item]) => {
    if ("map" in shape) return [[key, converted(item, shape.map, to)]];
    const wire = to === "wire" ? wireName(key, shape) : key;
    const name = to === "wire" ? wire : (own(shape.names, key) ?? key);
    // A newer property must not pass for the one that has its name in the SDK.
    if (to === "sdk" && !fieldOf(shape, key) && wireName(key, shape) !== key) return [];
    return [[name, converted(item, fieldOf(shape, wire), to)]];
  });
  return Object.fromEntries(entries);
}

function asDeclared(value: unknown, kind: string): unknown {
  if (typeof value !== "bigint" && !(value instanceof Decimal)) return value;
  if (kind === "decimal") return new Decimal(String(value));
  return kind === "number" || (kind === "integer" && value instanceof Decimal)
    ? Number(value)
    : value;
}

function variantOf(value: Json, shape: Extract<Shape, { tag: string }>, to: Side): Shape {
  const { tag, name = tag, variants } = shape;
  const unknown = { optional: { [tag]: "any" as const }, names: { [tag]: name } };
  return own(variants, String(value[to === "wire" ? name : tag])) ?? unknown;
}

/** How many of a value's properties a member of a union declares, less those that it misses. */
function matchScore(value: unknown, given: Shape, to: Side): number {
  const shape = resolved(given);
  if (typeof shape === "string") {
    if (shape === "any") return 0;
    // Of two numeric members, the one that rounds nothing.
    return misfit(value, shape) ? -Infinity : Number(shape !== "number");
  }
  if ("nullable" in shape) return value === null ? 0 : matchScore(value, shape.nullable, to);
  if ("anyOf" in shape)
    return Math.max(...shape.anyOf.map((member) => matchScore(value, member, to)));
  if ("list" in shape) {
    if (!Array.isArray(value)) return -Infinity;
    return value.length && matchScore(value[0], shape.prefix?.[0] ?? shape.list, to);
  }
  if (!isObject(value)) return -Infinity;
  if ("tag" in shape) return matchScore(value, variantOf(value, shape, to), to);
  if ("map" in shape) return 0;
  const keys = Object.keys(value).map((key) => (to === "wire" ? wireName(key, shape) : key));
  const missing = Object.keys(shape.required ?? {}).filter((key) => !keys.includes(key));
  return keys.filter((key) => fieldOf(shape, key)).length - missing.length;
}
