/** Verifies a webhook that is signed with the symmetric scheme of Standard Webhooks. */

import { parseAs } from "./conversions.js";
import type { Api } from "./declarations.js";
import { invalidResponse } from "./errors.js";
import { variable } from "./platform.js";
import type { Shape } from "./shapes.js";

const TOLERANCE_SECONDS = 300;
const MIN_KEY_BYTES = 24;

export type WebhookBody = string | Uint8Array | ArrayBuffer;
export type WebhookHeaders = Headers | Readonly<Record<string, string | string[] | undefined>>;

/** The webhook is not from the holder of the secret, or is not recent. */
export class InvalidSignature extends Error {
  override readonly name = "InvalidSignature";
}

export async function verifiedEvent(
  api: Api,
  shape: Shape,
  body: WebhookBody,
  headers: WebhookHeaders,
  secrets: string | readonly string[] = variable(api.variablePrefix, "WEBHOOK_SECRET") ?? [],
): Promise<unknown> {
  const keys = await Promise.all([secrets].flat().map(keyOf));
  if (!keys.length)
    throw new TypeError(`Pass a secret, or set ${api.variablePrefix}_WEBHOOK_SECRET.`);
  if (typeof body !== "string" && !ArrayBuffer.isView(body) && !(body instanceof ArrayBuffer)) {
    throw new TypeError("Pass the body as it arrived, as text or bytes, and not parsed.");
  }
  const entries = Symbol.iterator in headers ? [...(headers as Headers)] : Object.entries(headers);
  const sent = new Map(
    entries.map(([name, text]) => [name.toLowerCase(), [text].flat().join(" ")]),
  );
  const [id, timestamp = "", signatures] = ["id", "timestamp", "signature"].map((name) =>
    sent.get(`webhook-${name}`),
  );
  if (!id || !signatures || !/^\d{1,19}$/.test(timestamp)) {
    throw new InvalidSignature("A `webhook-` header is missing or malformed.");
  }
  if (Math.abs(Number(timestamp) - Date.now() / 1000) > TOLERANCE_SECONDS) {
    throw new InvalidSignature(`The timestamp is more than ${TOLERANCE_SECONDS} seconds from now.`);
  }
  const payload = new Blob([body as BlobPart]);
  const content = await signedContent(id, timestamp, payload);
  const own = await Promise.all(keys.map((key) => signatureOf(key, content)));
  if (!signatures.split(/\s+/).some((offer) => own.some((expected) => isSame(offer, expected)))) {
    throw new InvalidSignature("No signature matches.");
  }
  const text = await payload.text();
  try {
    return parseAs(text, shape, api);
  } catch (error) {
    throw invalidResponse(api, undefined, error, text);
  }
}

/** The `webhook-` headers for a body that is sent now. */
export async function signedHeaders(id: string, body: WebhookBody, secret: string) {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = await signatureOf(
    await keyOf(secret),
    await signedContent(id, timestamp, body),
  );
  return { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": signature };
}

function signedContent(id: string, timestamp: string, body: WebhookBody | Blob) {
  return new Blob([`${id}.${timestamp}.`, body as BlobPart]).arrayBuffer();
}

function keyOf(secret: string): Promise<CryptoKey> {
  const text = secret.replace(/^whsec_/, "").replace(/=+$/, "");
  const isBase64 = /^[A-Za-z0-9+/]*$/.test(text) && text.length % 4 !== 1;
  const bytes = Uint8Array.from(isBase64 ? atob(text) : "", (letter) => letter.charCodeAt(0));
  if (bytes.length < MIN_KEY_BYTES) {
    throw new TypeError(`A secret is \`whsec_\` and at least ${MIN_KEY_BYTES} bytes in base64.`);
  }
  return crypto.subtle.importKey("raw", bytes, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
}

async function signatureOf(key: CryptoKey, content: ArrayBuffer): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.sign("HMAC", key, content));
  return `v1,${btoa(String.fromCharCode(...digest))}`;
}

/** In a time that does not tell where they differ. */
function isSame(offer: string, expected: string): boolean {
  let difference = offer.length ^ expected.length;
  for (let index = 0; index < expected.length; index++) {
    difference |= offer.charCodeAt(index) ^ expected.charCodeAt(index);
  }
  return difference === 0;
}
