import type { Game } from "./game.js";
import type { Shape } from "./values.js";

/** What a kind, an event, a request, an input, objects and an order have in common. */
export abstract class Definition<T> {
  /** @internal */
  readonly game: Game;
  /** @internal Its place among the game's definitions of its sort. */
  readonly number: number;
  /** @internal */
  readonly shape: Shape<T>;

  /** @internal */
  constructor(game: Game, number: number, shape: Shape<T>) {
    this.game = game;
    this.number = number;
    this.shape = shape;
  }

  get name(): string {
    return this.shape.name;
  }

  /** Returns a new value whose fields are all zero. */
  zero(): T {
    return this.shape.codec.zero();
  }
}
