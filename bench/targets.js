// What is run, and what Warren is held to.

const WIDE = ["--world=810"];
const NEVER = ["--far-every=never"];

/** The arguments of `warren bench`, by the name of the run. */
export const RUNS = {
  "coop, never": ["coop", "--sixth-owner", ...NEVER],
  "coop, defaults": ["coop", "--sixth-owner"],
  "coop, shared": ["coop"],
  "coop, mesh": ["coop", "--mode=mesh"],
  "coop, nearest": ["coop", "--nearest"],
  "coop, nearest, mesh": ["coop", "--nearest", "--mode=mesh"],
  "coop, trusted": ["coop", "--trusted"],
  masters: ["masters"],
  "masters, coop's monsters": ["masters", "--zones=1", "--rooms=1", "--monsters=500", "--awake"],
  arena: ["arena"],
  "arena, 100 ms, 2% lost": ["arena", "--lag=50ms", "--loss=2%"],
  "arena, 150 ms, 5% lost": ["arena", "--lag=75ms", "--loss=5%"],
  "hub, local": ["hub", "--local"],
  "hub of 2,000, local": ["hub", "--local", "--players=2000", ...WIDE],
  maps: ["maps"],
  "maps, one zone": ["maps", "--one-zone"],
  "maps, one zone, nearest": ["maps", "--one-zone", "--nearest"],
  "maps, parties": ["maps", "--parties"],
  "hub, never": ["hub", ...NEVER],
  "hub, defaults": ["hub"],
  rooms: ["rooms"],
  smooth: ["smooth"],
  trace: ["trace"],
  join: ["join"],
  rts: ["rts"],
  "rts of 10,000": ["rts", "--units=10000"],
  bodies: ["bodies"],
  grid: ["grid"],
  storm: ["storm"],
  "hub of 800, defaults": ["hub", "--players=800", "--world=512"],
  "hub of 2,000, never": ["hub", "--players=2000", ...WIDE, ...NEVER],
  "hub of 2,000, defaults": ["hub", "--players=2000", ...WIDE],
  "coop of 5,000, defaults": ["coop", "--sixth-owner", "--monsters=5000", ...WIDE],
};

const DOWN = { name: "wire B/s down", digits: 0, of: (r) => r.wire_down };
const UP = { name: "wire B/s up", digits: 0, of: (r) => r.wire_up };
const SERVER_OUT = { name: "server's wire B/s out", digits: 0, of: (r) => r.server_out };
const SERVER_PACKETS = { name: "server's packets/s out", digits: 1, of: (r) => r.server_packets };
const LEAST = { name: "monsters, least a player", digits: 0, of: (r) => r.spread.least };
const MOST = { name: "monsters, most a player", digits: 0, of: (r) => r.spread.most };
const HANDOVERS = { name: "handovers/s", digits: 1, of: (r) => r.spread.handovers };
const saving = (figure) => ({
  name: `${figure.name}, % saved by Follow`,
  digits: 1,
  of: (r) => 100 * (1 - figure.of(r) / figure.of(r.maps.with_set ?? {})),
});
const CPU = { name: "CPU s/s", digits: 3, of: (r) => r.cpu };
const MEMORY = { name: "memory MiB", digits: 1, of: (r) => r.memory / 2 ** 20 };
const MASTERS_CPU = { name: "masters' CPU s/s", digits: 3, of: (r) => r.masters.cpu };
const PER_MASTER = { name: "resident KiB a master", digits: 0, of: (r) => r.masters.resident / 2 ** 10 };
const HITS = { name: "aimed shots that hit %", digits: 2, higherIsBetter: true, of: (r) => (100 * r.arena.hits) / r.arena.aimed };
const MISPREDICTED = { name: "corrections of motion a minute", digits: 2, of: (r) => r.arena.mispredicted };
const AGE = { name: "ms from driver to viewer", digits: 0, of: (r) => r.arena.age_ms };
const SMOOTH = { name: "smooth frames %", digits: 2, of: (r) => 100 * r.smooth.share };
const JOIN_BYTES = { name: "wire B beyond an empty room's", digits: 0, of: (r) => r.join.level.beyond_empty };
const JOIN_TIMES = ["level", "tenfold"].map((size) => ({ name: `ms to join, ${size}`, digits: 0, of: (r) => r.join[size].ms }));
const COMMITS = ["serial", "pipelined"].map((way) => ({ name: `commits/s, ${way}`, digits: 0, of: (r) => r.join[`${way}_commits`] }));
const DELAY = { name: "ms from order to turn, median", digits: 0, of: (r) => r.rts.median_delay_ms };
const PER_TRANSFORM = { name: "wire B a transform", digits: 2, of: (r) => r.bodies.bytes_per_transform };
const GRIDS = ["array", "slice", "string", "object"].map((form) => ({ name: `wire B/s down, ${form}`, digits: 0, of: (r) => r.grid[form].wire_down }));
const STORM_CPU = { name: "CPU s in all", digits: 1, of: (r) => r.storm.cpu_seconds };
const FAILED_JOINS = { name: "failed joins", digits: 0, of: (r) => r.storm.failed };
const PER_ROW = { name: "wire B/entity/tick", digits: 2, of: (r) => r.trace.bytes_per_row };

/**
 * The rows of the table, by group. A row sets one figure of a run beside that
 * of a Colyseus workload (peer) or of another run (usual). Its target, if it
 * has one, bounds the figure (most, least) or the ratio of the two (ratio).
 */
export const GROUPS = {
  coop: [
    { run: "coop, never", figure: DOWN, peer: "coop", most: 780 },
    { run: "coop, defaults", figure: DOWN, peer: "coop", most: 1400 },
  ],
  mesh: [
    { run: "coop, mesh", figure: SERVER_OUT, usual: "coop, shared", ratio: 0.2 },
    { run: "coop, mesh", figure: DOWN, usual: "coop, shared", most: 3600 },
    { run: "coop, mesh", figure: UP, usual: "coop, shared", most: 4200 },
  ],
  nearest: [
    { run: "coop, nearest", figure: DOWN, peer: "coop", most: 1600 },
    { run: "coop, nearest, mesh", figure: SERVER_OUT, usual: "coop, nearest", ratio: 0.2 },
    ...["coop, nearest", "coop, nearest, mesh"].flatMap((run) => [LEAST, MOST, HANDOVERS].map((figure) => ({ run, figure }))),
  ],
  maps: [
    { run: "maps", figure: SERVER_PACKETS },
    { run: "maps", figure: SERVER_OUT },
    { run: "maps, one zone", figure: SERVER_PACKETS, most: 250 },
    { run: "maps, one zone", figure: SERVER_OUT },
    { run: "maps, one zone, nearest", figure: SERVER_PACKETS, most: 250 },
  ],
  following: [DOWN, saving(DOWN), UP, saving(UP)].map((figure) => ({ run: "maps, parties", figure })),
  hub: [
    { run: "hub, never", figure: DOWN, peer: "hub", most: 560 },
    { run: "hub, never", figure: UP, peer: "hub", most: 500 },
    { run: "hub, never", figure: CPU, peer: "hub", ratio: 0.4 },
    { run: "hub, never", figure: MEMORY, peer: "hub", ratio: 0.4 },
    { run: "hub, defaults", figure: DOWN, peer: "hub", most: 1050 },
    ...[UP, CPU, MEMORY].map((figure) => ({ run: "hub, defaults", figure, peer: "hub" })),
  ],
  rooms: [
    { run: "rooms", figure: DOWN, peer: "rooms" },
    { run: "rooms", figure: CPU, peer: "rooms", ratio: 0.6 },
    { run: "rooms", figure: MEMORY, peer: "rooms", ratio: 0.55 },
  ],
  masters: [
    { run: "masters", figure: PER_MASTER, most: 200 },
    ...[MASTERS_CPU, CPU].map((figure) => ({ run: "masters", figure })),
    ...[DOWN, CPU].map((figure) => ({ run: "coop, trusted", figure, usual: "coop, defaults" })),
    { run: "masters, coop's monsters", figure: MASTERS_CPU },
  ],
  arena: [
    { run: "arena", figure: CPU, peer: "arena", ratio: 0.6 },
    { run: "arena", figure: DOWN, peer: "arena", ratio: 0.5 },
    ...[UP, MEMORY, HITS, AGE].map((figure) => ({ run: "arena", figure, peer: "arena" })),
  ],
  rewind: [
    { run: "arena, 100 ms, 2% lost", figure: HITS, least: 98 },
    { run: "arena, 150 ms, 5% lost", figure: MISPREDICTED, most: 2 },
    { run: "arena, 150 ms, 5% lost", figure: HITS },
  ],
  local: [
    { run: "hub of 2,000, local", figure: DOWN, usual: "hub, local", ratio: 1.2 },
    ...[CPU, MEMORY].map((figure) => ({ run: "hub of 2,000, local", figure, usual: "hub, local", ratio: 12 })),
  ],
  smooth: [{ run: "smooth", figure: SMOOTH, least: 98 }],
  trace: [{ run: "trace", figure: PER_ROW, most: 2.45 }],
  join: [{ run: "join", figure: JOIN_BYTES, most: 4000 }, ...[...JOIN_TIMES, ...COMMITS].map((figure) => ({ run: "join", figure }))],
  rts: [
    { run: "rts", figure: DOWN, most: 2000 },
    { run: "rts", figure: DELAY },
    ...[DOWN, DELAY].map((figure) => ({ run: "rts of 10,000", figure })),
  ],
  bodies: [{ run: "bodies", figure: PER_TRANSFORM, most: 1 }],
  grid: GRIDS.map((figure) => ({ run: "grid", figure, most: 650 })),
  storm: [
    { run: "storm", figure: STORM_CPU, most: 8 },
    { run: "storm", figure: FAILED_JOINS, most: 0 },
  ],
  far: [{ run: "hub of 800, defaults", figure: DOWN, usual: "hub, defaults", ratio: 1.5 }],
  growth: [CPU, MEMORY].flatMap((figure) => [
    { run: "hub of 2,000, never", figure, usual: "hub, never", ratio: 12 },
    { run: "hub of 2,000, defaults", figure, usual: "hub, defaults", ratio: figure === CPU ? 12 : undefined },
    { run: "coop of 5,000, defaults", figure, usual: "coop, defaults", ratio: 12 },
  ]),
};

/** The runtimes that Colyseus plays a workload under. On coop only bytes compare, and those are the same under both. */
export const runtimesFor = (workload) => (workload === "coop" ? ["Node"] : ["Bun", "Node"]);

/** Of Colyseus's results under several runtimes, returns the best at a figure. One that failed might have been, so it comes first. */
export function best(figure, results) {
  const cost = (result) => (figure.higherIsBetter ? -figure.of(result) : figure.of(result));
  return results.find((result) => result.error) ?? results.reduce((a, b) => (cost(b) < cost(a) ? b : a));
}

/**
 * Judges a row, given Warren's result and the one it is set beside. A run that
 * failed has an error, and meets no target whatever its figures are.
 */
export function judge(row, ours, other) {
  const read = (result) => (result?.workload ? row.figure.of(result) : undefined);
  const [value, against] = [read(ours), read(other)];
  const ratio = value / against;
  let target = "";
  let met;
  if (row.most !== undefined) [target, met] = [`≤ ${row.most}`, value <= row.most];
  if (row.least) [target, met] = [`≥ ${row.least}`, value >= row.least];
  if (row.ratio) [target, met] = [`≤ ${row.ratio} ×`, ratio <= row.ratio];

  let verdict = target && (met ? "met" : "MISSED");
  if (ours.error || other?.error) verdict = "FAILED";
  return { value, against, ratio, target, verdict };
}
