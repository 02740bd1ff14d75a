/** Keeps a result's secrets out of what Node prints. The data itself stays as it was sent. */

import { fieldOf, type RecordShape, resolved, type Shape, wireName } from "./shapes.js";
import { isNested, type Json, own, put } from "./values.js";

const INSPECT = Symbol.for("nodejs.util.inspect.custom");
const HIDDEN = { [INSPECT]: () => "[hidden]" };

/** What an object or an array may be. It hides whatever any of these would. */
interface Options {
  records: RecordShape[];
  /** Of a list's items or a map's values. */
  members: Shape[];
}

/** Returns the value, which is looked into only if its shape says that it may hold a secret. */
export function concealed<T>(value: T, shape: Shape): T {
  if (typeof shape === "object" && "secret" in shape) conceal(value, [shape.secret], true);
  return value;
}

/** Outside any record, nothing says which scalars are the secrets, so all of them are hidden. */
function conceal(value: unknown, shapes: Shape[], isOutside: boolean): void {
  if (!isNested(value)) return;
  const options: Options = { records: [], members: [] };
  for (const shape of shapes) addOptions(value, shape, options);
  const { records, members } = options;
  const holdsSecrets = records.some((record) => record.secrets);
  if (!holdsSecrets && !members.length && (records.length || !isOutside)) return;

  const declared = (key: string) =>
    records.flatMap((record) => fieldOf(record, wireName(key, record)) ?? []);
  const isHidden = ([key, item]: [string, unknown]) =>
    declared(key).length
      ? records.some((record) => record.secrets?.includes(wireName(key, record)))
      : holdsSecrets || (isOutside && !isNested(item));

  const entries = Object.entries(value);
  for (const [key, item] of entries.filter(([, item]) => isNested(item))) {
    const fields = declared(key);
    conceal(item, [...fields, ...members], isOutside && !fields.length);
  }
  if (entries.some(isHidden)) {
    Object.defineProperty(value, INSPECT, { value: () => masked(value, isHidden) });
  }
}

function addOptions(value: Json | unknown[], given: Shape, options: Options): void {
  const shape = resolved(given);
  const add = (inner: Shape) => addOptions(value, inner, options);
  if (typeof shape === "string") return;
  if ("nullable" in shape) add(shape.nullable);
  else if ("anyOf" in shape) shape.anyOf.forEach(add);
  else if ("list" in shape) {
    if (Array.isArray(value)) options.members.push(shape.list, ...(shape.prefix ?? []));
  } else if (Array.isArray(value)) return;
  else if ("map" in shape) options.members.push(shape.map);
  else if ("tag" in shape) {
    const variant = own(shape.variants, String(value[shape.name ?? shape.tag]));
    (variant ? [variant] : Object.values(shape.variants)).forEach(add);
  } else options.records.push(shape);
}

function masked(value: object, isHidden: (entry: [string, unknown]) => boolean): Json {
  const copy = (Array.isArray(value) ? [] : {}) as Json;
  for (const entry of Object.entries(value))
    put(copy, entry[0], isHidden(entry) ? HIDDEN : entry[1]);
  return copy;
}
