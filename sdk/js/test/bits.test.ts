import assert from "node:assert/strict";
import { test } from "node:test";
import { BitReader, BitWriter, OutOfRangeError, units, unmarshal } from "@warren/warren";

test("a value that does not fit is refused, never cut down", () => {
  const w = new BitWriter();
  for (const write of [
    () => { w.uint(8, 3); }, () => { w.uint(-1, 3); }, () => { w.uint(0.5, 3); }, () => { w.uint(2n ** 64n, 64); }, () => { w.uint(0, 65); },
    () => { w.int(4, 0, 3); }, () => { w.int(0, 1, 0); }, () => { w.float(NaN, 0, 1, 0.1); }, () => { w.float(0, 0, 1, 0); },
    () => { w.count(-1); }, () => { w.varint(2n ** 63n); },
  ]) assert.throws(write, OutOfRangeError, write.toString());
  assert.equal(w.toBytes().length, 0);
});

test("lengths are checked before anything is allocated", () => {
  const w = new BitWriter();
  w.uvarint(2 ** 50);
  assert.throws(() => new BitReader(w.toBytes()).bytes(), /ends too soon/);
  assert.throws(() => new BitReader(w.toBytes()).count(100), /over its limit of 100/);
  assert.throws(() => new BitReader(new Uint8Array(40)).uvarint(), /does not fit in 64 bits/);
});

test("any two bytes are a rising set of units, or an OutOfRangeError", () => {
  for (let n = 0; n < 2 ** 16; n += 7) {
    try {
      const ids = unmarshal(units, Uint8Array.of(n >> 8, n & 255, 0xb5, 0x6d, 0xff));
      assert.ok(ids.every((id, i) => id > (ids[i - 1] ?? -1n)));
    } catch (error) {
      assert.ok(error instanceof OutOfRangeError, String(error));
    }
  }
});
