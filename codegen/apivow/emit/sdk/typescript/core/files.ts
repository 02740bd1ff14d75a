/** What can be uploaded, and bodies that are sent while they are read. */

type Bytes = Blob | Uint8Array | ArrayBuffer;
type ByteStream = ReadableStream<Uint8Array> | AsyncIterable<Uint8Array | string>;

/** What a piece has if it is a stream of Node's. */
interface NodeStream {
  readableEnded?: boolean;
  on?(event: string, listener: () => void): void;
  destroy?(): void;
}

export type FileInput = Bytes | ByteStream | Upload | string;
export type Piece = Bytes | ByteStream | string;
export type Content = Blob | string | StreamedBody;

/** Gives bytes or a stream the name and media type that a `File` would have. */
export class Upload {
  constructor(
    readonly data: Piece,
    readonly name: string,
    readonly type = "",
  ) {}
}

export function isFile(value: unknown): value is Exclude<FileInput, string> {
  if (typeof value !== "object" || !value) return false;
  const isPlain = Object.getPrototypeOf(value) === Object.prototype;
  if (isPlain && !(Symbol.asyncIterator in value)) return false;
  return isBytes(value) || value instanceof Upload || isByteStream(value);
}

export function isBytes(value: unknown): value is Bytes {
  return value instanceof Blob || value instanceof ArrayBuffer || ArrayBuffer.isView(value);
}

function isByteStream(value: unknown): value is ByteStream {
  if (typeof value !== "object" || !value) return false;
  // A page can be iterated too, but is data.
  return (
    (Symbol.asyncIterator in value && !("iterPages" in value)) || value instanceof ReadableStream
  );
}

export function dataOf(file: FileInput): Piece {
  return file instanceof Upload ? file.data : file;
}

export function typeOf(file: unknown): string {
  return ((file instanceof Blob || file instanceof Upload) && file.type) || "";
}

export function nameOf(file: object): string {
  const { name, path } = file as { name?: unknown; path?: unknown };
  if (typeof name === "string" && name) return name;
  return (typeof path === "string" && path.split(/[\\/]/).pop()) || "upload";
}

export function contentOf(pieces: Piece[]): Content {
  if (!pieces.some(isByteStream)) return new Blob(pieces as BlobPart[]);
  for (const stream of pieces as NodeStream[]) {
    if (stream.readableEnded) throw new TypeError("This stream has been read already.");
    // One that fails before its turn would end the process. Reading it throws the same.
    stream.on?.("error", () => {});
  }
  return new StreamedBody(pieces);
}

/** It can be sent only once. */
export class StreamedBody {
  /** What a source threw, which is no fault of the connection. */
  failure: unknown;

  constructor(private readonly pieces: Piece[]) {}

  async *chunks(onChunk: () => void): AsyncGenerator<Uint8Array> {
    const encoder = new TextEncoder();
    try {
      for (const piece of this.pieces) {
        for await (const chunk of itemsOf(
          isByteStream(piece) ? piece : new Blob([piece as BlobPart]).stream(),
        )) {
          if (typeof chunk !== "string" && !(chunk instanceof Uint8Array)) {
            throw new TypeError("An upload's stream must give bytes or text.");
          }
          onChunk();
          if (chunk.length) yield typeof chunk === "string" ? encoder.encode(chunk) : chunk;
        }
      }
    } catch (error) {
      this.failure = error;
      throw error;
    } finally {
      this.close();
    }
  }

  /** Lets go of the files that were not read to their end. */
  close(): void {
    for (const stream of this.pieces as NodeStream[]) stream.destroy?.();
  }
}

/** Not every browser can iterate a ReadableStream. */
export async function* itemsOf(
  source: ReadableStream<unknown> | AsyncIterable<unknown> | Iterable<unknown>,
): AsyncGenerator<unknown> {
  if (!(source instanceof ReadableStream)) return yield* source;
  const reader = source.getReader();
  try {
    for (let read; !(read = await reader.read()).done;) yield read.value;
  } finally {
    await reader.cancel();
  }
}
