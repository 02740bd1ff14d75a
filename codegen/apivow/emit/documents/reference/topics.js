// The pages about the API as a whole.

const RETRIES = {
  never: "no retry",
  after_delay: "after the delay given",
  with_backoff: "with backoff",
  after_reauth: "with a new token",
};
const FLOWS = {
  authorizationCode: "Authorization code flow",
  clientCredentials: "Client credentials flow",
  deviceAuthorization: "Device flow",
  implicit: "Implicit flow",
  password: "Password flow",
};
const URL_PURPOSES = {
  authorizationUrl: "send the user to",
  deviceAuthorizationUrl: "get a device code from",
  tokenUrl: "get the token from",
  refreshUrl: "renew it at",
};
const endpoint = (label, url) => el("p.endpoint", el("span.type", label), code(url));
const openapiFirst = (a, b) => (b === "openapi.json") - (a === "openapi.json");
const socketUrl = () => withOrigin(api.baseUrl).replace(/^http/, "ws") + api.socket.path;

function overviewPage() {
  const files = Object.keys(api.documents).filter((file) => file !== "reference.html").sort(openapiFirst);
  const clients = Object.entries(api.sdks).map(([language, text]) => [language, withOrigin(text)]);
  const majors = Object.entries(api.majors).map(([name, major]) => [
    name === api.major ? el("strong", name) : name,
    badge(major.status, major.deprecation ? "warning" : "plain"),
    joined([major.prefix ?? "/", ...(major.aliases ?? [])].map((path) => code(path || "/")), " "),
    major.deprecation ? deprecationText(major.deprecation) : "No sunset announced",
  ]);
  return [
    el("h1", api.title),
    endpoint("Base URL", withOrigin(api.baseUrl)),
    api.socket && el("p.endpoint", el("span.type", "WebSocket"), link(route("messages"), code(socketUrl()))),
    prose(api.html),
    files.length && el("p", "For tools: ", joined(files.map((file) => link(documentUrl(file), file)), " · ")),
    api.schemes.length && section("Authentication", api.schemes.map(schemeView)),
    section(
      "Examples",
      paragraph(
        "In an example, a word in capitals stands for a value of your own. ",
        api.schemes.length && "The curl commands take their credentials from shell variables, so set those first. ",
        clients.length && ["The others call an SDK's ", code("client"), ", which is made as follows."],
      ),
      clients.length && codePanel(Object.fromEntries(clients)),
    ),
    section("Versions", table(["Major", "Status", "Paths", "Sunset"], majors)),
  ];
}

function schemeView({ name, kind, location: place, key, html, format, discovery, flows }) {
  const how = {
    http: code(`Authorization: ${capitalized(key)} ${format ? `<${format}>` : "…"}`),
    api_key: [code(key), ` in the ${place}`],
  };
  const ways = Object.entries(flows).map(([flow, urls]) => {
    const steps = Object.entries(URL_PURPOSES).filter(([field]) => urls[field]);
    const text = joined(steps.map(([field, purpose]) => [`${purpose} `, code(urls[field])]), "; ");
    return paragraph(`${FLOWS[flow] ?? flow}: `, text, ".");
  });
  if (discovery) ways.push(paragraph("Get a token from the OpenID Connect provider at ", code(discovery), "."));
  const heading = el("div.signature", el("code.name", name), el("span.type", how[kind]));
  const isUnexplained = !html && !ways.length;
  return el("div.field", heading, prose(html), ways, isUnexplained && paragraph("Ask whoever runs this API for one."));
}

const authenticationPage = () => [
  el("h1", "Authentication"),
  paragraph(
    "Each operation says which of these it needs",
    api.scopes.length && [", and with which ", link(route("scopes"), "scopes")],
    ".",
  ),
  api.schemes.map(schemeView),
];

function socketView({ security, opening, tokenField, error, subprotocols = {}, maxFrameBytes }) {
  const offers = Object.entries(subprotocols).map(([format, name]) => [code(name), ` for ${format}`]);
  return section(
    "Connecting",
    endpoint("WebSocket", socketUrl()),
    securityView(security),
    paragraph(
      offers.length && ["Offer the subprotocol ", joined(offers, ", or "), ". "],
      opening && ["Send ", link(route("inbound", opening), code(opening)), " first. "],
      tokenField && ["Its ", code(tokenField), " can carry the token, since a browser cannot set a header. "],
      `Each frame is one message, of at most ${counted(maxFrameBytes, "byte")}. `,
      error && ["A refusal arrives as ", link(route("outbound", error), code(error)), "."],
    ),
  );
}

function messagesPage() {
  const rows = (direction) =>
    api.messages
      .filter((message) => message.direction === direction)
      .map((message) => [link(route(direction, message.name), code(message.name)), prose(message.html)]);
  return [
    el("h1", "Messages"),
    prose(api.protocol),
    api.socket && socketView(api.socket),
    section("From the client", table(["Type", "Meaning"], rows("inbound"))),
    section("From the server", table(["Type", "Meaning"], rows("outbound"))),
  ];
}

const entryName = ({ name, retired }) => [el("code.entry", name), retired && badge("retired")];

function signatureView() {
  const steps = [
    ["Refuse it if ", code("webhook-timestamp"), `, in Unix seconds, is more than ${api.signatureSeconds} seconds from now.`],
    ["Join ", code("webhook-id"), ", ", code("webhook-timestamp"), " and the body's bytes, as they arrived, with full stops."],
    ["Take the HMAC-SHA256 of that. Its key is your signing key, less its ", code("whsec_"), ", decoded from base64."],
    [
      code("webhook-signature"),
      " holds signatures with spaces between them, one for each signing key in use. Accept the webhook if one is ",
      code("v1,"),
      " and your result in base64. Compare them in constant time.",
    ],
  ];
  return section(
    "Signatures",
    paragraph(
      "A webhook is signed as ",
      link("https://www.standardwebhooks.com", "Standard Webhooks"),
      " says, with a signing key that whoever runs this API gives you. Any library for that standard verifies it, by these steps.",
    ),
    el("div.prose", el("ol", steps.map((step) => el("li", step)))),
    Object.keys(api.verifiers).length && [
      paragraph("An SDK does all that in one call, and returns the typed event."),
      codePanel(api.verifiers),
    ],
    paragraph("Answer with a 2xx status; a redirect is not followed. A repeat has the same ", code("webhook-id"), "."),
  );
}

function webhooksPage() {
  const rows = api.webhooks.map(({ id, title, path }) => [link(route("webhook", id), title), code(path)]);
  return [
    el("h1", "Webhooks"),
    api.webhooks.some((webhook) => webhook.isSigned) && signatureView(),
    section("Events", table(["Webhook", "Name"], rows)),
  ];
}

function otherErrorBody({ uses, ...content }) {
  const statuses = [...new Set(uses.flatMap(([, own]) => own))].sort().join(", ");
  const users = () => uses.map(([id, own]) => [operationLink(api.operations.find((op) => op.id === id)), ` (${own.join(", ")})`]);
  const summary = `${typeName(flatten(content.schema))}, for ${statuses} from ${counted(uses.length, "operation")}`;
  const inside = () => [contentView(content, "writeOnly"), el("p.facts", "Sent by ", joined(users(), " · "))];
  return el("div.response", disclosure(summary, inside));
}

function codesTable(errors) {
  const cells = {
    Code: entryName,
    Status: errors.some((error) => error.status) && ((error) => String(error.status ?? "–")),
    Retry: errors.some((error) => error.retry) && ((error) => RETRIES[error.retry] ?? "–"),
    Meaning: (error) => prose(error.html),
  };
  const headings = Object.keys(cells).filter((heading) => cells[heading]);
  return table(headings, errors.map((error) => headings.map((heading) => cells[heading](error))));
}

function errorsPage() {
  const [usual, ...others] = api.errorBodies;
  const vocabularies = [...new Set(api.errors.map((error) => error.vocabulary))];
  return [
    el("h1", "Errors"),
    vocabularies.length &&
      el("p", "New codes may be added. Treat one that you do not know by its HTTP status."),
    section(others.length ? "The usual body" : "Body", contentView(usual, "writeOnly")),
    others.length && section("Other bodies", others.sort((a, b) => b.uses.length - a.uses.length).map(otherErrorBody)),
    vocabularies.map((name) =>
      section(`Codes: ${name}`, codesTable(api.errors.filter((error) => error.vocabulary === name))),
    ),
  ];
}

const scopesOf = ({ security = [] }) => security.flatMap((schemes) => Object.values(schemes).flat());

function scopesPage() {
  const rows = api.scopes.map((scope) => {
    const links = api.operations.filter((operation) => scopesOf(operation).includes(scope.name)).map(operationLink);
    return [
      [entryName(scope), scope.sensitive && badge("sensitive", "warning"), scope.default && badge("default")],
      [prose(scope.html), links.length && el("p.facts", joined(links, " · "))],
    ];
  });
  const has = (flag) => api.scopes.some((scope) => scope[flag]);
  return [
    el("h1", "Scopes"),
    paragraph(
      "A token can do only what its scopes allow. ",
      has("default") && ["A ", badge("default"), " scope is granted when none is asked for. "],
      has("sensitive") && ["A ", badge("sensitive", "warning"), " scope is granted only when it is asked for by name."],
    ),
    table(["Scope", "Allows"], rows),
  ];
}
