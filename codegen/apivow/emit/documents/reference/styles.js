// OpenAPI's serialization styles, as in apivow.common.styles.

const DELIMITERS = { spaceDelimited: "%20", pipeDelimited: "%7C" };
const escaped = encodeURIComponent;
const isMap = (value) => value?.constructor === Object;
const pieceOf = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const itemsOf = (value) => (Array.isArray(value) ? value : [value]);
const piecesOf = (value) => (isMap(value) ? Object.entries(value).flat() : itemsOf(value)).map(pieceOf);

/** For a query or a form, as `name=value`. */
function asPairs(name, value, { style, explode }) {
  if (style === "deepObject" && (isMap(value) || Array.isArray(value))) {
    return Object.entries(value).flatMap(([key, item]) => asPairs(`${name}[${key}]`, item, { style }));
  }
  if (!explode) return [`${escaped(name)}=${piecesOf(value).map(escaped).join(DELIMITERS[style] ?? ",")}`];
  return (isMap(value) ? Object.entries(value) : [[name, value]]).flatMap(([key, member]) =>
    itemsOf(member).map((item) => `${escaped(key)}=${escaped(pieceOf(item))}`),
  );
}

/** For a path or a header. */
function asText(name, value, { style, explode }, escape) {
  if (style === "matrix") return asPairs(name, value, { explode }).map((pair) => `;${pair}`).join("");
  const start = style === "label" ? "." : "";
  let pieces = piecesOf(value).map((piece) => escape(piece));
  if (explode && start) pieces = pieces.map((piece) => piece.replaceAll(".", "%2E"));
  if (explode && isMap(value)) {
    pieces = pieces.flatMap((key, index) => (index % 2 ? [] : `${key}=${pieces[index + 1]}`));
  }
  return start + pieces.join((explode && start) || ",");
}

const styleOf = (name, encodings) => new Map(encodings).get(name) ?? { explode: true };

const formPairs = (fields, encodings) =>
  fields.flatMap(([name, value]) => asPairs(name, value, styleOf(name, encodings)));
