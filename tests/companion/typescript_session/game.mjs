// The game of the documented example. It prints what the player sees, and reads what they do.
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import { webRtc } from "../support/typescript_session.mjs";

const conversation = {
  sendContextualUpdate: (text) => console.log(`The voice hears ${JSON.stringify(text)}`),
  endSession: async () => console.log("Hung up"),
};

export const game = Object.assign(new EventEmitter(), {
  audio: {
    elevenLabs: () => ({ Conversation: { startSession: async () => conversation } }),
    ...webRtc(),
  },
  show: console.log,
  warn: console.error,
  showCall: ({ provider }) => console.log(`Calling ${provider}`),
  async highlight(target, { again }) {
    console.log(`Highlighting ${target}${again ? " again" : ""}`);
    await once(game, "highlighted");
  },
});

game.on("newListener", (name) => {
  if (name !== "quit") return;
  createInterface(process.stdin).on("line", (line) => game.emit(...JSON.parse(line)));
});
