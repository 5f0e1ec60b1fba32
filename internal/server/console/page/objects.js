// The table of a room's objects.

import { bind, recall, recallNumber, remember } from "./address.js";
import { poll } from "./api.js";
import { byId, make, name, options, typed, write } from "./dom.js";
import { count, plain, zoneName } from "./format.js";
import { steady } from "./steady.js";

/** @import { Item } from "./api.js" */

export const PRIVATE = "(private)";

/** @param {import("./room.js").Subject} subject */
export function showObjects({ life, signal, ask }) {
  const [type, previous, next] = [typed("object-type", HTMLSelectElement), typed("objects-previous", HTMLButtonElement), typed("objects-next", HTMLButtonElement)];
  const showTypes = options(type);
  const showRows = steady(byId("objects"), (/** @type {Item} */ o) => `${o.of} ${o.index} ${o.type}`, first => {
    const [owner, value] = [make("span", "route"), make("p", "value")];
    const head = make("div", "head", make("b", "", name(first.type), `[${first.index}]`), owner, make("span", "tag", first.reach));
    return [make("li", "", head, value), o => {
      write(owner, `of ${ownerOf(o, life.people)}`);
      write(value, valueOf(o));
    }];
  });

  /** @param {number} skip */
  function turnTo(skip) {
    remember("skip", skip > 0 ? skip : "");
    refresh();
  }

  const anew = () => { turnTo(0); };
  bind(type, "type", anew);
  bind(typed("object-index", HTMLInputElement), "index", anew);
  bind(typed("object-of", HTMLInputElement), "of", anew);
  const refresh = poll(1000, signal, async () => {
    const skip = recallNumber("skip", 31) ?? 0;
    const wanted = { type: recall("type"), index: recallNumber("index", 31) ?? "", of: recallNumber("of", 32) ?? "", skip };
    const { types, objects, matched, hidden, perPage } = await ask("objects", wanted);
    if (skip > 0 && skip >= matched) turnTo(0);
    showTypes([["", "All types"], ...types.map(t => /** @type {[string, string]} */ ([t.name, `${plain(t.name)} (${count(t.count)})`]))], recall("type"));
    showRows(objects, JSON.stringify(wanted));
    [previous.disabled, next.disabled] = [skip === 0, skip + perPage >= matched];
    previous.hidden = next.hidden = matched <= perPage;
    previous.onclick = () => { turnTo(skip - perPage); };
    next.onclick = () => { turnTo(skip + perPage); };
    const range = matched > perPage ? `${count(skip + 1)} to ${count(skip + objects.length)} of ${count(matched)}. ` : "";
    write(byId("objects-note"), range + (hidden > 0 ? `${count(hidden)} private ${hidden === 1 ? "object is" : "objects are"} hidden.` : ""));
    const none = types.length === 0 ? "This game defines no objects." : types.some(t => t.count > 0) ? "None to show." : "Every object is zero.";
    write(byId("objects-empty"), matched > 0 ? "" : none);
  });
}

/**
 * @param {Item} object
 * @param {import("./people.js").People} people
 */
export function ownerOf({ reach, of }, people) {
  return reach === "RoomWide" ? "the room" : reach === "PerZone" ? zoneName(of).toLowerCase() : people.name(of);
}

/** @param {Item} object */
export function valueOf({ hidden, value }) {
  return hidden ? PRIVATE : plain(value);
}
