// Runs each workload on Warren and on Colyseus, one at a time, and prints the
// figures side by side. It exits with 1 if a run fails or a target is missed.

import { spawnSync } from "node:child_process";
import { accessSync, constants, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { runColyseus } from "./colyseus/bots.js";
import { best, GROUPS, judge, RUNS, runtimesFor } from "./targets.js";

const USAGE = `usage: bench/run [options]
  --only GROUPS   some of ${Object.keys(GROUPS).join(",")}
  --trace FILE    the recording to replay; without one, trace is left out
  --warmup N      seconds before measuring (default 10)
  --duration N    seconds to measure (default 60)
  --seed N        of the bots' choices (default 1)
  --json FILE     also write every run's figures there`;

function readOptions() {
  const text = (fallback) => ({ type: "string", default: fallback });
  const { values } = parseArgs({
    options: {
      only: text(),
      trace: text(),
      json: text(),
      warmup: text("10"),
      duration: text("60"),
      seed: text("1"),
      help: { type: "boolean", short: "h" },
    },
  });
  for (const [name, least] of Object.entries({ warmup: 0, duration: 1, seed: 0 })) {
    if (!/^\d+$/.test(values[name]) || Number(values[name]) < least) {
      throw new Error(`--${name} is ${JSON.stringify(values[name])}, not a whole number from ${least} up`);
    }
    values[name] = Number(values[name]);
  }
  const groups = values.only?.split(",") ?? Object.keys(GROUPS).filter((group) => group !== "trace" || values.trace);
  for (const group of groups) {
    if (!Object.hasOwn(GROUPS, group)) throw new Error(`--only: there is no group ${JSON.stringify(group)}`);
  }
  if (groups.includes("trace")) {
    if (!values.trace) throw new Error("the group trace needs --trace FILE");
    accessSync(values.trace, constants.R_OK);
  }
  return { ...values, groups };
}

function buildWarren() {
  const dir = mkdtempSync(join(tmpdir(), "warren-bench-"));
  process.on("exit", () => rmSync(dir, { recursive: true }));
  const binary = join(dir, "warren");
  const cwd = join(import.meta.dirname, "..");
  const env = { ...process.env, CGO_ENABLED: "0" }; // as it is deployed
  if (spawnSync("go", ["build", "-o", binary, "./cmd/warren"], { cwd, env, stdio: ["ignore", 2, 2] }).status !== 0) process.exit(1);
  return binary;
}

function runWarren(binary, name, { trace, warmup, duration, seed }) {
  const length = { trace: ["--", trace], join: [], storm: [] }[name] ?? [`--warmup=${warmup}s`, `--duration=${duration}s`];
  const args = ["bench", ...RUNS[name], "--json", `--seed=${seed}`, ...length];
  console.error(`\n== warren ${args.join(" ")}`);
  const { status, signal, stdout } = spawnSync(binary, args, { stdio: ["ignore", "pipe", 2], encoding: "utf8" });
  const result = stdout ? JSON.parse(stdout) : {};
  return status === 0 ? result : { ...result, error: `warren bench ended with ${signal ?? status}` };
}

/** Returns a result for each runtime. */
async function runPeer(workload, options) {
  const results = [];
  for (const runtime of runtimesFor(workload)) {
    console.error(`\n== Colyseus ${workload} under ${runtime}, for ${options.warmup} + ${options.duration} s`);
    const result = await runColyseus(workload, runtime, options).catch((error) => ({ error: error.stack }));
    if (result.error) console.error(result.error);
    results.push({ runtime, ...result });
  }
  return results;
}

/** Prints a Markdown table whose columns also line up in a terminal. */
function printTable(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  rows.splice(1, 0, widths.map((width) => "-".repeat(width)));
  for (const row of rows) console.log(`| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`);
}

async function compare(options) {
  const binary = buildWarren();
  const warren = {};
  const colyseus = {};
  const table = [["Run", "Figure", "Warren", "Colyseus", "Usual hub", "Ratio", "Target", "Verdict"]];
  for (const row of options.groups.flatMap((group) => GROUPS[group])) {
    const ours = (warren[row.run] ??= runWarren(binary, row.run, options));
    const usual = row.usual && (warren[row.usual] ??= runWarren(binary, row.usual, options));
    const peer = row.peer && best(row.figure, (colyseus[row.peer] ??= await runPeer(row.peer, options)));

    const { value, against, ratio, target, verdict } = judge(row, ours, peer ?? usual);
    const show = (n, digits = row.figure.digits) => (Number.isFinite(n) ? n.toFixed(digits) : "");
    table.push([row.run, row.figure.name, show(value), peer ? `${show(against)} (${peer.runtime})` : "", usual ? show(against) : "", show(ratio, 2), target, verdict]);
    if (verdict === "MISSED" || verdict === "FAILED") process.exitCode = 1;
  }
  console.log(`\n${cpus().length} × ${cpus()[0].model}, Node ${process.version}, ${options.duration} s after ${options.warmup} s, seed ${options.seed}\n`);
  printTable(table);
  if (options.json) writeFileSync(options.json, `${JSON.stringify({ warren, colyseus }, null, 2)}\n`);
}

let options;
try {
  options = readOptions();
} catch (error) {
  console.error(`bench: ${error.message}\n${USAGE}`);
  process.exit(2);
}
if (options.help) console.log(USAGE);
else await compare(options);
