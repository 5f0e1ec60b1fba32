// Runs a game's step functions, one for each step that the core says is due.

import { Input, type Output } from "./bytes.js";
import type { EntityId } from "./entity.js";
import { RefusedError } from "./errors.js";
import type { Quat } from "./fields.js";
import type { Kind } from "./kind.js";
import type { MemberId } from "./member.js";
import { known } from "./mirror.js";
import { type CorrectionRecord, FieldSort } from "./protocol.js";
import { finished, merged } from "./returned.js";
import type { Room } from "./room.js";
import type { Seat } from "./seat.js";
import { type Shape, type ValueInput, ValueOutput } from "./values.js";

/** One run of a step function. It is good until that returns. */
export interface Step {
  readonly room: Room;
  readonly entity: EntityId;
  readonly driver: MemberId;
  /** Counts this entity's steps from 1. It is the same at both ends, so it can seed a roll. It skips some when an owner has been lost. */
  readonly number: number;
  /** In seconds. */
  readonly dt: number;
  /**
   * The moment of the owner's entities that the driver was drawing, for at. One that is further back than the
   * driver's round trip explains, or than maxRewind, is brought forward. In a step, at goes back past no teleport.
   */
  readonly seenAt: number;
  /** This is the owner's run: deal damage, commit. */
  readonly final: boolean;
  /** The driver is running it again: make no sound. */
  readonly replay: boolean;
  /** Ends the step's entity, with the value that the step leaves. A driver sees that at once, unless it is the driven entity itself. */
  despawn(): void;
}

/** One field in which a driver's prediction was wrong. */
export interface Correction {
  entity: EntityId;
  /** The number of the driven entity's step after which the two ends differed. */
  step: number;
  /** A path such as "hero.pos.X". For a spawn that only one end has, it is the kind's name, and the values are booleans. */
  field: string;
  /** An integer is a bigint only beyond 2^53. A string, a list or a token is its bytes. */
  predicted: boolean | number | bigint | Quat | Uint8Array;
  actual: Correction["predicted"];
}

/** @internal A kind's step function, and its input if it has one. */
export interface Stepping<T> {
  input?: Shape<unknown>;
  run(value: T, input: unknown, step: Step): unknown;
}

/** @internal A step that the core has asked for. The bytes are the entity's value and then its input, each after a count. */
export interface Due {
  kind: Kind<unknown>;
  step: Step;
  bytes: ValueInput;
}

/** @internal */
export class Stepper {
  due: Due | undefined;
  /** The step whose function is running. */
  current: Step | undefined;

  readonly #seat: Seat;
  readonly #result = new ValueOutput();
  /** The last step that has asked to end its entity. */
  #despawning?: Step;

  constructor(seat: Seat) {
    this.#seat = seat;
  }

  mustBeIn(step: Step): void {
    if (step !== this.current) throw new RefusedError("warren: a step may be used only by the step function that it was given to, while that runs");
  }

  despawn(step: Step): void {
    this.mustBeIn(step);
    this.#despawning = step;
  }

  /** Runs the step that is due, and returns the request that ends it. If its function throws, the entity stays as it was. */
  run(due: Due, thrown: unknown[]): Output {
    const seat = this.#seat, result = this.#result.reset();
    let failed = seat.left;
    this.due = undefined;
    this.current = due.step;
    try {
      if (!failed) due.kind.shape.codec.write(result, this.#call(due));
    } catch (error) {
      failed = true;
      if (thrown.length === 0) thrown.push(error); // the rest are likely to be the same
    }
    this.current = undefined;
    return seat.request.endStep(this.#despawning === due.step && !failed, failed).u32(result.length).raw(result.data, 0, result.length);
  }

  #call({ kind, step, bytes }: Due): unknown {
    const stepping = known(kind.stepping), value = this.#read(kind.shape, bytes) as object, input = stepping.input && this.#read(stepping.input, bytes);
    return merged(value, finished(`the step function of ${kind.name}`, stepping.run(value, input, step)));
  }

  #read(shape: Shape<unknown>, bytes: ValueInput): unknown {
    bytes.u32();
    return this.#seat.read(shape, bytes);
  }
}

/** @internal */
export function correctionOf({ entity, step, field, sort, predicted, actual }: CorrectionRecord): Correction {
  return { entity, step, field, predicted: fieldOf(sort, new Input(predicted)), actual: fieldOf(sort, new Input(actual)) };
}

function fieldOf(sort: number, input: Input): Correction["predicted"] {
  const narrow = (n: bigint) => (Number.isSafeInteger(Number(n)) ? Number(n) : n);
  switch (sort) {
    case FieldSort.flag: return input.f64() !== 0;
    case FieldSort.integer: return narrow(BigInt.asIntN(64, input.big()));
    case FieldSort.unsigned: return narrow(input.big());
    case FieldSort.real: return input.f64();
    case FieldSort.rotation: return { x: input.f64(), y: input.f64(), z: input.f64(), w: input.f64() };
    default: return input.data.slice();
  }
}
