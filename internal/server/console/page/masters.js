// The tables of trusted masters: a room's zones, and the server's serving processes.

import { byId, keyed, make, name, numberCells, tags, write } from "./dom.js";
import { count, millis, zoneName } from "./format.js";

/** @import { Post, Process } from "./api.js" */

/** A room may have thousands of zones. Those without a master come first, and then the slowest. */
const MOST_ROWS = 100;

/** @returns {(posts: Post[]) => void} */
export function posts() {
  const showRows = keyed(byId("posts"), (/** @type {Post} */ p) => p.zone, first => {
    const [master, [cells, fill]] = [make("td"), numberCells(4)];
    return [make("tr", "", make("td", "", zoneName(first.zone)), master, ...cells), p => {
      write(master, p.master ? p.process || "coming back" : "no master");
      fill(count(p.members), count(p.entities), p.frame ? millis(p.frame) : "–", p.rtt ? millis(p.rtt) : "–");
    }];
  });
  return all => {
    const worst = all.toSorted((a, b) => Math.sign(a.master) - Math.sign(b.master) || b.frame - a.frame).slice(0, MOST_ROWS);
    showRows(worst.sort((a, b) => a.zone - b.zone));
    write(byId("posts-note"), all.length > MOST_ROWS ? `The ${MOST_ROWS} slowest of ${count(all.length)}` : "");
    byId("posts-card").hidden = all.length === 0;
  };
}

/** @returns {(processes: Process[]) => void} */
export function processes() {
  const showRows = keyed(byId("processes"), (/** @type {Process} */ p) => p.name, first => {
    const [flags, [cells, fill]] = [make("span", "tags"), numberCells(1)];
    const showFlags = tags(flags);
    const identity = [make("td", "", first.name, flags), make("td", "", name(first.game)), make("td", "", first.build), make("td", "", first.from)];
    return [make("tr", "", ...identity, ...cells), p => {
      showFlags([p.silent && "silent", p.full && "takes no more"]);
      fill(count(p.zones));
    }];
  });
  return all => {
    showRows(all);
    byId("processes-card").hidden = all.length === 0;
  };
}
