/** A line to an ElevenLabs agent, through that provider's own library. */

import type * as models from "../models.js";
import { SdkCode } from "../registries.js";
import { failure } from "./errors.js";
import type { Line, LineEvents } from "./line.js";

/** It is no literal in the `import`, so that neither the compiler nor a bundler looks for it. */
const LIBRARY: string = "@elevenlabs/client";

/** The part of `@elevenlabs/client` that is used. */
export interface ElevenLabsLibrary {
  Conversation: {
    startSession(options: {
      conversationToken: string;
      connectionType: "webrtc";
      overrides?: { agent: { prompt: { prompt: string } } };
      onDisconnect(): void;
    }): Promise<{ sendContextualUpdate(text: string): void; endSession(): Promise<void> }>;
  };
}

export interface ElevenLabsOptions {
  /** Loads the library, as `() => import("@elevenlabs/client")` does. A bundled app needs it. */
  elevenLabs?: () => ElevenLabsLibrary | Promise<ElevenLabsLibrary>;
}

export async function connectElevenLabs(
  { token, instructions }: models.CallGrant,
  {
    elevenLabs = () => import(/* webpackIgnore: true */ /* @vite-ignore */ LIBRARY),
  }: ElevenLabsOptions,
  { signal, onLost }: LineEvents,
): Promise<Line> {
  let library;
  try {
    library = await elevenLabs();
  } catch (error) {
    const message = `Install ${LIBRARY}. In a bundle, pass elevenLabs: () => import("${LIBRARY}").`;
    throw failure(SdkCode.CALL_DEPENDENCY_MISSING, message, error);
  }
  signal.throwIfAborted();
  const conversation = await library.Conversation.startSession({
    conversationToken: token,
    connectionType: "webrtc",
    ...(instructions && { overrides: { agent: { prompt: { prompt: instructions } } } }),
    onDisconnect: onLost,
  });
  return {
    relay: ({ text }) => conversation.sendContextualUpdate(text),
    close: () => conversation.endSession(),
  };
}
