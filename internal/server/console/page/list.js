// The list of rooms, and the table of games that comes with it.

import { bind, linkTo, recall, shownRef } from "./address.js";
import { get, poll } from "./api.js";
import { byId, make, name, numberCells, options, typed, write } from "./dom.js";
import { count, millis, plain, rate } from "./format.js";
import { steady } from "./steady.js";

/** @import { Game, Listing } from "./api.js" */

/**
 * @param {AbortSignal} signal
 * @returns {() => void} a function to call when the address has changed
 */
export function showList(signal) {
  const [filter, game, order] = [typed("filter", HTMLInputElement), typed("game", HTMLSelectElement), typed("order", HTMLSelectElement)];
  const showChoices = options(game);
  const showGames = steady(byId("games"), (/** @type {Game} */ g) => g.key, gameRow);
  const showRooms = steady(byId("rooms"), (/** @type {Listing} */ r) => r.ref, link);
  let refresh = () => { /* it is not yet polled */ };

  function changed() {
    typed("home", HTMLAnchorElement).href = typed("back", HTMLAnchorElement).href = linkTo("");
    typed("stored-link", HTMLAnchorElement).href = linkTo("page=stored");
    refresh();
  }

  function followAddress() {
    bind(filter, "filter", changed);
    bind(game, "only", changed);
    bind(order, "order", changed);
    changed();
  }

  followAddress();
  refresh = poll(1000, signal, async () => {
    const wanted = { filter: filter.value, game: recall("only"), order: order.value };
    const { games, rooms, matched } = await get("rooms", signal, "", wanted);
    showChoices([["", "All games"], ...games.map(g => /** @type {[string, string]} */ ([g.key, plain(g.name)]))], recall("only"));
    showGames(games);
    showRooms(rooms, JSON.stringify(wanted));
    // The list is one stop for Tab.
    const links = [...byId("rooms").querySelectorAll("a")];
    const stop = links.find(a => a === document.activeElement) ?? links.find(a => a.ariaCurrent) ?? links[0];
    for (const a of links) a.tabIndex = a === stop ? 0 : -1;
    const none = games.length > 0 ? "No open room matches." : "No room is open.";
    write(byId("matched"), matched > rooms.length ? `The first ${rooms.length} of ${count(matched)}. Filter to find others.` : matched ? "" : none);
  });

  // Arrow keys lead from the filter down the list.
  filter.onkeydown = byId("rooms").onkeydown = event => {
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (step) {
      const stops = [filter, ...byId("rooms").querySelectorAll("a")];
      stops[stops.findIndex(stop => stop === event.target) + step]?.focus();
      event.preventDefault();
    }
  };
  return followAddress;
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
 * @param {Listing} room
 * @returns {[HTMLElement, (room: Listing) => void]}
 */
function link(room) {
  const [seats, about, traffic] = [make("span"), make("span", "note"), make("span", "note")];
  const a = make("a", "", name(room.name), seats, make("span", "note game", name(room.game)), about, traffic);
  return [a, r => {
    a.href = linkTo(r.ref);
    a.ariaCurrent = shownRef() === r.ref ? "page" : null;
    write(seats, `${r.members}/${r.seats}`);
    write(about, `${r.mode} · ${millis(r.rtt)}`);
    write(traffic, rate(r.out));
  }];
}
