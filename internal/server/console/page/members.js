// The table of a room's members.

import { kick } from "./actions.js";
import { bind } from "./address.js";
import { byId, make, name, numberCells, swatch, tags, typed, write } from "./dom.js";
import { brief, count, memberName, millis, pathName, plain, rate, zoneName } from "./format.js";
import { steady } from "./steady.js";

/** @import { Member, Room } from "./api.js" */

/** A full hub has 2,000 members. The filter finds those beyond these. */
const MOST_ROWS = 100;

/**
 * @param {import("./people.js").People} people
 * @returns {(room: Room) => void}
 */
export function members(people) {
  const filter = typed("member-filter", HTMLInputElement);
  /** @type {Room | undefined} */
  let room;

  const showRows = steady(byId("members"), (/** @type {Member} */ m) => m.id, first => {
    let [member, clock] = [first, room?.clock ?? 0];
    let traffic = ["", ""];
    const [who, flags, subject, zone, path] = [make("span"), make("span", "tags"), make("td", "unlabelled"), make("td", "unlabelled"), make("td")];
    const [showFlags, [cells, fill], button] = [tags(flags), numberCells(4), make("button", "danger", "Kick…")];
    button.onclick = () => { if (room) kick(room, member); };
    const identity = make("td", "", swatch(people.colour(first.id)), who, flags);
    return [make("tr", "", identity, subject, zone, path, ...cells, make("td", "act", button)), m => {
      // The counts are those of one connection, so they start again with the next.
      const elapsed = (room?.clock ?? 0) - clock;
      if (elapsed > 0) traffic = [m.bytesIn - member.bytesIn, m.bytesOut - member.bytesOut].map(n => rate(Math.max(n, 0) / elapsed));
      if (m === first || m.name !== member.name) who.replaceChildren(name(memberName(m)), make("span", "dim", m.name && ` #${m.id}`));
      if (m === first || m.subject !== member.subject) subject.replaceChildren(name(m.subject));
      [member, clock] = [m, clock + elapsed];
      button.ariaLabel = `Kick ${plain(memberName(m))}`;
      showFlags([m.master && "master", m.away && "away", m.idle && "idle"]);
      write(zone, zoneName(m.zone));
      write(path, pathName(m.path));
      fill(m.rtt ? millis(m.rtt) : "–", `${brief(100 * m.loss)}%`, ...traffic);
    }];
  });

  function show() {
    const wanted = filter.value.toLowerCase();
    const found = (room?.members ?? []).filter(m => `${m.name} #${m.id}\n${m.subject}`.toLowerCase().includes(wanted));
    showRows(found.slice(0, MOST_ROWS), wanted);
    write(byId("members-note"), found.length > MOST_ROWS ? `The first ${MOST_ROWS} of ${count(found.length)}` : "");
  }

  bind(filter, "member", show);
  return latest => {
    room = latest;
    show();
  };
}
