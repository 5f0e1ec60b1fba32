// Keeps rows from moving under the pointer.

import { keyed } from "./dom.js";

/** A finger leaves between a scroll and a tap, so it holds a list for so many milliseconds more. */
const AFTER_TOUCH = 3000;

/**
 * @param {HTMLElement} list
 * @returns {() => boolean} whether the pointer is on it
 */
export function held(list) {
  let until = 0;
  list.onpointermove = list.onpointerdown = () => { until = Infinity; };
  list.onpointerleave = event => { until = performance.now() + (event.pointerType === "mouse" ? 0 : AFTER_TOUCH); };
  return () => performance.now() < until;
}

/**
 * Is keyed, but while the list is held, new rows come last and those that have gone stay, greyed out.
 * Another view, such as another filter, is shown at once.
 * @template T
 * @param {HTMLElement} parent
 * @param {(item: T) => string | number} keyOf
 * @param {(item: T) => [HTMLElement, (item: T) => void]} create
 * @returns {(items: T[], view?: string) => void}
 */
export function steady(parent, keyOf, create) {
  /** @typedef {{item: T, gone: boolean}} Row */
  const isHeld = held(parent);
  const show = keyed(parent, (/** @type {Row} */ row) => keyOf(row.item), first => {
    const [element, update] = create(first.item);
    return [element, ({ item, gone }) => {
      element.classList.toggle("gone", gone);
      if (!gone) update(item);
    }];
  });
  /** @type {Map<string | number, Row>} */
  const rows = new Map();
  let lastView = "";
  return (items, view = "") => {
    // A pointer that is left lying on a changing list must not make it grow for ever.
    if (!isHeld() || view !== lastView || rows.size > items.length + 200) rows.clear();
    lastView = view;
    for (const row of rows.values()) row.gone = true;
    for (const item of items) rows.set(keyOf(item), { item, gone: false });
    show([...rows.values()]);
  };
}
