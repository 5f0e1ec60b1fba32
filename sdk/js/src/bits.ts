// Bit streams that agree with Go's package bitpack, most significant bit first.

import { fromUtf8, utf8 } from "./bytes.js";
import { OutOfRangeError, whole } from "./errors.js";
import { finished, type NoPromise } from "./returned.js";

/** How a value writes and reads itself. What read is given may come from anyone, so it should take every length from count. */
export interface Token<T> {
  write(w: BitWriter, value: T): NoPromise;
  read(r: BitReader): T;
  /** The value of an object or a handover field that has never been written. */
  zero(): T;
  /** @internal What a file of definitions calls a token of Warren's own. */
  readonly library?: string;
}

// The Exp-Golomb order of counts, lengths and variable-length integers.
const varOrder = 3;
const floats = new DataView(new ArrayBuffer(8));

function fail(message: string): never {
  throw new OutOfRangeError(`bitpack: ${message}`);
}

const bitLength = (v: bigint): number => (v === 0n ? 0 : v.toString(2).length);

function rangeWidth(lo: number, hi: number): number {
  if (whole("a range's low end", lo) > whole("a range's high end", hi)) fail(`the range ${lo}..${hi} is empty`);
  const span = hi - lo;
  return span < 2 ** 32 ? 32 - Math.clz32(span) : bitLength(BigInt(hi) - BigInt(lo));
}

/** Rounds halves away from zero, as Go does and Math.round does not. */
const steps = (v: number, step: number): number => Math.sign(v) * Math.round(Math.abs(v / step)) + 0;

function stepRange(lo: number, hi: number, step: number): [first: number, last: number] {
  if (!(lo <= hi && step > 0 && Number.isFinite(step) && Math.max(-lo, hi) / step < 2 ** 50)) {
    fail(`the range ${lo}..${hi} cannot be divided into steps of ${step}`);
  }
  return [steps(lo, step), steps(hi, step)];
}

function safe(v: bigint): number {
  return Number.isSafeInteger(Number(v)) ? Number(v) : fail(`${v} is too large for a number; read it as a bigint`);
}

function bigOf(v: number | bigint): bigint {
  return typeof v === "bigint" ? v : BigInt(whole("a token's number", v));
}

/** Builds a token's bits. A value that does not fit its width or range throws an OutOfRangeError. */
export class BitWriter {
  #data = new Uint8Array(16);
  #length = 0;

  /** The bits so far, padded with zeros to whole bytes. */
  toBytes(): Uint8Array {
    return this.#data.slice(0, Math.ceil(this.#length / 8));
  }

  /** Writes the low bits of v, 32 at most. */
  #put(v: number, bits: number): void {
    if (this.#length + bits > 8 * this.#data.length) {
      const data = new Uint8Array(2 * this.#data.length);
      data.set(this.#data);
      this.#data = data;
    }
    while (bits > 0) {
      const at = this.#length >>> 3, free = 8 - (this.#length & 7), n = Math.min(bits, free);
      this.#data[at] = (this.#data[at] ?? 0) | (((v >>> (bits -= n)) & ((1 << n) - 1)) << (free - n));
      this.#length += n;
    }
  }

  #putBig(v: bigint, bits: number): void {
    while (bits > 0) {
      const n = Math.min(bits, 32);
      this.#put(Number(BigInt.asUintN(n, v >> BigInt((bits -= n)))), n);
    }
  }

  bool(v: boolean): void {
    this.#put(v ? 1 : 0, 1);
  }

  /** Writes v in so many bits, from 0 to 64. */
  uint(v: number | bigint, bits: number): void {
    if (v < 0 || v >= 2 ** whole("a width", bits, 0, 64)) fail(`${v} does not fit in ${bits} bits`);
    if (typeof v === "number" && bits <= 32) this.#put(whole("a token's number", v), bits);
    else this.#putBig(bigOf(v), bits);
  }

  /** Writes v, which is from lo to hi, in as few bits as that range needs. */
  int(v: number, lo: number, hi: number): void {
    const bits = rangeWidth(lo, hi);
    whole("a token's number", v, lo, hi);
    this.uint(bits <= 32 ? v - lo : BigInt(v) - BigInt(lo), bits);
  }

  /** @internal Writes an Exp-Golomb code. */
  golomb(v: bigint, order: number): void {
    if (v !== BigInt.asUintN(64, v)) fail(`${v} does not fit in 64 bits`);
    const code = v + (1n << BigInt(order));
    this.#putBig(code, 2 * bitLength(code) - 1 - order);
  }

  /** Writes v in 4 bits if it is below 8, and 2 more each time it doubles. */
  uvarint(v: number | bigint): void {
    this.golomb(bigOf(v), varOrder);
  }

  /** Is uvarint for numbers of either sign. */
  varint(v: number | bigint): void {
    const n = bigOf(v);
    this.golomb(n < 0n ? -2n * n - 1n : 2n * n, varOrder);
  }

  /** Writes the multiple of step nearest v, which is from lo to hi. */
  float(v: number, lo: number, hi: number, step: number): void {
    const [first, last] = stepRange(lo, hi, step);
    if (!(v >= lo && v <= hi)) fail(`${v} is outside ${lo}..${hi}`);
    this.int(steps(v, step), first, last);
  }

  float32(v: number): void {
    floats.setFloat32(0, v);
    this.#put(floats.getUint32(0), 32);
  }

  float64(v: number): void {
    floats.setFloat64(0, v);
    this.#put(floats.getUint32(0), 32);
    this.#put(floats.getUint32(4), 32);
  }

  /** Writes v and its length. */
  bytes(v: Uint8Array): void {
    this.count(v.length);
    for (const byte of v) this.#put(byte, 8);
  }

  string(v: string): void {
    this.bytes(utf8.encode(v));
  }

  /** Writes the number of items that follow. */
  count(n: number): void {
    this.uvarint(n);
  }
}

/** Takes a token's bits apart. Bits that are missing or out of range throw an OutOfRangeError. */
export class BitReader {
  readonly #data: Uint8Array;
  #at = 0;

  constructor(data: Uint8Array) {
    this.#data = data;
  }

  #need(bits: number): void {
    if (this.#at + bits > 8 * this.#data.length) fail("the data ends too soon");
  }

  /** Reads 32 bits at most. */
  #take(bits: number): number {
    this.#need(bits);
    let v = 0;
    while (bits > 0) {
      const left = 8 - (this.#at & 7), n = Math.min(bits, left);
      v = (v << n) | (((this.#data[this.#at >>> 3] ?? 0) >>> (left - n)) & ((1 << n) - 1));
      this.#at += n;
      bits -= n;
    }
    return v >>> 0;
  }

  #takeBig(bits: number): bigint {
    let v = 0n;
    for (; bits > 0; bits -= 32) {
      const n = Math.min(bits, 32);
      v = (v << BigInt(n)) | BigInt(this.#take(n));
    }
    return v;
  }

  bool(): boolean {
    return this.#take(1) === 1;
  }

  uint(bits: number): number {
    return bits <= 32 ? this.#take(whole("a width", bits, 0, 64)) : safe(this.bigUint(bits));
  }

  bigUint(bits: number): bigint {
    return this.#takeBig(whole("a width", bits, 0, 64));
  }

  int(lo: number, hi: number): number {
    const bits = rangeWidth(lo, hi);
    const v = bits <= 32 ? lo + this.#take(bits) : Number(BigInt(lo) + this.#takeBig(bits));
    return v <= hi ? v : fail(`a number is outside ${lo}..${hi}`);
  }

  /** @internal Reads an Exp-Golomb code. */
  golomb(order: number): bigint {
    let bits = order;
    while (bits <= 64 && !this.bool()) bits++;
    const v = (1n << BigInt(bits)) + this.#takeBig(bits) - (1n << BigInt(order));
    return v === BigInt.asUintN(64, v) ? v : fail("a number does not fit in 64 bits");
  }

  uvarint(): number {
    return safe(this.bigUvarint());
  }

  bigUvarint(): bigint {
    return this.golomb(varOrder);
  }

  varint(): number {
    return safe(this.bigVarint());
  }

  bigVarint(): bigint {
    const v = this.bigUvarint();
    return (v >> 1n) ^ -(v & 1n);
  }

  float(lo: number, hi: number, step: number): number {
    const n = this.int(...stepRange(lo, hi, step)), perUnit = Math.round(1 / step);
    return 1 / perUnit === step ? n / perUnit : n * step; // so that 7 steps of 0.01 are 0.07
  }

  float32(): number {
    floats.setUint32(0, this.#take(32));
    return floats.getFloat32(0);
  }

  float64(): number {
    floats.setUint32(0, this.#take(32));
    floats.setUint32(4, this.#take(32));
    return floats.getFloat64(0);
  }

  /** Allocates nothing unless the bytes are all there. */
  bytes(): Uint8Array {
    const length = this.uvarint();
    this.#need(8 * length);
    return new Uint8Array(length).map(() => this.#take(8));
  }

  string(): string {
    return fromUtf8.decode(this.bytes());
  }

  /** Reads a number of items, which is safe to allocate for: more than limit throws. */
  count(limit: number): number {
    const n = this.bigUvarint();
    return n <= limit ? Number(n) : fail(`a count of ${n} is over its limit of ${limit}`);
  }
}

/** Returns a value's bits, padded with zeros to whole bytes. */
export function marshal<T>(token: Pick<Token<T>, "write">, value: T): Uint8Array {
  const w = new BitWriter();
  finished("write", token.write(w, value));
  return w.toBytes();
}

/** Reads a value. Data that is left over is ignored, so that a later version may add to the end. */
export function unmarshal<T>(token: Pick<Token<T>, "read">, data: Uint8Array): T {
  return finished("read", token.read(new BitReader(data)));
}
