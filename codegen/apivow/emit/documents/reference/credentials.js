// The credentials that the reader types, and which of them go with a call.

/** By scheme name. They are written nowhere else, and are gone when the page is. */
const credentials = new Map();
/** Many documents leave their security out. As in the SDKs, a token may then go with any call. */
const UNDECLARED = { name: "token", kind: "http", key: "bearer" };

function alternativesOf({ security = [] }) {
  const named = (name) => api.schemes.find((scheme) => scheme.name === name) ?? [];
  return api.schemes.length ? security.map((needs) => Object.keys(needs).flatMap(named)) : [[UNDECLARED]];
}

const schemesOf = (operation) => [...new Set(alternativesOf(operation).flat())];
const isTyped = (scheme) => scheme.kind !== "unsupported" && scheme.location !== "cookie";

/** Of the first alternative that is complete, or else whatever was typed, for the server to judge. */
function credentialsFor(operation) {
  const isGiven = (scheme) => credentials.get(scheme.name);
  const alternatives = alternativesOf(operation).map((schemes) => schemes.filter(isTyped));
  const complete = alternatives.find((schemes) => schemes.length && schemes.every(isGiven));
  const chosen = complete ?? schemesOf(operation).filter(isGiven);
  return chosen.map((scheme) => [scheme, credentials.get(scheme.name)]);
}

function credentialControl(scheme) {
  const { name, key } = scheme;
  if (scheme.location === "cookie") return cookieNote(key);
  if (!isTyped(scheme)) return el("p.facts", "This page cannot supply ", code(name), ".");
  const input = el("input.credential", { type: "password", autocomplete: "off", value: credentials.get(name) ?? "" });
  input.dataset.scheme = name;
  input.oninput = () => credentials.set(name, key === "basic" ? input.value : input.value.trim());
  const kind = scheme.kind === "api_key" ? "API key" : key === "basic" ? "user:password" : `${key} token`;
  return labelled(name, scheme === UNDECLARED ? `${kind}, if the server wants one` : kind, input);
}

/** For a page that was left, and is shown again. */
function refreshCredentials() {
  for (const input of document.querySelectorAll(".credential")) input.value = credentials.get(input.dataset.scheme) ?? "";
}
