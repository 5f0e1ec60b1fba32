// The TypeScript member of TestGeneratedDefinitionsShareARoom, in sdk/csharp. It plays until the Go member has left.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { join } from "@warren/warren";
import { clownKind, game, padInput, saveRequest, trunkEvent } from "./defs.ts";

const text = await game.definitions();
const room = await join(process.argv[2] ?? "", game, { room: "ring", name: "ts", guest: "a secret of TypeScript's" });
saveRequest.on(room, () => ({ text }));
trunkEvent.on(room, ({ value }) => {
  if (value.hops !== 0) return;
  assert.deepEqual([value.int, value.i64, value.ticket, value.best.name, value.grid[1]], [1 - 2 ** 53, -(2n ** 63n), 77, "bow", [1, 0, -1]]);
  trunkEvent.send(room, "others", { ...value, hops: 1 });
});
const clown = clownKind.spawn(room, { name: "ts", health: 2 });
clown.setDriver(room.me);
do {
  await setTimeout(10);
  room.update();
  padInput.give(clown, { walk: 1 });
} while (room.members().some((member) => member.name === "go"));
await room.leave();
