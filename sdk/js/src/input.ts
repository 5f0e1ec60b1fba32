import { Definition } from "./definition.js";
import { Entity } from "./entity.js";
import { SchemaError, wrongType } from "./errors.js";
import type { Kind } from "./kind.js";
import type { Shape } from "./values.js";

export interface InputOptions {
  /** Steps a second, from 1 to 240, whatever the frame rate or the room's ticks. The default is 60. */
  rate?: number;
  /** The furthest that a step's seenAt lies in the owner's past, in milliseconds, up to 1,000. The default is 250. */
  maxRewind?: number;
}

/** What a driver gives to the entities of a kind, whose values are T. Its own values are I. */
export class GameInput<T, I> extends Definition<I> {
  readonly kind: Kind<T>;

  /** @internal */
  constructor(kind: Kind<T>, shape: Shape<I>) {
    super(kind.game, kind.number, shape);
    this.kind = kind;
  }

  /**
   * For an entity's driver, once a frame. It runs the steps that are due, so the entity has answered when it returns. Fields
   * that are left out are zero, and numbers are clamped to their ranges. For any other member it throws NotOwnerError.
   *
   * When inputs stop, the last is repeated for 200 ms without its presses. The zero input follows, and after 2 seconds the entity rests.
   */
  give(entity: Entity<T>, value: Partial<I>): void {
    if (!(entity instanceof Entity)) throw wrongType(`what is given ${this.name}`, "an entity", entity);
    if (entity.kind !== this.kind) throw new SchemaError(`warren: input ${this.name} is for kind ${this.kind.name}, and entity ${entity.id} is a ${entity.kind.name}`);
    entity.give(this.shape.encodeOver(value));
  }
}
