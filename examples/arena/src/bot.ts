// An opponent for a lone player. It drives its fighter by the same pad, so it has no moves that a player lacks.

import type { Vec2 } from "@warren/warren";
import { ahead, bearing, distance, inSight, polar, reach } from "./map.ts";
import type { Fighter, Pad } from "./rules.ts";

const between = (least: number, most: number): number => least + Math.random() * (most - least);

export class Bot {
  #heading = 0;
  #turnAt = 0;
  #attackAt = 0;

  /** Returns this frame's input. Times are in milliseconds. */
  think(now: number, me: Fighter, foe: Fighter): Partial<Pad> {
    const sees = foe.health > 0 && inSight(me.pos, foe.pos), toFoe = bearing(me.pos, foe.pos);
    const turns = now > this.#turnAt || reach(me.pos, this.#heading) < 1;
    if (turns) {
      this.#heading = sees ? circle(toFoe, distance(me.pos, foe.pos)) : hunt(me.pos, foe.pos);
      this.#turnAt = now + between(500, 1200);
    }
    // It takes a moment to react to a foe that has come into sight.
    const attacks = sees && now > this.#attackAt, launches = attacks && Math.random() < 0.4;
    if (attacks || !sees) this.#attackAt = now + between(500, 1000);
    return {
      move: polar(this.#heading, 1),
      aim: sees ? toFoe + (attacks ? between(-0.1, 0.1) : 0) : this.#heading,
      shot: attacks && !launches,
      missile: launches,
      dash: sees && turns && Math.random() < 0.3,
    };
  }
}

/** Goes round the foe either way, closing in or backing off. */
function circle(toFoe: number, range: number): number {
  return toFoe + Math.sign(between(-1, 1)) * (range > 8 ? 1.1 : 1.9);
}

/** Of a few directions at random, takes the one that leads nearest to the foe. */
function hunt(from: Vec2, foe: Vec2): number {
  const leavesToGo = (heading: number) => distance(ahead(from, heading, Math.min(reach(from, heading) - 1, 8)), foe);
  return Array.from({ length: 4 }, () => between(0, 2 * Math.PI)).reduce((best, heading) => (leavesToGo(heading) < leavesToGo(best) ? heading : best));
}
