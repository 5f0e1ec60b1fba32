// The rooms in the store, hosted or not.

import { deleteRoom } from "./actions.js";
import { bind } from "./address.js";
import { get, poll } from "./api.js";
import { byId, make, name, numberCells, typed, write } from "./dom.js";
import { bytes, count, duration, plain, some } from "./format.js";
import { steady } from "./steady.js";

/** @import { Stored } from "./api.js" */

/** Each look reads every room's row in the store. In milliseconds. */
const PERIOD = 5000;

/** @param {AbortSignal} signal */
export function showStored(signal) {
  const filter = typed("stored-filter", HTMLInputElement);
  let deletions = 0;
  const showRows = steady(byId("stored"), (/** @type {Stored} */ r) => r.ref, first => {
    const [playing, [cells, fill], button] = [make("td"), numberCells(2), make("button", "danger", "Delete…")];
    button.ariaLabel = `Delete ${plain(first.name)}`;
    return [make("tr", "", make("td", "", name(first.name)), make("td", "", name(first.game)), playing, ...cells, make("td", "act", button)), room => {
      button.onclick = () => {
        deleteRoom(room, () => {
          deletions++;
          refresh();
        });
      };
      write(playing, room.members > 0 ? some(room.playing, room.members) : room.occupied ? "Seats are taken, but it is not hosted here" : "Nobody");
      playing.classList.toggle("dim", !room.occupied);
      fill(bytes(room.size), room.age < 0 ? "–" : `${duration(room.age)} ago`);
    }];
  });
  bind(filter, "find", () => { refresh(); });
  const refresh = poll(PERIOD, signal, async () => {
    const view = `${deletions} ${filter.value}`;
    const { rooms, matched, problem } = await get("stored", signal, "", { filter: filter.value });
    showRows(rooms, view);
    const none = filter.value ? "No stored room matches." : "No room is stored.";
    write(byId("stored-note"), plain(problem) || (matched > rooms.length ? `The first ${rooms.length} of ${count(matched)}. Filter to find others.` : matched ? "" : none));
  });
}
