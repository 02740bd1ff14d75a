// Calls a compiled SDK for drivers.py: one JSON request a line, and one answer a line.
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { pathToFileURL } from "node:url";

const sdk = await import(pathToFileURL(process.argv[2]));
let client;
let renewals = 0;
const warnings = [];
console.warn = (text) => warnings.push(text);

function unpacked(_key, value) {
  if (value?.$bytes !== undefined) return new Uint8Array(Buffer.from(value.$bytes, "base64"));
  if (value?.$chunks) return Readable.from(value.$chunks);
  if (value?.$file) return new File([value.$file[0]], value.$file[1], { type: value.$file[2] });
  return value?.$bigint ? BigInt(value.$bigint) : value;
}

function packed(_key, value) {
  if (value instanceof Uint8Array) return { $bytes: Buffer.from(value).toString("base64") };
  return typeof value === "bigint" ? { $bigint: String(value) } : value;
}

async function perform(request, events) {
  if (request.webhook) {
    const [body, headers, secret] = request.webhook;
    return sdk.verifyWebhook(body, headers, secret ?? undefined);
  }
  if (request.client) {
    renewals = 0;
    const renewToken = async () => (renewals++, request.renewed);
    client = new sdk.Client({ ...request.client, ...(request.renewed && { renewToken }) });
    return null;
  }
  const names = request.name.split(".");
  const method = names.pop();
  const pending = names
    .reduce((holder, name) => holder[name], client)
    [method](...request.arguments);
  if (request.raw) {
    const { data, status, headers } = await pending.withResponse();
    return [data, status, Object.fromEntries(headers)];
  }
  const result = await (request.download ? pending.asStream() : pending);
  const isStream = result instanceof sdk.Stream;
  if (!(isStream || result instanceof sdk.Lines || request.walk || request.download)) return result;
  for await (const item of request.walk?.pages ? result.iterPages() : result) {
    if (events.push(isStream ? [item.event, item.data] : item) === request.walk?.most) break;
  }
  return events;
}

function kindsOf(kind) {
  return kind === Error ? [] : [kind.name, ...kindsOf(Object.getPrototypeOf(kind))];
}

async function outcome(request) {
  const events = [];
  Object.assign(process.env, request.environment);
  try {
    return { result: await perform(request, events) };
  } catch (error) {
    if (error instanceof TypeError) return { misuse: error.message };
    if (error.name === "InvalidSignature") return { forged: error.message };
    if (!(error instanceof sdk.ApiError)) throw error;
    const { message, status, code, retryAfter, body, requestId, data } = error;
    const more = { kinds: kindsOf(error.constructor), request_id: requestId, data };
    return { failed: { message, status, code, retry_after: retryAfter, body, events, ...more } };
  } finally {
    for (const name in request.environment) delete process.env[name];
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const answer = await outcome(JSON.parse(line, unpacked));
  console.log(JSON.stringify({ ...answer, renewals, warnings: warnings.splice(0) }, packed));
}
