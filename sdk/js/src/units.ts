// The tokens of Go's package orders: a unit's ID, and a set of them.

import type { Token } from "./bits.js";
import { OutOfRangeError } from "./errors.js";

/** Names a unit alike for every member. It comes from Match.newId, or from a simulation's own count that starts at 1n. */
export type UnitId = bigint;

// An ID is its source and then a count, which has an Exp-Golomb code of this order.
const countBits = 38n;
const countOrder = 8;

const maxUnits = 2 ** 20;
// maxRun bounds the memory that a few bits can make a reader allocate.
const maxRun = 256n;
const gapOrderBits = 4;

const tooMany = () => new OutOfRangeError(`orders: a set has more than ${maxUnits} units`);
const tooLarge = () => new OutOfRangeError("orders: a unit's ID does not fit in 64 bits");
const ascending = (a: bigint, b: bigint): number => (a < b ? -1 : a > b ? 1 : 0);

function checked(id: bigint): UnitId {
  if (id !== BigInt.asUintN(64, id)) throw tooLarge();
  return id;
}

/** Go's orders.UnitID. An orders.IDs is written as the last ID that it gave out. */
export const unitId: Token<UnitId> = {
  library: "unitId",
  zero: () => 0n,
  write(w, id) {
    w.golomb(checked(id) >> countBits, 0);
    w.golomb(BigInt.asUintN(Number(countBits), id), countOrder);
  },
  read(r) {
    const source = r.golomb(0), count = r.golomb(countOrder);
    if (count >> countBits !== 0n) throw tooLarge();
    return checked((source << countBits) | count);
  },
};

interface Run {
  gap: bigint; // the IDs between the run before and this one
  first: UnitId;
  last: UnitId;
}

function runsOf(ids: readonly UnitId[]): Run[] {
  const runs: Run[] = [];
  for (const id of ids) {
    const run = runs.at(-1);
    if (run?.last === id - 1n && id - run.first < maxRun) run.last = checked(id);
    else runs.push({ gap: run ? id - run.last - 1n : 0n, first: checked(id), last: id });
  }
  return runs;
}

/** Suits the median gap, which the leaps between sources do not move. */
function gapOrder(runs: readonly Run[]): number {
  const gaps = runs.slice(1).map((run) => run.gap).sort(ascending);
  const median = gaps[(gaps.length - 1) >> 1] ?? 0n;
  return median === 0n ? 0 : Math.min(median.toString(2).length, 2 ** gapOrderBits - 1);
}

/** Go's orders.Units: a set that is read in rising order and without duplicates, however it was written. */
export const units: Token<UnitId[]> = {
  library: "units",
  zero: () => [],
  write(w, value) {
    const ids = [...new Set(value)].sort(ascending);
    if (ids.length > maxUnits) throw tooMany();
    const runs = runsOf(ids), order = gapOrder(runs);
    w.bool(ids.length === 1);
    if (ids.length !== 1) w.golomb(BigInt(runs.length), 1);
    if (runs[0]) unitId.write(w, runs[0].first);
    if (ids.length === 1) return;
    if (runs.length > 1) w.uint(order, gapOrderBits);
    runs.forEach((run, i) => {
      if (i > 0) w.golomb(run.gap, order);
      w.golomb(run.last - run.first, 0);
    });
  },
  read(r) {
    if (r.bool()) return [unitId.read(r)];
    const ids: UnitId[] = [], runs = r.golomb(1);
    let next = runs > 0n ? unitId.read(r) : 0n;
    const order = runs > 1n ? r.uint(gapOrderBits) : 0;
    for (let i = 0n; i < runs; i++) {
      if (i > 0n) next += r.golomb(order);
      const more = r.golomb(0);
      if (more >= maxRun || ids.length + Number(more) >= maxUnits) throw tooMany();
      for (const last = checked(next + more); next <= last; next++) ids.push(next);
    }
    return ids;
  },
};
