// The list of rooms, and the table of games that comes with it.

import { get, poll } from "./api.js";
import { byId, keyed, make, name, numberCells, options, typed, write } from "./dom.js";
import { count, millis, plain, rate } from "./format.js";

/** @import { Game, Listing } from "./api.js" */

/**
 * @param {AbortSignal} signal
 * @returns {() => void} a function that brings the list up to date
 */
export function showList(signal) {
  const [filter, game, order] = [typed("filter", HTMLInputElement), typed("game", HTMLSelectElement), typed("order", HTMLSelectElement)];
  const showChoices = options(game);
  const showGames = keyed(byId("games"), (/** @type {Game} */ g) => g.name, gameRow);
  const showGroups = keyed(byId("rooms"), (/** @type {[string, Listing[]]} */ [title]) => title, group);
  const refresh = poll(1000, signal, async () => {
    const { games, rooms, matched } = await get("rooms", signal, "", { filter: filter.value, game: game.value, order: order.value });
    // The chosen game stays a choice while it has no rooms.
    const names = new Set([...games.map(g => g.name), game.value].filter(Boolean).sort());
    showChoices([["", "All games"], ...Array.from(names, n => /** @type {[string, string]} */ ([n, plain(n)]))]);
    showGames(games);
    showGroups([...Map.groupBy(rooms, r => r.game)]);
    // The list is one stop for Tab.
    const links = [...byId("rooms").querySelectorAll("a")];
    const stop = links.find(a => a === document.activeElement) ?? links.find(a => a.ariaCurrent) ?? links[0];
    for (const a of links) a.tabIndex = a === stop ? 0 : -1;
    write(byId("matched"), matched > rooms.length ? `The first ${rooms.length} of ${count(matched)}. Filter to find others.` : matched ? "" : "No rooms.");
  });
  filter.oninput = game.onchange = order.onchange = refresh;

  // Arrow keys lead from the filter down the list.
  filter.onkeydown = byId("rooms").onkeydown = event => {
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (step) {
      const stops = [filter, ...byId("rooms").querySelectorAll("a")];
      stops[stops.findIndex(stop => stop === event.target) + step]?.focus();
      event.preventDefault();
    }
  };
  return refresh;
}

/**
 * @param {Game} game
 * @returns {[HTMLElement, (game: Game) => void]}
 */
function gameRow(game) {
  const [cells, fill] = numberCells(4);
  return [make("tr", "", make("td", "", name(game.name)), ...cells), g => { fill(count(g.rooms), count(g.members), rate(g.in), rate(g.out)); }];
}

/**
 * @param {[string, Listing[]]} group
 * @returns {[HTMLElement, (group: [string, Listing[]]) => void]}
 */
function group([game]) {
  const list = make("div");
  const show = keyed(list, (/** @type {Listing} */ r) => r.ref, link);
  return [make("section", "", make("h2", "", name(game)), list), ([, rooms]) => { show(rooms); }];
}

/**
 * @param {Listing} room
 * @returns {[HTMLElement, (room: Listing) => void]}
 */
function link(room) {
  const [seats, about, traffic] = [make("span"), make("span", "note"), make("span", "note")];
  const a = Object.assign(make("a", "", name(room.name), seats, about, traffic), { href: `#${room.ref}` });
  return [a, r => {
    a.ariaCurrent = location.hash.slice(1) === r.ref ? "page" : null;
    write(seats, `${r.members}/${r.seats}`);
    write(about, `${r.mode} · ${millis(r.rtt)}`);
    write(traffic, rate(r.out));
  }];
}
