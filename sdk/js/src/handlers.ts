/** Removes the handler that it was returned for. */
export type Remove = () => void;

/** @internal Is told how handlers end. */
export interface Watcher {
  readonly thrown: unknown[];
  watch(returned: unknown): void;
}

/** @internal Handlers run in the order added. One may add or remove others while it runs. */
export class Handlers<Args extends unknown[]> {
  #list: { f(...args: Args): unknown; removed: boolean }[] = [];

  get empty(): boolean {
    return this.#list.length === 0;
  }

  add(f: (...args: Args) => void): Remove {
    if (typeof f !== "function") throw new TypeError(`warren: a handler must be a function, not ${typeof f}`);
    const handler = { f, removed: false };
    this.#list = [...this.#list, handler];
    return () => {
      handler.removed = true;
      this.#list = this.#list.filter((other) => other !== handler);
    };
  }

  /** Each handler gets arguments of its own. If one throws, the rest still run. */
  run(watcher: Watcher, args: () => Args): void {
    for (const handler of this.#list) {
      try {
        if (!handler.removed) watcher.watch(handler.f(...args()));
      } catch (error) {
        watcher.thrown.push(error);
      }
    }
  }
}
