// Go's linker leaves out every run of zeros, and so writes a module's data as up to 100,000 segments.
// Their headers compress far worse than the zeros would: as one segment, the download is 170 kB smaller.

import { list, rewrite, section, segmentAt, sized } from "./binary.js";

/**
 * Returns a module that starts with the same memory, from one data segment.
 * @param {Buffer} module
 */
export function joinSegments(module) {
  return rewrite(module, {
    [section.data](r) {
      const segments = r.list(() => ({ offset: r.segmentOffset(), data: r.sized() }));
      const start = segments.reduce((least, s) => Math.min(least, s.offset), Infinity);
      const memory = Buffer.alloc(segments.reduce((most, s) => Math.max(most, s.offset + s.data.length), 0) - start);
      for (const { offset, data } of segments) data.copy(memory, offset - start);
      return list([Buffer.concat([segmentAt(start), sized(memory)])]);
    },
  });
}
