// One room's conversation with the core: requests out, and replies in to the mirror and the herald.

import type { Input, Output } from "./bytes.js";
import { type Core, smallRequest, unlessAborted } from "./core.js";
import type { Definition } from "./definition.js";
import { ClosedError, SchemaError, WarrenError } from "./errors.js";
import type { Game } from "./game.js";
import { Herald, type Pending } from "./herald.js";
import { known, Mirror } from "./mirror.js";
import { announce, apply, errorOf, firstEnding, firstNotice, Requests, Tag } from "./protocol.js";
import type { Room } from "./room.js";
import type { Stats } from "./stats.js";
import { type Failure, Stepper } from "./step.js";
import { type Reader, type Shape, ValueInput } from "./values.js";
import { Vigil } from "./vigil.js";

/** How a reply ended. */
interface Ending {
  error: WarrenError | undefined;
  unfinished?: number;
}

const done: Ending = { error: undefined }, paused: Ending = { error: undefined, unfinished: Tag.paused };

const resolved = Promise.resolve();

// The bytes of an op and a handle.
const header = 8;

export class Seat {
  readonly game: Game;
  readonly mirror: Mirror;
  readonly herald = new Herald(this);
  readonly stepper = new Stepper(this);
  /** It is set once the join has succeeded. */
  room?: Room;
  updating = false;
  /** Writes requests about this room. */
  request = new Requests(0);
  onClose?: () => void;
  /** Each promise passes through this on its way to the game, so that a test's network can tell which are awaited. */
  handOut = <T>(promise: Promise<T>): Promise<T> => promise;
  /** A test's network has none, since it runs frames for whatever is awaited. */
  vigil: Vigil | undefined = new Vigil(() => this.herald.pending.size > 0 && !this.left, (message) => { this.warn(message); });

  readonly #core: Core;
  readonly #warn: (message: string) => void;
  /** Why the room is over, from the moment that the game knows. */
  #over?: WarrenError;
  #leaving?: Promise<void>;
  #closed = false;
  #sets = this.request.set();
  #setsMade = 0;
  #setsBeforeUpdate = 0;
  #lastPromise = 0;
  readonly #dropped = new Map<string, number>();
  readonly #warned = new Set<string>();

  constructor(core: Core, game: Game, warn: (message: string) => void) {
    this.#core = core;
    this.game = game;
    this.mirror = new Mirror(this, game);
    this.#warn = warn;
  }

  /** What the game's logger throws is kept for update, so that a reply is never left half read. */
  warn(message: string): void {
    try {
      this.#warn(message);
    } catch (error) {
      this.herald.thrown.push(error);
    }
  }

  get over(): WarrenError | undefined {
    return this.#over;
  }

  get left(): boolean {
    return this.#over !== undefined;
  }

  mustShare(definition: { game: Game; name: string }): void {
    if (definition.game === this.game) return;
    throw new SchemaError(`warren: ${JSON.stringify(definition.name)} was defined on another Game than the one that this room was joined with`);
  }

  /** Returns a definition's part of the room. */
  partOf<P>(definition: Definition<unknown>, parts: readonly P[]): P {
    this.mustShare(definition);
    return known(parts[definition.number]);
  }

  /** Makes a call for the game, after the sets that it has made so far. */
  call(out: Output): void {
    const error = this.#over ?? this.#exchange(out).error;
    if (error) throw error;
  }

  /** Is call for an input. It runs the steps that are due, and then throws what the first of those to fail has thrown. */
  give(out: Output): void {
    this.call(out);
    const failure = this.#runSteps();
    if (failure) throw failure.error;
  }

  /** Returns the first failure, as the rest are likely to be the same. */
  #runSteps(): Failure | undefined {
    let first: Failure | undefined;
    while (this.stepper.due) {
      const skipped = this.left, failure = this.stepper.run();
      first ??= failure;
      this.#exchange(this.stepper.end(skipped || failure !== undefined));
    }
    return first;
  }

  /** Makes calls whose failure the game will learn of in another way. */
  attempt(calls: () => void): void {
    try {
      calls();
    } catch (error) {
      if (!(error instanceof WarrenError)) throw error;
    }
  }

  /** Makes a call that ends in a later update. Errors that are known at once are thrown. */
  promise<T = void>(needs: Pick<Pending, "edits" | "answer">, build: (number: number) => Output): Promise<T> {
    const number = ++this.#lastPromise;
    this.call(build(number));
    const promise = new Promise<T>((resolve, reject) => this.herald.pending.set(number, { ...needs, resolve, reject }));
    this.vigil?.begin();
    // A player can make a master's commit fail, by leaving. If nothing awaits it, that must not end the process.
    if (this.mirror.joined.serving) promise.catch(() => undefined);
    return this.handOut(promise);
  }

  /** Returns where to write a set that cannot fail. They cross together, at the latest when the game's frame returns. */
  queueSet(): Output {
    if (this.#sets.length === header) void resolved.then(this.#flush);
    return this.#sets;
  }

  readonly #flush = (): void => {
    if (this.#sets.length === header) return;
    const reply = this.#core.callInPlace(this.#sets);
    this.#sets.length = header;
    this.#take(reply); // it fails only once the room is over, which update reports
  };

  /** Returns how many there have been. */
  countSet(): number {
    return ++this.#setsMade;
  }

  /** Has the core pose an entity again if there have been sets since the count that it last saw, and returns the count. */
  refresh(entity: number, seen: number): number {
    const made = this.#setsMade;
    if (made !== seen && made !== this.#setsBeforeUpdate && !this.left) this.#exchange(this.request.refreshEntity(entity));
    return made;
  }

  #exchange(out: Output): Ending {
    this.#flush();
    const reply = this.#core.callInPlace(out);
    if (out.data.length <= smallRequest) this.request.spare = out;
    return this.#take(reply);
  }

  #take(shared: Input): Ending {
    const error = errorOf(shared.outcome());
    for (let reply = shared; reply.more; ) {
      const tag = reply.u32();
      if (tag >= firstEnding) return tag === Tag.paused && !error ? paused : { error, unfinished: tag };
      // These run the game's code, whose own calls would overwrite the reply.
      if (reply === shared && (tag >= firstNotice || tag === Tag.warning)) reply = shared.rest();
      if (tag < firstNotice) {
        apply(this.mirror, tag, reply);
      } else {
        this.herald.catchingUp = reply.bool();
        announce(this.herald, tag, reply);
      }
    }
    return error ? { error } : done;
  }

  /** Makes a request, and resumes it each time that it has paused for the handlers or for steps. */
  #drive(out: Output): Ending {
    let ending = this.#exchange(out);
    while (ending.unfinished === Tag.paused) {
      const answer = this.herald.takeAnswer(), failure = this.#runSteps();
      if (failure) this.herald.fail(failure.error);
      ending = this.#exchange(typeof answer === "string" ? this.request.resumeFailed(answer) : this.request.resume().bytes(answer));
    }
    return ending;
  }

  /** Sees a join or a leave through. */
  async #await(out: Output, signal?: AbortSignal): Promise<void> {
    for (; ; out = this.request.poll()) {
      const woken = this.#core.woken(), { error, unfinished } = this.#drive(out);
      if (this.request.handle === 0) this.request = new Requests(this.mirror.handle);
      if (error) throw error;
      if (unfinished === undefined) return;
      await unlessAborted(woken, signal);
    }
  }

  async join(out: Output, signal?: AbortSignal): Promise<void> {
    this.#core.countRooms(1);
    try {
      await this.#await(out, signal);
      this.#sets = this.request.set();
    } catch (error) {
      this.#close();
      throw error;
    }
  }

  /** Is join for a trusted master's room, which the core has joined already. */
  adopt(handle: number): Promise<void> {
    this.request = new Requests(handle);
    return this.join(this.request.poll());
  }

  update(): void {
    if (this.stepper.running) throw new WarrenError("warren: update was called from a step function");
    if (this.updating) throw new WarrenError("warren: update was called from a handler, which runs inside update");
    this.updating = true;
    this.vigil?.updated();
    this.#setsBeforeUpdate = this.#setsMade;
    try {
      const error = this.#over ?? this.#drive(this.request.update()).error;
      if (error) this.#end(error);
    } finally {
      this.updating = this.herald.catchingUp = false;
    }
    if (this.herald.thrown.length === 0) return;
    const thrown = this.herald.thrown.splice(0);
    throw thrown.length > 1 ? new AggregateError(thrown, `warren: ${thrown.length} handlers threw`) : thrown[0];
  }

  /** Ends the update that finds the room over. The reason waits for the next if a handler has thrown. */
  #end(error: WarrenError): void {
    this.#over ??= error;
    if (!this.#leaving) this.#retire();
    this.herald.despawnAll();
    if (this.herald.thrown.length === 0) throw error;
  }

  /** A failure is a trusted master's. */
  leave(failure = ""): Promise<void> {
    if (this.#closed) return Promise.resolve();
    this.#over ??= new ClosedError(`warren: this member has left room ${JSON.stringify(this.mirror.joined.name)}`);
    return (this.#leaving ??= this.handOut(this.#leave(failure)));
  }

  async #leave(failure: string): Promise<void> {
    if (this.updating || this.stepper.running) await Promise.resolve();
    try {
      await this.#await(failure ? this.request.endZone(failure) : this.request.leave());
    } finally {
      this.#drive(this.request.update()); // which ends every hold, commit and ask
      this.#retire();
    }
  }

  /** Keeps the last stats, and frees the core's room. */
  #retire(): void {
    if (this.#closed) return;
    this.#exchange(this.request.stats());
    this.#close();
  }

  #close(): void {
    this.#closed = true;
    this.#core.call(this.request.close());
    this.#core.countRooms(-1);
    this.onClose?.();
  }

  stats(): Stats {
    if (!this.#closed) this.#exchange(this.request.stats());
    const stats = structuredClone(this.mirror.stats);
    if (!stats) throw known(this.#over);
    for (const [cause, n] of this.#dropped) stats.dropped[cause] = (stats.dropped[cause] ?? 0) + n;
    return stats;
  }

  drop(cause: "gone" | "unreadable"): void {
    this.#dropped.set(cause, (this.#dropped.get(cause) ?? 0) + 1);
  }

  /** Reads a value, in which a token that cannot be read is zero. */
  read<T>(reader: Reader<T>, input: ValueInput, into?: T): T {
    input.unreadable = undefined;
    const value = reader.read(input, into);
    this.#noteUnreadable(reader.name, input.unreadable);
    return value;
  }

  /** Reads an event or an order, unless it has a token that cannot be read. */
  readMessage<T>(shape: Shape<T>, data: Uint8Array): T | undefined {
    const input = new ValueInput(data), value = this.read(shape, input);
    return input.unreadable ? undefined : value;
  }

  #noteUnreadable(name: string, error: Error | undefined): void {
    if (!error) return;
    this.drop("unreadable");
    if (!this.#warned.has(name)) this.warn(`${error.message}; the room's stats count the rest`);
    this.#warned.add(name);
  }
}
