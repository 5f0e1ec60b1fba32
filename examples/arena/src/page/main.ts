// The player's side: join, and then in every frame update, give the input and draw.

import { join, type JoinOptions, type Room } from "@warren/warren";
import { fighters, game, hits, pads, tracers } from "../rules.ts";
import { Controls } from "./controls.ts";
import { Painter } from "./painter.ts";
import { canvas, Panel } from "./panel.ts";
import { sceneOf } from "./scene.ts";

const url = import.meta.env.VITE_WARREN_URL as string;
const panel = new Panel(), controls = new Controls(canvas), painter = new Painter(canvas);

/** It is exported for the browser's console: `const { room } = await import("/src/page/main.ts")`. */
export let room: Room | undefined;

/** Takes any free seat, or returns to this tab's last: after a reload, or to change the network's conditions, which are set by joining. */
async function connect(): Promise<void> {
  const last = room, { roundTrip, loss } = panel.settings;
  room = undefined;
  const seat = JSON.parse(sessionStorage.getItem(url) ?? "{}") as Pick<JoinOptions, "room" | "ticket">;
  sessionStorage.removeItem(url); // if that seat has been taken, the next try finds another
  const joined = await join(url, game, { ...seat, settings: { labels: { mode: "duel" } }, simulate: { lag: roundTrip / 2, loss } });
  sessionStorage.setItem(url, JSON.stringify({ room: joined.name, ticket: joined.ticket }));
  last?.leave().catch(() => undefined); // it has lost its seat, and has only its memory to give up

  tracers.onSpawn(joined, (tracer) => {
    if (tracer.driver === joined.me && !joined.catchingUp) panel.shots++;
  });
  hits.on(joined, ({ value: hit }) => {
    if (joined.catchingUp) return;
    painter.addHit(hit);
    if (hit.byShot && hit.side !== mine(joined)?.value().side) panel.hits++;
  });
  room = joined;
}

const mine = (room: Room) => [...fighters.all(room)].find((fighter) => fighter.driver === room.me);

function frame(room: Room): void {
  room.update();
  const me = mine(room), { settings } = panel;
  if (!me) return;
  pads.give(me, { ...controls.take(me.smooth().pos), rewind: settings.rewind });
  const scene = sceneOf(room, me, settings);
  painter.draw(scene);
  panel.show(room, scene);
}

requestAnimationFrame(function loop() {
  if (room) frame(room); // which throws once the room is over, and so ends the loop
  requestAnimationFrame(loop);
});
await panel.keepConnected(connect);
