import { BitReader, type BitWriter, marshal } from "./bits.js";
import type { Input, Output } from "./bytes.js";
import { Definition } from "./definition.js";
import { ClosedError, SchemaError, type WarrenError, whole, wrongType } from "./errors.js";
import type { Fields, Value } from "./fields.js";
import type { Game } from "./game.js";
import { Handlers, type Remove } from "./handlers.js";
import type { MemberId } from "./member.js";
import { readOrderInfo, type Requests } from "./protocol.js";
import { changedInPlace, type NoPromise } from "./returned.js";
import type { Room } from "./room.js";
import type { Seat } from "./seat.js";
import type { UnitId } from "./units.js";
import { Shape } from "./values.js";

/** The part of a game that every member runs alike. Its bits are its whole state, and equal states must write equal bits. It is changed in place, and at once. */
export interface Simulation {
  write(w: BitWriter): NoPromise;
  /** It may be given a simulation that has been used, and must replace all of it. */
  read(r: BitReader): NoPromise;
  /** Runs after the turn's orders. */
  step(turn: Turn): NoPromise;
}

/** One step of a match. */
export interface Turn {
  /** Counts from 1. */
  number: number;
  joined: MemberId[];
  left: MemberId[];
}

/** Says that some members' simulations differed from the majority's. */
export interface Desync {
  turn: number;
  /** Those at fault. */
  members: MemberId[];
  /** Snapshots of that turn: the majority's, and that of a member at fault, if one came in time. */
  good: Uint8Array;
  bad: Uint8Array | undefined;
}

export interface RulesOptions {
  /** The length of a turn, in whole milliseconds from 10 to 10,000. The default is 100. */
  turn?: number;
}

/** @internal An order with its function. */
interface Applier<S> {
  shape: Shape<unknown>;
  apply: (sim: S, from: MemberId, value: never) => unknown;
}

/** A type of match: a simulation of type S and its orders. */
export class Rules<S extends Simulation> {
  readonly name: string;
  /** @internal */
  readonly game: Game;
  readonly #number: number;
  readonly #turn: number;
  readonly #orders: Applier<S>[] = [];

  /** @internal */
  constructor(game: Game, number: number, name: string, { turn = 100 }: RulesOptions) {
    this.game = game;
    this.#number = number;
    this.name = name;
    this.#turn = whole(`the turn of ${name}`, turn);
  }

  /** Defines an order. Every member calls apply for each, and any player can issue any value, so apply must check that from may do it. */
  order<F extends Fields>(name: string, fields: F, apply: (sim: S, from: MemberId, value: Value<F>) => NoPromise): Order<Value<F>> {
    this.game.mustBeOpen(name);
    if (typeof apply !== "function") throw wrongType(`what applies order ${name}`, "a function", apply);
    const order = new Order<Value<F>>(this, this.#orders.length, new Shape(name, "message", fields));
    this.#orders.push({ shape: order.shape, apply });
    return order;
  }

  /** Begins the zone's match from sim, or in a later update reads the running one into it. From then on only orders and step may change it. */
  start(room: Room, sim: S): Match {
    const { seat } = room;
    seat.mustShare(this);
    seat.call(seat.request.startMatch(this.#number, snapshotOf(sim)));
    return (seat.mirror.match = new Match(seat, this, sim, this.#orders as Applier<Simulation>[]));
  }

  /** @internal */
  define(out: Output): void {
    out.text(this.name, "a definition's name").int(this.#turn);
    out.list(this.#orders, ({ shape }) => out.text(shape.name, "a definition's name").bool(false).bool(false).bool(false).raw(shape.definition.written()));
  }
}

const snapshotOf = (sim: Simulation): Uint8Array => marshal({ write: (w) => sim.write(w) }, undefined);

/** A type of order, whose values are T. */
export class Order<T> extends Definition<T> {
  readonly #rules: object;

  /** @internal */
  constructor(rules: { game: Game }, number: number, shape: Shape<T>) {
    super(rules.game, number, shape);
    this.#rules = rules;
  }

  /** Queues an order, which leaves with the next update. A member's orders run once each, in the order issued. */
  issue(match: Match, value: T): void {
    if (match.rules !== this.#rules) throw new SchemaError(`warren: order ${JSON.stringify(this.name)} was defined on other rules than this match's`);
    match.call((request) => request.issue(this.number).bytes(this.shape.encode(value)));
  }
}

/** One member's part in a zone's match. */
export class Match {
  /** @internal */
  readonly rules: object;
  /** @internal */
  status: { turn: number; fraction: number; paused: boolean; error?: WarrenError | undefined } = { turn: 0, fraction: 0, paused: false };
  /** @internal */
  readonly desyncs = new Handlers<[Desync]>();
  readonly #seat: Seat;
  readonly #sim: Simulation;
  readonly #orders: readonly Applier<Simulation>[];

  /** @internal */
  constructor(seat: Seat, rules: object, sim: Simulation, orders: readonly Applier<Simulation>[]) {
    this.#seat = seat;
    this.rules = rules;
    this.#sim = sim;
    this.#orders = orders;
  }

  /** The last turn that the simulation holds or is running. It goes back when the simulation is repaired. */
  get turn(): number {
    return this.status.turn;
  }

  /** How far the last update was on the way to the next turn, from 0 to just below 1, for drawing. */
  get fraction(): number {
    return this.status.fraction;
  }

  /** Whether the server has stopped closing turns at a player's wish. */
  get paused(): boolean {
    return this.status.paused;
  }

  /** Why the match is over for this member, if it is: ClosedError after end, GoneError after a change of zone, RefusedError if the zone's match has other rules. */
  get error(): WarrenError | undefined {
    return this.status.error;
  }

  /** Stops the match for all, on the same turn, or lets it go on. */
  setPaused(paused: boolean): void {
    this.call((request) => request.setPaused(paused));
  }

  /**
   * Ends the match for all, on one turn, unless it has ended. Any player may. The next start begins a new match.
   * This member may start at once, and then skips its last turns.
   */
  end(): void {
    if (!(this.error instanceof ClosedError)) this.call((request) => request.endMatch());
  }

  /** Returns an ID that no other call returns in this room, for any member. The simulation itself must not call it. */
  newId(): UnitId {
    this.#seat.call(this.#seat.request.newUnit());
    return this.#seat.mirror.unit;
  }

  /** Calls f, in every member, when some are found to have gone wrong. In those it runs before they are restored. */
  onDesync(f: (desync: Desync) => void): Remove {
    return this.desyncs.add(f);
  }

  /** @internal The core knows only the latest match. */
  call(write: (request: Requests) => Output): void {
    if (this.error) throw this.error;
    this.#seat.call(write(this.#seat.request));
  }

  /** @internal */
  load(turn: number, snapshot: Uint8Array): void {
    this.status.turn = turn;
    changedInPlace("read", this.#sim, this.#sim.read(new BitReader(snapshot)));
  }

  /** @internal */
  save(): Uint8Array {
    return snapshotOf(this.#sim);
  }

  /** @internal An order with a token that cannot be read is skipped, as it is by every member. */
  run(turn: Turn, orders: Input, thrown: unknown[]): void {
    this.status.turn = turn.number;
    while (orders.more) {
      const issued = readOrderInfo(orders), order = this.#orders[issued.order];
      const value = order && this.#seat.readMessage(order.shape, issued.value);
      try {
        if (value) changedInPlace(`order ${order.shape.name}`, this.#sim, order.apply(this.#sim, issued.from, value as never));
      } catch (error) {
        thrown.push(error); // one player's bad order must not cost the others theirs, or the step
      }
    }
    changedInPlace("step", this.#sim, this.#sim.step(turn));
  }
}
