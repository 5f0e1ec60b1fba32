// A network's time, which passes only while the test awaits one of the network's promises.
//
// It passes in steps, and after each all of the promises that can continue do so. Node's event loop never
// turns meanwhile, so nothing outside the test, such as a real timer, has a say in what happens first.

import { AsyncLocalStorage } from "node:async_hooks";
import { nextTick } from "node:process";
import type { Clock } from "../serve.js";

/** Time is counted in nanoseconds, as in the core. */
export const nanoseconds = (ms: number): number => Math.round(ms * 1e6);

const frameLength = Math.floor(nanoseconds(1000) / 60);

/** What time moves. Each may throw, which fails all that the test awaits. */
export interface World {
  advance(to: number): void;
  frame(): void;
  /** Is called in place of frame while nothing that the test awaits needs one. */
  skipFrame(): void;
}

/** What a promise needs while the test awaits it. */
export interface Needs {
  frames(): boolean;
  /** Returns why there is no use in waiting on, after so many milliseconds. */
  hopeless?(waited: number): Error | undefined;
}

interface Wait {
  needs: Needs;
  since: number;
  reject: (reason: unknown) => void;
}

/** Is set in the game's handlers, frames and masters, and in all that they start. What those await does not make time pass, or it might never stop. */
const inGame = new AsyncLocalStorage<true>();

/** A promise that knows when it is awaited. For a subclass, await calls then. */
class Watched<T> extends Promise<T> {
  static override readonly [Symbol.species] = Promise;
  onAwait?: () => void;

  override then<A = T, B = never>(fulfilled?: ((value: T) => A | PromiseLike<A>) | null, rejected?: ((reason: unknown) => B | PromiseLike<B>) | null): Promise<A | B> {
    this.onAwait?.();
    return super.then(fulfilled, rejected);
  }
}

/** Resolves once no other promise can continue: a tick that is asked for in a microtask comes after the last of them. */
const lull = () => new Promise<void>((resolve) => void Promise.resolve().then(() => { nextTick(resolve); }));

export class VirtualTime implements Clock {
  readonly #world: World;
  #now = 0;
  #frameAt = frameLength;
  /** Soonest first, and in the order of asking within an instant. */
  #timers: { at: number; ring: () => void }[] = [];
  readonly #waits = new Set<Wait>();
  #passing = false;

  constructor(world: World) {
    this.#world = world;
  }

  now(): number {
    return this.#now / 1e6;
  }

  after(ms: number, ring: () => void): () => void {
    const timer = { at: this.#now + nanoseconds(ms), ring };
    this.#timers.splice(this.#timers.filter(({ at }) => at <= timer.at).length, 0, timer);
    return () => { this.#timers = this.#timers.filter((other) => other !== timer); };
  }

  /** Resolves after the next frame, or after the time when it would have been. */
  nextFrame(): Promise<void> {
    return new Promise((resolve) => this.after((this.#frameAt - this.#now) / 1e6, resolve));
  }

  /** Calls f as a part of the game, rather than of the test. */
  asGame(f: () => Promise<void>): void {
    void inGame.run(true, f);
  }

  /** Returns a promise with the same outcome, for which time passes once the test awaits it. */
  passFor<T>(promise: Promise<T>, needs: Needs): Promise<T> {
    const wait: Wait = { needs, since: 0, reject: () => undefined };
    let over = false;
    const watched = new Watched<T>((resolve, reject) => {
      const end = () => { over = true; this.#waits.delete(wait); };
      wait.reject = (reason) => { end(); reject(reason); };
      promise.then((value) => { end(); resolve(value); }, wait.reject);
    });
    watched.onAwait = () => {
      if (over || inGame.getStore()) return;
      wait.since = this.now();
      this.#waits.add(wait);
      if (!this.#passing) this.asGame(() => this.#pass());
    };
    return watched;
  }

  async #pass(): Promise<void> {
    this.#passing = true;
    await lull();
    while (this.#waits.size > 0) {
      try {
        if (!this.#giveUp()) this.#step();
      } catch (error) {
        for (const wait of this.#waits) wait.reject(error);
      }
      await lull();
    }
    this.#passing = false;
  }

  #giveUp(): boolean {
    for (const wait of this.#waits) {
      const reason = wait.needs.hopeless?.(this.now() - wait.since);
      if (!reason) continue;
      wait.reject(reason);
      return true;
    }
    return false;
  }

  /** Goes on to the next frame or timer. In one instant the frame is first. */
  #step(): void {
    this.#now = Math.min(this.#frameAt, this.#timers[0]?.at ?? Infinity);
    this.#world.advance(this.#now);
    if (this.#now < this.#frameAt) {
      this.#timers.shift()?.ring();
      return;
    }
    this.#frameAt += frameLength;
    if ([...this.#waits].some(({ needs }) => needs.frames())) this.#world.frame();
    else this.#world.skipFrame();
  }
}
