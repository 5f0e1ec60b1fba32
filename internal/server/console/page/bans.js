// The table of bans.

import { lift } from "./actions.js";
import { bind } from "./address.js";
import { get, poll } from "./api.js";
import { byId, make, name, typed, write } from "./dom.js";
import { count, duration, plain } from "./format.js";
import { steady } from "./steady.js";

/** @import { Ban } from "./api.js" */

/** Each look reads every ban from the store. In milliseconds. */
const PERIOD = 10_000;

/** @param {AbortSignal} signal */
export function showBans(signal) {
  const filter = typed("ban-filter", HTMLInputElement);
  let lifts = 0;
  // A later ban of the same player has the same ref.
  const showRows = steady(byId("bans"), (/** @type {Ban} */ b) => JSON.stringify([b.ref, b.name, b.reason]), ban => {
    const [left, button] = [make("td", "n"), make("button", "danger", "Lift…")];
    button.onclick = () => {
      lift(ban, () => {
        lifts++;
        refresh();
      });
    };
    button.ariaLabel = `Lift the ban of ${plain(ban.name || ban.subject)}`;
    const from = make("td", "", name(ban.game), ...ban.gameWide ? [] : [make("span", "dim", " / "), name(ban.room)]);
    const texts = [ban.name, ban.subject, ban.reason].map(text => make("td", "", name(text)));
    return [make("tr", "", from, ...texts, left, make("td", "act", button)), b => { write(left, duration(b.left)); }];
  });
  bind(filter, "find", () => { refresh(); });
  const refresh = poll(PERIOD, signal, async () => {
    const view = `${lifts} ${filter.value}`;
    const { bans, matched, problem } = await get("bans", signal, "", { filter: filter.value });
    showRows(bans, view);
    write(byId("bans-note"), plain(problem) || (matched > bans.length ? `The newest ${bans.length} of ${count(matched)}` : ""));
  });
}
