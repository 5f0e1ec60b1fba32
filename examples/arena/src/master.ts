// The trusted master: who drives which fighter, who may see whom, and where the fallen return.
// It keeps nothing that matters outside its entities, so another master can take over at any moment.

import type { Entity, Master, Room, Vec2 } from "@warren/warren";
import { Bot } from "./bot.ts";
import { ahead, corners, distance, inSight, reach } from "./map.ts";
import { boards, type Fighter, fighters, fullHealth, pads } from "./rules.ts";

const returnAfter = 1500;

/** A page runs ahead of the master, and draws its foe behind. So it is sent a foe who would be in sight if each moved this far. */
const leeway = 1.25;

export const master: Master = (room) => {
  const bot = new Bot(), lastAlive = new Map<number, number>();

  return () => {
    if (boards.all(room).next().done) boards.spawn(room);
    const left = fighterOf(room, 0), right = fighterOf(room, 1), exposed = mayMeet(left.value().pos, right.value().pos);
    const players = room.members().filter(({ away }) => !away); // the bot stands in for the rest

    for (const [fighter, foe] of [[left, right], [right, left]] as const) {
      const { side, health } = fighter.value(), player = players.find(({ seat }) => seat === side);
      fighter.setDriver(player?.id ?? room.me);
      if (!player) pads.give(fighter, bot.think(room.now, fighter.value(), foe.value()));

      // The fog of war. A fighter that is not shown to a player is not sent there, so no cheat can reveal it.
      fighter.showOnly(players.filter((other) => exposed || other === player).map(({ id }) => id));

      if (health > 0) lastAlive.set(side, room.now);
      else if (room.now > (lastAlive.get(side) ?? 0) + returnAfter) fighter.teleport(fresh(side, foe.value().pos));
    }
  };
};

/** A fighter goes when its driver leaves the room, so a side may need a new one. */
function fighterOf(room: Room, side: number): Entity<Fighter> {
  const all = [...fighters.all(room)];
  return all.find((fighter) => fighter.value().side === side) ?? fighters.spawnFor(room, fresh(side, all[0]?.value().pos), []);
}

function fresh(side: number, foe: Vec2 = { x: Infinity, y: 0 }): Fighter {
  const pos = corners.reduce((best, corner) => (distance(corner, foe) > distance(best, foe) ? corner : best));
  return { ...fighters.zero(), pos, side, health: fullHealth };
}

function mayMeet(a: Vec2, b: Vec2): boolean {
  const around = (at: Vec2) => [at, ...[0, 0.5, 1, 1.5].map((turn) => ahead(at, turn * Math.PI, Math.min(leeway, reach(at, turn * Math.PI) - 0.1)))];
  return around(a).some((eye) => around(b).some((body) => inSight(eye, body)));
}
