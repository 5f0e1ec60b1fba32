// The keyboard and the mouse, as a pad.

import type { Vec2 } from "@warren/warren";
import { bearing, height, width } from "../map.ts";
import type { Pad } from "../rules.ts";

export class Controls {
  readonly #held = new Set<string>();
  /** Since the last frame, so that a tap between two frames still counts. */
  readonly #pressed = new Set<string>();
  #pointer: Vec2 = { x: width / 2, y: height / 2 };

  constructor(canvas: HTMLCanvasElement) {
    addEventListener("keydown", (event) => {
      if (!event.repeat) this.#pressed.add(event.code);
      this.#held.add(event.code);
      if (event.code === "Space" || event.code.startsWith("Arrow")) event.preventDefault();
    });
    addEventListener("keyup", ({ code }) => this.#held.delete(code));
    addEventListener("blur", () => { this.#held.clear(); });
    addEventListener("mousemove", ({ clientX, clientY }) => {
      const box = canvas.getBoundingClientRect();
      this.#pointer = { x: (clientX - box.x) / box.width * width, y: (clientY - box.y) / box.height * height };
    });
    canvas.addEventListener("mousedown", ({ button }) => this.#pressed.add(`Mouse${button}`));
    canvas.addEventListener("contextmenu", (event) => { event.preventDefault(); });
  }

  /** Returns this frame's input, for a fighter that is drawn at a place. */
  take(from: Vec2): Omit<Pad, "rewind"> {
    const held = (...codes: string[]) => Number(codes.some((code) => this.#held.has(code)));
    const pressed = (...codes: string[]) => codes.some((code) => this.#pressed.has(code));
    const pad = {
      move: { x: held("KeyD", "ArrowRight") - held("KeyA", "ArrowLeft"), y: held("KeyS", "ArrowDown") - held("KeyW", "ArrowUp") },
      aim: bearing(from, this.#pointer),
      shot: pressed("Mouse0"),
      missile: pressed("Mouse2", "KeyE"),
      dash: pressed("Space"),
    };
    this.#pressed.clear();
    return pad;
  }
}
