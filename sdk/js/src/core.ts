// Loads the WebAssembly core, and carries requests to it. Every crossing is here.

import { Input, type Output } from "./bytes.js";
import { compileBeside, compileCore, type CoreSource, notTheCore } from "./compile.js";
import { WarrenError } from "./errors.js";
import { newGo } from "./go.js";
import { errorOf, readHandleRecord } from "./protocol.js";
import { offline } from "./settings.js";

/** @internal What the SDK shares with wasm/bridge. */
export interface Bridge {
  wake(): void;
  playsOffline?: true;
  call?: (length: number, request?: Uint8Array) => Uint8Array;
}

/** @internal In bytes. A larger one costs more to copy than to pass. */
export const smallRequest = 1024;

/** @internal */
export class Core {
  readonly playsOffline: boolean;
  readonly #call: NonNullable<Bridge["call"]>;
  #shared = new Input(new Uint8Array());
  #waiters: (() => void)[] = [];
  #rooms = 0;
  #keepAlive?: ReturnType<typeof setInterval>;

  constructor(bridge: Bridge) {
    if (!bridge.call) throw notTheCore();
    this.playsOffline = bridge.playsOffline ?? false;
    this.#call = bridge.call;
    bridge.wake = () => {
      for (const wake of this.#waiters.splice(0)) wake();
    };
  }

  /** Returns the reply, which is good only until the next call. */
  callInPlace(request: Output): Input {
    // Go keeps a finalizer for each object that it is passed, even this. So a request goes in the array that it has, if it fits.
    const call = this.#call, fits = request.data.length <= Math.min(this.#shared.data.length, smallRequest);
    if (fits) this.#shared.data.set(request.data);
    const data = fits ? call(request.length) : call(request.length, request.data);
    if (data !== this.#shared.data) this.#shared = new Input(data);
    const reply = this.#shared;
    reply.at = 0;
    reply.end = 4 + reply.u32();
    return reply;
  }

  /** Returns a copy of the reply. */
  call(request: Output): Input {
    return this.callInPlace(request).rest();
  }

  /** Is call for a request that brings no news of a room. It throws the reply's error, or returns its records. */
  ask(request: Output): Input {
    const reply = this.call(request), error = errorOf(reply.outcome());
    if (error) throw error;
    return reply;
  }

  /** Makes a request whose first record is a handle. */
  open(request: Output): number {
    const reply = this.ask(request);
    reply.u32(); // the tag
    return readHandleRecord(reply).handle;
  }

  /** Resolves when some room has something to be polled for. That can happen during any call. */
  woken(): Promise<void> {
    return new Promise((resolve) => this.#waiters.push(resolve));
  }

  /** Keeps Node running while a room is open, as the core's own timers do not. */
  countRooms(change: 1 | -1): void {
    clearInterval(this.#keepAlive);
    if ((this.#rooms += change) > 0) this.#keepAlive = setInterval(() => undefined, 2 ** 30);
  }
}

/** @internal Waits for a promise, or throws the signal's reason. */
export async function unlessAborted(promise: Promise<void>, signal?: AbortSignal): Promise<void> {
  let abort: () => void = () => undefined;
  const aborted = new Promise<void>((resolve) => (abort = resolve));
  signal?.throwIfAborted();
  signal?.addEventListener("abort", abort);
  await Promise.race([promise, aborted]);
  signal?.removeEventListener("abort", abort);
  signal?.throwIfAborted();
}

/** The core that was asked for first, and the one that plays offline if that cannot. */
const loading: { first?: Promise<Core> | undefined; second?: Promise<Core> | undefined } = {};

/**
 * Loads the core ahead of the first join, which otherwise does so. It may be warren-online.wasm, or the larger warren.wasm, which
 * also plays offline. By default they are beside this script. Once one has loaded, later calls do nothing.
 */
export async function load(source?: CoreSource): Promise<void> {
  await (source == null ? loadCore() : start("first", () => compileCore(source)));
}

/** @internal Returns a core that can play at url, or at any server's. */
export async function loadCore(url?: string): Promise<Core> {
  const whole = () => compileBeside("warren.wasm");
  // A site that serves only the whole core plays with that.
  if (url !== offline) return start("first", () => compileBeside("warren-online.wasm").catch(whole));
  const first = await start("first", whole);
  return first.playsOffline ? first : start("second", whole);
}

function start(which: keyof typeof loading, compile: () => Promise<WebAssembly.Module>): Promise<Core> {
  return (loading[which] ??= compile().then(async (module) => new Core(await runCore(module))).catch((cause: unknown) => {
    loading[which] = undefined;
    throw new WarrenError(`warren: the core cannot be loaded: ${cause instanceof Error ? cause.message : String(cause)}`, { cause });
  }));
}

/** @internal Starts a core, whose bridge also has what is given. */
export async function runCore(module: WebAssembly.Module, given: object = {}): Promise<Bridge> {
  const bridge: Bridge = { ...given, wake: () => undefined };
  // Go's runtime sets globals such as process and fs, which would mislead a page's other scripts.
  const scope = new Proxy({ warren: bridge }, { get: (own, name): unknown => Reflect.get(Object.hasOwn(own, name) ? own : globalThis, name) });
  const go = newGo(scope, (f, ms) => {
    const timer = setTimeout(f, ms);
    return typeof timer === "object" ? timer.unref() : timer;
  });
  void go.run(await WebAssembly.instantiate(module, go.importObject));
  return bridge;
}
