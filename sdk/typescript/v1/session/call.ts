/** A voice call: its window at the server, and its line to the provider. */

import { ApiError } from "../core/errors.js";
import { unlessAborted } from "../core/waiting.js";
import type * as models from "../models.js";
import { SdkCode } from "../registries.js";
import { connectElevenLabs, type ElevenLabsOptions } from "./elevenlabs.js";
import { asError, cancelled, codeOf, failure } from "./errors.js";
import type { Line, LineEvents } from "./line.js";
import { connectRealtime, type RealtimeOptions } from "./realtime.js";

const CONNECT_TIMEOUT_MS = 30_000;
const OWN_CODES: (string | undefined)[] = [
  SdkCode.CALL_UNSUPPORTED,
  SdkCode.CALL_DEPENDENCY_MISSING,
  SdkCode.ABORTED,
];

export interface CallOptions extends ElevenLabsOptions, RealtimeOptions {
  /** The milliseconds that connecting may take, the user's leave for the microphone included. */
  timeout?: number;
  /** Cancels connecting. It does not end a call that is connected. */
  signal?: AbortSignal | undefined;
}

export interface Call {
  readonly provider: string;
  readonly callGen: number;
  /** Resolves when the audio has stopped, whoever stopped it. */
  readonly ended: Promise<void>;
  /** Stops the audio, and closes this call's window but never a later one's. */
  hangUp(options?: Pick<models.Goodbye, "transcript">): Promise<void>;
}

/** What a call needs of its session. */
export interface CallHost {
  connect(offer: models.CallOffer, signal: AbortSignal): Promise<models.CallAnswer>;
  end(goodbye: models.Goodbye): Promise<unknown>;
  /** Until the function that it returns is called. */
  watch(callback: (envelope: models.OutboundMessage) => void): () => void;
  report(error: unknown): void;
}

/** Before a mint, which counts as a turn. */
export function requireCallSupport(options: CallOptions): void {
  if (options.RTCPeerConnection || options.elevenLabs || "RTCPeerConnection" in globalThis) return;
  const message = "This platform has no WebRTC. Pass RTCPeerConnection or elevenLabs.";
  throw failure(SdkCode.CALL_UNSUPPORTED, message);
}

export class VoiceCall implements Call {
  readonly provider: string;
  readonly callGen: number;
  readonly ended: Promise<void>;
  readonly #stopping = new AbortController();
  #line: Line | undefined;
  /** News that came while connecting. */
  readonly #early: models.CallContext[] = [];
  #hangingUp: Promise<unknown> | undefined;
  #hasSentTranscript = false;

  constructor(
    private readonly grant: models.CallGrant,
    private readonly host: CallHost,
  ) {
    this.provider = grant.provider;
    this.callGen = grant.callGen;
    const unwatch = host.watch((envelope) => this.#hear(envelope));
    const stopped = new Promise((resolve) => (this.#stopping.signal.onabort = resolve));
    this.ended = stopped
      .then(unwatch)
      .then(() => this.#line?.close())
      .catch(host.report);
  }

  get isLive(): boolean {
    return !this.#stopping.signal.aborted;
  }

  /** For when a later call has closed this one's window already. */
  stop(): void {
    this.#hangingUp ??= Promise.resolve();
    this.#stopping.abort(new Error("A later call took its place."));
  }

  async connect(options: CallOptions): Promise<void> {
    const { signal, timeout = CONNECT_TIMEOUT_MS } = options;
    const stopping = this.#stopping;
    const timer = setTimeout(() => stopping.abort(new Error("It took too long.")), timeout);
    try {
      const connecting = this.#dial(options).then(async (line) => {
        if (stopping.signal.aborted) await line.close();
        else this.#line = line;
      });
      await unlessAborted(unlessAborted(connecting, stopping.signal), signal);
      if (signal?.aborted) throw cancelled(signal);
      stopping.signal.throwIfAborted();
      for (const context of this.#early.splice(0)) this.#line?.relay(context);
    } catch (error) {
      await this.hangUp().catch(this.host.report);
      if (error instanceof ApiError && OWN_CODES.includes(codeOf(error))) throw error;
      const message = `The call to ${this.provider} did not connect. ${asError(error).message}`;
      throw failure(SdkCode.CALL_CONNECT_FAILED, message, error);
    } finally {
      clearTimeout(timer);
    }
  }

  async hangUp(options: Pick<models.Goodbye, "transcript"> = {}): Promise<void> {
    this.#stopping.abort(new Error("It was hung up."));
    // An app has its transcript only once the call is over, which may have hung it up already.
    if (options.transcript?.length && !this.#hasSentTranscript) this.#hangingUp = undefined;
    this.#hasSentTranscript ||= Boolean(options.transcript?.length);
    // The audio stops even if the server is away, and another try can then close the window.
    this.#hangingUp ??= this.host.end({ ...options, callGen: this.callGen }).catch((error) => {
      [this.#hangingUp, this.#hasSentTranscript] = [undefined, false];
      throw error;
    });
    await Promise.all([this.#hangingUp, this.ended]);
  }

  async #dial(options: CallOptions): Promise<Line> {
    const { grant, host, callGen } = this;
    const { signal } = this.#stopping;
    const events: LineEvents = {
      signal,
      onLost: () => void (signal.aborted || this.hangUp().catch(host.report)),
    };
    if (grant.provider === "elevenlabs-convai") return connectElevenLabs(grant, options, events);
    if (grant.provider === "openai-realtime") {
      const exchange = async (sdp: string) => (await host.connect({ callGen, sdp }, signal)).sdp;
      return connectRealtime(exchange, options, events);
    }
    throw failure(
      SdkCode.CALL_UNSUPPORTED,
      `This SDK does not know the provider ${grant.provider}.`,
    );
  }

  #hear(envelope: models.OutboundMessage): void {
    if (envelope.type === "control.call_ready" && envelope.payload.callGen > this.callGen) {
      this.stop();
    } else if (
      envelope.type === "control.call_context" &&
      envelope.payload.callGen === this.callGen
    ) {
      if (this.#line) this.#line.relay(envelope.payload);
      else this.#early.push(envelope.payload);
    }
  }
}
