// The cost of a frame of the coop workload: 5 players and 500 monsters that the nearest of them runs, in a hub.
// It needs a server at WARREN_URL, or at ws://127.0.0.1:7450. Each member is in this one process, so its
// figure is their mean. The argument is the seconds to measure for, after a sixth as long of warming up.

import { setTimeout } from "node:timers/promises";
import { type Entity, join, type Room, type ValueOf, type Vec2 } from "@warren/warren";
import { game, monsters, players } from "./caves.ts";

type Body = Entity<ValueOf<typeof monsters>>;

const measured = 1000 * Number(process.argv[2] ?? 60);
const frameTime = 1000 / 60;

let seed = 1;
const random = (): number => (seed = (seed * 48271) % 2147483647) / 2147483647;
const near = (at: number, reach: number): number => Math.min(Math.max(at + (2 * random() - 1) * reach, 0), 256);

const errands = new WeakMap<Body, { goal: Vec2; speed: number; restsUntil: number }>();

function walk(body: Body, now: number, seconds: number): void {
  const monster = body.kind === monsters, reach = monster ? 16 : 48, { pos, hp } = body.value();
  let errand = errands.get(body);
  if (!errand || Math.hypot(errand.goal.x - pos.x, errand.goal.y - pos.y) < 0.01) {
    errand = { goal: { x: near(pos.x, reach), y: near(pos.y, reach) }, speed: monster ? 2 + 2 * random() : 5, restsUntil: monster ? now + 2000 * random() : 0 };
    errands.set(body, errand);
  }
  const dx = errand.goal.x - pos.x, dy = errand.goal.y - pos.y, resting = now < errand.restsUntil;
  const share = resting ? 0 : Math.min(1, (errand.speed * seconds) / (Math.hypot(dx, dy) || 1));
  const hurt = monster && random() < seconds / 10;
  body.set({ pos: { x: pos.x + dx * share, y: pos.y + dy * share }, facing: Math.atan2(dy, dx), animation: resting ? 0 : 1, hp: hurt ? hp - 1 : hp });
}

async function enter(name: string): Promise<{ room: Room; me: Body }> {
  const room = await join(process.env.WARREN_URL ?? "ws://127.0.0.1:7450", game, { room: name, settings: { mode: "hub" } });
  room.onEnter(() => {
    for (let i = 0; i < 500; i++) monsters.place(room, i, { pos: { x: ((i % 25) + 0.5) * 10.24, y: (Math.floor(i / 25) + 0.5) * 12.8 }, hp: 1000 });
  });
  return { room, me: players.spawn(room, { pos: { x: 256 * random(), y: 256 * random() } }) };
}

const name = crypto.randomUUID(), members = [];
for (let i = 0; i < 5; i++) members.push(await enter(name));

const times = { update: [] as number[], set: [] as number[], draw: [] as number[], frame: [] as number[] };
const from = performance.now() + measured / 6;
let drawn = 0, before: NodeJS.CpuUsage | undefined;
for (let last = performance.now(), now = last; now < from + measured; last = now, now = performance.now()) {
  if (now >= from) before ??= process.cpuUsage();
  for (const { room, me } of members) {
    const began = performance.now();
    room.update();
    const updated = performance.now(), { x, y } = me.value().pos;
    room.setView({ min: { x: x - 32, y: y - 18 }, max: { x: x + 32, y: y + 18 } });
    for (const body of [me, ...monsters.owned(room)]) walk(body, now, (now - last) / 1000);
    await Promise.resolve(); // the sets cross
    const set = performance.now();
    for (const kind of [players, monsters]) for (const body of kind.all(room)) drawn += Number(body.smooth().hp >= 0 && now >= from);
    const ended = performance.now();
    if (now < from) continue;
    times.update.push(updated - began);
    times.set.push(set - updated);
    times.draw.push(ended - set);
    times.frame.push(ended - began);
  }
  await setTimeout(Math.max(0, now + frameTime - performance.now()));
}
const cpu = process.cpuUsage(before), frames = times.frame.length;
await Promise.all(members.map(({ room }) => room.leave()));

const at = (sorted: number[], share: number): number => Number(sorted[Math.floor(share * sorted.length)]?.toFixed(3));
console.log(`${frames} frames of ${Math.round(drawn / frames)} entities; milliseconds a frame:`);
console.table(Object.fromEntries(Object.entries(times).map(([part, ms]) => [part, { median: at(ms.sort((a, b) => a - b), 0.5), p99: at(ms, 0.99) }])));
console.log(`process CPU, with the network's work between frames: ${((cpu.user + cpu.system) / 1000 / frames).toFixed(3)} ms a frame`);
