// The world's rules, the same as in internal/lab/workload/walker.go.

export const TICK_MS = 100;
export const STEPS_PER_UNIT = 64;

const HALF_WIDTH = 32 * STEPS_PER_UNIT;
const HALF_HEIGHT = 18 * STEPS_PER_UNIT;

export const MAX_HP = 1023;
export const RESTING = 0;
export const WALKING = 1;

export const PLAYER = { reach: 48, speed: [5, 5], rest: 0, hurtEvery: 0 };
export const MONSTER = { reach: 16, speed: [2, 4], rest: 2, hurtEvery: 10 };

/** Whether a place is in the view around centre, or within a margin of it. All are in steps. */
export function inView(centre, place, margin = 0) {
  return Math.abs(place.y - centre.y) <= HALF_HEIGHT + margin && Math.abs(place.x - centre.x) <= HALF_WIDTH + margin;
}

/** Returns a seeded stand-in for Math.random: a Weyl sequence, hashed. */
export function seeded(seed) {
  let state = seed >>> 0;
  return () => {
    state = (state + 0x9e3779b9) >>> 0;
    let z = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    z = Math.imul(z ^ (z >>> 13), 0xc2b2ae35);
    return ((z ^ (z >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** A Walker goes from one random goal to the next. */
export class Walker {
  constructor(gait, world, random) {
    this.gait = gait;
    this.world = world;
    this.random = random;
    this.x = random() * world;
    this.y = random() * world;
    this.hp = MAX_HP;
    this.resting = 0;
    this.untilHurt = random() * gait.hurtEvery;
    this.chooseGoal();
  }

  chooseGoal() {
    const { gait, random, world } = this;
    const angle = random() * 2 * Math.PI;
    const distance = Math.sqrt(random()) * gait.reach;
    this.goalX = Math.min(Math.max(this.x + distance * Math.cos(angle), 0), world);
    this.goalY = Math.min(Math.max(this.y + distance * Math.sin(angle), 0), world);
    this.speed = gait.speed[0] + random() * (gait.speed[1] - gait.speed[0]);
  }

  step(seconds) {
    if (this.gait.hurtEvery > 0 && (this.untilHurt -= seconds) <= 0) {
      this.untilHurt += this.gait.hurtEvery * (0.5 + this.random());
      this.hp -= 1 + Math.floor(this.random() * 20);
      if (this.hp <= 0) this.hp = MAX_HP;
    }
    while (seconds > 0) {
      const rested = Math.min(this.resting, seconds);
      this.resting -= rested;
      seconds -= rested;
      if (seconds <= 0) break;

      const dx = this.goalX - this.x;
      const dy = this.goalY - this.y;
      const needed = Math.sqrt(dx * dx + dy * dy) / this.speed;
      this.heading = Math.atan2(dy, dx);
      if (needed > seconds) {
        this.x += (dx * seconds) / needed;
        this.y += (dy * seconds) / needed;
        break;
      }
      seconds -= needed;
      this.x = this.goalX;
      this.y = this.goalY;
      this.resting = this.random() * this.gait.rest;
      this.chooseGoal();
    }
  }

  /** Writes the walker into body, as the integers that the schema holds. */
  write(body) {
    body.x = Math.round(this.x * STEPS_PER_UNIT);
    body.y = Math.round(this.y * STEPS_PER_UNIT);
    body.heading = Math.round(((this.heading ?? 0) / (2 * Math.PI)) * 256) & 255;
    body.anim = this.resting > 0 ? RESTING : WALKING;
    body.hp = this.hp;
    return body;
  }
}
