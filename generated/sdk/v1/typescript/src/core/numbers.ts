/** Numbers that a `number` would round, and the JSON that holds them. */

const NUMBER = /^-?(0|[1-9]\d*)(?:\.(\d+))?(?:[eE]([-+]?\d+))?$/;
/** Written out, since V8 then skips through a text several times as fast as for `{16}`. */
const SIXTEEN_DIGITS = new RegExp("[\\d.]".repeat(16));
const LONG_INTEGER = /(?:^|[:,[])\s*-?\d{16}/;
const LONG_DECIMAL = /(?:^|[:,[])\s*-?[\d.]{16}/;
const LONG_EXPONENT = /\d[eE][-+]?\d\d\d+(?:[\s,\]}]|$)/;

/** A number with more digits than a `number` holds. `String(...)` gives them all. */
export class Decimal {
  constructor(readonly digits: string) {
    if (!NUMBER.test(digits)) throw new TypeError(`${digits} is not a decimal number.`);
  }

  toString(): string {
    return this.digits;
  }

  toJSON(): string {
    return this.digits;
  }

  /** The nearest `number`. */
  valueOf(): number {
    return Number(this.digits);
  }
}

export function mayBeRounded(text: string, hasDecimals = false): boolean {
  if (hasDecimals && LONG_EXPONENT.test(text)) return true;
  return SIXTEEN_DIGITS.test(text) && (hasDecimals ? LONG_DECIMAL : LONG_INTEGER).test(text);
}

/** What a `number` would round is a bigint if its digits are whole, or else a Decimal. */
export function parseExactly(text: string, hasDecimals = false): unknown {
  JSON.parse(text); // Marking could turn what is not JSON into JSON.
  const marker = `number${Math.random()}:`;
  let isInText = false;
  const marked = text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInText = !isInText;
    if (isInText || token === '"') return token;
    const isExact = isInteger(token)
      ? Number.isSafeInteger(Number(token))
      : !hasDecimals || normalized(token) === normalized(String(Number(token)));
    return isExact ? token : `"${marker}${token}"`;
  });
  return JSON.parse(marked, (_key, item: unknown) => {
    if (typeof item !== "string" || !item.startsWith(marker)) return item;
    const token = item.slice(marker.length);
    return isInteger(token) ? BigInt(token.split(".")[0]!) : new Decimal(token);
  });
}

function isInteger(token: string): boolean {
  return /^-?\d+(\.0+)?$/.test(token);
}

/** The same for every spelling of one magnitude. */
function normalized(token: string): string {
  const [, whole, fraction = "", exponent = 0] = NUMBER.exec(token) ?? [];
  if (!whole) return token;
  const digits = (whole + fraction).replace(/^0+/, "");
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return end
    ? `${digits.slice(0, end)}e${Number(exponent) + digits.length - fraction.length}`
    : "0";
}
