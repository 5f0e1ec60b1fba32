// The header's figures and the overview.

import { Unreachable, get, poll } from "./api.js";
import { SERVER_CHARTS, charts } from "./chart.js";
import { byId, pairs, tally, write } from "./dom.js";
import { bytes, count, duration, pathName } from "./format.js";
import { processes } from "./masters.js";

/** A server that hangs is given so many milliseconds before the page says so. */
const PATIENCE = 2500;

/** @param {AbortSignal} signal */
export function showServer(signal) {
  const [showVitals, showCharts] = [pairs(byId("vitals")), charts(byId("server-charts"), SERVER_CHARTS)];
  const [showPaths, showRefusals, showDrops] = [tally(byId("paths")), tally(byId("refusals")), tally(byId("drops"))];
  const showProcesses = processes();
  let heard = new Date();
  const complain = (what = "The server does not answer.") => { write(byId("lost"), `${what} What is shown is from ${heard.toLocaleTimeString("en-GB")}. Trying again…`); };
  poll(1000, signal, async () => {
    const timer = setTimeout(complain, PATIENCE);
    const s = await get("server", signal).catch((/** @type {unknown} */ error) => {
      complain(error instanceof Unreachable ? undefined : `The server refuses this page. ${String(error).trim()}.`);
      throw error;
    }).finally(() => { clearTimeout(timer); });
    heard = new Date();
    write(byId("lost"), "");
    showWelcome(s);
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

/** @param {import("./api.js").Server} server */
function showWelcome({ url, needsJWT, local, rooms, chart }) {
  byId("welcome").hidden = rooms > 0;
  byId("server-charts").hidden = rooms === 0 && chart.points.every(p => p.members === 0);
  const from = local ? "Only this machine is admitted. For others, see --listen and --open in warren serve --help." : "From another machine, use this one’s public name or its proxy’s.";
  write(byId("welcome-note"), from + (needsJWT ? " Players need a JWT, which warren jwt can make." : ""));
  write(byId("welcome-url"), url);
  const word = url.includes("[") ? `"${url}"` : url; // a shell may take an IPv6 address for a pattern
  write(byId("welcome-load"), `warren load ${word} --workload coop${needsJWT ? " --jwt-secret-file FILE" : ""}`);
  write(byId("welcome-doctor"), `warren doctor ${word}`);
}
