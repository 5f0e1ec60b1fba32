// Go's linker leaves out every run of zeros, and so writes a module's data as up to 100,000 segments.
// Their headers compress far worse than the zeros would: as one segment, the download is 170 kB smaller.

const dataSection = 11;
const i32Const = 0x41;
const end = 0x0b;

/**
 * Returns n in LEB128. The last byte leaves its sign bit clear, so it serves as a signed number too.
 * @param {number} n
 * @returns {number[]}
 */
const leb = (n) => (n < 0x40 ? [n] : [0x80 | (n & 0x7f), ...leb(n >>> 7)]);

/**
 * Returns a module that starts with the same memory, from one data segment.
 * @param {Buffer} module
 */
export function joinSegments(module) {
  let at = 8; // past the magic number and the version
  const number = () => {
    for (let n = 0, scale = 1; ; scale *= 0x80) {
      const byte = module.readUInt8(at++);
      n += (byte & 0x7f) * scale;
      if (byte < 0x80) return n;
    }
  };
  /** @param {number} byte */
  const expect = (byte) => {
    if (module.readUInt8(at++) !== byte) throw new Error(`the module's byte ${at - 1} is not part of a plain data segment`);
  };

  while (module.readUInt8(at++) !== dataSection) {
    const size = number();
    at += size;
  }
  const before = module.subarray(0, at);
  number(); // the section's size
  const segments = Array.from({ length: number() }, () => {
    expect(0);
    expect(i32Const);
    const offset = number();
    expect(end);
    const size = number();
    return { offset, data: module.subarray(at, (at += size)) };
  });

  const start = segments.reduce((least, s) => Math.min(least, s.offset), Infinity);
  const memory = Buffer.alloc(segments.reduce((most, s) => Math.max(most, s.offset + s.data.length), 0) - start);
  for (const { offset, data } of segments) data.copy(memory, offset - start);
  const header = [1, 0, i32Const, ...leb(start), end, ...leb(memory.length)];
  return Buffer.concat([before, Buffer.from([...leb(header.length + memory.length), ...header]), memory, module.subarray(at)]);
}
