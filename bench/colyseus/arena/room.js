// The arena as a Colyseus room, with its own inputs and rewind. It wakes once
// a tick and runs the inputs that have come. The game is played on plain
// objects, which are copied into the schema once a tick.

import { Room } from "@colyseus/core";
import { schema, StateView, t } from "@colyseus/schema";
import { Body, updateView } from "../room.js";
import { MAX_HP, RESTING, seeded, STEPS_PER_UNIT, WALKING } from "../world.js";
import * as rules from "./rules.js";

const { AIMS, FULL_STICK, MISSILE, SHOT, STEP_RATE, TICK_MS } = rules;

// Further than a fighter runs in the longest rewind.
const REWIND_REACH = 4 * STEPS_PER_UNIT;

const Missile = schema({ x: t.uint16(), y: t.uint16(), heading: t.uint8(), owner: t.uint8(), bornMs: t.uint32() }, "Missile");
const State = schema({ fighters: t.map(Body).view(), missiles: t.map(Missile).view() }, "Arena");

export class Arena extends Room {
  state = new State();
  inputs = this.defineInput(rules.Pad, {
    tickRate: STEP_RATE,
    bufferMaxSize: STEP_RATE,
    sanitize: { moveX: [-FULL_STICK, FULL_STICK], moveY: [-FULL_STICK, FULL_STICK], aim: [0, AIMS - 1] },
  });
  rewind = this.allowRewindState({ maxRewindMs: rules.MAX_REWIND_MS });

  /** By seat, less one. */
  fighters = [];
  missiles = [];
  launched = 0;
  /** The steps that missiles are yet to fly. */
  owed = 0;

  onCreate({ seed }) {
    this.random = seeded(seed);
    this.rewind.attachAll(this.state.fighters, { fields: ["x", "y"] });
    this.onMessage("card", (client) => ({ score: client.userData.place.score, fighter: client.userData.place.body.toJSON() }));
    this.setTimestep((ms) => this.tick(ms), TICK_MS);
    this.patchRate = TICK_MS;
  }

  onJoin(client) {
    const [x, y] = [this.random(), this.random()].map((share) => Math.round(share * rules.WORLD));
    const body = new Body({ x, y, heading: 0, anim: RESTING, hp: MAX_HP });
    const score = { steps: 0, shots: 0, missiles: 0, struck: 0, wounds: 0, aimed: 0, hits: 0, unrewound: 0 };
    const fighter = { x, y, heading: 0, anim: RESTING, body, score, seat: this.fighters.length + 1, sessionId: client.sessionId };
    this.fighters.push(fighter);
    this.state.fighters.set(String(fighter.seat), body);
    client.userData = { place: fighter, seen: new Set() };
    client.view = new StateView();
  }

  tick(ms) {
    for (const fighter of this.fighters) this.drive(fighter);
    for (this.owed += (ms * STEP_RATE) / 1000; this.owed >= 1; this.owed--) {
      this.missiles = this.missiles.filter((missile) => this.fly(missile));
    }
    for (const { body, x, y } of this.missiles) {
      body.x = x;
      body.y = y;
    }
    const scoped = this.fighters.concat(this.missiles);
    for (const client of this.clients) updateView(client, scoped);
  }

  drive(fighter) {
    for (const pad of this.inputs.get(fighter.sessionId)) {
      if (pad.shoot) this.judge(fighter, pad);
      if (pad.launch) this.launch(fighter, pad);
      rules.stepFighter(fighter, pad);
      if (fighter.anim === WALKING) fighter.score.steps++;
    }
    const { body } = fighter;
    body.x = fighter.x;
    body.y = fighter.y;
    body.heading = fighter.heading;
    body.anim = fighter.anim;
  }

  /** Wounds the nearest fighter in the line of fire, as the shooter saw them. */
  judge(shooter, pad) {
    const { score } = shooter;
    const target = this.fighters[pad.target - 1];
    score.shots++;
    if (target) score.aimed++;
    if (target && rules.crossing(shooter, pad.aim, target.x, target.y) < Infinity) score.unrewound++;

    const seen = this.rewind.lastSeenBy(shooter.sessionId);
    let victim;
    let nearest = Infinity;
    for (const other of this.fighters) {
      if (other === shooter || !rules.within(other, shooter, SHOT.range + REWIND_REACH)) continue;
      const along = rules.crossing(shooter, pad.aim, seen.value(other.body, "x"), seen.value(other.body, "y"));
      if (along < Infinity && other === target) score.hits++;
      if (along < nearest) [victim, nearest] = [other, along];
    }
    if (victim) wound(victim, SHOT.damage);
  }

  launch(owner, pad) {
    const { x, y } = owner;
    const heading = rules.headingOf(pad.aim);
    const body = new Missile({ x, y, heading, owner: owner.seat, bornMs: Math.round(this.clock.elapsedTime) });
    const key = (this.launched++ % 36 ** 2).toString(36); // a key is sent to each viewer
    this.missiles.push({ x, y, heading, body, key, owner, left: MISSILE.steps });
    this.state.missiles.set(key, body);
    owner.score.missiles++;
  }

  /** Runs one step of a missile, and reports whether it is still flying. */
  fly(missile) {
    const flying = rules.stepMissile(missile) && --missile.left > 0;
    const victim = this.fighters.find((other) => rules.within(other, missile, rules.RADIUS) && other !== missile.owner);
    if (victim) {
      missile.owner.score.struck++;
      wound(victim, MISSILE.damage);
    } else if (flying) {
      return true;
    }
    this.state.missiles.delete(missile.key);
    for (const client of this.clients) client.userData.seen.delete(missile);
    return false;
  }
}

function wound(fighter, damage) {
  fighter.body.hp = rules.damaged(fighter.body.hp, damage);
  fighter.score.wounds++;
}
