import assert from "node:assert/strict";
import { mock, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Game, offline, type Room, t } from "@warren/warren";
import { game, goblins } from "./caves.ts";
import { fresh, seat, until } from "./play.ts";

// Every call into the core goes through one of its exports.
let crossings = 0;
const instantiate = WebAssembly.instantiate.bind(WebAssembly);
mock.method(WebAssembly, "instantiate", async (module: WebAssembly.Module, imports: WebAssembly.Imports) => {
  const instance = await instantiate(module, imports), resume = instance.exports.resume as () => void;
  const counted = () => {
    crossings++;
    resume();
  };
  return Object.defineProperty(instance, "exports", { value: { ...instance.exports, resume: counted } });
});

/** Returns the crossings of a frame in which every entity is drawn, and every own one moves and changes. */
async function frame(room: Room, n: number): Promise<number> {
  const before = crossings;
  room.update();
  room.setView({ min: { x: 0, y: 0 }, max: { x: 64, y: 36 + n } });
  for (const e of goblins.owned(room)) e.set({ pos: { x: n, y: n }, hp: e.value().hp + 1, title: `no. ${n}` });
  for (const e of goblins.all(room)) e.smooth();
  await Promise.resolve(); // the sets cross once the frame has returned
  return crossings - before;
}

test("a frame crosses four times at most, whether it has 2 entities or 1,000", async () => {
  for (const each of [1, 500]) {
    const room = fresh(), options = { room, settings: { mode: "hub" } } as const, ada = await seat(game, options), bo = await seat(game, options);
    for (let i = 0; i < each; i++) for (const owner of [ada, bo]) goblins.spawn(owner);
    await until([ada, bo], () => [...goblins.all(ada)].length === 2 * each);
    let changes = 0;
    goblins.onChange(ada, () => changes++);
    const counts = [];
    for (let n = 1; n <= 6; n++) counts.push(await frame(ada, n));
    assert.deepEqual(counts.slice(1), [4, 4, 4, 4, 4], "update, resume after the handlers, the view and the sets");
    assert.equal(changes, 5 * each);
  }
});

test("a step crosses once", async () => {
  let steps = 0;
  const race = new Game("race"), carts = race.kind("cart", { x: t.float({ role: "motion" }) });
  const reins = carts.input("reins", {}, (cart) => (cart.x = ++steps)), room = await seat(race, {}, offline);
  const all = Array.from({ length: 64 }, () => carts.spawn(room));
  for (const cart of all) cart.setDriver(room.me);
  room.update(); // which announces them
  for (const cart of all) reins.give(cart, {});
  await until([room], () => steps > 0);
  await setTimeout(40);
  const before = crossings - steps;
  room.update();
  assert.equal(crossings - steps - before, 2, "but for the steps, only update and resume");
});
