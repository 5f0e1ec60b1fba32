// The arena's rules, the same as in internal/lab/workload/arena_rules.go. The
// room and the bots share them. Places are whole steps of 1/64, as the schema
// holds them, so a prediction is exact.

import { schema, t } from "@colyseus/schema";
import { MAX_HP, RESTING, STEPS_PER_UNIT, WALKING } from "../world.js";

export const TICK_MS = 1000 / 30;
export const STEP_RATE = 60;
export const MAX_REWIND_MS = 250;

export const WORLD = 256 * STEPS_PER_UNIT;
export const RUN_SPEED = 10 * STEPS_PER_UNIT;
export const RADIUS = STEPS_PER_UNIT / 2;
export const SHOT = { range: 32 * STEPS_PER_UNIT, damage: 2 };
export const MISSILE = { speed: 30 * STEPS_PER_UNIT, steps: STEP_RATE, damage: 5 };

/** A stick that is pushed all the way, and the aims and headings in a full turn. */
export const FULL_STICK = 64;
export const AIMS = 4096;
const HEADINGS = 256;

/** target is the seat that is aimed at, from 1, or 0. It decides nothing, and is there for the score. */
export const Pad = schema(
  { moveX: t.int8(), moveY: t.int8(), aim: t.uint16(), shoot: t.boolean(), launch: t.boolean(), target: t.uint8() },
  "Pad",
);

const inWorld = (n) => Math.min(Math.max(n, 0), WORLD);

export const headingOf = (aim) => Math.round((aim * HEADINGS) / AIMS) % HEADINGS;

export function stepFighter(fighter, { moveX, moveY, aim }) {
  const stride = RUN_SPEED / STEP_RATE / FULL_STICK;
  fighter.x = inWorld(fighter.x + Math.round(moveX * stride));
  fighter.y = inWorld(fighter.y + Math.round(moveY * stride));
  fighter.heading = headingOf(aim);
  fighter.anim = moveX || moveY ? WALKING : RESTING;
}

/** Moves a missile on by so many steps, and reports whether it is still in the world. */
export function stepMissile(missile, steps = 1) {
  const angle = (missile.heading * 2 * Math.PI) / HEADINGS;
  missile.x += steps * Math.round((Math.cos(angle) * MISSILE.speed) / STEP_RATE);
  missile.y += steps * Math.round((Math.sin(angle) * MISSILE.speed) / STEP_RATE);
  return missile.x === inWorld(missile.x) && missile.y === inWorld(missile.y);
}

export function within(a, b, distance) {
  const dx = a.x - b.x;
  const dy = a.y - b.y;
  return dx * dx + dy * dy <= distance * distance;
}

/** How far along a shot from a place hits a fighter who is at x and y, or Infinity. */
export function crossing(from, aim, x, y) {
  const angle = (aim * 2 * Math.PI) / AIMS;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const along = (x - from.x) * cos + (y - from.y) * sin;
  return along >= 0 && along <= SHOT.range && Math.abs((y - from.y) * cos - (x - from.x) * sin) <= RADIUS ? along : Infinity;
}

/** What is left of hp. One who has none left begins again. */
export const damaged = (hp, damage) => ((hp - damage + MAX_HP - 1) % MAX_HP) + 1;
