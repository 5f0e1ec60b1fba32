// Line charts of a room's or the server's history.

import { make, palette, swatch, tint, write } from "./dom.js";
import { count, duration, millis, rate } from "./format.js";

/**
 * @import { History, Point } from "./api.js"
 * @typedef {{title: string, format: (n: number) => string, lines: [label: string, field: keyof Point, colour: number][]}} Chart the first line is filled
 */

/** @type {Chart[]} */
export const ROOM_CHARTS = [
  { title: "Traffic", format: rate, lines: [["out", "out", 0], ["in", "in", 2]] },
  { title: "Round trip", format: millis, lines: [["mean", "rtt", 0], ["worst", "worstRTT", 1]] },
  { title: "Members", format: count, lines: [["", "members", 3]] },
];

/** @type {Chart[]} */
export const SERVER_CHARTS = [...ROOM_CHARTS, { title: "Tick lateness", format: millis, lines: [["worst", "late", 4]] }];

/** A young chart spans this many points, and grows from there. */
const FEWEST_SLOTS = 30;

/**
 * @param {HTMLElement} parent
 * @param {Chart[]} list
 * @returns {(history: History) => void}
 */
export function charts(parent, list) {
  parent.replaceChildren();
  const all = list.map(c => chart(parent, c));
  return history => { for (const show of all) show(history); };
}

/**
 * @template {"svg" | "path"} T
 * @param {T} tag
 * @param {Record<string, string>} attributes
 */
function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * The round number that an axis ends at.
 * @param {number} most
 */
function ceiling(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return unit * ([1, 2, 3, 4, 6, 8].find(step => step * unit > most) ?? 10);
}

/**
 * @param {HTMLElement} parent
 * @param {Chart} chart
 */
function chart(parent, { title, format, lines }) {
  const plot = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" });
  const head = make("div", "bar", make("h2", "", title));
  const area = plot.appendChild(tint(svg("path", { class: "area" }), palette(lines[0]?.[2] ?? 0)));
  const parts = lines.map(([label, field, colour]) => {
    const [line, value] = [svg("path", { class: "line" }), make("span")];
    plot.append(tint(line, palette(colour)));
    head.append(make("span", "", swatch(palette(colour)), make("span", "dim", `${label} `), value));
    return { field, line, value };
  });
  const [cursor, when, scale] = [svg("path", { class: "cursor" }), make("span"), make("span")];
  plot.append(cursor);
  parent.append(make("section", "card chart", head, plot, make("div", "axis note", when, scale)));

  /** @type {History} */
  let history = { step: 1, slots: 0, points: [] };
  /** @type {number | undefined} how far across the pointer is */
  let pointer;

  function draw() {
    const { points, step } = history;
    const last = points.length - 1;
    const span = Math.max(last, FEWEST_SLOTS);
    const xOf = (/** @type {number} */ i) => 1 - (last - i) / span;
    const top = ceiling(Math.max(...points.flatMap(p => parts.map(({ field }) => p[field] ?? 0))));
    const at = pointer === undefined ? last : Math.max(0, Math.min(last, last - Math.round((1 - pointer) * span)));
    for (const { field, line, value } of parts) {
      const path = points.map((p, i) => `${i ? "L" : "M"}${xOf(i).toFixed(4)} ${(1 - (p[field] ?? 0) / top).toFixed(4)}`).join("");
      line.setAttribute("d", path);
      if (line === parts[0]?.line) area.setAttribute("d", path && `${path}V1H${xOf(0)}Z`);
      write(value, last < 0 ? "–" : format(points[at]?.[field] ?? 0));
    }
    cursor.setAttribute("d", pointer === undefined ? "" : `M${xOf(at)} 0V1`);
    write(when, pointer === undefined ? `last ${duration(span * step)}` : `${duration((last - at) * step)} ago`);
    write(scale, `0 to ${format(top)}`);
  }

  plot.addEventListener("pointermove", event => {
    const box = plot.getBoundingClientRect();
    pointer = (event.clientX - box.left) / box.width;
    draw();
  });
  plot.addEventListener("pointerleave", () => {
    pointer = undefined;
    draw();
  });
  return (/** @type {History} */ latest) => {
    history = latest;
    draw();
  };
}
