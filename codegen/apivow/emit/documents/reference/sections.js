// One function for each kind of page.

const RETRIES = {
  never: "no retry",
  after_delay: "after the delay given",
  with_backoff: "with backoff",
  after_reauth: "with a new token",
};
const scopeLink = (name) =>
  api.scopes.some((scope) => scope.name === name) ? link(route("scopes", name), code(name)) : code(name);
const pretty = (value) => JSON.stringify(value, null, 2);
const columns = (text, examples) => el("div.columns", el("div.text", text), el("aside", examples));

function overviewPage() {
  const documents = Object.entries(api.documents).filter(([file]) => file.endsWith(".json"));
  const majors = Object.entries(api.majors).map(([name, major]) => [
    name === api.major ? el("strong", name) : name,
    badge(major.status, major.deprecation ? "warning" : "plain"),
    joined([major.prefix ?? "/", ...(major.aliases ?? [])].map((each) => code(each || "/")), " "),
    major.deprecation ? deprecationText(major.deprecation) : "None announced",
  ]);
  return [
    el("h1", api.title),
    el("p.endpoint", el("span.type", "Base URL"), code(withOrigin(api.baseUrl))),
    prose(api.html),
    documents.length &&
      el("p", "For tools: ", joined(documents.map(([file, path]) => link(rootPath + path, file)), " · ")),
    api.schemes.length && section("Authentication", api.schemes.map(schemeView)),
    section("Versions", table(["Major", "Status", "Paths", "Sunset"], majors)),
  ];
}

function schemeView({ name, kind, location, key, html }) {
  const how = {
    http: code(`Authorization: ${key.charAt(0).toUpperCase()}${key.slice(1)} …`),
    api_key: [code(key), ` in the ${location}`],
  };
  const heading = el("div.signature", el("code.name", name), el("span.type", how[kind]));
  return el("div.field", heading, prose(html));
}

function securityView(alternatives = []) {
  const needs = alternatives.map((schemes) => {
    const parts = Object.entries(schemes).map(([name, scopes]) => [
      code(name),
      scopes.length && [" with ", joined(scopes.map(scopeLink), " and ")],
    ]);
    return parts.length ? joined(parts, " and ") : "no credentials";
  });
  return el("p.facts", "Needs ", needs.length ? joined(needs, ", or ") : "no credentials");
}

function errorLink(name) {
  const error = api.errors.find((each) => each.vocabulary === "http" && each.name === name);
  return el("div.error", link(route("errors", name), code(name)), prose(error.html));
}

function responseView({ status, html, headers, contents = [] }, index) {
  const kind = "123".includes(status[0]) ? "success" : "plain";
  const summary = [badge(status, kind), prose(html)];
  if (!headers && !contents.length) return el("div.response", el("div.bare", summary));
  const inside = () => [
    contents.map((content) => contentView(content, "writeOnly")),
    headers && disclosure("Headers", () => headers.map((each) => field(each, "writeOnly"))),
  ];
  return el("div.response", disclosure(summary, inside, index === 0));
}

function operationDetails(operation) {
  const { parameters = [], body, responses = [], errors, callbacks } = operation;
  const places = [...new Set(parameters.map((each) => each.location))];
  const refusals = Object.entries(errors ?? {}).filter(([, names]) => names.length);
  return [
    prose(operation.html),
    places.map((place) =>
      section(
        `${place[0].toUpperCase()}${place.slice(1)} parameters`,
        parameters.filter((each) => each.location === place).map((each) => field(each, "readOnly")),
      ),
    ),
    body &&
      section(
        body.required ? "Body" : "Body (optional)",
        prose(body.html),
        body.contents.map((content) => contentView(content, "readOnly")),
      ),
    section("Responses", responses.map(responseView)),
    refusals.length &&
      section(
        "Errors",
        table(["Status", "Code"], refusals.map(([status, names]) => [status, names.map(errorLink)])),
      ),
    callbacks &&
      section(
        "Callbacks",
        callbacks.map((each) =>
          disclosure([method(each.method), code(each.path)], () => operationDetails(each)),
        ),
      ),
  ];
}

function operationPage(operation) {
  const { tag, examples, result } = operation;
  const calls = Object.entries(examples ?? {}).map(([name, text]) => [name, withOrigin(text)]);
  const prefix = tag ? (api.majors[api.major].prefix ?? "") : "";
  return [
    el("p.eyebrow", tag ? link(route("tag", tag), tag) : "Webhook"),
    el("h1", operation.title),
    el("p.endpoint", method(operation.method), el("code", el("span.type", prefix), operation.path)),
    operation.preview && el("p.notice", operation.preview),
    operation.deprecated && el("p.notice", deprecationText(operation.deprecation)),
    tag && securityView(operation.security),
    columns(operationDetails(operation), [
      examples && codePanel(Object.fromEntries(calls)),
      result && codePanel({ "Example response": pretty(result) }),
    ]),
  ];
}

function tagPage({ name, html }) {
  const rows = api.operations
    .filter((each) => each.tag === name)
    .map((each) => [link(route("operation", each.id), each.title), [method(each.method), code(each.path)]]);
  return [el("h1", name), prose(html), table(["Operation", "Path"], rows)];
}

function messagePage({ name, direction, html, scopes, retired, schema, example }) {
  return [
    el("p.eyebrow", direction === "inbound" ? "Message from the client" : "Message from the server"),
    el("h1", name),
    retired && el("p.notice", "Retired."),
    scopes && el("p.facts", "Needs ", joined(scopes.map(scopeLink), " and ")),
    columns(
      [prose(html), section("Envelope", insides(flatten(schema))())],
      codePanel({ Example: pretty(example) }),
    ),
  ];
}

function messagesPage() {
  const rows = (direction) =>
    api.messages
      .filter((each) => each.direction === direction)
      .map((each) => [link(route(direction, each.name), code(each.name)), prose(each.html)]);
  return [
    el("h1", "Messages"),
    prose(api.protocol),
    section("From the client", table(["Type", "Meaning"], rows("inbound"))),
    section("From the server", table(["Type", "Meaning"], rows("outbound"))),
  ];
}

const entryName = ({ name, retired }) => [el("code.entry", name), retired && badge("retired")];

function errorsPage() {
  const vocabularies = [...new Set(api.errors.map((each) => each.vocabulary))];
  return [
    el("h1", "Errors"),
    vocabularies.length &&
      el("p", "New codes may be added. Treat one that you do not know by its HTTP status."),
    section("Body", contentView(api.errorBody, "writeOnly")),
    vocabularies.map((vocabulary) => {
      const errors = api.errors.filter((each) => each.vocabulary === vocabulary);
      const rows = errors.map((e) => [entryName(e), `${e.status ?? "–"}`, RETRIES[e.retry], prose(e.html)]);
      return section(`Codes: ${vocabulary}`, table(["Code", "Status", "Retry", "Meaning"], rows));
    }),
  ];
}

function scopesPage() {
  const rows = api.scopes.map((scope) => {
    const uses = api.operations.filter(({ security = [] }) =>
      security.some((schemes) => Object.values(schemes).flat().includes(scope.name)),
    );
    const links = uses.map((each) => link(route("operation", each.id), each.title));
    return [
      [entryName(scope), scope.sensitive && badge("sensitive", "warning"), scope.default && badge("default")],
      [prose(scope.html), links.length && el("p.facts", joined(links, " · "))],
    ];
  });
  return [el("h1", "Scopes"), table(["Scope", "Allows"], rows)];
}
