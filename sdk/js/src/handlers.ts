/** Removes the handler that it was returned for. */
export type Remove = () => void;

/** @internal Handlers run in the order added. One may add or remove others while it runs. */
export class Handlers<Args extends unknown[]> {
  #list: { f(...args: Args): void; removed: boolean }[] = [];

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

  /** Each handler gets arguments of its own. What one throws is added to thrown, and the rest still run. */
  run(thrown: unknown[], args: () => Args): void {
    for (const handler of this.#list) {
      try {
        if (!handler.removed) handler.f(...args());
      } catch (error) {
        thrown.push(error);
      }
    }
  }
}
