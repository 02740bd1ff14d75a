/** Server-sent events, from bytes that may be cut anywhere. */

const MAX_EVENT_LENGTH = 64 * 1024 * 1024;

export interface Frame {
  event?: string;
  /** Absent from a frame that only moves the cursor or sets the delay. */
  data?: string;
  id?: string;
  retryMs?: number;
}

/** For one connection. A frame that its end cuts short is never given out. */
export class FrameReader {
  readonly #decoder = new TextDecoder();
  #line = "";
  #frame: Frame = {};
  #followsCr = false;

  get isInsideFrame(): boolean {
    return Boolean(this.#line || Object.keys(this.#frame).length);
  }

  feed(chunk: Uint8Array): Frame[] {
    const text = this.#decoder.decode(chunk, { stream: true });
    if (!text) return [];
    const pieces = (this.#followsCr ? text.replace(/^\n/, "") : text).split(/\r\n|\r|\n/);
    this.#followsCr = text.endsWith("\r");
    const rest = pieces.pop();
    const frames: Frame[] = [];
    for (const piece of pieces) {
      const line = this.#line + piece;
      this.#line = "";
      if (line) {
        this.#take(line);
      } else {
        frames.push(this.#frame);
        this.#frame = {};
      }
    }
    this.#line += rest;
    if (this.#line.length + (this.#frame.data?.length ?? 0) > MAX_EVENT_LENGTH) {
      throw new RangeError(`an event is over the limit of ${MAX_EVENT_LENGTH} characters.`);
    }
    return frames;
  }

  #take(line: string): void {
    const frame = this.#frame;
    const [name = ""] = line.split(":", 1);
    const value = line.slice(name.length + 1).replace(/^ /, "");
    if (name === "data") frame.data = frame.data === undefined ? value : `${frame.data}\n${value}`;
    else if (name === "event") frame.event = value;
    else if (name === "id" && !value.includes("\0")) frame.id = value;
    else if (name === "retry" && /^\d+$/.test(value)) frame.retryMs = Number(value);
  }
}
