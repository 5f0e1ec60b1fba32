// Where a room's bytes go. Asking for them is what makes the server count them.

import { poll } from "./api.js";
import { byId, make, numberCells, palette, swatch, tint, write } from "./dom.js";
import { brief, duration, plain, rate } from "./format.js";
import { steady } from "./steady.js";

/**
 * @import { Bill, Flow, Kind } from "./api.js"
 * @typedef {{key: string, label: string, style: string, colour: string, bytes: Flow, records?: Flow, note?: string}} Line
 */

/** @param {import("./room.js").Subject} subject */
export function showBytes({ life: { kinds, room }, signal, ask }) {
  byId("mesh-note").hidden = room.mode !== "mesh";
  /** @type {Bill} */
  let bill;
  const show = steady(byId("bytes"), (/** @type {Line} */ line) => line.key, ({ label, style, colour, note }) => {
    const [[cells, fill], share] = [numberCells(3), make("div", "share")];
    const title = make("td", "", style.includes("field") ? "" : swatch(colour), plain(label), make("span", "dim", note ? ` ${note}` : ""));
    return [tint(make("tr", style, title, ...cells, make("td", "", share)), colour), ({ bytes, records }) => {
      const part = 100 * both(bytes) / Math.max(both(bill.total), 1);
      fill(rate(bytes.in / bill.seconds), rate(bytes.out / bill.seconds), records ? brief(8 * both(bytes) / both(records)) : "");
      share.style.setProperty("--share", `${Math.min(part, 100)}%`);
      share.title = `${brief(part)}% of the room’s traffic`;
    }];
  });
  poll(1000, signal, async () => {
    bill = await ask("bytes");
    const ready = bill.seconds >= 0.5;
    write(byId("bytes-span"), ready ? `mean of the last ${duration(bill.seconds)}` : "measuring…");
    show(ready ? linesOf(bill, kinds) : []);
  });
}

/** @param {Flow} flow */
function both(flow) {
  return flow.in + flow.out;
}

/**
 * @param {Bill} bill
 * @param {Kind[]} kinds
 */
function linesOf({ types, total, relayed }, kinds) {
  /** @type {Line[]} */
  const lines = [];
  const rest = { in: total.in - relayed, out: total.out - relayed };
  for (const { name, event, bytes, records, fields, framing } of types) {
    const key = `${event ? "event" : "kind"} ${name}`;
    const colour = event ? "--text" : palette(Math.max(0, kinds.findIndex(k => k.name === name)));
    lines.push({ key, label: name, note: event ? "event" : "", style: "type", colour, bytes, records });
    for (const field of fields) {
      lines.push({ key: `${key}\n${field.name}`, label: field.name || "value", style: "field", colour, bytes: field.bytes, records });
    }
    lines.push({ key: `${key}\n\n`, label: "framing", style: "field aside", colour, bytes: framing, records });
    rest.in -= bytes.in;
    rest.out -= bytes.out;
  }
  if (relayed > 0) {
    lines.push({ key: "relayed", label: "Relayed, unread", style: "aside", colour: "--dim", bytes: { in: relayed, out: relayed } });
  }
  const bytes = { in: Math.max(rest.in, 0), out: Math.max(rest.out, 0) };
  return [...lines, { key: "rest", label: "Headers and the rest", style: "aside", colour: "--dim", bytes }];
}
