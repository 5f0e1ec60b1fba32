import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { ClosedError, Game, isEncounter, KickedError, NoRoomError, OutOfRangeError, RefusedError, type Room, t } from "@warren/warren";
import { createNetwork } from "@warren/warren/warrentest";
import { bags, game, goblins, mushrooms, say, wolves } from "./caves.ts";
import { bolts, duel, fighters, pads } from "./duel.ts";
import { buy, delve, keeper, purses, rats, town } from "./town.ts";

const rough = { lag: 40, jitter: 30, loss: 0.1, duplicate: 0.05 }, cave = { room: "cave" };
const guest = "a guest's secret, long enough";
const away = (room: Room) => room.members().filter((member) => member.away).map(({ id }) => id);

test("monsters outlive their owner", async () => {
  const net = await createNetwork(rough), ada = await net.join(game, cave), bo = await net.join(game, cave);
  const wolf = wolves.spawn(ada, { hp: 40 });
  await net.settle();
  assert.equal(wolves.get(bo, wolf.id)?.mine, false);

  const lost = ada.commit(mushrooms.put(0, { eaten: true }));
  net.crash(ada);
  await assert.rejects(lost, ClosedError);
  await net.settle();
  assert.deepEqual([wolves.get(bo, wolf.id)?.mine, wolves.get(bo, wolf.id)?.value().hp, away(bo)], [true, 40, [ada.me]]);
  assert.throws(() => { ada.update(); }, ClosedError);
});

test("time passes only for what the test awaits, and frames not for a join", async () => {
  const net = await createNetwork({ lag: 100 }), ada = await net.join(game, cave);
  let frames = 0, entered = 0;
  net.onFrame(() => frames++);
  const bo = await net.join(game, cave);
  ada.onEnter(() => entered++);
  const start = net.now, commit = ada.commit(mushrooms.put(1, { eaten: true }));
  await setTimeout(0);
  assert.deepEqual([frames, net.now], [0, start]);

  await commit;
  assert.ok(net.now - start >= 200 && net.now - start < 400, `a commit took ${net.now - start} ms`);
  const [before, framesBefore] = [net.now, frames];
  await net.run(1000);
  assert.deepEqual([Math.round(net.now - before), frames - framesBefore, entered, mushrooms.get(bo, 1).eaten], [1000, 60, 1, true]);
  await bo.leave();
  await net.settle();
  assert.equal(ada.members().length, 1);
});

test("what the game itself awaits does not keep time passing", async () => {
  const net = await createNetwork({ lag: 20 }), ada = await net.join(game, cave);
  ada.onEnter(() => void (async () => {
    for (;;) await ada.commit(bags.change(0, (bag) => ({ mushrooms: bag.mushrooms + 1 })));
  })());
  await net.run(1000);
  const end = net.now;
  await setTimeout(0);
  assert.ok(bags.get(ada, 0).mushrooms > 5);
  assert.equal(net.now, end);
});

test("the same seed gives the same run, and another seed another", async () => {
  async function play(seed: number): Promise<string[]> {
    const net = await createNetwork({ ...rough, seed }), log: string[] = [], crash = net.serve(town, keeper);
    net.serve(town, keeper);
    const rooms = await Promise.all([1, 2, 3].map((n) => net.join(town, { ...cave, guest: `${guest} ${n}` })));
    net.onFrame(() => log.push(rooms.map((room) => [...rats.all(room)].map((rat) => rat.smooth().pos.y).join()).join()));
    for (const room of rooms) {
      log.push(`${room.ticket} has ${(await buy.ask(room, "master", { price: 7 })).gold} at ${net.now}`);
    }
    crash();
    await net.run(2000);
    return [...log, JSON.stringify(rooms.map((room) => room.stats()))];
  }
  const [first, again] = await Promise.all([play(1), play(1)]);
  assert.deepEqual(again, first);
  assert.notDeepEqual(await play(2), first);
});

test("a purse outlives its master's process, and the server's", async () => {
  const net = await createNetwork(rough), warnings: string[] = [], crash = net.serve(town, keeper), ada = await net.join(town, { guest });
  assert.equal((await buy.ask(ada, "master", { price: 60 })).gold, 40);
  await assert.rejects(buy.ask(ada, "master", { price: 60 }), RefusedError);

  crash();
  await net.run(3000);
  const still = [...rats.all(ada)].map((rat) => rat.value().pos.y);
  await net.run(1000);
  assert.deepEqual([...rats.all(ada)].map((rat) => rat.value().pos.y), still);
  net.serve(town, keeper, { warn: (message) => warnings.push(message) });
  await net.run(3000);
  assert.equal((await buy.ask(ada, "master", { price: 10 })).gold, 30);

  const restart = net.stopServer();
  await net.run(5000);
  assert.equal(ada.online, false);
  restart();
  await net.run(10_000);
  await delve.ask(ada, "master", {});
  await net.run(2000);
  assert.deepEqual([isEncounter(ada.zone), purses.get(ada, 0)], [true, { gold: 30, swords: 2 }]);
  assert.match(warnings.join(), /cannot reach its server/);
});

test("cuts and freezes last until each has been undone", async () => {
  const net = await createNetwork({ lag: 20 }), ada = await net.join(game, cave), bo = await net.join(game, cave), heard: string[] = [];
  const path = () => ada.stats().peers.get(bo.me)?.path;
  say.on(bo, ({ value }) => heard.push(value.text));
  await net.settle();
  assert.equal(path(), "webrtc");
  const mend = net.cut(ada, bo);
  await net.settle();
  assert.equal(path(), "relay");

  const heal = net.cut(bo), thaw = net.freeze(bo), thawAgain = net.freeze(bo);
  say.send(ada, "all", { text: "there?" });
  heal();
  thaw();
  thaw();
  await net.settle();
  assert.deepEqual([heard, away(ada)], [[], [bo.me]]);
  thawAgain();
  mend();
  await net.settle();
  assert.deepEqual([heard, away(ada), path()], [["there?"], [], "webrtc"]);

  net.cut(ada);
  await net.settle();
  assert.deepEqual([ada.online, bo.online], [false, true]);
});

test("frames run for a knock, and a room that is over is left out", async () => {
  const net = await createNetwork(rough), ada = await net.join(game, { ...cave, settings: { moderated: true } });
  ada.onKnock((knock) => { if (knock.name === "bo") knock.admit(); else knock.refuse("who?"); });
  await assert.rejects(net.join(game, cave), /who\?/);
  await assert.rejects(net.join(game, { room: "nowhere", existing: true }), NoRoomError);
  const bo = await net.join(game, { ...cave, name: "bo" });
  await net.settle();
  ada.kick(bo.me, "bye");
  await net.settle();
  assert.throws(() => { bo.update(); }, KickedError);
});

test("a driver's inputs reach the owner", async () => {
  const net = await createNetwork(rough), ada = await net.join(duel, cave), bo = await net.join(duel, cave);
  await net.settle();
  const real = fighters.spawn(ada, { pos: { x: 100, y: 100 } });
  real.setDriver(bo.me);
  await net.run(1000);
  const driven = fighters.get(bo, real.id) ?? assert.fail("bo has no fighter");
  const stop = net.onFrame(() => { pads.give(driven, { move: { x: 1, y: 0 } }); });
  let thrown = 0;
  bolts.onSpawn(ada, () => thrown++);
  pads.give(driven, { throw: true });
  await net.run(1000);
  stop();
  await net.run(2000);
  assert.ok(real.value().pos.x > 100);
  assert.deepEqual([driven.value().pos, thrown], [real.value().pos, 2]);
});

test("a step that gives two results for one input fails the test", async () => {
  const dice = new Game("dice"), pawns = dice.kind("pawn", { square: t.int({ role: "motion", min: 0, max: 9999 }) });
  let throws = 0;
  const moves = pawns.input("move", { go: t.bool() }, (pawn) => { pawn.square = ++throws; });
  const net = await createNetwork({ lag: 20 }), ada = await net.join(dice, cave), bo = await net.join(dice, cave);
  await net.settle();
  pawns.spawn(ada, {}).setDriver(bo.me);
  net.onFrame(() => {
    for (const pawn of pawns.all(bo)) if (pawn.driver === bo.me) moves.give(pawn, { go: true });
  });
  await assert.rejects(net.run(2000), /two results for one input: in step 1, square is 1 and then 2/);
});

test("a group's joins wait for each other", async () => {
  const net = await createNetwork(rough), options = { settings: { labels: { map: "cave" } }, group: "a secret that two friends share", groupSize: 2 };
  const [ada, bo] = await Promise.all([net.join(game, options), net.join(game, options)]);
  await net.settle();
  assert.deepEqual([ada.name, ada.members().length], [bo.name, 2]);
});

test("what a handler throws fails what the test awaits", async () => {
  const net = await createNetwork(), ada = await net.join(game, cave), bo = await net.join(game, cave), oops = new RefusedError("oops");
  goblins.onSpawn(bo, () => { throw oops; });
  goblins.spawn(ada, {});
  await assert.rejects(net.settle(), oops);
  await net.settle();
});

test("what can never end is rejected", async () => {
  const net = await createNetwork(), ada = await net.join(game, cave);
  net.freeze(ada);
  await assert.rejects(ada.commit(mushrooms.put(0, { eaten: true })), /no answer in ten minutes of virtual time/);
});

test("bad arguments are named", async () => {
  await assert.rejects(createNetwork({ loss: 10 }), new OutOfRangeError("warren: loss = 10 is outside 0..1"));
  await assert.rejects(createNetwork({ lag: NaN }), /lag = NaN/);
  await assert.rejects(createNetwork({ seed: 0.5 }), /seed = 0.5 is not a whole number/);
  await assert.rejects(createNetwork({ latency: 5 } as object), /no option latency/);
  const net = await createNetwork(), ada = await net.join(game), stranger = await (await createNetwork()).join(game);
  await assert.rejects(net.run(-1), OutOfRangeError);
  assert.throws(() => net.cut(ada, ada), /two different rooms/);
  assert.throws(() => net.freeze(stranger), /not a room from this network/);
});
