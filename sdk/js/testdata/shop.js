// A test of a game as its developer would write it, but for the runner. It prints what depends on the seed.

import assert from "node:assert/strict";
import { Game, t } from "@warren/warren";
import { createNetwork } from "@warren/warren/warrentest";

const game = new Game("shop");
const stock = game.objects("stock", { sold: t.int() }, { masterOnly: true });
const buy = game.request("buy", {}, {});

function master(room) {
  buy.on(room, () => room.commit(stock.change(0, ({ sold }) => ({ sold: sold + 1 }))));
}

export async function twoCustomers() {
  const net = await createNetwork({ seed: 7, lag: 50, jitter: 40, loss: 0.1 });
  net.serve(game, master);
  const ada = await net.join(game, { room: "shop" }), bo = await net.join(game, { room: "shop" });
  await Promise.all([buy.ask(ada, "master", {}), buy.ask(bo, "master", {})]);
  net.crash(ada);
  await net.settle();
  assert.equal(stock.get(bo, 0).sold, 2);
  console.log(`played to ${net.now} with ${bo.ticket}`);
}
