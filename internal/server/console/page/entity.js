// The fields of the entity that is selected on the map.

import { Absent, get, poll } from "./api.js";
import { byId, pairs, write } from "./dom.js";
import { count, memberName, plain } from "./format.js";

/**
 * @param {import("./room.js").Subject} subject
 * @returns {(id: number) => void} a function that selects an entity, or with 0 none
 */
export function showEntity(subject) {
  const [panel, title, show] = [byId("entity"), byId("entity-title"), pairs(byId("entity-fields"))];
  let selection = new AbortController();
  panel.hidden = true;

  /**
   * @param {number} id
   * @param {AbortSignal} signal
   */
  async function refresh(id, signal) {
    const e = await get("entity", signal, subject.ref, { id });
    const [kind, owner] = [subject.kinds[e.kind], subject.room.members.find(m => m.id === e.owner)];
    const mastered = e.owner > 0 && subject.room.posts.some(p => p.master === e.owner);
    /** @type {(import("./dom.js").Pair | false)[]} */
    const lines = [
      ["ID", String(id)], ["Owned by", owner ? plain(memberName(owner)) : mastered ? "the zone’s master" : "nobody"], ["Control", kind?.control ?? ""],
      e.handovers > 0 && ["Handovers", count(e.handovers)], e.leader > 0 && ["Follows", String(e.leader)],
      ...e.fields.map(f => /** @type {import("./dom.js").Pair} */ ([`.${f.name}`, f.value])),
      e.omitted > 0 && ["More fields", count(e.omitted)],
    ];
    write(title, plain(kind?.name ?? ""));
    show(lines.filter(line => line !== false));
    panel.hidden = false;
  }

  return id => {
    selection.abort();
    selection = new AbortController();
    if (id === 0) {
      panel.hidden = true;
      return;
    }
    const signal = AbortSignal.any([subject.signal, selection.signal]);
    poll(250, signal, () => refresh(id, signal).catch((/** @type {unknown} */ error) => {
      if (!(error instanceof Absent)) throw error;
      write(title, "This entity is gone");
      selection.abort();
    }));
  };
}
