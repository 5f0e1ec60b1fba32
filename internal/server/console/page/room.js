// One room's page.

import { closeRoom, deleteRoom } from "./actions.js";
import { Absent, get, poll } from "./api.js";
import { showBytes } from "./bytes.js";
import { ROOM_CHARTS, charts } from "./chart.js";
import { byId, tags, tally, write } from "./dom.js";
import { duration, plain } from "./format.js";
import { showMap } from "./map.js";
import { posts } from "./masters.js";
import { members } from "./members.js";

/**
 * What the parts of the page know of their room. It is kept up to date.
 * @typedef {{ref: string, signal: AbortSignal, kinds: import("./api.js").Kind[], room: import("./api.js").Room}} Subject
 */

/**
 * @param {string} ref
 * @param {AbortSignal} signal
 */
export function showRoom(ref, signal) {
  const names = new URLSearchParams(ref);
  const name = plain(names.get("room") ?? "");
  write(byId("room-game"), plain(names.get("game") ?? ""));
  write(byId("room-name"), name);
  document.title = `${name} · Warren console`;
  byId("close").onclick = () => { closeRoom(ref); };
  byId("delete").onclick = () => { deleteRoom(ref); };
  byId("live").hidden = byId("absent").hidden = true;

  const [showFacts, showCharts, showDrops] = [tags(byId("room-facts")), charts(byId("room-charts"), ROOM_CHARTS), tally(byId("room-drops"))];
  const [showMembers, showPosts] = [members(ref), posts()];
  /** @type {Subject | undefined} */
  let subject;
  let hosting = new AbortController();

  poll(1000, signal, async () => {
    try {
      const room = await get("room", signal, ref);
      if (!subject) {
        // A room that comes back may have other definitions.
        hosting = new AbortController();
        subject = { ref, room, kinds: await get("kinds", signal, ref), signal: AbortSignal.any([signal, hosting.signal]) };
        showMap(subject);
        showBytes(subject);
      }
      subject.room = room;
      showFacts([
        room.mode, `${room.members.length} of ${room.seats} seats`, `${room.rate} ticks/s`, `${duration(room.clock)} old`,
        room.trusted && "trusted", room.locked && "passphrase", !room.open && "closed to newcomers", ...room.labels.map(plain),
      ]);
      showCharts(room.chart);
      showPosts(room.posts);
      showMembers(room);
      showDrops(room.drops);
    } catch (error) {
      if (!(error instanceof Absent)) throw error;
      hosting.abort();
      subject = undefined;
      showFacts([]);
    }
    byId("live").hidden = byId("close").hidden = !subject;
    byId("absent").hidden = Boolean(subject);
  });
}
