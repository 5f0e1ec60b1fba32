// The header's figures and the overview.

import { Unreachable, get, poll } from "./api.js";
import { SERVER_CHARTS, charts } from "./chart.js";
import { byId, pairs, tally, write } from "./dom.js";
import { bytes, count, duration, pathName } from "./format.js";
import { processes } from "./masters.js";

const LOST = "The server does not answer. What is shown is out of date.";

/** @param {AbortSignal} signal */
export function showServer(signal) {
  const [status, showVitals, showCharts] = [byId("status"), pairs(byId("vitals")), charts(byId("server-charts"), SERVER_CHARTS)];
  const [showPaths, showRefusals, showDrops] = [tally(byId("paths")), tally(byId("refusals")), tally(byId("drops"))];
  const showProcesses = processes();
  poll(1000, signal, async () => {
    const s = await get("server", signal).catch((/** @type {unknown} */ error) => {
      if (error instanceof Unreachable) write(status, LOST);
      throw error;
    });
    if (status.textContent === LOST) write(status, "");
    showVitals([
      ["Rooms", count(s.rooms)], ["Members", count(s.members)],
      ...s.masters ? [/** @type {import("./dom.js").Pair} */ (["Masters", count(s.masters)])] : [],
      ["Connections", count(s.connections)], ["Entities", count(s.entities)], ["Stored", bytes(s.stored)], ["Up", duration(s.uptime)],
    ]);
    showCharts(s.chart);
    showPaths(Object.fromEntries(Object.entries(s.paths).map(([path, n]) => [pathName(path), n])));
    showProcesses(s.processes);
    showRefusals(s.refusals);
    showDrops(s.drops);
  });
}
