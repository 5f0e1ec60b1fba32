// Paints a scene on the canvas. Nothing here knows about the network.

import type { ValueOf, Vec2 } from "@warren/warren";
import { ahead, bearing, distance, height, reach, walls, width } from "../map.ts";
import { afterglow, cooldowns, type Fighter, fullHealth, type hits, type Missile, radius, type Tracer } from "../rules.ts";
import type { Scene } from "./scene.ts";

/** Red, green and blue. */
type Colour = string;
const mine: Colour = "77 225 255", theirs: Colour = "255 106 92", white: Colour = "255 255 255", flame: Colour = "255 196 92";
const shade = (colour: Colour, alpha = 1) => `rgb(${colour} / ${Math.max(alpha, 0)})`;

type Hit = ValueOf<typeof hits>;

/** In milliseconds. */
const sparksLast = 550, wakeLasts = 220;

export class Painter {
  readonly #c: CanvasRenderingContext2D;
  #hits: (Hit & { since: number })[] = [];
  /** Where each side's fighter has lately been. */
  #wakes: (Vec2 & { side: number; since: number })[] = [];
  #mySide = 0;
  #now = 0;

  constructor(canvas: HTMLCanvasElement) {
    const context = canvas.getContext("2d", { alpha: false });
    if (!context) throw new Error("this browser cannot draw on a canvas");
    this.#c = context;
  }

  addHit(hit: Hit): void {
    this.#hits.push({ ...hit, since: performance.now() });
  }

  draw({ me, foe, missiles, tracers, ghosts }: Scene): void {
    const c = this.#c, now = performance.now();
    [this.#now, this.#mySide] = [now, me.side];
    this.#hits = this.#hits.filter(({ since }) => now - since < sparksLast);
    this.#wakes = this.#wakes.filter(({ since }) => now - since < wakeLasts);
    this.#fit();

    this.#floor("#080b14", "#0f1524");
    c.save();
    c.clip(viewFrom(me.pos));
    this.#floor(this.#gradient(me.pos, 22, "#27405f", "#111b2e"), shade(mine, 0.07));
    if (foe) this.#fighter(foe);
    c.restore();
    this.#walls();

    c.globalCompositeOperation = "lighter";
    for (const tracer of tracers) this.#tracer(tracer);
    for (const missile of missiles) this.#missile(missile);
    for (const hit of this.#hits) this.#sparks(hit.at, this.#colourOf(hit), (now - hit.since) / sparksLast, hit.fatal ? 4 : 1.8);
    c.globalCompositeOperation = "source-over";
    this.#fighter(me);
    this.#cooldowns(me);

    c.setLineDash([0.18, 0.14]);
    for (const ghost of ghosts) this.#ring(ghost.pos, radius, 0.06, shade(white, 0.8));
    c.setLineDash([]);
  }

  #fit(): void {
    const c = this.#c, { canvas } = c, pixels = Math.round(canvas.clientWidth * devicePixelRatio);
    if (canvas.width !== pixels) [canvas.width, canvas.height] = [pixels, pixels * height / width];
    c.setTransform(pixels / width, 0, 0, pixels / width, 0, 0);
    c.lineCap = "round";
  }

  #floor(fill: string | CanvasGradient, grid: string): void {
    const c = this.#c;
    c.fillStyle = fill;
    c.fillRect(0, 0, width, height);
    c.fillStyle = grid;
    for (let x = 2; x < width; x += 2) c.fillRect(x - 0.02, 0, 0.04, height);
    for (let y = 2; y < height; y += 2) c.fillRect(0, y - 0.02, width, 0.04);
  }

  #walls(): void {
    const c = this.#c;
    c.beginPath();
    for (const { min, max } of walls) c.rect(min.x, min.y, max.x - min.x, max.y - min.y);
    [c.lineJoin, c.lineWidth, c.strokeStyle, c.fillStyle] = ["round", 0.12, "#6079b0", "#1b2440"];
    c.stroke();
    c.fill(); // over the strokes between walls that touch
  }

  #fighter(fighter: Fighter): void {
    const { pos, aim, side, health } = fighter, colour = this.#colourOf(fighter);
    if (health === 0) {
      this.#ring(pos, radius, 0.08, shade(colour, 0.35));
      return;
    }
    this.#wakes.push({ ...pos, side, since: this.#now });
    for (const wake of this.#wakes.filter((wake) => wake.side === side)) {
      const left = 1 - (this.#now - wake.since) / wakeLasts;
      this.#disc(wake, radius * (0.5 + left / 2), shade(colour, 0.16 * left));
    }
    this.#glow(pos, 2, colour, 0.3);
    this.#line(pos, ahead(pos, aim, radius + 0.4), 0.24, shade(white));
    this.#disc(pos, radius, shade(colour));
    this.#disc(pos, radius * 0.62, "#0b1220");
    this.#disc(ahead(pos, aim, 0.12), 0.15, shade(white));
    this.#bar({ x: pos.x - 0.6, y: pos.y - 1.1 }, 1.2, 0.14, health / fullHealth, colour);
  }

  #cooldowns({ pos, wait, health }: Fighter): void {
    if (health === 0) return;
    this.#bar({ x: pos.x - 0.6, y: pos.y + 1.05 }, 0.5, 0.08, 1 - wait.dash / cooldowns.dash, white);
    this.#bar({ x: pos.x + 0.1, y: pos.y + 1.05 }, 0.5, 0.08, 1 - wait.missile / cooldowns.missile, flame);
  }

  #tracer(tracer: Tracer): void {
    const { pos, end, age } = tracer, colour = this.#colourOf(tracer), left = Math.max(1 - age / 22, 0);
    const muzzle = ahead(pos, bearing(pos, end), Math.min(radius + 0.4, distance(pos, end)));
    this.#line(muzzle, end, 0.35, shade(colour, 0.3 * left + 0.05 * (1 - age / afterglow)));
    this.#line(muzzle, end, 0.08, shade(white, left));
    this.#sparks(end, colour, 1 - left, 0.8);
  }

  #missile(missile: Missile): void {
    const { pos, heading, age, sinceBurst } = missile, colour = this.#colourOf(missile);
    if (sinceBurst > 0) {
      const spent = Math.min(sinceBurst / 30, 1);
      this.#ring(pos, 0.3 + 1.7 * Math.sqrt(spent), 0.25 * (1 - spent) + 0.01, shade(colour, 1 - spent));
      this.#sparks(pos, flame, sinceBurst / afterglow, 2.4);
      return;
    }
    for (let puff = 1; puff < Math.min(age, 14); puff++) this.#disc(ahead(pos, heading, -0.2 * puff), 0.2 - 0.01 * puff, shade(flame, 0.6 - 0.04 * puff));
    this.#glow(pos, 1.4, colour, 0.6);
    this.#line(ahead(pos, heading, -0.35), pos, 0.26, shade(white));
  }

  /** Spent runs from 0 to 1. */
  #sparks(at: Vec2, colour: Colour, spent: number, size: number): void {
    if (spent >= 1) return;
    this.#glow(at, size, colour, 0.8 * (1 - spent) ** 2);
    for (let spark = 0; spark < 12; spark++) {
      const angle = at.x * 7 + spark * 2.4, flown = size * Math.sqrt(spent) * (0.5 + (spark % 4) / 6);
      this.#line(ahead(at, angle, flown * (0.6 + 0.4 * spent)), ahead(at, angle, flown), 0.07, shade(colour, 1 - spent));
    }
  }

  #colourOf({ side }: { side: number }): Colour {
    return side === this.#mySide ? mine : theirs;
  }

  #bar(from: Vec2, length: number, thickness: number, share: number, colour: Colour): void {
    this.#line(from, ahead(from, 0, length), thickness, shade(white, 0.15));
    this.#line(from, ahead(from, 0, length * share), thickness, shade(colour));
  }

  #glow(at: Vec2, size: number, colour: Colour, alpha: number): void {
    this.#disc(at, size, this.#gradient(at, size, shade(colour, alpha), shade(colour, 0)));
  }

  #gradient({ x, y }: Vec2, size: number, inner: string, outer: string): CanvasGradient {
    const gradient = this.#c.createRadialGradient(x, y, 0, x, y, size);
    gradient.addColorStop(0, inner);
    gradient.addColorStop(1, outer);
    return gradient;
  }

  #disc({ x, y }: Vec2, size: number, fill: string | CanvasGradient): void {
    const c = this.#c;
    c.beginPath();
    c.arc(x, y, size, 0, 2 * Math.PI);
    c.fillStyle = fill;
    c.fill();
  }

  #ring({ x, y }: Vec2, size: number, thickness: number, stroke: string): void {
    const c = this.#c;
    c.beginPath();
    c.arc(x, y, size, 0, 2 * Math.PI);
    [c.lineWidth, c.strokeStyle] = [thickness, stroke];
    c.stroke();
  }

  #line(from: Vec2, to: Vec2, thickness: number, stroke: string): void {
    const c = this.#c;
    c.beginPath();
    c.moveTo(from.x, from.y);
    c.lineTo(to.x, to.y);
    [c.lineWidth, c.strokeStyle] = [thickness, stroke];
    c.stroke();
  }
}

/** Returns the floor that is in sight: it is bounded by rays that pass just either side of each wall's corners. */
function viewFrom(eye: Vec2): Path2D {
  const corners = walls.flatMap(({ min, max }) => [min, max, { x: min.x, y: max.y }, { x: max.x, y: min.y }]);
  const angles = corners.flatMap((corner) => [bearing(eye, corner) - 1e-4, bearing(eye, corner) + 1e-4]).sort((a, b) => a - b);
  const view = new Path2D();
  for (const angle of angles) {
    const { x, y } = ahead(eye, angle, reach(eye, angle));
    view.lineTo(x, y);
  }
  return view;
}
