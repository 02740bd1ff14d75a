/** A successful response as a method's result. */

import type { Call } from "./calls.js";
import type { Connection } from "./connection.js";
import { parseAs } from "./conversions.js";
import { invalidResponse } from "./errors.js";
import { Lines } from "./lines.js";
import { concealed } from "./secrets.js";
import type { Shape } from "./shapes.js";
import type { Transport } from "./transport.js";
import { byStatus, jsonOrText } from "./values.js";

export async function resultOf(
  { api, validates }: Transport,
  call: Call,
  connection: Connection,
): Promise<unknown> {
  if (call.wantsBytes) return connection.stream();
  const { response } = connection;
  const { results = {}, accept = "application/json", lines } = call.operation;
  const declared = byStatus(results, response.status);
  const result = declared ?? Object.values(results)[0] ?? "nothing";
  const parse = (text: string, shape: Shape) => {
    try {
      return parseAs(text, shape, api, validates);
    } catch (error) {
      if (declared && validates) throw invalidResponse(api, response, error, text);
      return text ? concealed(jsonOrText(text), shape) : undefined;
    }
  };
  if (lines && call.isStream) {
    const refuse = (reason: string) => invalidResponse(api, response, reason);
    return new Lines(connection, (line) => parse(line, lines.item), refuse);
  }
  const asksForAnother =
    call.headers.get("accept") !== accept &&
    !/json/i.test(response.headers.get("content-type") ?? "");
  if (result === "bytes" || (typeof result === "object" && asksForAnother)) {
    return connection.bytes();
  }
  const text = await connection.text();
  if (result === "text") return text;
  if (result === "nothing") return undefined;
  if (result === "location")
    return new URL(response.headers.get("location") ?? "", response.url).href;
  return parse(text, result.json);
}
