// WebAssembly's binary format, as far as the build rewrites it.

const headerSize = 8; // the magic number and the version

/** The IDs of a module's sections. */
export const section = { imports: 2, functions: 3, exports: 7, start: 8, elements: 9, code: 10, data: 11 };

const i32Const = 0x41;
const end = 0x0b;

export class Reader {
  at = 0;

  /** @param {Buffer} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  get done() {
    return this.at >= this.bytes.length;
  }

  byte() {
    return this.bytes.readUInt8(this.at++);
  }

  /** Reads an unsigned number in LEB128, or passes over a signed one. */
  number() {
    for (let n = 0, scale = 1; ; scale *= 0x80) {
      const byte = this.byte();
      n += (byte & 0x7f) * scale;
      if (byte < 0x80) return n;
    }
  }

  /** Reads a size and that many bytes. */
  sized() {
    const size = this.number();
    return this.bytes.subarray(this.at, (this.at += size));
  }

  /**
   * Reads a count and that many items.
   * @template T
   * @param {() => T} item
   */
  list(item) {
    return Array.from({ length: this.number() }, item);
  }

  /**
   * @param {number} byte
   * @param {string} what
   */
  expect(byte, what) {
    if (this.byte() !== byte) throw new Error(`byte ${this.at - 1} of a section is not part of ${what}`);
  }

  /** Reads the head of a data or element segment, and returns where the segment goes. */
  segmentOffset() {
    this.expect(0, "a plain segment");
    this.expect(i32Const, "a plain segment");
    const offset = this.number();
    this.expect(end, "a plain segment");
    return offset;
  }
}

/**
 * Returns n in LEB128, whose last byte is below limit.
 * @param {number} n
 * @param {number} limit
 * @returns {number[]}
 */
const leb = (n, limit) => (n < limit ? [n] : [0x80 | (n & 0x7f), ...leb(n >>> 7, limit)]);

/** @param {number} n */
export const number = (n) => Buffer.from(leb(n, 0x80));

/** @param {Buffer} bytes */
export const sized = (bytes) => Buffer.concat([number(bytes.length), bytes]);

/** @param {Buffer[]} items */
export const list = (items) => Buffer.concat([number(items.length), ...items]);

/**
 * Returns the head of a data or element segment. Its offset is a signed number, so the sign bit is left clear.
 * @param {number} offset
 */
export const segmentAt = (offset) => Buffer.from([0, i32Const, ...leb(offset, 0x40), end]);

/**
 * Returns a module's sections in order.
 * @param {Buffer} module
 */
export function sectionsOf(module) {
  const sections = [];
  for (const r = new Reader(module.subarray(headerSize)); !r.done; ) sections.push({ id: r.byte(), content: r.sized() });
  return sections;
}

/**
 * Returns a module in which each section that has a function in rewriters holds what that function returns.
 * @param {Buffer} module
 * @param {Record<number, (r: Reader) => Buffer>} rewriters
 */
export function rewrite(module, rewriters) {
  const sections = sectionsOf(module).flatMap(({ id, content }) => [Buffer.of(id), sized(rewriters[id]?.(new Reader(content)) ?? content)]);
  return Buffer.concat([module.subarray(0, headerSize), ...sections]);
}
