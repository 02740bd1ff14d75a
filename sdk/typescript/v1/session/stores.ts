/** Where a session is kept across a restart. */

import { mayBeRounded, parseExactly } from "../core/numbers.js";
import { process } from "../core/platform.js";

/** `localStorage` and `sessionStorage` fit this. */
export interface Store {
  getItem(key: string): string | null;
  setItem(key: string, value: string): void;
  removeItem(key: string): void;
}

interface FileSystem {
  existsSync(path: string): boolean;
  mkdirSync(path: string, options: object): unknown;
  readFileSync(path: string, encoding: "utf8"): string;
  renameSync(from: string, to: string): void;
  rmSync(path: string, options: object): void;
  writeFileSync(path: string, text: string, options: object): void;
}

/** For Node 20.16 or later: a file for each key, which only its owner can read. */
export class FileStore implements Store {
  readonly #files = process?.getBuiltinModule?.("node:fs") as FileSystem;

  constructor(readonly folder: string) {
    if (!this.#files) throw new TypeError("FileStore needs Node 20.16 or later.");
    this.#files.mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  getItem(key: string): string | null {
    const path = this.#path(key);
    return this.#files.existsSync(path) ? this.#files.readFileSync(path, "utf8") : null;
  }

  /** A process that dies meanwhile leaves the old value or the new one. */
  setItem(key: string, value: string): void {
    const path = this.#path(key);
    this.#files.writeFileSync(`${path}.new`, value, { mode: 0o600 });
    this.#files.renameSync(`${path}.new`, path);
  }

  removeItem(key: string): void {
    this.#files.rmSync(this.#path(key), { force: true });
  }

  #path(key: string): string {
    return `${this.folder}/${encodeURIComponent(key)}.json`;
  }
}

/** One key of a store, which holds JSON. With no store, it keeps nothing. */
export class Slot<Value> {
  /** What the store held when it was last read or written here. */
  #text: string | undefined;

  constructor(
    private readonly store: Store | undefined,
    private readonly key: string,
  ) {}

  read(): Value | undefined {
    const text = (this.#text = this.store?.getItem(this.key) ?? undefined);
    try {
      return text
        ? ((mayBeRounded(text) ? parseExactly(text) : JSON.parse(text)) as Value)
        : undefined;
    } catch (cause) {
      throw new Error(`The store's ${this.key} is not JSON. Remove it to start anew.`, { cause });
    }
  }

  /** The text is made only if there is a store. */
  write(json: () => string): void {
    if (!this.store) return;
    this.#requireUnchanged();
    const text = json();
    this.store.setItem(this.key, text);
    this.#text = text;
  }

  clear(): void {
    this.#requireUnchanged();
    this.store?.removeItem(this.key);
  }

  /** Writing over another session's save would lose its queue. */
  #requireUnchanged(): void {
    const text = this.store?.getItem(this.key);
    if (text && text !== this.#text) {
      throw new Error(`Another session is using the store's ${this.key}. Give each one its own.`);
    }
  }
}
