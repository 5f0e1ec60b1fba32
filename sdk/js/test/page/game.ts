// The twin of game_test.go.

import { type BitReader, type BitWriter, Game, t, type Token, type Turn, unitId, units, type Value } from "@warren/warren";

/** Makes every call that bitpack has. */
const chest: Token<ReturnType<typeof readChest>> = {
  zero: () => ({ open: false, small: 0, wide: 0n, ranged: 0, far: 0, count: 0n, signed: 0n, stepped: 0, single: 0, double: 0, data: new Uint8Array(), text: "", n: 0 }),
  read: readChest,
  write(w, v) {
    w.bool(v.open);
    w.uint(v.small, 5);
    w.uint(v.wide, 64);
    w.int(v.ranged, -10, 10);
    w.int(v.far, -(2 ** 40), 2 ** 40);
    w.uvarint(v.count);
    w.varint(v.signed);
    w.float(v.stepped, -1, 1, 0.01);
    w.float32(v.single);
    w.float64(v.double);
    w.bytes(v.data);
    w.string(v.text);
    w.count(v.n);
  },
};

function readChest(r: BitReader) {
  return {
    open: r.bool(), small: r.uint(5), wide: r.bigUint(64), ranged: r.int(-10, 10), far: r.int(-(2 ** 40), 2 ** 40), count: r.bigUvarint(), signed: r.bigVarint(),
    stepped: r.float(-1, 1, 0.01), single: r.float32(), double: r.float64(), data: r.bytes(), text: r.string(), n: r.count(1000),
  };
}

const item = t.struct({ name: t.string(), count: t.int({ min: 0, max: 99 }), marks: t.list(t.int16()) });
const everything = {
  yes: t.bool(), i8: t.int8(), i16: t.int16(), i32: t.int32(), i64: t.int64(), u8: t.uint8(), u16: t.uint16(), u32: t.uint32(), u64: t.uint64(),
  int: t.int(), ranged: t.int({ min: -5, max: 5 }), entity: t.entityId(),
  f32: t.float32({ min: 0, max: 0.1 }), f64: t.float(), stepped: t.float({ min: -10, max: 10, step: 0.01 }), angle: t.angle({ bits: 8 }),
  v2: t.vec2(), v3: t.vec3({ min: -8, max: 8, step: 1 / 64 }), turn: t.quat(), box: t.rect(),
  text: t.string({ max: 32 }), data: t.bytes(), octets: t.list(t.uint8()), items: t.list(item, { max: 4 }), best: item,
  few: t.array(2, t.vec2()), many: t.array(300, t.bool()), chest: t.token(chest), unit: t.token(unitId), squad: t.token(units),
};

export const sample: Value<typeof everything> = {
  yes: true, i8: -128, i16: -32768, i32: -(2 ** 31), i64: -(2n ** 63n), u8: 255, u16: 65535, u32: 2 ** 32 - 1, u64: 2n ** 64n - 1n,
  int: 1 - 2 ** 53, ranged: -5, entity: 2 ** 53 - 1,
  f32: Math.fround(0.0625), f64: Math.E, stepped: -0.07, angle: Math.PI / 2,
  v2: { x: 1.5, y: -2.25 }, v3: { x: 1 / 64, y: -8, z: 8 }, turn: { x: 0, y: 1, z: 0, w: 0 }, box: { min: { x: 1, y: 2 }, max: { x: 3, y: 4 } },
  text: "\ufeffgob 🗡 é\0", data: Uint8Array.of(0, 255, 7), octets: [9, 0, 255],
  items: [{ name: "axe", count: 2, marks: [-1, 300] }, { name: "", count: 0, marks: [] }], best: { name: "bow", count: 99, marks: [7] },
  few: [{ x: 1, y: 2 }, { x: 3, y: 4 }], many: Array.from({ length: 300 }, (_, i) => i === 299),
  chest: {
    open: true, small: 21, wide: 2n ** 64n - 2n, ranged: -3, far: 2 ** 39 + 1, count: 2n ** 64n - 1n, signed: -(2n ** 63n),
    stepped: -0.07, single: 0.25, double: Math.PI, data: Uint8Array.of(1, 2), text: "é", n: 1000,
  },
  unit: (3n << 38n) | 9n, squad: [1n, 2n, 3n, 40n, (1n << 38n) | 1n],
};

export const game = new Game("twins");
export const things = game.kind("thing", everything);
export const parcels = game.event("parcel", everything);
export const shelves = game.objects("shelf", everything);
export const ships = game.kind("ship", {
  turn: t.quat({ role: "motion" }),
  pos: t.vec3({ role: "position", plane: "xy", min: 0, max: 256, step: 1 / 64, speed: 50 }),
  hp: t.int({ min: 0, max: 100 }),
}, { unscoped: true, noExtrapolation: true });
game.event("blast", {}, { timed: true });

/** Stirs everything that happens into one number. */
export class Brew {
  mix = 0;
  marches = 0;

  stir(n: number): void {
    this.mix = (Math.imul(this.mix, 31) + n) >>> 0;
  }

  write(w: BitWriter): void {
    w.uint(this.mix, 32);
    w.count(this.marches);
  }

  read(r: BitReader): void {
    this.mix = r.uint(32);
    this.marches = r.count(1000);
  }

  step({ number, joined, left }: Turn): void {
    for (const n of [number, ...joined, ...left]) this.stir(n);
  }
}

export const war = game.rules<Brew>("war", { turn: 20 });
export const march = war.order("march", { squad: t.token(units), to: t.int({ min: 0, max: 999 }) }, (sim, from, { squad, to }) => {
  for (const n of [from, to, ...squad.map((id) => Number(id % 1009n))]) sim.stir(n);
  sim.marches++;
});
