// The workloads as a Colyseus room: integer fields, one patch a tick, and a
// StateView for each client wherever something is scoped.

import { Room } from "@colyseus/core";
import { schema, StateView, t } from "@colyseus/schema";
import { inView, MONSTER, seeded, STEPS_PER_UNIT, TICK_MS, Walker } from "./world.js";

export const Body = schema({ x: t.uint16(), y: t.uint16(), heading: t.uint8(), anim: t.uint8(), hp: t.uint16() }, "Body");

const STATES = {
  coop: schema({ players: t.map(Body), monsters: t.map(Body).view() }, "Coop"),
  hub: schema({ players: t.map(Body).view() }, "Hub"),
  rooms: schema({ players: t.map(Body) }, "Rooms"),
};

// An entity leaves a StateView only this far outside the view. Coming back
// costs four times what a move does, and one on the edge would flicker.
const LEAVE_MARGIN = 3 * STEPS_PER_UNIT;

export class World extends Room {
  /** What views filter. Positions are kept beside the schema, whose getters are slower. */
  scoped = [];
  monsters = [];

  onCreate({ workload, monsters, world, seed }) {
    this.state = new STATES[workload]();
    this.workload = workload;

    const random = seeded(seed);
    for (let i = 0; i < monsters; i++) {
      const walker = new Walker(MONSTER, world, random);
      const body = walker.write(new Body());
      const place = { body, x: body.x, y: body.y };
      this.state.monsters.set(String(i), body);
      this.monsters.push({ walker, place });
      this.scoped.push(place);
    }

    this.onMessage("move", (client, [x, y, heading, anim]) => {
      const { place } = client.userData;
      place.body.x = place.x = x;
      place.body.y = place.y = y;
      place.body.heading = heading;
      place.body.anim = anim;
    });

    this.patchRate = TICK_MS;
    if (workload !== "rooms") this.setTimestep((ms) => this.tick(ms / 1000), TICK_MS);
  }

  onJoin(client, { start }) {
    const place = { body: new Body(start), x: start.x, y: start.y };
    this.state.players.set(client.sessionId, place.body);
    client.userData = { place, seen: new Set() };
    if (this.workload !== "rooms") client.view = new StateView();
    if (this.workload === "hub") this.scoped.push(place);
  }

  onLeave(client) {
    const { place } = client.userData;
    this.state.players.delete(client.sessionId);
    this.scoped = this.scoped.filter((other) => other !== place);
    for (const other of this.clients) other.userData.seen.delete(place);
  }

  tick(seconds) {
    for (const { walker, place } of this.monsters) {
      walker.step(seconds);
      walker.write(place.body);
      place.x = place.body.x;
      place.y = place.body.y;
    }
    for (const client of this.clients) updateView(client, this.scoped);
  }
}

/** Touches a client's StateView only for what crossed the edge of the view. */
export function updateView({ view, userData: { place: centre, seen } }, scoped) {
  for (const place of seen) {
    if (inView(centre, place, LEAVE_MARGIN)) continue;
    seen.delete(place);
    view.remove(place.body);
  }
  for (const place of scoped) {
    if (!inView(centre, place, 0) || seen.has(place)) continue;
    seen.add(place);
    view.add(place.body);
  }
}
