// What to draw in a frame. A game needs only smooth(); the rest is for the panel's switches.

import type { Entity, Kind, Room } from "@warren/warren";
import { boards, type Fighter, fighters, type Missile, missiles, type Tracer, tracers } from "../rules.ts";
import type { Settings } from "./panel.ts";

export interface Scene {
  me: Fighter;
  /** There is none while the master withholds it. */
  foe: Fighter | undefined;
  missiles: Missile[];
  tracers: Tracer[];
  /** The fighters where the master last said that they are. */
  ghosts: Fighter[];
  kills: number[];
}

export function sceneOf(room: Room, me: Entity<Fighter>, { prediction, ghosts }: Settings): Scene {
  const [board] = boards.all(room), all = [...fighters.all(room)];

  // at() is an entity as the master has sent it. Without prediction the player's own are drawn from that, as late as any other.
  const drawnAt = board?.drawnAt() ?? room.now;
  const drawn = <T>(entity: Entity<T>) => (prediction || entity.driver !== room.me ? entity.smooth() : entity.at(drawnAt));
  // A spawn that the master has yet to send has an age of 0 there.
  const spawns = <T extends { age: number }>(kind: Kind<T>) => [...kind.all(room)].flatMap((entity) => {
    const value = drawn(entity);
    return value && (prediction || value.age > 0) ? [value] : [];
  });

  return {
    me: { ...drawn(me) ?? me.smooth(), wait: me.value().wait },
    foe: all.find((fighter) => fighter !== me)?.smooth(),
    missiles: spawns(missiles),
    tracers: spawns(tracers),
    ghosts: ghosts ? all.flatMap((fighter) => fighter.at(room.now) ?? []) : [],
    kills: board?.smooth().kills ?? [0, 0],
  };
}
