import assert from "node:assert/strict";
import { test } from "node:test";
import {
  ClosedError, Game, GoneError, join, offline, OutOfRangeError, RefusedError, SchemaError, t, TooLargeError, type ValueOf, WarrenError,
} from "@warren/warren";
import { crates, game, goblins, hit, mushrooms, say, wolves } from "./caves.ts";
import { during, seat, until } from "./play.ts";

const alone = (warn?: (message: string) => void) => seat(game, warn ? { warn } : {}, offline);

test("types are inferred from the definitions", async () => {
  const room = await alone();
  const value: ValueOf<typeof goblins> = goblins.spawn(room, { hp: 3 }).value();
  assert.deepEqual(value, { pos: { x: 0, y: 0 }, facing: 0, animation: 0, hp: 3, title: "", loot: [] });
  // @ts-expect-error hp is a number
  assert.throws(() => goblins.spawn(room, { hp: "3" }), { name: "TypeError", message: /goblin\.hp must be a number, not string/ });
  // @ts-expect-error an event has all of its fields
  assert.throws(() => { say.send(room, "all", {}); }, /say\.text must be a string, not undefined/);
  // @ts-expect-error there is no such audience
  assert.throws(() => { say.send(room, "everyone", { text: "" }); }, /one of all, others, zone, party, master, not "everyone"/);
});

test("a bad definition is named", async () => {
  const bad = new Game("bad");
  bad.kind("imp", { hp: t.int({ min: 5, max: 1 }) });
  await assert.rejects(join(offline, bad), (error) => error instanceof SchemaError && error.message.includes("imp.hp"));
  const room = await alone();
  assert.throws(() => game.event("late", {}), /"late" was defined after its game's first join/);
  assert.throws(() => bad.kind("other", {}).spawn(room), SchemaError);
});

test("values are copied in and out, and are the owner's unrounded", async () => {
  const room = await alone(), given = { pos: { x: 1.001, y: 2 }, loot: [1, 2] };
  const me = goblins.spawn(room, given);
  given.loot.push(3);
  me.value().loot.push(4);
  room.update();
  assert.deepEqual([me.value().loot, me.smooth().pos], [[1, 2], { x: 1.001, y: 2 }]);
});

test("set clamps numbers, and throws at once for what it refuses", async () => {
  const warnings: string[] = [], room = await alone((message) => warnings.push(message));
  const me = goblins.spawn(room, { hp: 10, title: "chief" });
  me.set({ hp: -5 });
  me.set({ hp: -6, loot: [300] });
  const before = me.value();
  assert.deepEqual([before.hp, before.loot, room.stats().clamped, warnings.length], [0, [255], 3, 2]);

  for (const bad of [{ pos: { x: NaN, y: 0 } }, { facing: Infinity }, { hp: 1.5 }, { title: "ééééé" }]) {
    assert.throws(() => { me.set(bad); }, (error) => error instanceof OutOfRangeError && error.message.includes(`goblin.${Object.keys(bad).join()}`));
  }
  assert.throws(() => { me.set({ loot: new Array<number>(70_000).fill(1) }); }, TooLargeError);
  assert.throws(() => { hit.send(room, "all", { damage: 101 }); }, /hit\.damage = 101 is outside 0\.\.100/);
  assert.deepEqual(me.value(), before);
  me.despawn();
  assert.throws(() => { me.set({ hp: 1 }); }, GoneError);
  assert.deepEqual([me.value(), [...goblins.all(room)]], [before, []]);
});

test("handlers run only inside update, until they are removed", async () => {
  const room = await alone(), log: string[] = [];
  room.onMember((_, presence) => log.push(presence));
  room.onEnter(() => log.push("enter"));
  goblins.onSpawn(room, () => log.push(`spawn ${room.catchingUp}`));
  const remove = goblins.onChange(room, (e, old) => log.push(`${old.hp} to ${e.value().hp}`));
  goblins.onDespawn(room, () => log.push("despawn"));
  const me = goblins.spawn(room, { hp: 1 });
  assert.equal(log.length, 0);
  room.update();
  me.set({ hp: 2 });
  me.set({ hp: 3 });
  room.update();
  remove();
  me.set({ hp: 4 });
  goblins.spawn(room).despawn();
  room.update();
  assert.deepEqual(log, ["joined", "enter", "spawn true", "1 to 3", "spawn false", "despawn"]);
});

test("a handler that throws costs the others nothing", async () => {
  const room = await alone(), oops = new Error("oops");
  let spawns = 0;
  room.onEnter(() => { assert.throws(() => { room.update(); }, /called from a handler/); throw oops; });
  goblins.onSpawn(room, () => spawns++);
  goblins.spawn(room);
  assert.throws(() => { room.update(); }, oops);
  room.update();
  assert.equal(spawns, 1);
});

test("a rider is drawn on its leader in the same frame, and stays where it stops", async () => {
  const room = await alone(), leader = goblins.spawn(room, { pos: { x: 10, y: 10 } }), rider = goblins.spawn(room);
  rider.follow({ leader: leader.id, offset: { y: 2 } });
  assert.throws(() => { leader.follow({ leader: rider.id }); }, RefusedError);
  room.update();
  leader.set({ pos: { x: 20, y: 10 } });
  assert.deepEqual([rider.smooth().pos, rider.following?.leader], [{ x: 20, y: 12 }, leader.id]);
  leader.set({ pos: { x: 30, y: 10 } });
  assert.deepEqual(rider.value().pos, { x: 30, y: 12 });
  leader.set({ pos: { x: 20, y: 10 } });
  assert.deepEqual(rider.smooth().pos, { x: 20, y: 12 });
  rider.follow();
  leader.teleport({ pos: { x: 90, y: 90 } });
  room.update();
  assert.deepEqual([rider.value().pos, rider.following], [{ x: 20, y: 12 }, undefined]);
  rider.set({ pos: { x: 1, y: 1 } });
  room.update();
  assert.deepEqual(rider.smooth().pos, { x: 1, y: 1 });
});

test("each zone has its own objects and placed entities, which onEnter can read", async () => {
  const room = await alone(), seen: number[][] = [];
  room.onEnter((zone) => seen.push([zone, crates.get(room, 4).coins, wolves.place(room, 0, { hp: 10 + zone }).value().hp, [...wolves.all(room)].length]));
  await during([room], room.commit(crates.put(4, { coins: 7 }), crates.put(2, { coins: 1 }), crates.put(9, { coins: 0 })));
  assert.deepEqual([...crates.all(room)], [[2, { coins: 1 }], [4, { coins: 7 }]]);
  for (const zone of [1, 0]) {
    room.enter(zone);
    await until([room], () => room.zone === zone);
  }
  assert.deepEqual(seen, [[0, 0, 10, 1], [1, 0, 11, 1], [0, 7, 10, 1]]);
  await during([room], room.commit(crates.clear()));
  assert.deepEqual([...crates.all(room)], []);
  assert.throws(() => room.commit(crates.put(-1, { coins: 1 })), OutOfRangeError);
  await assert.rejects(during([room], room.commit(crates.change(1, (crate) => { crate.coins = 10; }))), OutOfRangeError);
});

test("leaving, even from a handler, sees commits through, and the next update despawns", async () => {
  const room = await alone();
  let despawns = 0, left: Promise<unknown> | undefined;
  const me = goblins.spawn(room);
  goblins.onDespawn(room, () => despawns++);
  say.on(room, () => {
    left = Promise.all([room.commit(mushrooms.change(1, (m) => { m.eaten = true; })), room.leave()]);
  });
  say.send(room, "all", { text: "bye" });
  await (await until([room], () => left && { left })).left;
  assert.deepEqual([despawns, me.mine], [0, false]);
  assert.throws(() => { room.update(); }, ClosedError);
  assert.throws(() => goblins.spawn(room), ClosedError);
  assert.throws(() => { room.update(); }, WarrenError);
  assert.deepEqual([despawns, room.stats().clamped], [1, 0]);
});

test("a token that cannot be read is counted, and its event dropped", async () => {
  const odd = new Game("odd");
  const note = odd.event("note", { value: t.token({ zero: () => 0, write(w, n) { w.count(n); }, read: (r) => r.count(5) }) });
  const warnings: string[] = [], got: number[] = [], room = await seat(odd, { warn: (message) => warnings.push(message) }, offline);
  note.on(room, (m) => got.push(m.value.value));
  for (const value of [9, 8, 3]) note.send(room, "all", { value });
  await until([room], () => got.length);
  assert.deepEqual([got, room.stats().dropped.unreadable, warnings.length], [[3], 2, 1]);
});

test("Go's runtime leaves no globals behind", async () => {
  await alone();
  assert.deepEqual(["Go", "fs", "warren"].filter((name) => name in globalThis), []);
});

test("an order that throws costs the turn nothing else", async () => {
  const mint = new Game("mint"), oops = new Error("oops");
  const till = { sum: 0, steps: 0, write: () => undefined, read: () => undefined, step: () => { till.steps++; } };
  const rules = mint.rules<typeof till>("till", { turn: 10 }), pay = rules.order("pay", { n: t.uint8() }, (sim, _, { n }) => {
    if (n === 0) throw oops;
    sim.sum += n;
  });
  const room = await seat(mint, {}, offline), match = rules.start(room, till);
  for (const n of [1, 0, 2]) pay.issue(match, { n });
  await assert.rejects(until([room], () => till.sum > 1), oops);
  assert.deepEqual([till.sum, till.steps], [3, match.turn]);
});
