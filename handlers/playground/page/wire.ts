/** Shows what passes between the page and the server. */

import type { Session } from "companion-client/session";
import { byId, element, following } from "./dom.js";

const GLIMPSE_CHARACTERS = 120;
const list = byId("envelopes");

export function showTraffic(session: Session): void {
  session.on("request", ({ type, payload }) => {
    const payloads = type === "context.event" ? payload.events : [payload];
    for (const payload of payloads) show("out", { type, payload });
  });
  session.on("envelope", (envelope) => show("in", envelope));
}

export function show(way: "in" | "out", envelope: { type: string; payload?: unknown }): void {
  const summary = element(
    "summary",
    {},
    element("span", { className: "way" }, way === "in" ? "server" : "app"),
    element("b", {}, envelope.type),
    element("span", { className: "glimpse" }, glimpse(envelope.payload)),
  );
  const whole = element("pre", {}, json(envelope, 2));
  following(list, () => list.append(element("details", { className: way }, summary, whole)));
}

/** Ids are long, and say little at a glance. */
function glimpse(payload: unknown): string {
  const isId = (key: string) => /^(id|callId|replyTo|session|view)$/.test(key);
  return json(payload ?? {}, 0, isId).slice(0, GLIMPSE_CHARACTERS);
}

function json(value: unknown, indent: number, isHidden = (_key: string) => false): string {
  const shown = (key: string, part: unknown) =>
    isHidden(key) ? undefined : typeof part === "bigint" ? String(part) : part;
  return JSON.stringify(value, shown, indent);
}
