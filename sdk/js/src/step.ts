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
import { type Reader, type Shape, Stored, ValueOutput } from "./values.js";

/** One run of a step function. It is good until that returns, as are the value and the input: the next step is given the same objects. */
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
  /** Names the function in errors. */
  what: string;
  input?: Shape<unknown>;
  run(value: T, input: unknown, step: Step): unknown;
}

/** @internal What a step function has thrown. */
export interface Failure {
  error: unknown;
}

/** @internal What a run of a step has done, of which the core is told nothing. */
export interface Rehearsal {
  value: unknown;
  despawns: boolean;
  spawns: { kind: string; value: unknown }[];
}

type Writable<T> = { -readonly [Name in keyof T]: T[Name] };

/** @internal A room runs one step at a time, whatever that calls. So it has one Step, and one value and input for each kind. */
export class Stepper {
  /** The kind of the step that the core has asked for. */
  due: Kind<unknown> | undefined;
  /** A step function is running. */
  running = false;
  /** On a test's network, this is called before a driver's first run of each step. */
  audit?: (what: string, step: Step, rehearse: () => Rehearsal) => void;
  /** The one under way. */
  rehearsal: Rehearsal | undefined;

  readonly #seat: Seat;
  readonly #value = new Stored();
  readonly #input = new Stored();
  readonly #readers = new Map<Shape<unknown>, Reader<unknown>>();
  readonly #result = new ValueOutput();
  #step?: Writable<Step>;
  #despawning = false;

  constructor(seat: Seat) {
    this.#seat = seat;
  }

  mustBeIn(step: Step | undefined): void {
    if (!this.running || step !== this.#step) throw new RefusedError("warren: a step may be used only by the step function that it was given to, while that runs");
  }

  /** Makes a step due, and returns it to be filled in. */
  prepare(kind: Kind<unknown>, value: Input, input: Input): Writable<Step> {
    this.due = kind;
    this.#value.take(value);
    this.#input.take(input);
    return (this.#step ??= { room: known(this.#seat.room), entity: 0, driver: 0, number: 0, dt: 0, seenAt: 0, final: false, replay: false, despawn: this.#despawn });
  }

  readonly #despawn = (): void => {
    this.mustBeIn(this.#step);
    this.#despawning = true;
  };

  /** Runs the step that is due. */
  run(): Failure | undefined {
    const { shape, stepping } = known(this.due);
    this.due = undefined;
    this.#despawning = false;
    this.#result.reset();
    this.running = true;
    try {
      if (this.#seat.left) return undefined;
      if (this.audit) this.#audit(shape, known(stepping));
      shape.codec.write(this.#result, this.#call(shape, known(stepping)));
      return undefined;
    } catch (error) {
      return { error };
    } finally {
      this.running = false;
    }
  }

  /** Returns the request that ends it. If it has failed, the entity stays as it was. */
  end(failed: boolean): Output {
    return this.#seat.request.endStep(this.#despawning && !failed, failed).copy(this.#result);
  }

  #audit(shape: Shape<unknown>, stepping: Stepping<unknown>): void {
    const step = known(this.#step), { final } = step;
    if (step.replay || step.driver !== step.room.me) return;
    Object.assign(step, { final: false, replay: true }); // so that the game deals no damage and makes no sound
    try {
      this.audit?.(stepping.what, step, () => {
        const rehearsal: Rehearsal = (this.rehearsal = { value: undefined, despawns: false, spawns: [] });
        rehearsal.value = shape.decodeWhole(shape.encodeOver(this.#call(shape, stepping) as object).written());
        rehearsal.despawns = this.#despawning;
        this.#despawning = false;
        return rehearsal;
      });
    } finally {
      this.rehearsal = undefined;
      Object.assign(step, { final, replay: false });
    }
  }

  #call(shape: Shape<unknown>, stepping: Stepping<unknown>): unknown {
    const value = this.#read(shape, this.#value) as object, input = stepping.input && this.#read(stepping.input, this.#input);
    return merged(value, finished(stepping.what, stepping.run(value, input, known(this.#step))));
  }

  #read(shape: Shape<unknown>, bytes: Stored): unknown {
    let reader = this.#readers.get(shape);
    if (!reader) this.#readers.set(shape, (reader = shape.reusing()));
    return this.#seat.read(reader, bytes.open());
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
