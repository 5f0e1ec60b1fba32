// One room's page.

import { closeRoom, deleteRoom, reveal, targetOf } from "./actions.js";
import { recall } from "./address.js";
import { Absent, get, poll } from "./api.js";
import { showArrivals } from "./arrivals.js";
import { showBytes } from "./bytes.js";
import { Camera } from "./camera.js";
import { ROOM_CHARTS, charts } from "./chart.js";
import { byId, tags, tally, write } from "./dom.js";
import { duration, plain } from "./format.js";
import { showMap } from "./map.js";
import { posts } from "./masters.js";
import { members } from "./members.js";
import { showObjects } from "./objects.js";
import { People } from "./people.js";

/**
 * @import { Kind, Params, Pass, Replies, Room } from "./api.js"
 * @typedef {{room: Room, kinds: Kind[], people: People, camera: Camera, showMembers: (room: Room) => void}} Life
 *   what is known of a room until it ends or starts again
 * @typedef {<R extends keyof Replies>(route: R, params?: Params, until?: AbortSignal) => Promise<Replies[R]>} Ask
 * @typedef {{life: Life, signal: AbortSignal, ask: Ask}} Subject what the parts of the page are given
 */

/**
 * @param {string} ref
 * @param {AbortSignal} signal
 */
export function showRoom(ref, signal) {
  const [showFacts, showCharts, showDrops] = [tags(byId("room-facts")), charts(byId("room-charts"), ROOM_CHARTS), tally(byId("room-drops"))];
  const showPosts = posts();
  /** @type {Life | undefined} */
  let life;
  let parts = new AbortController();
  let revealed = false;

  /**
   * Starts the parts afresh, so that nothing stays on the page from another life or an ended pass.
   * @param {Life} of
   * @param {Pass} [pass]
   */
  function begin(of, pass) {
    parts.abort();
    parts = new AbortController();
    revealed = Boolean(pass);
    const until = AbortSignal.any([signal, parts.signal]);
    /** @type {Subject} */
    const subject = { life: of, signal: until, ask: (route, params, sooner = until) => get(route, sooner, ref, { ...params, life: of.room.life, pass: pass?.pass ?? "" }) };
    for (const show of [showMap, showBytes, showArrivals, showObjects]) show(subject);
    const hide = () => { if (!until.aborted) begin(of); };
    if (pass) setTimeout(hide, 1000 * pass.seconds);
    const button = byId("reveal");
    write(button, pass ? "Hide private values" : "Show private values…");
    button.ariaPressed = String(revealed);
    button.onclick = pass ? hide : () => { reveal(of.room, granted => { if (!until.aborted) begin(of, granted); }); };
  }

  showTitle({ game: recall("game"), name: recall("room") });
  showState("waiting");
  poll(1000, signal, async () => {
    try {
      const room = await get("room", signal, ref);
      if (life?.room.life !== room.life) {
        const [kinds, people] = [await get("kinds", signal, ref, { life: room.life }), new People()];
        life = { room, kinds, people, camera: new Camera(), showMembers: members(people) };
        showState("live");
        begin(life);
      }
      life.room = room;
      life.people.update(room);
      life.showMembers(room);
      showTitle(room);
      showFacts([
        room.mode, `${room.members.length} of ${room.seats} seats`, `${room.rate} ticks/s`, `${duration(room.clock)} old`, room.recovering && "recovering from a restart",
        room.trusted && "trusted", room.locked && "passphrase", !room.open && "closed to newcomers", ...room.labels.map(plain),
      ]);
      showCharts(room.chart);
      showPosts(room.posts);
      showDrops(room.drops);
      byId("close").onclick = () => { closeRoom(targetOf(room)); };
      byId("delete").onclick = () => { deleteRoom(targetOf(room)); };
    } catch (error) {
      if (!(error instanceof Absent)) throw error;
      parts.abort();
      // What last arrived may be why the game ended, so it stays.
      if (life || byId("room").dataset.state === "waiting") showState(life && !revealed ? "ended" : "absent");
      life = undefined;
      showFacts([]);
    }
  });
}

/** @param {"waiting" | "live" | "ended" | "absent"} state */
function showState(state) {
  byId("room").dataset.state = state;
}

/** @param {{game: string, name: string}} room */
function showTitle({ game, name }) {
  write(byId("room-game"), plain(game));
  write(byId("room-name"), plain(name));
  document.title = `${plain(name)} · Warren console`;
}
