import assert from "node:assert/strict";
import { test } from "node:test";
import { type Correction, Game, NotOwnerError, offline, RefusedError, SchemaError, type Step, t } from "@warren/warren";
import { bolts, duel, fighters, pads, targets } from "./duel.ts";
import { fresh, seat, until } from "./play.ts";

const start = { x: 100, y: 100 };

/** Returns a fighter as its owner and its driver have it, once the driver's steps are being confirmed. */
async function lend() {
  const options = { room: fresh(), simulate: { lag: 20 } }, ada = await seat(duel, options), bo = await seat(duel, options), rooms = [ada, bo];
  const real = fighters.spawn(ada, { pos: start });
  await until(rooms, () => ada.members().length === 2);
  real.setDriver(bo.me);
  const driven = await until(rooms, () => fighters.get(bo, real.id));
  const play = <T>(found: () => T) => until(rooms, () => {
    pads.give(driven, {});
    return found();
  });
  await play(() => {
    pads.give(driven, { hop: true });
    return real.value().hops > 0;
  });
  const calmAt = bo.now + 500;
  await play(() => bo.now > calmAt && real.value().hops === driven.value().hops);
  return { ada, bo, real, driven, play };
}

test("a driver's entity answers before its owner has heard, and a bolt stays the same entity", async () => {
  const { ada, bo, real, driven, play } = await lend(), seen: unknown[] = [];
  assert.deepEqual([real.driver, driven.driver, driven.mine], [bo.me, bo.me, false]);
  assert.throws(() => { pads.give(real, {}); }, NotOwnerError);
  bolts.onSpawn(bo, (bolt) => seen.push(bolt));
  await until([bo], () => {
    pads.give(driven, { move: { x: 9, y: 0 } });
    return driven.smooth().pos.x > start.x;
  });
  assert.ok(driven.value().pos.x >= driven.smooth().pos.x && bo.stats().clamped > 0);
  pads.give(driven, { throw: true });
  const foreseen = await until([bo], () => [...bolts.all(bo)].at(1));
  assert.deepEqual([real.value().pos, [...bolts.all(ada)], foreseen.driver], [start, [], bo.me]);
  await play(() => bolts.get(ada, foreseen.id));
  await play(() => foreseen.gone && [...bolts.all(ada)].length === 0 && real.value().pos.x === driven.smooth().pos.x);
  assert.ok(seen.includes(foreseen));
});

test("an owner's set is a correction, which names its fields", async () => {
  const { ada, bo, real, driven, play } = await lend(), told: Correction[] = [], before = bo.stats().corrections;
  bo.onCorrection((correction) => told.push(correction));
  real.teleport({ pos: { x: 7, y: 100 }, hits: -2 });
  assert.equal(real.smooth().pos.x, 7);
  await play(() => driven.value().hits === -2);
  assert.deepEqual(told.map(({ entity, field, predicted, actual }) => [entity, field, predicted, actual]), [
    [real.id, "fighter.pos.X", 100, 7], [real.id, "fighter.hits", 0, -2],
  ]);
  assert.deepEqual([driven.smooth().pos.x, bo.stats().corrections], [7, before + 1]);
  real.setDriver();
  await until([ada, bo], () => driven.driver === undefined);
});

test("a master runs the steps of a player's entity", async () => {
  let atMaster: () => number = () => 0;
  const room = await seat(duel, {
    master(zone) {
      const fighter = fighters.spawn(zone, { pos: start });
      zone.onMember(({ id }, presence) => { if (presence === "joined") fighter.setDriver(id); });
      atMaster = () => fighter.value().hops;
    },
  }, offline);
  const me = await until([room], () => [...fighters.all(room)].find((fighter) => fighter.driver === room.me));
  pads.give(me, { hop: true });
  await until([room], () => atMaster() === 1 && me.value().hops === 1);
});

/** Returns an entity that its owner drives, offline, by a step function. */
async function solo(step: (value: { n: number }, step: Step) => unknown) {
  const game = new Game("solo"), counters = game.kind("counter", { n: t.int() }), ticks = game.event("tick", {});
  const input = counters.input("hand", {}, (value, _, s) => step(value, s) as undefined);
  const room = await seat(game, {}, offline), counter = counters.spawn(room), other = counters.spawn(room);
  counter.setDriver(room.me);
  const play = <T>(found: () => T) => until([room], () => {
    input.give(counter, {});
    return found();
  });
  return { room, counters, ticks, counter, other, play };
}

test("a step may return its changes, set other entities and send events", async () => {
  let heard = 0;
  const { room, ticks, counter, other, play } = await solo(({ n }, step) => {
    assert.deepEqual([step.room, step.entity, step.driver, step.number, step.dt, step.final, step.replay], [room, counter.id, room.me, n + 1, 1 / 60, true, false]);
    assert.equal(counter.value().n, n);
    other.set({ n: other.value().n + 2 });
    ticks.send(room, "all", {});
    return { n: n + 1 };
  });
  ticks.on(room, () => heard++);
  await play(() => heard > 3);
  assert.equal(other.value().n, 2 * counter.value().n);
});

test("a step that fails leaves its entity as it was, and update says why", async () => {
  let act: (step: Step) => unknown = () => undefined, kept: Step | undefined;
  const { room, counters, counter, play } = await solo((value, step) => {
    value.n++;
    return act((kept = step));
  });
  const step = await play(() => kept), { n } = counter.value();
  assert.throws(() => { step.despawn(); }, RefusedError);
  assert.throws(() => { counters.spawnIn(step); }, RefusedError);
  for (const [bad, message] of [
    [() => { throw new Error("tripped"); }, /tripped/],
    [() => Promise.resolve(), /step function of counter returned a promise/],
    [() => { room.update(); }, /update was called from a step function/],
    [() => ({ n: 0.5 }), /counter.n = 0.5 is not a whole number/],
  ] as const) {
    act = bad;
    await assert.rejects(play(() => false), message);
    assert.equal(counter.value().n, n);
  }
  act = (s) => { s.despawn(); };
  await until([room], () => counter.gone);
  assert.equal(counter.value().n, n + 1);
});

test("a step's objects are used again, but never one that the game has put there", async () => {
  const game = new Game("homing"), doves = game.kind("dove", { pos: t.vec2(), legs: t.array(2, t.vec2()), n: t.int() });
  const home = Object.freeze({ x: 1, y: 2 }), values = new Set(), seen: number[] = [];
  const whistle = doves.input("whistle", { far: t.float() }, (dove, input, step) => {
    values.add(dove).add(dove.pos).add(dove.legs[0]).add(input).add(step);
    const before = structuredClone([dove, input, step.entity]);
    for (const other of flock) whistle.give(other, { far: 3 }); // none of these calls may disturb this step
    flock.find(({ id }) => id !== step.entity)?.set({ pos: home });
    assert.deepEqual([dove, input, step.entity], before);
    seen.push(input.far);
    dove.pos = dove.legs[0] = home;
    dove.n++;
  });
  const room = await seat(game, {}, offline), flock = [doves.spawn(room), doves.spawn(room)];
  for (const dove of flock) {
    dove.setDriver(room.me);
    whistle.give(dove, { far: 3 });
  }
  await until([room], () => flock.every((dove) => dove.value().n > 3));
  assert.deepEqual([values.size, seen.at(-1), flock[0]?.value().legs], [5, 3, [home, { x: 0, y: 0 }]]);
});

test("value, smooth and at fill the object that they are given, and otherwise return a copy", async () => {
  const room = await seat(duel, {}, offline), target = targets.spawn(room, { pos: start, done: true }), want = { pos: start, done: true };
  await until([room], () => target.at(room.now));
  for (const read of [target.value.bind(target), target.smooth.bind(target), target.at.bind(target, room.now)]) {
    const into = targets.zero(), { pos } = into;
    assert.equal(read(into), into);
    assert.equal(into.pos, pos);
    assert.deepEqual([into, read({} as never), read()], [want, want, want]);
    assert.notEqual(read()?.pos, read()?.pos);
  }
  const untouched = targets.zero();
  assert.deepEqual([target.at(room.now - 5000, untouched), untouched], [undefined, targets.zero()]);
});

test("a step may leave the room", async () => {
  let leaving: Promise<void> | undefined;
  const { play } = await solo((_, step) => void (leaving ??= step.room.leave()));
  await assert.rejects(play(() => false), /has left/);
  await leaving;
});

test("bad definitions and inputs are refused by name", async () => {
  const twice = new Game("twice"), carts = twice.kind("cart", {});
  carts.input("reins", {}, () => undefined);
  carts.step(() => undefined);
  await assert.rejects(twice.check(), /cart, which has a step function already/);
  assert.throws(() => { carts.step(undefined as never); }, /step function of cart must be a function/);
  const pressed = new Game("pressed");
  pressed.kind("door", { open: t.bool({ role: "press" }) });
  await assert.rejects(pressed.check(), /press is for an input's fields/);
  const room = await seat(duel, {}, offline);
  assert.throws(() => { pads.give(targets.spawn(room) as never, {}); }, SchemaError);
  assert.throws(() => { pads.give(undefined as never, {}); }, /must be an entity/);
});
