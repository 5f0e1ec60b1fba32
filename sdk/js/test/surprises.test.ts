import assert from "node:assert/strict";
import { test } from "node:test";
import { offline } from "@warren/warren";
import { game, goblins, mushrooms, players } from "./caves.ts";
import { during, seat } from "./play.ts";

test("each mistake that would do nothing is warned of once", async (t) => {
  const warnings: string[] = [], room = await seat(game, { warn: (text) => warnings.push(text) }, offline);
  const leader = players.spawn(room), rider = goblins.spawn(room);
  rider.follow({ leader: leader.id });
  room.onEnter(() => players.onSpawn(room, () => undefined));
  room.update();
  leader.set({ pos: { x: 9, y: 9 } });
  rider.set({ hp: 3 });
  room.update();
  assert.deepEqual(warnings, [] as string[]);

  for (const x of [50, 60]) {
    goblins.onSpawn(room, () => undefined);
    rider.set({ pos: { x, y: 0 } });
    room.update();
  }
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const commit = room.commit(mushrooms.put(0, { eaten: true }));
  for (let second = 0; second < 9; second++) t.mock.timers.tick(1000);
  t.mock.timers.reset();
  await during([room], commit);
  assert.deepEqual(warnings.map((text) => /before the first update|while it follows|start the frames/.exec(text)?.[0]), ["before the first update", "while it follows", "start the frames"]);
});
