// The fields of the entity that is selected on the map.

import { Absent, poll } from "./api.js";
import { byId, pairs, write } from "./dom.js";
import { count, plain, zoneName } from "./format.js";

/**
 * @param {import("./room.js").Subject} subject
 * @returns {(id: number) => void} a function that selects an entity, or with 0 none
 */
export function showEntity({ life, signal, ask }) {
  const [panel, title, note, show] = [byId("entity"), byId("entity-title"), byId("entity-note"), pairs(byId("entity-fields"))];
  let selection = new AbortController();
  panel.hidden = true;

  /**
   * @param {number} id
   * @param {AbortSignal} until
   */
  async function refresh(id, until) {
    const e = await ask("entity", { id }, until);
    const kind = life.kinds[e.kind];
    /** @type {(import("./dom.js").Pair | false)[]} */
    const lines = [
      ["ID", String(id)], ["Owned by", life.people.name(e.owner)], ["Control", kind?.control ?? ""], ["In", zoneName(e.zone)],
      e.handovers > 0 && ["Handovers", count(e.handovers)], e.leader > 0 && ["Follows", String(e.leader)],
      e.audience !== null && ["Shown to", e.audience.map(member => life.people.name(member)).join(", ") || "nobody else"],
      ...e.fields.map(f => /** @type {import("./dom.js").Pair} */ ([`.${plain(f.name)}`, f.value])),
      e.omitted > 0 && ["More fields", count(e.omitted)],
    ];
    write(title, plain(kind?.name ?? ""));
    write(note, e.hidden ? "Its private values are hidden." : "");
    show(lines.filter(line => line !== false));
  }

  /**
   * It is asked for again, since an entity may come back: with its owner after a restart, or with its zone.
   * @param {number} id
   */
  function showAbsent(id) {
    write(title, "Not on the server");
    write(note, life.room.recovering ? "The server has restarted, and not every owner is back with its entities." : "It has been despawned, or has left with its owner or its zone.");
    show([["ID", String(id)]]);
  }

  return id => {
    selection.abort();
    selection = new AbortController();
    if (id === 0) {
      panel.hidden = true;
      return;
    }
    const until = AbortSignal.any([signal, selection.signal]);
    let absent = false;
    poll(() => absent ? 1000 : 250, until, async () => {
      try {
        await refresh(id, until);
        absent = false;
      } catch (error) {
        if (!(error instanceof Absent)) throw error;
        absent = true;
        showAbsent(id);
      }
      panel.hidden = false;
    });
  };
}
