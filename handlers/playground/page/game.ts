/** The app's side of the protocol: the tool that it declares, and the world events that it sends. */

import type { models } from "companion-client";
import type { Session, SessionOptions, ToolCall } from "companion-client/session";
import { showError } from "./chat.js";
import { byId } from "./dom.js";

const STEP = 20;
const items = [...byId("items").children] as HTMLElement[];
const targets = items.map((item) => item.dataset["item"]);

export const declared: SessionOptions = {
  contextKinds: ["game.player", "game.event.*"],
  tools: [
    {
      name: "game.highlight",
      description: "Highlight one of the player's items in the game's interface.",
      parameters: {
        type: "object",
        properties: { target: { type: "string", enum: targets } },
        required: ["target"],
      },
    },
  ],
};

/** A model can write any arguments, so they are checked here. */
export function highlight({ args }: ToolCall): { ok: boolean; result: string } {
  const chosen = items.find((item) => item.dataset["item"] === args?.["target"]);
  for (const item of items) item.classList.toggle("highlighted", item === chosen);
  if (!chosen) return { ok: false, result: `The target must be one of: ${targets.join(", ")}.` };
  return { ok: true, result: "It is highlighted." };
}

export function play(session: Session): void {
  const health = byId<HTMLProgressElement>("hp");
  const report = (event: models.WorldEvent) => session.report([event]).catch(showError);
  const change = (points: number) => {
    health.value = Math.max(0, health.value + points);
    byId("hp-text").textContent = String(health.value);
    return report({ type: "game.player.hp", retained: true, data: { hp: health.value } });
  };
  byId("damage").onclick = () => change(-STEP);
  byId("heal").onclick = () => change(STEP);
  byId("boss").onclick = () =>
    report({ type: "game.event.boss_spawned", salience: 0.9, data: { boss: "Dragon" } });
  void change(0);
}
