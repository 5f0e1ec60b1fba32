// The little-endian bytes that pass between the SDK and the core.

import { id32, wrongType } from "./errors.js";

export const utf8 = new TextEncoder();
export const fromUtf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** How a call, a hold, a commit or a match has ended. */
export interface Outcome {
  code: number;
  message: string;
}

const ok: Outcome = { code: 0, message: "" };

/** Bytes that grow as they are written. */
export class Output {
  data = new Uint8Array(64);
  view = new DataView(this.data.buffer);
  length = 0;

  /** Adds n bytes and returns where they start. It may replace data and view. */
  #extend(n: number): number {
    const at = this.length;
    if ((this.length += n) > this.data.length) {
      const data = new Uint8Array(Math.max(this.length, 2 * this.data.length));
      data.set(this.data);
      this.data = data;
      this.view = new DataView(data.buffer);
    }
    return at;
  }

  reset(): this {
    this.length = 0;
    return this;
  }

  /** What has been written, until the next write. */
  written(): Uint8Array {
    return this.data.subarray(0, this.length);
  }

  u32(v: number): this {
    const at = this.#extend(4);
    this.view.setUint32(at, v, true);
    return this;
  }

  bool(v: boolean | undefined): this {
    return this.u32(v ? 1 : 0);
  }

  /** Writes a whole number in 64 bits. */
  int(v: number): this {
    return this.u32(v >>> 0).u32(Math.floor(v / 2 ** 32) >>> 0);
  }

  big(v: bigint): this {
    const at = this.#extend(8);
    this.view.setBigUint64(at, v, true);
    return this;
  }

  f64(v: number): this {
    const at = this.#extend(8);
    this.view.setFloat64(at, v, true);
    return this;
  }

  /** Is bytes for what another has written. */
  copy(other: Output): this {
    return this.u32(other.length).raw(other.data, 0, other.length);
  }

  /** Writes part of data with no length. A short loop costs less than making a subarray. */
  raw(data: Uint8Array, from = 0, length = data.length): this {
    const at = this.#extend(length);
    if (length > 64) this.data.set(data.subarray(from, from + length), at);
    else for (let i = 0; i < length; i++) this.data[at + i] = data[from + i] ?? 0;
    return this;
  }

  bytes(data: Uint8Array): this {
    return this.u32(data.length).raw(data);
  }

  text(v = "", what = "text"): this {
    if (typeof v !== "string") throw wrongType(what, "a string", v);
    return this.bytes(utf8.encode(v));
  }

  list<T>(items: readonly T[], write: (item: T) => void): this {
    this.u32(items.length);
    for (const item of items) write(item);
    return this;
  }

  member(id: number): this {
    return this.u32(id32("a member's ID", id));
  }

  members(ids: readonly number[]): this {
    const given: unknown = ids;
    if (!Array.isArray(given)) throw wrongType("members", "an array of their IDs", ids);
    return this.list(ids, (id) => this.member(id));
  }

  labels(labels: Readonly<Record<string, string>> = {}): this {
    const given: unknown = labels;
    if (typeof given !== "object" || given === null || Symbol.iterator in given) throw wrongType("labels", "a plain object", labels);
    return this.list(Object.entries(labels), ([key, value]) => this.text(key).text(value, `label ${JSON.stringify(key)}`));
  }

  part<T>(write: (out: Output, value: T) => void, value: T): this {
    write(this, value);
    return this;
  }
}

/** Reads what the core, or an Output, has written. */
export class Input {
  at = 0;
  end: number;
  readonly data: Uint8Array;
  readonly view: DataView;

  constructor(data: Uint8Array, view: DataView = new DataView(data.buffer, data.byteOffset, data.length)) {
    this.data = data;
    this.view = view;
    this.end = data.length;
  }

  get more(): boolean {
    return this.at < this.end;
  }

  /** Returns a copy of what is left to read. */
  rest(): Input {
    return new Input(this.data.slice(this.at, this.end));
  }

  /** Passes over n bytes, and returns where they start. */
  skip(n: number): number {
    return (this.at += n) - n;
  }

  u32(): number {
    return this.view.getUint32(this.skip(4), true);
  }

  bool(): boolean {
    return this.u32() !== 0;
  }

  int(): number {
    return this.u32() + (this.u32() | 0) * 2 ** 32;
  }

  big(): bigint {
    return this.view.getBigUint64(this.skip(8), true);
  }

  f64(): number {
    return this.view.getFloat64(this.skip(8), true);
  }

  /** These are not a copy. */
  bytes(): Uint8Array {
    const start = this.skip(this.u32());
    return this.data.subarray(start, this.at);
  }

  text(): string {
    const start = this.skip(this.u32());
    return start === this.at ? "" : fromUtf8.decode(this.data.subarray(start, this.at)); // every reply has a message, which is seldom more
  }

  list<T>(read: () => T): T[] {
    return Array.from({ length: this.u32() }, read);
  }

  members(): number[] {
    const ids = [];
    for (let n = this.u32(); n > 0; n--) ids.push(this.u32());
    return ids;
  }

  outcome(): Outcome {
    const code = this.u32(), message = this.text();
    return code === ok.code ? ok : { code, message };
  }
}
