// Schemas as nested lists of fields.

const LIMITS = {
  minimum: "≥",
  exclusiveMinimum: ">",
  maximum: "≤",
  exclusiveMaximum: "<",
  multipleOf: "multiple of",
  minLength: "min length",
  maxLength: "max length",
  minItems: "min items",
  maxItems: "max items",
  minProperties: "min keys",
  maxProperties: "max keys",
  pattern: "pattern",
};
const MANY_VALUES = 12;
const MANY_TYPES = 6;

/** One schema with its `$ref` and `allOf` merged in, and "or null" lifted out of a union. */
function flatten(schema) {
  if (typeof schema !== "object") return schema === false ? { type: "never" } : {};
  const { $ref, allOf = [], ...own } = schema;
  const parts = allOf.map(flatten);
  if ($ref !== undefined) parts.unshift({ ...flatten(api.schemas[$ref]), name: $ref });
  const branches = own.oneOf ?? own.anyOf ?? [];
  const others = branches.filter((branch) => branch.type !== "null");
  if (others.length === 1) {
    parts.push({ ...flatten(others[0]), nullable: branches.length > 1 });
    delete own.oneOf;
    delete own.anyOf;
  }
  parts.push(own);
  const properties = new Map();
  for (const [name, child] of parts.flatMap((part) => Object.entries(part.properties ?? {}))) {
    properties.set(name, properties.has(name) ? { allOf: [properties.get(name), child] } : child);
  }
  return {
    ...Object.assign({}, ...parts),
    properties: Object.fromEntries(properties),
    required: parts.flatMap((part) => part.required ?? []),
  };
}

const branchesOf = (flat) => flat.oneOf ?? flat.anyOf ?? [];
const hasFields = (flat) => Object.keys(flat.properties ?? {}).length > 0;

/** The members that have no name of their own, as `[label, schema]`: a map's and a tuple's. */
function unnamedMembers(flat) {
  const { prefixItems = [], patternProperties = {}, additionalProperties: other } = flat;
  const patterns = Object.entries(patternProperties);
  const isTyped = typeof other === "object" && Object.keys(other).length;
  return [
    ...prefixItems.map((schema, index) => [`[${index}]`, schema]),
    ...patterns.map(([pattern, schema]) => [`[key matching ${pattern}]`, schema]),
    ...(isTyped ? [[hasFields(flat) || patterns.length ? "[any other key]" : "[any key]", other]] : []),
  ];
}

function typeName(flat, depth = 0) {
  const inner = (schema) => (depth > 2 ? "…" : typeName(flatten(schema), depth + 1));
  const grouped = (name) => (name.includes(" or ") ? `(${name})` : name);
  const members = () => unnamedMembers(flat).map(([, schema]) => inner(schema));
  const types = [flat.type ?? impliedTypes(flat)].flat().map((type) => {
    if (type === "array" && flat.prefixItems) return `[${members().join(", ")}]`;
    if (type === "array" && flat.items) return `array of ${grouped(inner(flat.items))}`;
    if (type === "object" && !hasFields(flat) && members().length) {
      return `map of ${grouped([...new Set(members())].join(" or "))}`;
    }
    if (type === "object") return flat.name ?? type;
    return flat.format && type !== "null" ? `${type} (${flat.format})` : type;
  });
  if (!types.length) {
    const names = [...new Set(branchesOf(flat).map(inner))];
    if (names.length > MANY_TYPES) types.push(flat.name ?? `one of ${names.length} types`);
    else types.push(...(names.length ? names : [flat.name ?? "any"]));
  }
  return [...new Set([...types, ...(flat.nullable ? ["null"] : [])])].join(" or ");
}

function typesOf(flat, depth = 0) {
  const branches = depth > 2 ? [] : branchesOf(flat);
  const own = [flat.type ?? impliedTypes(flat)].flat();
  return own.length ? own : branches.flatMap((branch) => typesOf(flatten(branch), depth + 1));
}

/** What a schema with no `type` evidently describes. */
function impliedTypes(flat) {
  const values = "const" in flat ? [flat.const] : flat.enum;
  const typeOf = (value) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
  if (values) return [...new Set(values.map(typeOf))];
  if (flat.items || flat.prefixItems) return ["array"];
  return hasFields(flat) || unnamedMembers(flat).length ? ["object"] : [];
}

function facts(flat) {
  const json = (value) => code(JSON.stringify(value));
  const values = "const" in flat ? [flat.const] : (flat.enum ?? flat["x-extensible-enum"] ?? []);
  const label = flat["x-extensible-enum"] ? "Known values; more may be added" : "Values";
  const list = () => joined(values.map(json), " ");
  const limits = Object.keys(LIMITS).filter((key) => key in flat);
  const notes = limits.map((key) => [`${LIMITS[key]} `, code(flat[key])]);
  if (flat.uniqueItems) notes.push("no repeats");
  if ("default" in flat) notes.unshift(["default ", json(flat.default)]);
  return [
    notes.length && el("p.facts", joined(notes, " · ")),
    flat.propertyNames && factsOf("Each key:", flat.propertyNames),
    values.length > MANY_VALUES
      ? disclosure(`${label} (${values.length})`, () => el("p.facts", list()))
      : values.length && el("p.facts", "const" in flat ? "Always " : `${label}: `, list()),
  ];
}

function factsOf(label, schema) {
  const nodes = facts(flatten(schema));
  return nodes.some(Boolean) && el("div.each", el("p.facts", label), nodes);
}

const isBareType = ({ type, properties = {}, required = [], ...others }) =>
  !Object.keys({ ...properties, ...others }).length && !required.length;

/** What lies inside a value: its fields, its alternatives, or those of its items. */
function insides(flat, hidden) {
  for (let depth = 0; depth < 4 && flat.items && !flat.prefixItems && !hasFields(flat); depth++) {
    flat = flatten(flat.items);
  }
  const named = Object.entries(flat.properties ?? {}).filter(([, schema]) => !flatten(schema)[hidden]);
  const fields = [...named, ...unnamedMembers(flat)];
  const branches = branchesOf(flat).map(flatten);
  const isNamedInFull = branches.length <= MANY_TYPES && branches.every(isBareType);
  if (!fields.length && isNamedInFull) return null;
  return () => [
    fields.map(([name, schema]) =>
      field({ name, schema, required: flat.required.includes(name) }, hidden),
    ),
    branches.length && el("p.facts", flat.oneOf ? "One of:" : "Any of:"),
    branches.map((branch) =>
      disclosure(branch.title ?? typeName(branch), () => described(branch, hidden)),
    ),
  ];
}

/** `hidden` is `readOnly` in a request, and `writeOnly` in a response. */
function field({ name, schema, required, html, deprecated, deprecation }, hidden) {
  const flat = flatten(schema);
  const notice = deprecation ?? flat.deprecation;
  const inside = insides(flat, hidden);
  return el(
    "div.field",
    el(
      "div.signature",
      el("code.name", name),
      el("span.type", typeName(flat)),
      required && el("span.required", "required"),
      (deprecated || flat.deprecated) && badge("deprecated", "warning"),
    ),
    notice && el("p.notice", deprecationText(notice)),
    prose(html ?? flat.html),
    facts(flat),
    flat.items && factsOf("Each item:", flat.items),
    inside && disclosure(insidesLabel(flat), inside),
  );
}

function insidesLabel(outer) {
  const flat = outer.items && !outer.prefixItems ? flatten(outer.items) : outer;
  if (branchesOf(flat).length) return "Alternatives";
  return unnamedMembers(flat).length && !hasFields(flat) ? "Entries" : "Fields";
}

const described = (flat, hidden) => [prose(flat.html), facts(flat), insides(flat, hidden)?.()];

function contentView({ type, schema, events, lines }, hidden) {
  if (!events) {
    const flat = flatten(schema);
    const joiner = lines ? " holds one JSON value on each line: " : " ";
    const heading = el("p.facts", code(type), joiner, el("span.type", typeName(flat)));
    return [heading, facts(flat), insides(flat, hidden)?.()];
  }
  const fields = events.map((event) => field({ ...event, name: event.name ?? "data" }, hidden));
  return [el("p.facts", code(type), " with these events:"), fields];
}
