// A promise of the room's settles only inside update, so a game that awaits one with no frames running waits for ever.

/** So many rings, a second apart and with no update between them, mean that frames have stopped. One long wait would also be ended by a debugger. */
const stalledRings = 3;

/** @internal Warns once, if the game is waiting and its frames have stopped. */
export class Vigil {
  readonly #waiting: () => boolean;
  readonly #warn: (message: string) => void;
  #rings = 0;
  #armed = false;

  constructor(waiting: () => boolean, warn: (message: string) => void) {
    this.#waiting = waiting;
    this.#warn = warn;
  }

  /** Follows the making of a promise. */
  begin(): void {
    if (this.#armed) return;
    this.#armed = true;
    this.#rings = 0;
    this.#wind();
  }

  updated(): void {
    this.#rings = 0;
  }

  #wind(): void {
    const timer = setTimeout(this.#ring, 1000);
    if (typeof timer === "object") timer.unref(); // Node may exit once the room has been left
  }

  readonly #ring = (): void => {
    // A hidden page has no frames through no fault of the game's, and they will go on.
    if (typeof document === "undefined" || !document.hidden) this.#rings++;
    if (!this.#waiting()) this.#armed = false;
    else if (this.#rings < stalledRings) this.#wind();
    else this.#warn("warren: a commit, hold or ask is waiting, and update is not being called; they end only inside update, so start the frames before you await one, and never await one in the frame loop");
  };
}
