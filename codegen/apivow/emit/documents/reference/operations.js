// The pages of an operation, a webhook, a tag and a message.

function scopeLink(name) {
  const scope = api.scopes.find((scope) => scope.name === name);
  return scope ? [link(route("scopes", name), code(name)), scope.sensitive && " (sensitive)"] : code(name);
}

const operationLink = ({ id, title }) => link(route("operation", id), title);

function securityView(alternatives = []) {
  const needs = alternatives.map((schemes) => {
    const parts = Object.entries(schemes).map(([name, scopes]) => [
      link(route("authentication"), code(name)),
      scopes.length && [" with ", joined(scopes.map(scopeLink), " and ")],
    ]);
    return parts.length ? joined(parts, " and ") : "no credentials";
  });
  return el("p.facts", "Needs ", needs.length ? joined(needs, ", or ") : "no credentials");
}

function errorLink(name) {
  const error = api.errors.find((error) => error.vocabulary === "http" && error.name === name);
  return el("div.error", link(route("errors", name), code(name)), prose(error.html));
}

function responseView({ status, html, headers, contents = [] }, index) {
  const kind = "123".includes(status[0]) ? "success" : "plain";
  const summary = [badge(status, kind), prose(html)];
  if (!headers && !contents.length) return el("div.response", el("div.bare", summary));
  const inside = () => [
    contents.map((content) => contentView(content, "writeOnly")),
    headers && disclosure("Headers", () => headers.map((header) => field(header, "writeOnly"))),
  ];
  return el("div.response", disclosure(summary, inside, index === 0));
}

function paginationView({ kind, items, argument, next, has_more: hasMore, total, first_page: first }) {
  const path = (names) => code(names.join("."));
  const given = argument && [code(argument[1]), argument[0] === "body" && " in the body"];
  const empty = "a page is empty";
  const absent = [path(next), " is absent, null or empty"];
  const [step, end] = {
    cursor: [["pass its ", path(next), " as ", given], absent],
    item_id: [["pass the ", path(next), " of its last item as ", given], empty],
    offset: [["add the number of its items to ", given], empty],
    page: [["add one to ", given, `, which counts from ${first}`], empty],
    next_link: [["get the URL in its ", path(next)], absent],
    link_header: [["get the URL that its ", code("Link"), " header marks ", code('rel="next"')], "there is none"],
  }[kind];
  const ends = [
    hasMore.length && [path(hasMore), " is false"],
    total.length && ["you have as many ", kind === "page" ? "pages" : "items", " as ", path(total), " says"],
    end,
  ];
  const where = items.length ? ["A page's items are in ", path(items), "."] : "The body is one page of items.";
  const text = [where, " For the page after it, ", step, ". Stop when ", joined(ends.filter(Boolean), ", or when "), "."];
  return section("Pagination", el("div.prose", el("p", text)));
}

function operationDetails(operation) {
  const { parameters = [], body, responses = [], errors, callbacks } = operation;
  const places = [...new Set(parameters.map((parameter) => parameter.location))];
  const refusals = Object.entries(errors ?? {}).filter(([, names]) => names.length);
  return [
    prose(operation.html),
    places.map((place) =>
      section(
        `${capitalized(place)} parameters`,
        parameters
          .filter((parameter) => parameter.location === place)
          .map((parameter) => field(parameter, "readOnly")),
      ),
    ),
    body &&
      section(
        body.required ? "Body" : "Body (optional)",
        prose(body.html),
        body.contents.map((content) => contentView(content, "readOnly")),
      ),
    operation.pagination && paginationView(operation.pagination),
    responses.length && section("Responses", responses.map(responseView)),
    refusals.length &&
      section(
        "Errors",
        table(["Status", "Code"], refusals.map(([status, names]) => [status, names.map(errorLink)])),
      ),
    callbacks &&
      section(
        "Callbacks",
        callbacks.map((callback) =>
          disclosure([method(callback.method), code(callback.path)], () => operationDetails(callback)),
        ),
      ),
  ];
}

function operationPage(operation) {
  const { tag, examples, result, payload, isSigned } = operation;
  const calls = Object.entries(examples ?? {}).map(([name, text]) => [name, withOrigin(text)]);
  const [main] = operation.responses ?? [];
  const isLines = main?.contents?.every((content) => content.lines);
  return [
    el("p.eyebrow", tag ? link(route("tag", tag), tag) : link(route("webhooks"), "Webhook")),
    el("h1", operation.title),
    el("p.endpoint", method(operation.method), el("code", tag && el("span.type", prefix), operation.path)),
    operation.preview && el("p.notice", operation.preview),
    operation.deprecated && el("p.notice", deprecationText(operation.deprecation)),
    tag && securityView(operation.security),
    isSigned && el("p.facts", "The server sends this to you. ", link(route("webhooks"), "Verify its signature"), " first."),
    columns(operationDetails(operation), [
      examples && codePanel(Object.fromEntries(calls)),
      tag && consoleView(operation),
      result && codePanel(isLines ? { "Example line": result } : { "Example response": indented(result) }),
      payload && codePanel({ "Example body": indented(payload) }),
    ]),
  ];
}

function tagPage({ name, html }) {
  const rows = api.operations
    .filter((operation) => operation.tag === name)
    .map((operation) => [operationLink(operation), [method(operation.method), code(prefix + operation.path)]]);
  return [el("h1", name), prose(html), table(["Operation", "Path"], rows)];
}

function messagePage({ name, direction, html, scopes, retired, schema, example }) {
  return [
    el("p.eyebrow", direction === "inbound" ? "Message from the client" : "Message from the server"),
    el("h1", name),
    retired && el("p.notice", "Retired."),
    scopes && el("p.facts", "Needs ", joined(scopes.map(scopeLink), " and ")),
    columns(
      [prose(html), section("Envelope", insides(flatten(schema))?.())],
      codePanel({ Example: indented(example) }),
    ),
  ];
}
