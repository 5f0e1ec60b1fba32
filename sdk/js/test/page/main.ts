// A page that plays, and lets the Go tests look at it and steer it.

import * as warren from "@warren/warren";
import * as twins from "./game.ts";

const { game, ships, parcels } = twins;
const query = new URLSearchParams(location.search);
const room = await warren.join(query.get("url") ?? warren.offline, game, {
  room: "twins",
  ticket: sessionStorage.getItem("ticket"),
});
sessionStorage.setItem("ticket", room.ticket);

const ship = ships.owned(room).next().value ?? ships.spawn(room, { hp: 100, turn: { x: 0, y: 0, z: 0, w: 1 } });
const received: unknown[] = [];
parcels.on(room, (message) => received.push(message.value));

function frame(): void {
  room.update();
  requestAnimationFrame(frame);
}
frame();

/** Is the same for values that are deeply equal, and whose fields are in the same order. */
const spell = (value: unknown): string => JSON.stringify(value, (_, v: unknown) => (typeof v === "bigint" ? `${v}n` : v));

Object.assign(globalThis, twins, { warren, room, ship, received, spell });
