import assert from "node:assert/strict";
import { test } from "node:test";
import { Game, join, load, offline } from "@warren/warren";

test("a core that is missing, or is no core, says what to do", async () => {
  await assert.rejects(load("nowhere.wasm"), { name: "WarrenError", message: /nowhere\.wasm.*give load\(\) its path/ });
  await assert.rejects(load(new TextEncoder().encode("text")), /what load\(\) was given is not WebAssembly/);
  await load();
});

test("a game that has met the online core also plays offline", async () => {
  const game = new Game("both");
  await game.check();
  const room = await join(offline, game);
  assert.equal(room.members().length, 1);
  await room.leave();
});
