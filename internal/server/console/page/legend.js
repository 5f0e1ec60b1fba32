// What the map's colours stand for, and what it leaves out.

import { byId, keyed, make, palette, swatch, tint, write } from "./dom.js";
import { count, isolated } from "./format.js";

/**
 * @import { Sketch } from "./api.js"
 * @import { Life } from "./room.js"
 * @typedef {{key: string, colour: string, label: string, n: number}} Item
 */

/** So many kinds or owners are named, the most numerous first. */
const MOST_ITEMS = 12;

/**
 * @param {Life} life
 * @returns {(sketch: Sketch, byOwner: boolean) => void}
 */
export function legend(life) {
  const show = keyed(byId("legend"), (/** @type {Item} */ item) => item.key, first => {
    const [dot, text] = [swatch(first.colour), make("span")];
    return [make("span", "tag", dot, text), ({ colour, label }) => {
      tint(dot, colour);
      write(text, label);
    }];
  });
  return (sketch, byOwner) => {
    const items = (byOwner ? owners(sketch, life) : kinds(sketch, life)).sort((a, b) => b.n - a.n);
    show(items.slice(0, MOST_ITEMS));
    const down = new Set(life.kinds.flatMap((kind, i) => sketch.kinds[i] ? kind.plane[1] ?? [] : []));
    write(byId("map-note"), [
      items.length > MOST_ITEMS && `And ${count(items.length - MOST_ITEMS)} more.`,
      sketch.dots.length < sketch.within && `${count(sketch.dots.length)} of ${count(sketch.within)} drawn; zoom in for all.`,
      sketch.hidden > 0 && `${count(sketch.hidden)} private, not drawn.`,
      down.size > 0 && `X across, ${[...down].join(" or ")} down`,
    ].filter(Boolean).join(" "));
  };
}

/**
 * @param {Sketch} sketch
 * @param {Life} life
 * @returns {Item[]} of the whole zone
 */
function kinds(sketch, life) {
  return life.kinds.flatMap(({ name, plane }, i) => {
    const n = sketch.kinds[i] ?? 0;
    return n > 0 ? { key: `kind ${i}`, colour: palette(i), label: `${isolated(name)} ${count(n)}${plane ? "" : ", no position"}`, n } : [];
  });
}

/**
 * @param {Sketch} sketch
 * @param {Life} life
 * @returns {Item[]} of what is drawn
 */
function owners({ dots }, { people }) {
  return Array.from(Map.groupBy(dots, ([, , owner]) => owner), ([id, { length: n }]) =>
    ({ key: `owner ${id}`, colour: people.colour(id), label: `${people.name(id)} ${count(n)}`, n }));
}
