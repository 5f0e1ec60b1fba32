// The game. The page runs these steps to predict its own fighter, and the master runs the same ones for real.

import { type Entity, Game, type Step, t, type ValueOf, type Vec2 } from "@warren/warren";
import { ahead, crosses, distance, keepOut, polar, reach, width } from "./map.ts";

export const radius = 0.55, fullHealth = 100;

/** Speeds are in units a second. Nothing may go further than the radius in a step, or it could pass into a wall. */
const runSpeed = 7, dashSpeed = 30, missileSpeed = 13;
/** The share of the way to the wanted speed that a fighter makes up in a step. */
const grip = 0.14;
/** These are in steps, of which there are 60 a second. */
export const cooldowns = { shot: 18, missile: 90, dash: 60 }, afterglow = 60;

const blows = { shot: { damage: 15, push: 10 }, missile: { damage: 35, push: 28 } };

export const game = new Game("arena");

const place = { min: 0, max: width, step: 1 / 256 };
const pos = t.vec2({ role: "position", ...place });
const side = t.int({ min: 0, max: 1 });
const steps = t.float({ role: "motion", min: 0, max: 255, step: 1 }); // a float, so that it is drawn between steps

// All that a step depends on is in its entity. What only the driver needs is private, and nobody else is sent it.
export const fighters = game.kind("fighter", {
  pos, side,
  aim: t.angle({ role: "motion", bits: 12 }),
  health: t.int({ min: 0, max: fullHealth }),
  velocity: t.vec2({ role: "private", min: -dashSpeed, max: dashSpeed, step: 1 / 64 }),
  wait: t.struct({ shot: t.uint8(), missile: t.uint8(), dash: t.uint8() }, { role: "private" }),
}, { control: "zoneMaster", noExtrapolation: true }); // a guess would carry a dash into a wall

export const tracers = game.kind("tracer", { pos, side, end: t.vec2(place), age: steps }, { control: "zoneMaster" });

export const missiles = game.kind("missile", {
  pos, side, heading: t.angle({ bits: 12 }), age: steps, sinceBurst: steps, rewind: t.bool({ role: "private" }),
}, { control: "zoneMaster" });

export const boards = game.kind("board", { kills: t.array(2, t.uint16()) }, { control: "zoneMaster" });

export const hits = game.event("hit", { at: t.vec2(place), side, byShot: t.bool(), fatal: t.bool() }, { masterOnly: true, timed: true });

const press = t.bool({ role: "press" });
const padFields = { move: t.vec2({ min: -1, max: 1, step: 1 / 8 }), aim: t.angle({ bits: 12 }), shot: press, missile: press, dash: press, rewind: t.bool() };

export type Fighter = ValueOf<typeof fighters>;
export type Tracer = ValueOf<typeof tracers>;
export type Missile = ValueOf<typeof missiles>;
export type Pad = ValueOf<typeof pads>;

export const pads = fighters.input("pad", padFields, (fighter, pad, step) => {
  if (fighter.health === 0) return;
  const uses = (what: keyof Fighter["wait"]): boolean => {
    const used = pad[what] && fighter.wait[what] === 0;
    fighter.wait[what] = used ? cooldowns[what] : Math.max(fighter.wait[what] - 1, 0);
    return used;
  };
  fighter.aim = pad.aim;
  move(fighter, pad.move, uses("dash"), step.dt);
  if (uses("shot")) shoot(fighter, pad.rewind, step);
  if (uses("missile")) missiles.spawnIn(step, { pos: fighter.pos, side: fighter.side, heading: fighter.aim, rewind: pad.rewind });
}, { maxRewind: 500 });

tracers.step((tracer, step) => {
  if (++tracer.age === afterglow) step.despawn();
});

missiles.step((missile, step) => {
  missile.age++;
  if (missile.sinceBurst > 0) {
    if (++missile.sinceBurst === afterglow) step.despawn();
    return;
  }
  const stride = missileSpeed * step.dt, free = reach(missile.pos, missile.heading);
  missile.pos = ahead(missile.pos, missile.heading, Math.min(stride, free));
  // The driver looks for a victim too, so its missile bursts on the fighter that it sees.
  const victim = findFoe(step, missile.side, missile.rewind, (at) => distance(at, missile.pos) < radius + 0.3);
  if (victim && step.final) hurt(step, victim, "missile", missile.heading);
  if (victim || free <= stride) missile.sinceBurst = 1;
});

function move({ pos, velocity, aim }: Fighter, stick: Vec2, dashes: boolean, dt: number): void {
  const tilt = distance({ x: 0, y: 0 }, stick), heading = tilt > 0 ? Math.atan2(stick.y, stick.x) : aim;
  const wanted = polar(heading, dashes ? dashSpeed : Math.min(tilt, 1) * runSpeed);
  for (const axis of ["x", "y"] as const) {
    velocity[axis] += (wanted[axis] - velocity[axis]) * (dashes ? 1 : grip);
    pos[axis] += velocity[axis] * dt;
  }
  keepOut(pos, radius);
}

function shoot({ pos, aim, side }: Fighter, rewind: boolean, step: Step): void {
  const range = reach(pos, aim);
  tracers.spawnIn(step, { pos, side, end: ahead(pos, aim, range) });
  const victim = step.final && findFoe(step, side, rewind, (at) => crosses(pos, aim, range, at, radius));
  if (victim) hurt(step, victim, "shot", aim);
}

/** Returns a living fighter of the other side that is struck. With rewind, that is judged where the step's driver saw it. */
function findFoe(step: Step, side: number, rewind: boolean, strikes: (at: Vec2) => boolean): Entity<Fighter> | undefined {
  return [...fighters.all(step.room)].find((fighter) => {
    const now = fighter.value(), judged = now.side !== side && now.health > 0 && (rewind ? fighter.at(step.seenAt) : now);
    return judged && strikes(judged.pos);
  });
}

/** Only the master does this. The victim's driver could not foresee the knock-back, so it replays from there and eases the difference in. */
function hurt({ room }: Step, victim: Entity<Fighter>, weapon: keyof typeof blows, heading: number): void {
  const { damage, push } = blows[weapon], { pos, side, health } = victim.value(), fatal = health <= damage;
  victim.set({ health: fatal ? 0 : health - damage, velocity: polar(heading, push) });
  hits.send(room, "zone", { at: pos, side, byShot: weapon === "shot", fatal });
  for (const board of fatal ? boards.owned(room) : []) {
    board.set({ kills: board.value().kills.map((kills, whose) => (whose === side ? kills : kills + 1)) });
  }
}
