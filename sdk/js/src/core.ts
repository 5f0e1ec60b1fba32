// Loads the WebAssembly core, and carries requests to it. Every crossing is here.

import { Input, type Output } from "./bytes.js";
import { compileCore, type CoreSource, notTheCore } from "./compile.js";
import { WarrenError } from "./errors.js";
import { newGo } from "./go.js";
import { errorOf, readHandleRecord } from "./protocol.js";

interface Bridge {
  wake(): void;
  call?: (length: number, request?: Uint8Array) => Uint8Array;
}

/** @internal In bytes. A larger one costs more to copy than to pass. */
export const smallRequest = 1024;

/** @internal */
export class Core {
  readonly #call: NonNullable<Bridge["call"]>;
  #shared = new Input(new Uint8Array());
  #waiters: (() => void)[] = [];
  #rooms = 0;
  #keepAlive?: ReturnType<typeof setInterval>;

  constructor(bridge: Bridge) {
    if (!bridge.call) throw notTheCore();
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

let loading: Promise<Core> | undefined;

/**
 * Loads the core ahead of the first join, which otherwise does so. By default it
 * is the warren.wasm beside this script. Once it has loaded, later calls do nothing.
 */
export async function load(source?: CoreSource): Promise<void> {
  await loadCore(source);
}

/** @internal */
export function loadCore(source?: CoreSource): Promise<Core> {
  return (loading ??= start(source).catch((cause: unknown) => {
    loading = undefined;
    throw new WarrenError(`warren: the core cannot be loaded: ${cause instanceof Error ? cause.message : String(cause)}`, { cause });
  }));
}

async function start(source?: CoreSource): Promise<Core> {
  const module = await compileCore(source);
  const bridge: Bridge = { wake: () => undefined };
  // Go's runtime sets globals such as process and fs, which would mislead a page's other scripts.
  const scope = new Proxy({ warren: bridge }, { get: (own, name): unknown => Reflect.get(Object.hasOwn(own, name) ? own : globalThis, name) });
  const go = newGo(scope, (f, ms) => {
    const timer = setTimeout(f, ms);
    return typeof timer === "object" ? timer.unref() : timer;
  });
  void go.run(await WebAssembly.instantiate(module, go.importObject));
  return new Core(bridge);
}
