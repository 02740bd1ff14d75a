// The inputs for a request's parameters and body.

/** By name, so that an id typed for one operation is there for the next. */
const pathValues = new Map();

const labelled = (name, note, control) =>
  el("label", el("span.signature", el("code.label", name), note && el("span.type", note)), control);

const cookieNote = (name) => el("p.facts", "The cookie ", code(name), " is sent if your browser has it.");

// Each control below is `{node, read}`. `read` gives undefined for one that is left empty.

function textControl({ name, schema, example = "", style }) {
  const flat = flatten(schema);
  const types = typesOf(flat);
  const mayNest = style !== "json" && (types.includes("array") || types.includes("object"));
  const choices = flat.enum ?? flat["x-extensible-enum"] ?? (types.includes("boolean") ? [true, false] : []);
  const input = el("input", { value: example, spellcheck: false, autocomplete: "off" });
  const list = el("datalist", choices.map((choice) => el("option", { value: pieceOf(choice) })));
  input.setAttribute("list", (list.id = `choices-${textControl.count++}`));
  if ("default" in flat) input.placeholder = pieceOf(flat.default);
  function read() {
    const text = input.value;
    if (!mayNest || !/^\s*[[{]/.test(text)) return text || undefined;
    if (isJson(text)) return JSON.parse(text, exactNumbers);
    if (types.includes("string")) return text;
    throw new Error(`The value of ${name} is not valid JSON.`);
  }
  const note = typeName(flat) + (mayNest || style === "json" ? ", as JSON" : "");
  return { node: [labelled(name, note, input), list], input, read };
}
textControl.count = 0;

function fileControl(name, multiple = false) {
  const input = el("input", { type: "file", multiple });
  const read = () => (input.files.length > 1 ? [...input.files] : input.files[0]);
  return { node: labelled(name, multiple ? "files" : "file", input), read };
}

function choiceControl(name, choices, selectedIndex = 0) {
  const select = el("select", choices.map((choice) => el("option", choice)));
  select.selectedIndex = selectedIndex;
  return { node: choices.length > 1 && labelled(name, "", select), select, read: () => choices[select.selectedIndex] };
}

/** Controls for `members`, of which the optional ones are folded away. It reads `[member, value]`s. */
function groupControl(noun, members, controlFor) {
  const controls = members.map((member) => ({ member, ...controlFor(member) }));
  const nodes = (isShown) => controls.filter(({ member }) => !!member.isShown === isShown).map(({ node }) => node);
  const folded = nodes(false);
  return {
    node: [nodes(true), folded.length && disclosure(counted(folded.length, `optional ${noun}`), () => folded)],
    read: () => controls.map(({ member, read }) => [member, read()]).filter(([, value]) => value !== undefined),
  };
}

function parameterControl(parameter) {
  const { name, location: place } = parameter;
  if (place === "cookie") return { node: cookieNote(name), read() {} };
  if (place !== "path") return textControl(parameter);
  const { node, input, read } = textControl({ ...parameter, example: pathValues.get(name) ?? parameter.example });
  input.oninput = () => pathValues.set(name, input.value);
  function readRequired() {
    if (!input.value) throw new Error(`The path needs a value for ${name}.`);
    return read();
  }
  return { node, read: readRequired };
}

function formControl({ schema, example, encodings, files = [], partHeaders }) {
  const flat = flatten(schema);
  const examples = new Map(example);
  const objects = [flat, ...branchesOf(flat).map(flatten)];
  const declared = new Map(objects.flatMap((object) => Object.entries(object.properties ?? {})));
  const fields = [...new Set([...declared.keys(), ...examples.keys()])]
    .map((name) => ({ name, schema: declared.get(name), example: examples.get(name), ...styleOf(name, encodings) }))
    .map((field) => ({ ...field, isShown: examples.has(field.name) || files.includes(field.name) }))
    .filter((field) => !flatten(field.schema).readOnly);
  const { node, read } = groupControl("field", fields, (field) => {
    const own = files.includes(field.name)
      ? fileControl(field.name, typesOf(flatten(field.schema)).includes("array"))
      : textControl(field);
    const headers = (new Map(partHeaders).get(field.name) ?? []).map(([name, example]) => ({
      name,
      ...textControl({ name: `${field.name}: header ${name}`, schema: { type: "string" }, example }),
    }));
    field.readHeaders = () => headers.map(({ name, read }) => [name, read()]).filter(([, text]) => text);
    return { node: [own.node, headers.map(({ node }) => node)], read: own.read };
  });
  return { node, read: () => read().map(([field, value]) => [field.name, value, field.readHeaders()]) };
}

function contentControl(content) {
  const { kind, type, example } = content;
  if (kind === "form" || kind === "multipart") return formControl(content);
  if (example === undefined) return fileControl("body");
  const rows = Math.min(Math.max(example.split("\n").length, 4), 16);
  const input = el("textarea", { value: example, rows, spellcheck: false });
  return { node: labelled("body", type, input), read: () => input.value || undefined };
}

function bodyControl({ method: verb, body, console: { bodies, mainBody } = {} }) {
  // A browser sends no body with a GET, which matters only if one is required.
  if (!bodies || (verb === "GET" && !body.required)) return { read() {} };
  const contents = body.contents.map(({ type, schema }, index) => ({ declaredType: type, schema, ...bodies[index] }));
  const controls = contents.map(contentControl);
  const { node, select } = choiceControl("Content-Type", contents.map((content) => content.declaredType), mainBody);
  const place = el("div");
  select.onchange = () => place.replaceChildren(el("div", controls[select.selectedIndex].node));
  select.onchange();
  function read() {
    const value = controls[select.selectedIndex].read();
    const isLeftOut = value === undefined || (value.length === 0 && !body.required);
    return isLeftOut ? undefined : { ...contents[select.selectedIndex], value };
  }
  return { node: [node, place], read };
}
