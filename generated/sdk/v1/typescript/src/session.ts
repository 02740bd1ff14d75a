/** A conversation with the companion, which outlasts a restart of the app and a spell offline. */

import type { Client } from "./client.js";
import { newId } from "./core/ids.js";
import { hasScope } from "./core/scopes.js";
import { sleep } from "./core/waiting.js";
import type * as models from "./models.js";
import { Scope, SdkCode } from "./registries.js";
import { type Call, type CallOptions, requireCallSupport, VoiceCall } from "./session/call.js";
import { type Callback, Callbacks, type Events, type Message } from "./session/callbacks.js";
import { cancelled, codeOf, failure } from "./session/errors.js";
import { Link } from "./session/link.js";
import { Listener } from "./session/listener.js";
import type { AskOptions, Cancellable, SayOptions, SessionOptions } from "./session/options.js";
import type { Waiter } from "./session/replies.js";
import type { Request } from "./session/requests.js";

export type { Call, CallOptions } from "./session/call.js";
export type { Delta, Events, Message, ToolCall } from "./session/callbacks.js";
export { NotDelivered, QueuedOffline } from "./session/errors.js";
export type { AskOptions, SayOptions, SessionOptions } from "./session/options.js";
export type { Request } from "./session/requests.js";
export { FileStore, type Store } from "./session/stores.js";

const REPLY_MS = 300_000;

export class Session {
  readonly #client: Client;
  readonly #options: SessionOptions;
  readonly #callbacks = new Callbacks();
  readonly #sender = newId();
  #reports = 0;
  #link: Link | undefined;
  #opening: Promise<this> | undefined;
  #state: "new" | "open" | "closed" = "new";
  #listener: Listener | undefined;
  #call: VoiceCall | undefined;

  constructor(client: Client, options: SessionOptions = {}) {
    this.#client = client;
    this.#options = { ...options };
  }

  get id(): string | undefined {
    return this.#link?.session || undefined;
  }

  /** The server's answer to `open`. Undefined until the server has been reached. */
  get hello(): models.HelloAck | undefined {
    return this.#link?.hello;
  }

  /** What waits to be sent, in order. */
  get queued(): Request[] {
    return this.#link?.queue.requests ?? [];
  }

  /** Adds a callback, plain or async, and returns a function that removes it. */
  on<Kind extends keyof Events>(kind: Kind, callback: Callback<Kind>): () => void {
    const remove = this.#callbacks.add(kind, callback);
    if (kind === "tool_call") this.#link?.delivery.replay();
    return remove;
  }

  /** Resumes the store's session, or opens a new one. Resuming works offline too. */
  open(): Promise<this> {
    if (this.#state === "closed") return Promise.reject(this.#notConnected());
    return (this.#opening ??= this.#open().catch((error: unknown) => {
      this.#opening = undefined;
      throw error;
    }));
  }

  /** Follows the log in the background. A refusal is thrown, and an outage is waited out. */
  async listen({ websocket = false } = {}): Promise<void> {
    const link = this.#requireOpen();
    if (!this.#listener || this.#listener.isStopped) {
      this.#listener = new Listener(this.#client, link, websocket, this.#callbacks.report);
    }
    await this.#listener.started;
  }

  /** Runs a turn until it replies or pauses for tools, and calls the callbacks for that. */
  async say(text: string, { signal, id = newId(), ...more }: SayOptions = {}) {
    return this.#turn({ type: "input.text", payload: { ...more, id, text } }, signal);
  }

  /** Waits for the reply, across tool calls. */
  async ask(text: string, options: AskOptions = {}): Promise<Message> {
    const { timeout = REPLY_MS, id = newId(), ...more } = options;
    return this.#requireOpen().replies.awaiting(id, (waiter) => {
      void this.#put(waiter, text, { ...more, id });
      const timer = new AbortController();
      void sleep(timeout, timer.signal).then(() =>
        waiter.reject(failure(SdkCode.REPLY_TIMEOUT, `No reply came in ${timeout} ms.`)),
      );
      const abort = () => waiter.reject(cancelled(more.signal));
      more.signal?.addEventListener("abort", abort, { signal: timer.signal });
      return waiter.reply.finally(() => timer.abort());
    });
  }

  /** Gives a tool call its result. With the last one the turn goes on, as in `say`. */
  async answer(callId: string, result?: unknown, options: Cancellable & { ok?: boolean } = {}) {
    const { ok = true, signal } = options;
    this.#requireOpen().delivery.forget(callId);
    return this.#turn({ type: "tool.result", payload: { callId, ok, result } }, signal);
  }

  /** Says that the user pressed a view's button or sent its form. It runs a turn. */
  async act(
    view: string,
    action: string,
    values?: models.UiAction["values"],
    { signal, id = newId() }: Cancellable & { id?: string } = {},
  ) {
    const payload = { id, view, action, ...(values && { values }) };
    return this.#turn({ type: "ui.action", payload }, signal);
  }

  /** Says what is happening in the app. */
  async report(events: readonly models.WorldEvent[], { signal }: Cancellable = {}) {
    const payload = {
      events: events.map((event) => ({ ...event, id: event.id ?? newId() })),
      order: { sender: this.#sender, number: this.#reports++ },
    };
    const request = { type: "context.event", payload, madeAt: Date.now() } as const;
    return (await this.#requireOpen().queue.submit(request, signal)) as models.Accepted;
  }

  /** The sensitive actions that wait for a decision. */
  async confirmations({ signal }: Cancellable = {}): Promise<models.Confirmation[]> {
    const { confirmations } = this.#client;
    return (await this.#run(signal, (id, options) => confirmations.list(id, {}, options))).pending;
  }

  /** This is never queued: a decision is about the present. */
  decide(id: string, decision: "approve" | "deny", { signal }: Cancellable = {}) {
    return this.#run(signal, (session, options) =>
      this.#client.confirmations.resolve(session, { id, decision }, options),
    );
  }

  /** Makes the visitor a friend of the owner. The visitor gets `proof` with a token of their own. */
  pair(proof: string, { signal }: Cancellable = {}) {
    return this.#run(signal, async (session, options) => {
      await this.#link?.greet();
      if (!this.hello?.visitor) {
        throw failure(SdkCode.NOT_REPRESENTATIVE, "Only a session with a `visitor` can pair.");
      }
      return this.#client.friends.pair(session, { proof }, options);
    });
  }

  /** Connects a voice call, in place of any earlier one, and listens for news to relay into it. */
  async call(options: CallOptions = {}): Promise<Call> {
    const link = this.#requireOpen();
    const { calls } = this.#client;
    requireCallSupport(options);
    await link.greet();
    if (hasScope(link.hello?.grantedScopes ?? [], Scope.EVENTS_SUBSCRIBE)) await this.listen();
    return link.cancellation.run(options.signal, async (signal) => {
      if (signal.aborted) throw cancelled(signal);
      // The mint is not cancelled, as its window could then never be closed by its number.
      const call = new VoiceCall(await calls.start(link.session), {
        connect: (offer, signal) => calls.connect(link.session, offer, { signal }),
        end: (goodbye) => this.#end(link, goodbye),
        watch: (callback) => this.on("event", callback),
        report: this.#callbacks.report,
      });
      this.#call?.stop();
      this.#call = call;
      await call.connect({ ...options, signal });
      return call;
    });
  }

  /** Tries the queue now, and returns how many requests are still in it. */
  async flush(): Promise<number> {
    await this.#requireOpen().queue.flush();
    return this.queued.length;
  }

  /** Gives up a paused turn, has the conversation remembered, and closes. */
  async end(options: Pick<models.Goodbye, "transcript"> = {}): Promise<models.Ended> {
    await this.flush();
    // Null leaves alone a call that another client holds in this session.
    const ended = await this.#end(this.#requireOpen(), { ...options, callGen: null });
    await this.close();
    return ended;
  }

  /** Stops all work here, so that the store can resume it. Only its own call is hung up. */
  async close(): Promise<void> {
    if (this.#state === "closed") return;
    this.#state = "closed";
    this.#link?.close();
    if (this.#call?.isLive) await this.#call.hangUp().catch(this.#callbacks.report);
  }

  async #open(): Promise<this> {
    const link = (this.#link = new Link(this.#client, this.#callbacks, this.#options));
    await link.open();
    if (this.#state === "closed") throw this.#notConnected();
    this.#state = "open";
    return this;
  }

  async #put(waiter: Waiter, text: string, options: SayOptions): Promise<void> {
    try {
      const { kind } = await this.say(text, options);
      if (kind === "abandoned") waiter.reject(failure(SdkCode.ABORTED, "The turn was given up."));
      if (kind === "paused" && (this.#listener?.isStopped ?? true)) {
        const message = "The turn paused for tools. Call `listen` before `ask`.";
        waiter.reject(failure(SdkCode.NEEDS_EVENT_STREAM, message));
      }
    } catch (error) {
      if (!waiter.isSettled) waiter.reject(error);
      else if (codeOf(error) !== SdkCode.ABORTED) this.#callbacks.report(error);
    }
  }

  async #turn(request: Request, signal: AbortSignal | undefined): Promise<models.Answer> {
    return (await this.#requireOpen().queue.submit(request, signal)) as models.Answer;
  }

  async #end({ session, replies }: Link, goodbye: models.Goodbye): Promise<models.Ended> {
    const ended = await this.#client.sessions.end(session, goodbye);
    if (ended.abandoned) replies.rejectPaused(failure(SdkCode.ABORTED, "The turn was given up."));
    return ended;
  }

  async #run<T>(
    signal: AbortSignal | undefined,
    work: (session: string, options: Cancellable) => Promise<T>,
  ): Promise<T> {
    const { cancellation, session } = this.#requireOpen();
    return cancellation.run(signal, (signal) => work(session, { signal }));
  }

  #requireOpen(): Link {
    if (this.#state !== "open" || !this.#link) throw this.#notConnected();
    return this.#link;
  }

  #notConnected(): Error {
    const message = this.#state === "closed" ? "The session is closed." : "Call `open` first.";
    return failure(SdkCode.NOT_CONNECTED, message);
  }
}
