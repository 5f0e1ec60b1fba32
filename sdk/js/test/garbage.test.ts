// What a steady frame allocates, by V8's sampling heap profiler, on a clock that the test turns.

import assert from "node:assert/strict";
import { type HeapProfiler, Session } from "node:inspector/promises";
import { test } from "node:test";
import { type Entity, Game, offline, type Room, t, type ValueOf } from "@warren/warren";
import { seat, until } from "./play.ts";

const game = new Game("steady"), pos = t.vec2({ role: "position", min: 0, max: 1024, step: 1 / 64 });
const runners = game.kind("runner", { pos, hp: t.uint8(), foe: t.entityId(), ammo: t.array(2, t.uint8(), { role: "private" }) });
const birds = game.kind("bird", { pos }, { unscoped: true });
type Bird = Entity<ValueOf<typeof birds>>;
let steps = 0;
const pads = runners.input("pad", { move: t.vec2({ min: -1, max: 1, step: 1 / 16 }), fire: t.bool({ role: "press" }) }, (runner, { move }, { dt }) => {
  runner.pos.x += move.x * 7 * dt;
  runner.pos.y += move.y * 7 * dt;
  steps++;
});

const warmUp = 1500, frames = 500;
/** In bytes a frame. It is well above what docs/guides/javascript.md gives, since that depends on what V8 has optimized. */
const limit = 4500;

/** Returns the bytes that were allocated under a function: by Go's glue, and by the SDK. */
function bytesUnder(name: string, node: HeapProfiler.SamplingHeapProfileNode, sum = { glue: 0, sdk: 0 }, by?: "glue" | "sdk") {
  const { functionName, url } = node.callFrame;
  if (functionName === name) by = "sdk";
  if (by && url.endsWith("/go.js")) by = "glue";
  if (by) sum[by] += node.selfSize;
  for (const child of node.children) bytesUnder(name, child, sum, by);
  return sum;
}

test("a steady frame makes little garbage", async (context) => {
  let atMaster: Room | undefined;
  const room = await seat(game, { master(zone) { atMaster = zone; } }, offline), zone = await until([room], () => atMaster);
  const real = runners.spawn(zone, { pos: { x: 512, y: 512 } }), flock = Array.from({ length: 8 }, () => birds.spawn(zone));
  await until([room], () => zone.members().length > 0);
  real.setDriver(room.me);
  const me = await until([room], () => runners.get(room, real.id));
  await until([room], () => me.driver === room.me && [...birds.all(room)].length === flock.length);

  const others = [...birds.all(room)], pad = { move: { x: 0.5, y: 0.5 } }, flight = { pos: { x: 0.5, y: 0.5 } }, runner = runners.zero(), bird = birds.zero();
  const draw = (other: Bird) => other.smooth(bird), fly = (one: Bird) => { one.set(flight); };
  function drive() {
    room.update();
    pads.give(me, pad);
    me.value(runner);
    me.smooth(runner);
    others.forEach(draw);
  }
  function own() {
    zone.update();
    real.at(zone.now - 50, runner);
    flock.forEach(fly);
  }

  let now = performance.now();
  performance.now = () => now; // Go's runtime reads this
  const play = (n: number) => {
    for (let i = 0; i < n; i++) {
      now += 1000 / 60;
      flight.pos.x = 512 + 100 * (pad.move.x = Math.cos(i / 30));
      for (const frame of [drive, own]) frame(); // from one place, so that neither is inlined
    }
  };
  const session = new Session(), sampling = { samplingInterval: 256, includeObjectsCollectedByMinorGC: true, includeObjectsCollectedByMajorGC: true };
  session.connect();
  play(warmUp);
  await session.post("HeapProfiler.startSampling", sampling);
  steps = 0;
  play(frames);
  const { profile } = await session.post("HeapProfiler.stopSampling");
  const ahead = now - Performance.prototype.now.call(performance);
  performance.now = () => Performance.prototype.now.call(performance) + ahead; // the rooms have yet to leave

  assert.ok(Math.abs(steps - 2 * frames) < 20, `${steps} steps ran, and not one a frame at each end`);
  for (const name of ["drive", "own"]) {
    const { sdk, glue } = bytesUnder(name, profile.head);
    context.diagnostic(`${name}: ${Math.round(sdk / frames)} bytes a frame by the SDK, and ${Math.round(glue / frames)} by Go's glue`);
    assert.ok(sdk > 0 && sdk / frames < limit, `${name} allocates ${sdk / frames} bytes a frame`);
  }
});
