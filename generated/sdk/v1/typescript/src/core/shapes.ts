/** Checks that a response has what its type promises. What is newer than the SDK passes. */

import { Decimal } from "./numbers.js";
import { type Json, own, put } from "./values.js";

export interface RecordShape {
  required?: Record<string, Shape>;
  optional?: Record<string, Shape>;
  /** The SDK's names for properties, by the API's. */
  names?: Record<string, string>;
  /** The properties not to print. Absent if it holds no secret at any depth. */
  secrets?: string[];
}

/** A named shape is a function, so that shapes can hold each other and bundlers drop the unused. */
export type Shape =
  | "any"
  | "boolean"
  | "string"
  | "number"
  | "integer"
  | "decimal"
  | (() => Shape)
  | { list: Shape; prefix?: Shape[] }
  | { map: Shape }
  | { nullable: Shape }
  /** Only a tagged member is checked, since a value that fits none is kept. */
  | { anyOf: Shape[] }
  /** `name` is the SDK's for the tag. */
  | { tag: string; name?: string; variants: Record<string, Shape> }
  /** Around a whole result that may hold a password or a `writeOnly` value. */
  | { secret: Shape }
  | RecordShape;

/** Says what is wrong, starting with the way there. */
type Check = (value: unknown) => string | undefined;

const PASS: Check = () => undefined;
const NUMERIC: Check = (value) =>
  typeof value === "number" || typeof value === "bigint" || value instanceof Decimal
    ? undefined
    : " is not a number";
const SCALARS: Record<Shape & string, Check> = {
  any: PASS,
  boolean: (value) => (typeof value === "boolean" ? undefined : " is not a boolean"),
  string: (value) => (typeof value === "string" ? undefined : " is not a string"),
  number: NUMERIC,
  integer: NUMERIC,
  decimal: NUMERIC,
};
const checks = new WeakMap<object, Check>();
const definitions = new WeakMap<() => Shape, Shape>();

/** Undefined if it fits. A required property that is absent and may be null is set to null. */
export function misfit(value: unknown, shape: Shape): string | undefined {
  const problem = checkOf(shape)(value);
  return problem && `the value${problem}.`;
}

export function resolved(shape: Shape): Exclude<Shape, (() => Shape) | { secret: Shape }> {
  if (typeof shape === "string") return shape;
  if (typeof shape === "object") return "secret" in shape ? resolved(shape.secret) : shape;
  if (!definitions.has(shape)) definitions.set(shape, shape());
  return resolved(definitions.get(shape)!);
}

/** Of a property that has this name in the SDK. */
export function wireName(key: string, { names = {} }: RecordShape): string {
  return Object.keys(names).find((wire) => names[wire] === key) ?? key;
}

export function fieldOf(shape: RecordShape, wire: string): Shape | undefined {
  return own(shape.required, wire) ?? own(shape.optional, wire);
}

function checkOf(shape: Shape): Check {
  if (typeof shape === "string") return SCALARS[shape];
  if (!checks.has(shape)) checks.set(shape, compiled(shape));
  return checks.get(shape)!;
}

function compiled(shape: Exclude<Shape, string>): Check {
  if (typeof shape === "function" || "secret" in shape) {
    let check: Check | undefined;
    return (value) => (check ??= checkOf(resolved(shape)))(value);
  }
  if ("anyOf" in shape)
    return checkOf(shape.anyOf.find((own) => typeof own === "object" && "tag" in own) ?? "any");
  if ("nullable" in shape) {
    const check = checkOf(shape.nullable);
    return (value) => (value === null ? undefined : check(value));
  }
  if ("tag" in shape) {
    const variants = new Map<unknown, Check>(checksOf(shape.variants));
    return (value) => variants.get((value as Json | null)?.[shape.tag])?.(value);
  }
  if ("list" in shape) return listCheck(checkOf(shape.list), shape.prefix?.map(checkOf));
  return "map" in shape ? mapCheck(checkOf(shape.map)) : recordCheck(shape);
}

function checksOf(shapes: Record<string, Shape> = {}): [string, Check][] {
  return Object.entries(shapes).map(([key, shape]) => [key, checkOf(shape)]);
}

/** Of a parsed value, which holds no file. */
function isObject(value: unknown): value is Json {
  return (
    typeof value === "object" &&
    value !== null &&
    !Array.isArray(value) &&
    !(value instanceof Decimal)
  );
}

function listCheck(item: Check, prefix?: Check[]): Check {
  return (value) => {
    if (!Array.isArray(value)) return " is not a list";
    for (let index = 0; index < value.length; index++) {
      const problem = (prefix?.[index] ?? item)(value[index]);
      if (problem) return `[${index}]${problem}`;
    }
  };
}

function mapCheck(item: Check): Check {
  return (value) => {
    if (!isObject(value)) return " is not an object";
    for (const key in value) {
      const problem = item(value[key]);
      if (problem) return `.${key}${problem}`;
    }
  };
}

function recordCheck(shape: RecordShape): Check {
  const required = checksOf(shape.required);
  const fields = new Map<string, { check: Check; isRequired: boolean }>();
  for (const [key, check] of checksOf(shape.optional))
    fields.set(key, { check, isRequired: false });
  for (const [key, check] of required) fields.set(key, { check, isRequired: true });
  return (value) => {
    if (!isObject(value)) return " is not an object";
    let missing = required.length;
    for (const key in value) {
      const field = fields.get(key);
      if (!field) continue;
      const item = value[key];
      if (field.isRequired) missing--;
      else if (item === null) continue;
      const problem = field.check(item);
      if (problem) return `.${key}${problem}`;
    }
    if (!missing) return undefined;
    for (const [key] of required) {
      if (Object.hasOwn(value, key)) continue;
      const field = shape.required![key];
      if (typeof field !== "object" || !("nullable" in field)) return `.${key} is missing`;
      put(value, key, null);
    }
  };
}
