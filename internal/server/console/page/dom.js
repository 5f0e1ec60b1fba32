// Builds and updates elements. Every string becomes a text node: nothing here, or anywhere, parses HTML.

import { count, plain } from "./format.js";

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} id */
export function byId(id) {
  return typed(id, HTMLElement);
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function typed(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return element;
}

/**
 * Leaves text that has not changed alone, so that it can be selected and copied.
 * @param {Node} node
 * @param {string} text
 */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/**
 * An element that shows a name from a game or a player.
 * @param {string} text
 */
export function name(text) {
  return make("span", "name", plain(text));
}

export const COLOURS = 8;

/**
 * The CSS variable of one of the colours.
 * @param {number} index
 */
export function palette(index) {
  return `--c${index % COLOURS}`;
}

/**
 * Sets the colour that an element's swatches, bars and lines take.
 * @template {ElementCSSInlineStyle} T
 * @param {T} element
 * @param {string} variable
 */
export function tint(element, variable) {
  element.style.setProperty("--colour", `var(${variable})`);
  return element;
}

/** @param {string} variable */
export function swatch(variable) {
  return tint(make("span", "swatch"), variable);
}

/**
 * Returns a function that makes an element's children match a list. A child lasts
 * as long as its key, so focus and clicks survive an update.
 * @template T
 * @param {HTMLElement} parent
 * @param {(item: T) => string | number} keyOf
 * @param {(item: T) => [HTMLElement, (item: T) => void]} create returns a child, and what updates it
 * @returns {(items: T[]) => void}
 */
export function keyed(parent, keyOf, create) {
  /** @type {Map<string | number, ReturnType<typeof create>>} */
  let children = new Map();
  parent.replaceChildren();
  return items => {
    const focused = document.activeElement;
    const old = children;
    children = new Map();
    for (const item of items) {
      const key = keyOf(item);
      const child = children.get(key) ?? old.get(key) ?? labelled(parent, create(item));
      child[1](item);
      children.set(key, child);
    }
    for (const [key, [element]] of old) {
      if (!children.has(key)) element.remove();
    }
    let place = parent.firstElementChild;
    for (const [element] of children.values()) {
      if (element === place) place = place.nextElementSibling;
      else parent.insertBefore(element, place);
    }
    if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  };
}

/**
 * Gives a table row's cells their columns' names, for when the table is too narrow to have columns.
 * @template {[HTMLElement, unknown]} C
 * @param {HTMLElement} parent
 * @param {C} child
 */
function labelled(parent, child) {
  parent.closest("table")?.querySelectorAll("th").forEach((th, i) => { child[0].children[i]?.setAttribute("data-label", th.textContent); });
  return child;
}

/**
 * Table cells for numbers, and a function that fills them.
 * @param {number} length
 * @returns {[HTMLElement[], (...texts: string[]) => void]}
 */
export function numberCells(length) {
  const cells = Array.from({ length }, () => make("td", "n"));
  return [cells, (...texts) => { cells.forEach((cell, i) => { write(cell, texts[i] ?? ""); }); }];
}

/** @typedef {[label: string, value: string]} Pair */

/**
 * Fills a dl with pairs.
 * @param {HTMLElement} list
 */
export function pairs(list) {
  return keyed(list, (/** @type {Pair} */ [label]) => label, ([label]) => {
    const value = make("dd");
    return [make("div", "", make("dt", "", label), value), ([, text]) => { write(value, text); }];
  });
}

/**
 * Fills a dl with counts, the greatest first.
 * @param {HTMLElement} list
 * @returns {(counts: import("./api.js").Counts | null) => void}
 */
export function tally(list) {
  const show = pairs(list);
  return counts => { show(Object.entries(counts ?? {}).sort((a, b) => b[1] - a[1]).map(([label, n]) => [label, count(n)])); };
}

/**
 * Fills an element with short labels.
 * @param {HTMLElement} parent
 * @returns {(labels: (string | false)[]) => void}
 */
export function tags(parent) {
  const show = keyed(parent, (/** @type {string} */ label) => label, label => [make("span", "tag", label), () => undefined]);
  return labels => { show(labels.filter(label => label !== false)); };
}

/**
 * Fills a select with pairs of a value and its label. What is chosen stays a choice, with a label of its own, while it is not among them.
 * @param {HTMLSelectElement} select
 * @returns {(choices: [string, string][], chosen: string, label?: string) => void}
 */
export function options(select) {
  const show = keyed(select, (/** @type {[string, string]} */ [value]) => value, ([value]) => {
    const option = new Option("", value);
    return [option, ([, label]) => { write(option, label); }];
  });
  return (choices, chosen, label = plain(chosen)) => {
    show(choices.some(([value]) => value === chosen) ? choices : [...choices, [chosen, label]]);
    if (select.value !== chosen) select.value = chosen;
  };
}
