// Requests, saves, sight and bans in rooms whose masters are players.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ClosedError, Game, GoneError, KickedError, OutOfRangeError, RefusedError, type Room, type Settings, t } from "@warren/warren";
import { during, fresh, seat, until } from "./play.ts";

const game = new Game("requests");
const pos = t.vec2({ role: "position", min: 0, max: 4096, step: 1 / 64 });
const rogues = game.kind("rogue", { pos, hp: t.int() }), bats = game.kind("bat", { pos }, { local: true });
const double = game.request("double", { n: t.int({ min: 0, max: 100 }) }, { n: t.int({ min: 0, max: 100 }) });
const saves = game.objects("save", { level: t.int() }, { reach: "perPlayer" }), doors = game.objects("door", { open: t.bool() });

async function meet(settings: Settings = { mode: "hub" }): Promise<[Room, Room, Room]> {
  const options = { room: fresh(), settings };
  const rooms: [Room, Room, Room] = [await seat(game, options), await seat(game, options), await seat(game, options)];
  await until(rooms, () => rooms.every((room) => room.members().length === 3));
  return rooms;
}

for (const mode of ["hub", "mesh"] as const) {
  test(`a request in a ${mode} has one answer, at once or later`, async () => {
    const rooms = await meet({ mode }), [ada, bo, cy] = rooms, rogue = rogues.spawn(cy), heard: unknown[] = [];
    double.on(ada, ({ value }) => ({ n: 2 * value.n }));
    double.on(ada, () => ({ n: 0 }));
    double.on(cy, async ({ from, entity, value }) => {
      heard.push([from, entity]);
      await cy.commit(doors.put(0, { open: true }));
      return { n: 2 * value.n + 1 };
    });
    await until(rooms, () => rogues.get(bo, rogue.id));
    const answers = Promise.all([double.ask(bo, "master", { n: 1 }), double.ask(bo, [cy.me], { n: 2 }), double.ask(bo, { ownerOf: rogue.id }, { n: 3 })]);
    assert.deepEqual(await during(rooms, answers), [{ n: 2 }, { n: 5 }, { n: 7 }]);
    assert.deepEqual(new Set(heard), new Set([[bo.me, undefined], [bo.me, rogue.id]]));
  });
}

test("a request that gets no answer says why", async () => {
  const warnings: string[] = [], room = fresh();
  const ada = await seat(game, { room, warn: (message) => warnings.push(message) }), bo = await seat(game, { room }), rooms = [ada, bo];
  const ask = (n: number) => during(rooms, double.ask(bo, [ada.me], { n }));
  await assert.rejects(ask(1), { name: "RefusedError", message: /no handler for request double/ });

  let waiting = false;
  double.on(ada, ({ value: { n } }) => {
    if (n === 1) throw new Error("too small");
    if (n === 2) return Promise.reject(new GoneError("warren: sold out"));
    if (n === 3) throw new TypeError("a secret of the code");
    waiting = n === 4;
    return waiting ? new Promise(() => undefined) : { n: 2 * n };
  });
  await assert.rejects(ask(1), new RefusedError("warren: too small"));
  await assert.rejects(ask(2), new RefusedError("warren: sold out"));
  await assert.rejects(ask(99), { name: "RefusedError", message: /198/ });
  assert.match(warnings.join(), /an answer to double cannot be sent/);

  const mistaken = double.ask(bo, [ada.me], { n: 3 });
  mistaken.catch(() => undefined);
  await assert.rejects(until(rooms, () => false), new TypeError("a secret of the code"));
  await assert.rejects(during(rooms, mistaken), new RefusedError("warren: the handler of request double has failed"));

  assert.throws(() => double.ask(bo, "master", { n: 101 }), OutOfRangeError);
  // @ts-expect-error a request has one receiver
  assert.throws(() => double.ask(bo, "party", { n: 1 }), RefusedError);

  const unknown = assert.rejects(double.ask(bo, [ada.me], { n: 4 }), ClosedError);
  await until(rooms, () => waiting);
  await ada.leave();
  await during([bo], unknown);
  double.on(bo, () => new Promise(() => undefined));
  await Promise.all([assert.rejects(double.ask(bo, [bo.me], { n: 1 }), ClosedError), bo.leave()]);
});

test("a save follows its guest from room to room, and is nobody else's", async () => {
  const guest = fresh(), first = await seat(game, { room: fresh(), guest });
  await during([first], first.commit(saves.of(first.me).put(0, { level: 7 })));
  await first.leave();
  const room = fresh(), ada = await seat(game, { room, guest }), bo = await seat(game, { room, guest: fresh() });
  assert.deepEqual([saves.get(ada, 0), saves.get(bo, 0)], [{ level: 7 }, { level: 0 }]);
  assert.deepEqual(bo.members().map(({ subject }) => subject), ["", ""]);
  assert.throws(() => saves.of(ada.me).get(bo, 0), RefusedError);
  assert.throws(() => bo.commit(saves.of(ada.me).clear()), RefusedError);
  assert.throws(() => doors.of(ada.me), RefusedError);
  assert.throws(() => saves.of(0), GoneError);
  await assert.rejects(seat(game, { room, guest: "short" }), /random secret of 16/);
});

test("a hidden entity exists only for those that it is shown to", async () => {
  const rooms = await meet(), [ada, bo, cy] = rooms, seen: string[] = [];
  rogues.onSpawn(cy, (rogue) => seen.push(`came with ${rogue.value().hp}, ${String(cy.catchingUp)}`));
  rogues.onDespawn(cy, () => seen.push(`went, ${String(cy.catchingUp)}`));
  const rogue = rogues.spawnFor(ada, { hp: 1 }, [bo.me]);
  await until(rooms, () => rogues.get(bo, rogue.id));
  rogue.set({ hp: 2 });
  await until(rooms, () => rogues.get(bo, rogue.id)?.value().hp === 2);
  rogue.showAll();
  await until(rooms, () => seen.length === 1);
  rogue.showOnly([]);
  await until(rooms, () => seen.length === 2 && !rogues.get(bo, rogue.id));
  rogue.set({ hp: 3 });
  rogue.showOnly([cy.me]);
  await until(rooms, () => seen.length === 3);
  assert.deepEqual(seen, ["came with 2, true", "went, true", "came with 3, true"]);
  // @ts-expect-error members are an array
  assert.throws(() => { rogue.showOnly(bo.me); }, TypeError);
});

test("a local entity comes and goes with the view", async () => {
  const rooms = await meet(), [ada, bo] = rooms, look = (x: number) => { bo.setView({ min: { x, y: 0 }, max: { x: x + 20, y: 20 } }); };
  const sees = (x: number) => until(rooms, () => [...bats.all(bo)].map((bat) => bat.value().pos.x).join() === String(x));
  look(0);
  for (const x of [5, 4005]) bats.spawn(ada, { pos: { x, y: 5 } });
  await sees(5);
  look(4000);
  await sees(4005);
  assert.throws(() => { ada.setViewOf(bo.me, { min: { x: 0, y: 0 }, max: { x: 1, y: 1 } }); }, RefusedError);
});

test("a zone's master moves members, and a moderator bans them", async () => {
  const room = fresh(), options = { room, guest: fresh() }, ada = await seat(game, { room, settings: { moderated: true } });
  const bo = await during([ada], seat(game, options)), rooms = [ada, bo];
  await until(rooms, () => ada.members().length === 2);
  assert.throws(() => { bo.move(3, [ada.me]); }, RefusedError);
  ada.move(3, [bo.me]);
  await until(rooms, () => bo.zone === 3);
  assert.throws(() => { ada.ban(bo.me, 0, ""); }, OutOfRangeError);
  ada.ban(bo.me, 60_000, "spam");
  await assert.rejects(until(rooms, () => false), KickedError);
  await assert.rejects(during([ada], seat(game, options)), /spam/);
});
