// What an update costs the owner of 64 driven entities at 60 steps a second. The argument is the seconds to run for.

import { setTimeout } from "node:timers/promises";
import { Game, join, offline, t } from "@warren/warren";

const game = new Game("steps");
const runners = game.kind("runner", { pos: t.vec2({ role: "position", min: 0, max: 1024, step: 1 / 64 }), hp: t.uint8(), ammo: t.uint8({ role: "private" }) });
let steps = 0;
const pads = runners.input("pad", { move: t.vec2({ min: -1, max: 1, step: 1 / 16 }), fire: t.bool({ role: "press" }) }, ({ pos }, { move }, { dt }) => {
  pos.x += move.x * 7 * dt;
  pos.y += move.y * 7 * dt;
  steps++;
});

const room = await join(offline, game), all = Array.from({ length: 64 }, () => runners.spawn(room, { pos: { x: 512, y: 512 } }));
for (const runner of all) runner.setDriver(room.me);
const each: number[] = [];
for (const end = performance.now() + Number(process.argv[2] ?? 10) * 1000; performance.now() < end; ) {
  await setTimeout(16);
  for (const runner of all) pads.give(runner, { move: { x: Math.cos(room.now / 500), y: Math.sin(room.now / 500) } });
  const began = performance.now(), before = steps;
  room.update();
  if (steps > before) each.push((performance.now() - began) / (steps - before));
}
await room.leave();
console.log(`${(64 * (each.sort((a, b) => a - b)[each.length >> 1] ?? NaN)).toFixed(2)} ms for a step of each of 64, at the median`);
