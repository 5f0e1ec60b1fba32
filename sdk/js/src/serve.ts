// Trusted masters: a process that the server gives zones to, and the loop that plays each of them.

import { type Core, loadCore } from "./core.js";
import { describe, RefusedError, WarrenError, whole, wrongType } from "./errors.js";
import { Game } from "./game.js";
import { errorOf, readHandleRecord, readWarningRecord, Requests, Tag } from "./protocol.js";
import { isPromise } from "./returned.js";
import { Room } from "./room.js";
import { Seat } from "./seat.js";
import { flatSettings, offline, type Settings } from "./settings.js";

/** Is given the milliseconds since it was last called. If it returns a promise, updates go on, and its next call waits for that. */
export type Frame = (dt: number) => unknown;

/**
 * Begins one zone of one room, room.zone. The SDK then calls update and the frame in turn until the zone empties: once a tick, and at
 * least 20 times a second. If it is async, the first update waits for it, for 2 seconds at most. When it, its frame or a handler
 * throws or rejects, this zone's master ends, and another begins from the server's copy.
 */
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a master that has only handlers returns nothing
export type Master = (room: Room) => Frame | void | PromiseLike<Frame | void>;

export interface ServeOptions {
  /** The server's master key. One that is open only to loopback needs none. */
  key?: string | undefined;
  /** Those of the game's rooms, in place of their creators'. Labels stay the creator's, and the mode is always hub. */
  settings?: Omit<Settings, "mode" | "labels">;
  /** The most that this process has at once. The default is no limit. */
  maxZones?: number;
  /** Gets the masters' failures and warnings. The default is console.warn. */
  warn?: (message: string) => void;
  /** Ends the serving. */
  signal?: AbortSignal;
}

/**
 * Makes this process one of those that the server at url gives the zones of a trusted game to. It keeps trying while the server
 * is out of reach, and rejects only if it is refused from the start. When the signal aborts it hands its zones on, and resolves.
 */
export async function serve(url: string | URL, game: Game, options: ServeOptions, master: Master): Promise<void> {
  if (!(game instanceof Game)) throw wrongType("serve's game", "a Game", game);
  if (String(url) === offline) throw new RefusedError("warren: an offline room has no server to serve; give its master to join, as the option master");
  const process = new Process(await loadCore(), String(url), game, options, master), { signal } = options;
  const stop = () => { process.stop(); };
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  try {
    await process.run();
  } finally {
    signal?.removeEventListener("abort", stop);
  }
}

/** @internal What masters tell the time by, in milliseconds. */
export interface Clock {
  now(): number;
  /** Returns a function that cancels it. */
  after(ms: number, ring: () => void): () => void;
}

const realClock: Clock = {
  now: () => performance.now(),
  after(ms, ring) {
    const timer = setTimeout(ring, ms);
    return () => { clearTimeout(timer); };
  },
};

/** @internal One of the core's serving processes. */
export class Process {
  readonly number: number;
  readonly #core: Core;
  readonly #game: Game;
  readonly #master: Master;
  readonly #clock: Clock;
  readonly #warn: (message: string) => void;

  constructor(core: Core, url: string, game: Game, options: ServeOptions, master: Master, clock = realClock) {
    if (typeof master !== "function") throw wrongType("a master", "a function", master);
    const { moderated, seats, rate, farEvery, keep } = flatSettings(options.settings), maxZones = whole("maxZones", options.maxZones ?? 0);
    this.number = core.open(new Requests(game.handleIn(core)).serve(url, options.key, maxZones, moderated, seats, rate, farEvery, keep));
    this.#core = core;
    this.#game = game;
    this.#master = master;
    this.#clock = clock;
    this.#warn = options.warn ?? ((message) => { console.warn(message); });
  }

  stop(): void {
    this.#core.call(new Requests(0).stopServing(this.number));
  }

  /** Plays each zone that begins, until the process and all of them have ended. */
  async run(): Promise<void> {
    const core = this.#core, zones = new Set<Promise<void>>();
    core.countRooms(1);
    try {
      for (;;) {
        const woken = core.woken(), reply = core.call(new Requests(0).nextZone(this.number)), error = errorOf(reply.outcome());
        let tag;
        while ((tag = reply.more ? reply.u32() : undefined) === Tag.warning) this.#log(readWarningRecord(reply).text);
        if (error) throw error;
        if (tag === undefined) return;
        if (tag === Tag.working) {
          await woken;
        } else {
          const zone: Promise<void> = this.#play(readHandleRecord(reply).handle).finally(() => zones.delete(zone));
          zones.add(zone);
        }
      }
    } finally {
      await Promise.all(zones);
      core.countRooms(-1);
    }
  }

  /** A logger that throws must not end every zone. */
  #log(message: string): void {
    try {
      this.#warn(message);
    } catch (error) {
      console.warn(message, error);
    }
  }

  async #play(handle: number): Promise<void> {
    const seat = new Seat(this.#core, this.#game, (message) => { this.#log(message); });
    let failure = "";
    try {
      await seat.adopt(handle);
      await playFrames(this.#clock, seat, await begin(this.#clock, this.#master, new Room(seat)));
    } catch (error) {
      if (!seat.left) failure = describe(error);
      else seat.herald.fail(error);
    }
    await seat.leave(failure).catch(() => undefined); // the server has its copy, whatever was not delivered
    try {
      if (!failure) seat.update(); // which tells the game that the room is over
    } catch (error) {
      seat.herald.fail(error);
    }
  }
}

/** The server replaces a master that has not updated for so many milliseconds. */
const beginWithin = 2000;

async function begin(clock: Clock, master: Master, room: Room): Promise<Frame | undefined> {
  let cancel: (() => void) | undefined;
  try {
    const frame = await Promise.race([master(room), new Promise<never>((_, reject) => {
      cancel = clock.after(beginWithin, () => { reject(new WarrenError("warren: a master's promise has not settled in 2 seconds, and no update runs until it has")); });
    })]);
    return typeof frame === "function" ? frame : undefined; // a short arrow function returns something whether it means to or not
  } finally {
    cancel?.();
  }
}

/** Returns when the process is stopping. It throws when the room is over, or the game has failed. */
async function playFrames(clock: Clock, seat: Seat, frame: Frame | undefined): Promise<void> {
  const { herald, mirror } = seat, state = { busy: false };
  const sleep = (ms: number) => new Promise<void>((resolve) => clock.after(ms, resolve));
  for (let last = clock.now(); ; ) {
    let began = clock.now(), took = 0;
    const settled = herald.settled;
    seat.update();
    if (herald.settled !== settled) {
      // What was awaiting those promises runs now, and what it answers or commits need not wait a frame.
      took = clock.now() - began;
      await sleep(0);
      began = clock.now();
      seat.update();
    }
    if (frame && !state.busy) {
      const returned = frame(began - last);
      last = began;
      if ((state.busy = isPromise(returned))) herald.watch(Promise.resolve(returned).then(() => (state.busy = false)));
    }
    seat.call(seat.request.worked(took + clock.now() - began));
    // A timer may fire up to a millisecond early, which would be before the tick that the frame is to follow.
    await sleep(mirror.frame.stop ? 0 : mirror.frame.next + 1);
    if (mirror.frame.stop) return;
  }
}
