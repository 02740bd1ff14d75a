/** A successful response as a method's result. */

import type { Call } from "./calls.js";
import type { Connection } from "./connection.js";
import type { Api } from "./declarations.js";
import { invalidResponse } from "./errors.js";
import { parseAs } from "./shapes.js";
import { jsonOrText } from "./values.js";

export async function resultOf(api: Api, call: Call, connection: Connection): Promise<unknown> {
  const { response } = connection;
  const { results = {}, accept = "application/json" } = call.operation;
  const status = String(response.status);
  const declared = results[status] ?? results[`${status[0]}XX`] ?? results["default"];
  const result = declared ?? Object.values(results)[0] ?? "nothing";
  const isJson = /json/i.test(response.headers.get("content-type") ?? "");
  const asksForAnother = call.headers.get("accept") !== accept && !isJson;
  if (result === "bytes" || (typeof result === "object" && asksForAnother)) {
    return connection.bytes();
  }
  const text = await connection.text();
  if (result === "text") return text;
  if (result === "nothing") return undefined;
  if (result === "location")
    return new URL(response.headers.get("location") ?? "", response.url).href;
  try {
    return parseAs(text, result.json, api.shapes);
  } catch (error) {
    if (declared) throw invalidResponse(api, response, error, text);
    return text ? jsonOrText(text) : undefined;
  }
}
