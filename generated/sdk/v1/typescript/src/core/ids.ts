/** Random ids, and where a body takes them for idempotency. */

import { isObject } from "./values.js";

/** `crypto.randomUUID` is missing on pages that are not served over HTTPS. */
export function newId(): string {
  const digits = [...crypto.getRandomValues(new Uint8Array(30))];
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () =>
    (digits.pop()! % 16).toString(16),
  );
}

/** Adds each idempotency id that is missing, or all if `anew`. False if there is no place for one. */
export function fillIds(
  value: unknown,
  [step = "", ...rest]: readonly string[],
  anew: boolean,
): boolean {
  if (step === "*") return Array.isArray(value) && value.every((item) => fillIds(item, rest, anew));
  if (!isObject(value)) return false;
  if (rest.length) return fillIds(value[step], rest, anew);
  if (anew || value[step] == null) value[step] = newId();
  return true;
}
