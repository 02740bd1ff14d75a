/** Where a session is kept across a restart. */

import { newId } from "../core/ids.js";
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
  readdirSync(path: string): string[];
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

  /**
   * A process that dies meanwhile leaves the old value or the new one. No other save comes between
   * `check`, which may throw, and this one.
   *
   * Each writer makes a draft, deletes all others, checks, and renames its own. Of two that overlap,
   * one therefore loses its draft or sees the other's value. Unlike a lock file, a draft that a crash
   * leaves behind holds nobody up.
   */
  setItem(key: string, value: string, check = () => {}): void {
    const [files, path] = [this.#files, this.#path(key)];
    // No key's own name has an `@`.
    const draft = `${path}@${newId()}`;
    try {
      files.writeFileSync(draft, value, { mode: 0o600 });
      for (const name of files.readdirSync(this.folder)) {
        const other = `${this.folder}/${name}`;
        if (other.startsWith(`${path}@`) && other !== draft) files.rmSync(other, { force: true });
      }
      check();
      files.renameSync(draft, path);
    } catch (error) {
      files.rmSync(draft, { force: true });
      throw (error as { code?: string }).code === "ENOENT" && files.existsSync(this.folder)
        ? inUse(key)
        : error;
    }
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
    const { store, key } = this;
    if (!store) return;
    const text = json();
    if (store instanceof FileStore) {
      store.setItem(key, text, () => this.#requireUnchanged());
    } else {
      this.#requireUnchanged();
      store.setItem(key, text);
    }
    this.#text = text;
  }

  clear(): void {
    // Deleting the file could take with it what another process has just saved.
    if (this.store instanceof FileStore) return this.write(() => "");
    this.#requireUnchanged();
    this.store?.removeItem(this.key);
  }

  /** Writing over another session's save would lose its queue. */
  #requireUnchanged(): void {
    const text = this.store?.getItem(this.key);
    if (text && text !== this.#text) throw inUse(this.key);
  }
}

function inUse(key: string): Error {
  return new Error(`Another session is using the store's ${key}. Give each one its own.`);
}
