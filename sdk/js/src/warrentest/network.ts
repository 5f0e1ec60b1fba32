import { compileCore } from "../compile.js";
import { type Bridge, Core, runCore } from "../core.js";
import { ClosedError, OutOfRangeError, WarrenError, whole, wrongType } from "../errors.js";
import { Game } from "../game.js";
import type { Remove } from "../handlers.js";
import { joinIn, type JoinOptions } from "../join.js";
import type { Room } from "../room.js";
import { type Clock, type Master, Process, type ServeOptions } from "../serve.js";
import { audit } from "./audit.js";
import { nanoseconds, VirtualTime } from "./time.js";

/**
 * These describe each hop, in each direction: between a member and the server, and between two members of a mesh who connect
 * directly. Without them the network is perfect. The WebSocket on which a member starts keeps its order, so a loss there is a delay.
 */
export interface NetworkOptions {
  /** A whole number that decides every chance. The default is 0. */
  seed?: number;
  /** A packet takes from lag to lag + jitter milliseconds, so jitter also reorders. */
  lag?: number;
  jitter?: number;
  /** The chance, from 0 to 1, that a packet is lost. */
  loss?: number;
  /** The chance, from 0 to 1, that a packet is doubled. */
  duplicate?: number;
  /** Caps each hop's traffic, headers included. What exceeds it waits in a short queue, and is lost when that is full. */
  bytesPerSecond?: number;
}

/** What wasm/warrentest adds to the bridge. It knows a machine by a number, which is also the URL at which that joins or serves. */
interface Lab extends Bridge {
  addMember(): number;
  /** Makes the game trusted, and adds a machine beside the server. */
  addServing(game: string): number;
  /** Runs the network up to a time, in nanoseconds. */
  advance(to: number): void;
  /** Keeps the members from counting as idle while no frames run. */
  pulse(): void;
  /** Whether its join waits for a moderator. */
  knocks(machine: number): boolean;
  seat(machine: number, room: number): void;
  /** Whether the members in reach have heard of it. */
  introduced(machine: number): boolean;
  unseat(machine: number): void;
  /** Returns a function to call after each frame, which returns whether play has stopped, or why it never will. */
  settling(): () => boolean | string;
  cut(machine: number): () => void;
  cutTo(from: number, to: number): () => void;
  freeze(machine: number): () => void;
  stopServer(): () => void;
  crash(machine: number): void;
  crashServing(machine: number): void;
}

interface Machine {
  number: number;
  state: "playing" | "over" | "crashed";
  freezes: number;
}

/** In virtual milliseconds, as in Go: the longest wait for an answer, and for the others to hear of a newcomer. */
const patience = 600_000, introduceFor = 10_000;
/** The most milliseconds that anything is given, which keeps a count of nanoseconds exact. */
const longest = 30 * 24 * 3_600_000;

let compiling: Promise<WebAssembly.Module> | undefined;

/** Returns a network with a running server. It shares nothing with any other, and needs no closing. */
export async function createNetwork(options: NetworkOptions = {}): Promise<Network> {
  const { seed = 0, lag = 0, jitter = 0, loss = 0, duplicate = 0, bytesPerSecond = 0, ...rest } = options;
  const [unknown] = Object.keys(rest);
  if (unknown !== undefined) throw new TypeError(`warren: a network has no option ${unknown}, but seed, lag, jitter, loss, duplicate and bytesPerSecond`);
  const bridge = {
    options: {
      seed: whole("seed", seed, 0), bytesPerSecond: whole("bytesPerSecond", bytesPerSecond, 0),
      lag: nanoseconds(upTo(patience, "lag", lag)), jitter: nanoseconds(upTo(patience, "jitter", jitter)),
      loss: upTo(1, "loss", loss), duplicate: upTo(1, "duplicate", duplicate),
    },
  };
  compiling ??= compileCore(new URL("../warrentest.wasm", import.meta.url));
  return new Network(await runCore(await compiling, bridge) as Lab);
}

function upTo(max: number, what: string, value: number): number {
  if (typeof value !== "number") throw wrongType(what, "a number", value);
  if (!(value >= 0 && value <= max)) throw new OutOfRangeError(`warren: ${what} = ${value} is outside 0..${max}`);
  return value;
}

/** Its rooms wait for nothing real, so they do not keep Node running. */
class VirtualCore extends Core {
  override countRooms(): void { /* there is nothing to count them for */ }
}

/**
 * One server and the members who have joined its rooms. They are the real ones, but no socket is opened.
 *
 * Time passes, as fast as the machine allows, only while the test awaits a promise of the network or of one of its rooms, such
 * as a commit. What a handler or an onFrame function throws rejects that promise. The same seed and the same calls always play out alike.
 *
 * Each of a driver's steps is first rehearsed twice, as a replay, and throws if the results differ.
 *
 * Faults may overlap: each lasts until its own function is called, and calling that again does nothing.
 */
export class Network {
  readonly #lab: Lab;
  readonly #core: Core;
  readonly #time: VirtualTime;
  /** In order of joining. */
  readonly #machines = new Map<Room, Machine>();
  readonly #steps = new Set<() => void>();
  /** Why serving processes have been refused, until the test has been told. */
  readonly #refusals: unknown[] = [];

  /** @internal */
  constructor(lab: Lab) {
    this.#lab = lab;
    this.#core = new VirtualCore(lab);
    this.#time = new VirtualTime({
      advance: (to) => {
        lab.advance(to);
        if (this.#refusals.length > 0) throw this.#refusals.shift();
      },
      frame: () => { this.#frame(); },
      skipFrame: () => { lab.pulse(); },
    });
  }

  /** The milliseconds since the network was made. */
  get now(): number {
    return this.#time.now();
  }

  /**
   * Joins a room as a new member. The members who are in reach will see the newcomer in their next update.
   *
   * Time passes meanwhile, but no frame runs, so handlers that are added next miss nothing. Frames do run while a moderated room's knock waits for its answer.
   */
  join(game: Game, options: Omit<JoinOptions, "master" | "signal"> = {}): Promise<Room> {
    const number = this.#lab.addMember(), abandon = new AbortController();
    return this.#time.passFor(this.#join(number, game, { ...options, signal: abandon.signal }), {
      frames: () => this.#lab.knocks(number),
      hopeless(waited) {
        const reason = unanswered(waited);
        if (reason) abandon.abort(reason);
        return reason;
      },
    });
  }

  async #join(number: number, game: Game, options: JoinOptions): Promise<Room> {
    const room = await joinIn(() => this.#core, String(number), game, options);
    this.#lab.seat(number, room.seat.request.handle);
    for (const end = this.now + introduceFor; !this.#lab.introduced(number) && this.now < end; ) await this.#time.nextFrame();

    const machine: Machine = { number, state: "playing", freezes: 0 };
    this.#machines.set(room, machine);
    room.seat.vigil = undefined;
    room.seat.stepper.audit = audit;
    room.seat.handOut = (promise) => this.#time.passFor(promise, {
      frames: () => true,
      hopeless: (waited) => (machine.state === "crashed" ? new ClosedError(`warren: member ${room.me} has crashed`) : unanswered(waited)),
    });
    return room;
  }

  /**
   * Makes game a trusted one, and starts a process that serves it with master. That stands beside the server, with no lag or loss.
   * Its masters run as time passes, also during a join. Call it again for a second process.
   *
   * It returns a function that crashes the process, whose zones then go to another, or wait for one.
   */
  serve(game: Game, master: Master, options: Omit<ServeOptions, "key" | "signal"> = {}): () => void {
    if (!(game instanceof Game)) throw wrongType("serve's game", "a Game", game);
    const number = this.#lab.addServing(game.name);
    let crashed = false;
    const clock: Clock = { now: () => this.now, after: (ms, ring) => this.#time.after(ms, () => { if (!crashed) ring(); }) };
    const process = new Process(this.#core, String(number), game, options, master, clock);
    this.#time.asGame(() => process.run().catch((error: unknown) => { this.#refusals.push(error); }));
    return () => {
      if (!crashed) this.#lab.crashServing(number);
      crashed = true;
    };
  }

  /** Adds the game's own step. It runs once a frame, after every room's update and after the functions added before it. */
  onFrame(f: () => void): Remove {
    if (typeof f !== "function") throw wrongType("onFrame's argument", "a function", f);
    const step = () => { f(); }; // so that one function can be added twice
    this.#steps.add(step);
    return () => { this.#steps.delete(step); };
  }

  /** Lets so many milliseconds pass, at 60 frames a second. A frame updates every room in order of joining. One that is over is left out; call its update to learn why. */
  run(ms: number): Promise<void> {
    return this.#time.passFor(new Promise<void>((resolve) => this.#time.after(upTo(longest, "run's time", ms), resolve)), { frames: () => true });
  }

  /**
   * Runs frames until nothing but keepalives is in flight: whatever can arrive has arrived, its handlers have run, and smoothing has
   * come to rest. Members who are cut from the server, frozen or crashed have gone away, and the rest are back. Handovers that are due
   * have been made, and each pair in a mesh that can connect directly has done so. It rejects if play has not stopped after ten virtual minutes.
   */
  settle(): Promise<void> {
    return this.#time.passFor(this.#settle(), { frames: () => true });
  }

  async #settle(): Promise<void> {
    const check = this.#lab.settling();
    for (let outcome: boolean | string = false; outcome !== true; outcome = check()) {
      if (outcome) throw new WarrenError(`warren: ${outcome}. While an onFrame function, a handler or a master keeps changing things, use run in place of settle`);
      await this.#time.nextFrame();
    }
  }

  /**
   * Blocks the way between two members, so that the server relays them, or between one and the server. It returns a function that heals the cut.
   *
   * In a mesh, a member that is cut from the server plays on with those whom it reaches directly. To take it off the network, cut it from each of them too.
   */
  cut(room: Room, other?: Room): () => void {
    const a = this.#machineOf(room).number;
    if (other === undefined) return this.#lab.cut(a);
    if (other === room) throw new TypeError("warren: a cut needs two different rooms, or one to cut from the server");
    const b = this.#machineOf(other).number, there = this.#lab.cutTo(a, b), back = this.#lab.cutTo(b, a);
    return () => { there(); back(); };
  }

  /**
   * Suspends a member as a debugger would: its connection stays open, but it gets no update, sends nothing and answers nothing.
   * The onFrame functions still run, and should leave its room alone. It returns a function that thaws the member.
   */
  freeze(room: Room): () => void {
    const machine = this.#machineOf(room), thaw = this.#lab.freeze(machine.number);
    let thawed = false;
    machine.freezes++;
    return () => {
      if (!thawed) machine.freezes--;
      thawed = true;
      thaw();
    };
  }

  /** Kills the server, while direct paths go on. It returns a function that restarts it, with the rooms that it had stored. */
  stopServer(): () => void {
    return this.#lab.stopServer();
  }

  /** Ends a member at once, telling nobody. Its update then throws ClosedError. */
  crash(room: Room): void {
    const machine = this.#machineOf(room);
    machine.state = "crashed";
    this.#lab.crash(machine.number);
  }

  #machineOf(room: Room): Machine {
    const machine = this.#machines.get(room);
    if (!machine) throw new TypeError("warren: that is not a room from this network's join; was the join awaited?");
    return machine;
  }

  #frame(): void {
    for (const [room, machine] of this.#machines) {
      if (machine.state !== "playing" || machine.freezes > 0) continue;
      try {
        room.update();
      } catch (error) {
        if (error !== room.seat.over) throw error;
        machine.state = "over";
        this.#lab.unseat(machine.number);
      }
    }
    for (const step of [...this.#steps]) step();
  }
}

function unanswered(waited: number): Error | undefined {
  return waited < patience ? undefined : new WarrenError("warren: no answer in ten minutes of virtual time; is a member cut or frozen, the server stopped, or a game not served?");
}
