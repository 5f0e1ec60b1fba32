// Go keeps a table of lines for every function, which only a stack trace reads, and has no flag to leave it out.
// Without those tables the download is 100 kB smaller, and a trace names each function but not its file and line.
//
// The layout is that of Go's runtime/symtab.go and runtime2.go.

import { list, Reader, rewrite, section, segmentAt, sized } from "./binary.js";

/** How the symbol table starts in the format of Go 1.20 and later, where a pointer has 8 bytes. */
const magic = Buffer.of(0xf1, 0xff, 0xff, 0xff, 0, 0, 1, 8);
/** Where the fields of pcHeader are, and those of _func. */
const header = { nfunc: 8, pctab: 56, functab: 64 }, func = { pcsp: 16, pcfile: 20, pcln: 24, npcdata: 28, startLine: 36, pcdata: 44 };

/**
 * Returns a module that does the same, but knows no line numbers. Its data must be one segment.
 * @param {Buffer} module
 */
export function dropLines(module) {
  return rewrite(module, {
    [section.data](r) {
      r.expect(1, "the only data segment");
      const start = r.segmentOffset(), memory = Buffer.from(r.sized()), at = memory.indexOf(magic);
      if (at < 0 || at !== memory.lastIndexOf(magic)) throw new Error("the module's symbol table is not laid out as Go's linker does it");
      dropFrom(memory.subarray(at));
      return list([Buffer.concat([segmentAt(start), sized(memory)])]);
    },
  });
}

/** @param {Buffer} symbols */
function dropFrom(symbols) {
  const functab = symbols.subarray(symbols.readUInt32LE(header.functab));
  const pctab = symbols.subarray(symbols.readUInt32LE(header.pctab), symbols.readUInt32LE(header.functab)), old = Buffer.from(pctab);
  pctab.fill(0);

  // The tables that stay close ranks. Functions share them, and offset 0 stands for none.
  const moved = new Map([[0, 0]]);
  let end = 1;
  /** @param {number} field */
  const keep = (field) => {
    const from = functab.readUInt32LE(field);
    if (!moved.has(from)) {
      moved.set(from, end);
      end += tableAt(old.subarray(from)).copy(pctab, end);
    }
    functab.writeUInt32LE(moved.get(from) ?? 0, field);
  };
  for (let i = 0; i < symbols.readUInt32LE(header.nfunc); i++) {
    const f = functab.readUInt32LE(8 * i + 4);
    for (const field of [func.pcfile, func.pcln, func.startLine]) functab.writeUInt32LE(0, f + field);
    keep(f + func.pcsp);
    for (let n = 0; n < functab.readUInt32LE(f + func.npcdata); n++) keep(f + func.pcdata + 4 * n);
  }
}

/**
 * Returns the table with which bytes start: pairs of a change in value and a distance, until a change of zero that is not the first.
 * @param {Buffer} bytes
 */
function tableAt(bytes) {
  const r = new Reader(bytes);
  for (let first = true; r.number() !== 0 || first; first = false) r.number();
  return bytes.subarray(0, r.at);
}
