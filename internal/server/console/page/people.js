// What the parts of a room's page call its members, and in which colours they show them.

import { COLOURS, palette } from "./dom.js";
import { isolated, memberName } from "./format.js";

/** The names of so many who have left are kept, for what they sent. */
const MOST_FORMER = 1000;

export class People {
  /** @type {Map<number, string>} the least lately seen first */
  #names = new Map();
  /** @type {Map<number, number>} of those who are here */
  #colours = new Map();

  /** @param {import("./api.js").Room} room */
  update({ members, posts }) {
    const here = new Map(members.map(m => [m.id, memberName(m)]));
    for (const { master } of posts) {
      if (master) here.set(master, `master #${master}`);
    }
    for (const id of this.#colours.keys()) {
      if (!here.has(id)) this.#colours.delete(id);
    }
    // Two share a colour only when there are too few to go round.
    const uses = Array.from({ length: COLOURS }, (_, colour) => [...this.#colours.values()].filter(c => c === colour).length);
    for (const [id, name] of here) {
      this.#names.delete(id);
      this.#names.set(id, name);
      if (this.#colours.has(id)) continue;
      const least = Math.min(...uses);
      this.#colours.set(id, uses.indexOf(least));
      uses[uses.indexOf(least)] = least + 1;
    }
    for (const id of [...this.#names.keys()].slice(0, -here.size - MOST_FORMER)) this.#names.delete(id);
  }

  /** @param {number} id */
  name(id) {
    return isolated(this.#names.get(id) ?? (id ? `member ${id}` : "nobody"));
  }

  /** @param {number} id */
  colour(id) {
    const colour = this.#colours.get(id);
    return colour === undefined ? "--dim" : palette(colour);
  }
}
