// A game of inputs. It is the twin of internal/lab/duel.

import { Game, t } from "@warren/warren";

export const duel = new Game("duel");

const pos = t.vec2({ role: "position", min: 0, max: 1024, step: 1 / 64 }), press = t.bool({ role: "press" });
export const fighters = duel.kind("fighter", { pos, hops: t.int32({ role: "private" }), hits: t.int32({ role: "private" }) });
export const bolts = duel.kind("bolt", { pos, left: t.int32({ role: "motion", min: 0, max: 255 }) });
export const targets = duel.kind("target", { pos, done: t.bool() }, { unscoped: true });

export const pads = fighters.input("pad", {
  move: t.vec2({ min: -1, max: 1, step: 1 / 16 }), aim: t.float({ min: 0, max: 1024, step: 1 / 64 }), hop: press, throw: press, shoot: press,
}, (fighter, pad, step) => {
  fighter.pos.x += pad.move.x * 13 * step.dt;
  fighter.pos.y += pad.move.y * (step.number % 7) * step.dt;
  if (pad.hop) fighter.hops++;
  for (let n = 1; pad.throw && n <= 2; n++) bolts.spawnIn(step, { pos: fighter.pos, left: 10 * n });
  for (const target of pad.shoot && step.final ? targets.owned(step.room) : []) {
    const then = target.at(step.seenAt);
    // Only a shot that needs the rewind counts.
    if (then && Math.abs(then.pos.x - pad.aim) < 1 && Math.abs(target.value().pos.x - pad.aim) > 4) fighter.hits++;
  }
}, { rate: 50, maxRewind: 600 });

bolts.step((bolt, step) => {
  bolt.pos.y += 31 * step.dt;
  if (--bolt.left <= 0) step.despawn();
});
