// The arena's players, with the SDK's own prediction. They play, and check what
// they see, as those of internal/lab/workload/arena_duellist.go do.

import { setTimeout as sleep } from "node:timers/promises";
import { Predict } from "@colyseus/sdk";
import { inView, MAX_HP, PLAYER, seeded, STEPS_PER_UNIT, Walker, WALKING } from "../world.js";
import * as rules from "./rules.js";

const { AIMS, FULL_STICK, STEP_RATE, TICK_MS } = rules;

const PLAYERS = 64;
const FRAME_MS = 1000 / 60;
const FIRE_EVERY_MS = 500;
const AIM_RANGE = rules.SHOT.range - 2 * STEPS_PER_UNIT;
const FRESH_MS = 6 * TICK_MS;
const SAMPLE_MS = (PLAYERS * 1000) / 500;
// How far beyond a view nothing may be left in the end.
const OUT_OF_SIGHT = 32 * STEPS_PER_UNIT;
const SETTLE_MS = 10_000;

class Tally {
  samples = 0;
  fresh = 0;

  count(fresh) {
    this.samples++;
    if (fresh) this.fresh++;
  }
}

/** What a driver has predicted of a fighter or a missile, step by step. */
class Truth {
  moments = [];

  record(at, { x, y, heading, anim }, hp) {
    if (this.moments.push({ at, x, y, heading, anim, hp }) > STEP_RATE) this.moments.shift();
  }

  /** The value at a time, unless there was none yet. */
  at(time) {
    return this.moments.findLast(({ at }) => at <= time);
  }

  /** When the driver last had a replica's motion, if it still held that at since or later. */
  held({ x, y, heading, anim }, since) {
    const earliest = this.at(since)?.at ?? since;
    return this.moments.findLast((m) => m.at >= earliest && m.x === x && m.y === y && m.heading === heading && m.anim === anim)?.at;
  }
}

class Duellist {
  truth = new Truth();
  /** The missiles that it has fired and that still fly. */
  flights = [];
  fired = { shots: 0, missiles: 0 };
  pressed = { shoot: false, launch: false };
  corrections = 0;
  turnAt = 0;
  sampleAt = 0;

  constructor(arena, room, seat, random) {
    Object.assign(this, { arena, room, seat, random });
    this.route = new Walker(PLAYER, rules.WORLD / STEPS_PER_UNIT, random);
    this.fighter = room.state.fighters.get(String(seat));
    this.input = room.input({ type: rules.Pad, allowRewind: (pad) => pad.shoot });
    this.predict = Predict.get(room);
    this.predict.attachAll("fighters", { mode: "lerp", fields: ["x", "y"] });
    this.missiles = this.predict.spawns("missiles", {
      owned: (missile) => missile.owner === seat,
      spawnTime: (missile) => missile.bornMs,
      step: (missile, seconds) => rules.stepMissile(missile, seconds * STEP_RATE),
      fields: ["x", "y"],
    });
    this.me = this.predict.reconciler(this.fighter, {
      input: this.input,
      fields: ["x", "y", "heading", "anim"],
      step: (step, fighter, pad) => this.step(step, fighter, pad),
      warnOnDivergence: Infinity, // which turns lastCorrectionMag on
      onReconcile: () => (this.corrections += arena.measuring && this.me.lastCorrectionMag > 0),
    });
    this.began = performance.now();
    this.fireAt = this.began + FIRE_EVERY_MS * (1 + 2 * random());
    this.frame();
  }

  frame() {
    this.timer = setTimeout(() => this.frame(), FRAME_MS * (0.5 + this.random()));
    const now = (this.now = performance.now());
    const steps = this.predict.tick(now);
    if (this.arena.measuring && now >= this.sampleAt) {
      this.sampleAt = now + SAMPLE_MS * (0.5 + this.random());
      this.sample(now);
    }
    this.steer(now);
    this.aim();
    this.fire(now);
    for (let i = 0; i < steps; i++) this.send();
  }

  send() {
    Object.assign(this.input.data, this.pressed);
    this.input.send();
    this.fired.shots += this.pressed.shoot;
    this.fired.missiles += this.pressed.launch;
    this.pressed.shoot = this.pressed.launch = false;
  }

  step({ isReplay }, fighter, pad) {
    if (pad.launch && !isReplay) {
      const missile = { x: fighter.x, y: fighter.y, heading: rules.headingOf(pad.aim) };
      const flight = { missile, truth: new Truth(), left: rules.MISSILE.steps, shown: this.missiles.spawn({ ...missile }).id };
      flight.truth.record(this.now, missile);
      this.flights.push(flight);
    }
    rules.stepFighter(fighter, pad);
    if (isReplay) return;
    this.truth.record(this.now, fighter, this.fighter.hp);
    this.flights = this.flights.filter((flight) => rules.stepMissile(flight.missile) && --flight.left > 0);
    for (const { truth, missile } of this.flights) truth.record(this.now, missile);
  }

  /** Holds the stick towards a goal for as long as it takes to get there. */
  steer(now) {
    const { route, input, me } = this;
    while (now >= this.turnAt) {
      route.x = me.state.x / STEPS_PER_UNIT;
      route.y = me.state.y / STEPS_PER_UNIT;
      route.chooseGoal();
      const [dx, dy] = [route.goalX - route.x, route.goalY - route.y];
      const distance = Math.hypot(dx, dy);
      if (distance === 0) continue;
      input.data.moveX = Math.round((FULL_STICK * dx) / distance);
      input.data.moveY = Math.round((FULL_STICK * dy) / distance);
      this.turnAt = now + (1000 * distance * STEPS_PER_UNIT) / rules.RUN_SPEED;
    }
  }

  /** Aims at the nearest runner in view, or with none, ahead. */
  aim() {
    const { predict, input, me } = this;
    let [dx, dy, nearest, target] = [input.data.moveX, input.data.moveY, AIM_RANGE, 0];
    for (const [seat, other] of this.room.state.fighters) {
      if (other === this.fighter || other.anim !== WALKING) continue;
      const drawn = { x: predict.value(other, "x"), y: predict.value(other, "y") };
      const distance = Math.hypot(drawn.x - me.state.x, drawn.y - me.state.y);
      if (distance >= nearest || !inView(me.state, drawn)) continue;
      [dx, dy, nearest, target] = [drawn.x - me.state.x, drawn.y - me.state.y, distance, Number(seat)];
    }
    input.data.aim = Math.round((Math.atan2(dy, dx) / (2 * Math.PI)) * AIMS) & (AIMS - 1);
    input.data.target = this.arena.measuring ? target : 0;
  }

  fire(now) {
    if (now < this.fireAt || this.pressed.shoot || this.pressed.launch) return;
    this.fireAt += FIRE_EVERY_MS;
    this.pressed[this.fired.shots === this.fired.missiles ? "shoot" : "launch"] = true;
  }

  /** Looks at what was in view both now and as long ago as a replica may be behind. */
  sample(now) {
    const { check, ages, duellists } = this.arena;
    const { fighters, missiles } = this.room.state;
    const since = now - FRESH_MS;
    const centre = this.truth.at(since);
    const sees = (truth) => centre && truth.at(since) && inView(centre, truth.at(since)) && inView(this.me.state, truth.moments.at(-1));
    for (const other of duellists) {
      if (other === this) continue;
      if (sees(other.truth)) {
        const replica = fighters.get(String(other.seat));
        const heldAt = replica && other.truth.held(replica, since);
        check.view.count(heldAt);
        check.state.count(replica && (other.truth.at(since).hp - replica.hp + MAX_HP) % MAX_HP < MAX_HP / 2);
        if (heldAt) ages.push(now - heldAt);
      }
      for (const { truth, shown } of other.flights) {
        if (!other.missiles.alive(shown) || !sees(truth)) continue;
        check.missiles.count([...missiles.values()].some((replica) => replica.owner === other.seat && reaches(truth.at(since), replica)));
      }
    }
  }

  stop() {
    this.stoppedAt ??= performance.now();
    clearTimeout(this.timer);
    this.room.reconnection.enabled = false;
  }

  /** Says how what it ends with differs from the room's cards, if it does. */
  difference(cards) {
    const { fighters, missiles } = this.room.state;
    const { score, fighter: centre } = cards[this.seat - 1];
    if (score.shots !== this.fired.shots || score.missiles !== this.fired.missiles) return "has fired more than the room has judged";
    if (missiles.size > 0) return "still has a missile";
    if (this.me.state.x !== centre.x || this.me.state.y !== centre.y) return "has predicted another place than the room's";
    for (const [i, { fighter }] of cards.entries()) {
      const replica = fighters.get(String(i + 1));
      if (replica && !inView(centre, fighter, OUT_OF_SIGHT)) return `has fighter ${i + 1}, which is far out of its view`;
      if (inView(centre, fighter) && JSON.stringify(replica) !== JSON.stringify(fighter)) return `has fighter ${i + 1} wrong`;
    }
  }
}

/** Whether a replica is a missile as it was, or further on. The room flies it by its own clock, and may be ahead of its driver. */
function reaches(was, replica) {
  const missile = { ...was };
  while (missile.x !== replica.x || missile.y !== replica.y) {
    if (!rules.stepMissile(missile)) return false;
  }
  return true;
}

/** The players of one run, as bots.js wants them. */
export class ArenaPlayers {
  duellists = [];
  measuring = false;
  check = { view: new Tally(), state: new Tally(), missiles: new Tally(), steps: new Tally() };
  ages = [];

  async join(client, seed, joined) {
    let room;
    for (let seat = 1; seat <= PLAYERS; seat++) {
      room = room ? await client.joinById(room.roomId) : await client.create("arena", { seed });
      joined(room);
      await until(() => !room.state.fighters?.has(String(seat)) && `player ${seat} was never given a fighter`);
      this.duellists.push(new Duellist(this, room, seat, seeded(Math.imul(seed, 1_000_003) + seat)));
    }
  }

  stop() {
    for (const duellist of this.duellists) duellist.stop();
  }

  /** Returns the figures that are particular to the arena, and an error if the check has failed. */
  async finish(seconds) {
    const { duellists, check, ages } = this;
    let cards;
    await until(async () => {
      cards = await Promise.all(duellists.map(({ room }) => room.request("card")));
      const differs = duellists.find((duellist) => duellist.difference(cards));
      return differs && `after inputs stopped, player ${differs.seat} ${differs.difference(cards)}`;
    });
    const arena = { mispredicted: 0, age_ms: ages.reduce((sum, age) => sum + age, 0) / ages.length };
    for (const [i, { began, stoppedAt, corrections }] of duellists.entries()) {
      const due = Math.floor(((stoppedAt - began) / 1000) * STEP_RATE);
      check.steps.samples += due;
      check.steps.fresh += Math.min(cards[i].score.steps, due);
      arena.mispredicted += (60 * corrections) / seconds / duellists.length;
      for (const [name, n] of Object.entries(cards[i].score)) arena[name] = (arena[name] ?? 0) + n;
    }
    const [name, tally] = Object.entries(check).find(([, { samples, fresh }]) => !(fresh / samples >= 0.99)) ?? [];
    return { arena, check, error: name && `the check of ${name} failed: ${tally.fresh} of ${tally.samples}` };
  }
}

/** Waits until lacking has nothing more to say. */
async function until(lacking) {
  const deadline = performance.now() + SETTLE_MS;
  for (let lack; (lack = await lacking()); await sleep(TICK_MS)) {
    if (performance.now() > deadline) throw new Error(`Colyseus: ${lack}`);
  }
}
