// Go's linker writes functions package by package, but gzip finds a repetition only within 32 kB.
// With functions that are alike as neighbours, the download is 100 kB smaller.
//
// After each call Go branches out of all of its blocks if the goroutine is being parked. Each such branch has its own
// depth. As a plain return they are all alike, and the download is 55 kB smaller.
//
// Go knows a function by its place in the module's table, which stays the same, so stack traces do too.

import { list, number, Reader, rewrite, section, sectionsOf, segmentAt, sized } from "./binary.js";
import { byLikeness } from "./likeness.js";

const functionKind = 0; // of an import or an export
const block = 0x02, ifBlock = 0x04, end = 0x0b, branchIf = 0x0d, call = 0x10;

// A function that can be parked ends so: its outermost block ends, and it returns 1.
const parkedEnding = Buffer.of(end, 0x41, 1, end), returnIfParked = Buffer.of(ifBlock, 0x40, 0x41, 1, 0x0f, end);

/**
 * Returns a module that does the same, with its functions sorted by likeness.
 * It must have been linked with -s, since a section of names is not renumbered.
 * @param {Buffer} module
 */
export function sortFunctions(module) {
  const sections = new Map(sectionsOf(module).map(({ id, content }) => [id, new Reader(content)]));
  const imports = sections.get(section.imports), types = sections.get(section.functions), code = sections.get(section.code);
  if (!imports || !types || !code || sections.has(section.start)) throw new Error("the module is not laid out as Go's linker does it");

  // Imported functions have the first indices, and keep them.
  const imported = imports.list(() => {
    imports.sized(); // the module's name
    imports.sized(); // the function's
    imports.expect(functionKind, "an imported function");
    return imports.number();
  }).length;

  code.number(); // as many as there are types
  const functions = byLikeness(types.list(() => types.number()).map((type, i) => ({ was: imported + i, type, body: code.sized() })));
  const moved = new Map(functions.map(({ was }, i) => [was, imported + i]));
  /** @param {number} index */
  const renumber = (index) => number(moved.get(index) ?? index);

  return rewrite(module, {
    [section.functions]: () => list(functions.map(({ type }) => number(type))),
    [section.exports]: (r) => list(r.list(() => {
      const name = r.sized(), kind = r.byte(), index = r.number();
      return Buffer.concat([sized(name), Buffer.of(kind), kind === functionKind ? renumber(index) : number(index)]);
    })),
    [section.elements]: (r) => list(r.list(() => Buffer.concat([segmentAt(r.segmentOffset()), list(r.list(() => renumber(r.number())))]))),
    [section.code]: () => list(functions.map(({ body }) => sized(rewriteBody(body, renumber)))),
  });
}

/**
 * @param {Buffer} body
 * @param {(index: number) => Buffer} renumber
 */
function rewriteBody(body, renumber) {
  const r = new Reader(body), parts = [];
  r.list(() => [r.number(), r.byte()]); // the locals
  /** @type {{ from: number, to: number, bytes: Buffer, outermost?: number }[]} */
  const edits = [];
  let depth = 0, outermost = 0; // which counts the blocks that no other holds
  while (!r.done) {
    const from = r.at, opcode = r.byte();
    if (opcode >= block && opcode <= ifBlock && depth++ === 0) outermost++;
    if (opcode === end) depth--;
    if (opcode === call) {
      const bytes = renumber(r.number());
      edits.push({ from: from + 1, to: r.at, bytes });
    } else if (opcode === branchIf) {
      if (r.number() === depth - 1) edits.push({ from, to: r.at, bytes: returnIfParked, outermost });
    } else {
      skipOperands(r, opcode);
    }
  }
  const parks = body.subarray(-parkedEnding.length).equals(parkedEnding);
  let copied = 0;
  for (const edit of edits) {
    if (edit.outermost && (edit.outermost !== outermost || !parks)) continue; // that branch leads elsewhere
    parts.push(body.subarray(copied, edit.from), edit.bytes);
    copied = edit.to;
  }
  return Buffer.concat([...parts, body.subarray(copied)]);
}

/**
 * Passes over what follows an opcode. One that Go is not known to write stops the build, since it might name a function.
 * @param {Reader} r
 * @param {number} opcode
 */
function skipOperands(r, opcode) {
  /** @type {(first: number, last: number) => boolean} */
  const among = (first, last) => first <= opcode && opcode <= last;

  if (among(0x45, 0xc4) || [0x00, 0x01, 0x05, 0x0b, 0x0f, 0x1a, 0x1b].includes(opcode)) {
    // arithmetic, unreachable, nop, else, end, return, drop and select have none
  } else if (among(0x02, 0x04) || among(0x0c, 0x0d) || among(0x20, 0x24) || among(0x3f, 0x42)) {
    r.number(); // blocks, branches, variables, the memory's size and whole constants
  } else if (opcode === 0x11 || among(0x28, 0x3e)) {
    r.number(); // call_indirect, loads and stores
    r.number();
  } else if (opcode === 0x0e) {
    r.list(() => r.number()); // br_table
    r.number();
  } else if (among(0x43, 0x44)) {
    r.at += opcode === 0x43 ? 4 : 8; // f32.const and f64.const
  } else if (opcode === 0xfc) {
    const second = r.number();
    if (second === 10) r.at += 2; // memory.copy
    else if (second === 11) r.at += 1; // memory.fill
    else if (second > 7) throw new Error(`the module has the unknown opcode 0xfc ${second}`); // the first eight convert floats
  } else {
    throw new Error(`the module has the unknown opcode 0x${opcode.toString(16)}`);
  }
}
