// Plays the other half of internal/lab/duel, in the room "duel" of the server named.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { join, type ValueOf } from "@warren/warren";
import { bolts, duel, fighters, pads, targets } from "./duel.ts";

const room = await join(process.argv[2] ?? "", duel, { room: "duel", simulate: { lag: 40 } });
const own = targets.spawn(room), owned = fighters.spawn(room, { pos: { x: 100, y: 100 } });

async function until<T>(found: () => T): Promise<NonNullable<T>> {
  for (;;) {
    await setTimeout(16);
    room.update();
    const result = found();
    if (result) return result;
  }
}

const theirs = await until(() => [...targets.all(room)].find((target) => !target.mine));
owned.setDriver(theirs.owner);
const me = await until(() => [...fighters.all(room)].find((fighter) => fighter.driver === room.me));

/** Plays frames with the inputs of next, until something is so. */
async function give(next: (frame: number) => Partial<ValueOf<typeof pads>>, done: (frame: number) => boolean): Promise<void> {
  let frame = 0;
  await until(() => {
    own.set({ pos: { x: Math.abs((room.now / 10) % 2000 - 1000), y: 0 } });
    if (!me.gone) pads.give(me, next(++frame));
    return done(frame);
  });
}

let thrown = 0, toldOfHit = false;
bolts.onSpawn(room, (bolt) => (thrown += Number(bolt.driver === room.me)));
room.onCorrection(({ entity, field, predicted, actual }) => (toldOfHit ||= entity === me.id && field === "fighter.hits" && predicted === 0 && actual !== 0));

// A round has a correction if a member is stalled, and is then played again.
for (let corrections = -1; corrections !== room.stats().corrections; ) {
  const { hops } = me.value();
  [corrections, thrown] = [room.stats().corrections, 0];
  await give((frame) => ({ move: { x: 1, y: Math.floor(frame / 10) % 2 - 0.5 }, hop: frame % 10 === 0, throw: frame === 5 }), (frame) => frame === 40);
  const answeredAt = room.now + 500;
  await give(() => ({}), () => room.now > answeredAt);
  if (corrections === room.stats().corrections) assert.deepEqual([me.value().hops - hops, thrown], [4, 2]);
}
await give((frame) => ({ aim: theirs.smooth().pos.x, shoot: frame % 10 === 0 }), () => toldOfHit && me.value().hits >= 3);
own.set({ done: true });
await give(() => ({}), () => theirs.gone);
const { pos, hops, hits } = owned.value();
assert.ok(pos.x > 100 && hops >= 4 && hits >= 3, "Go's member has run, hopped and hit");
await room.leave();
