import assert from "node:assert/strict";
import { test } from "node:test";
import { best, GROUPS, judge, RUNS } from "./targets.js";

const cpuRow = GROUPS.rooms.find((row) => row.ratio === 0.6);
const result = (cpu, error) => ({ workload: "rooms", cpu, error });

test("a ratio is met up to its target and no further", () => {
  assert.equal(judge(cpuRow, result(0.6), result(1)).verdict, "met");
  assert.equal(judge(cpuRow, result(0.61), result(1)).verdict, "MISSED");
});

test("a failed run meets no target, however good its figure", () => {
  assert.equal(judge(cpuRow, result(0.01, "stale"), result(1)).verdict, "FAILED");
  assert.equal(judge(cpuRow, result(0.01), { error: "crashed" }).verdict, "FAILED");
});

test("a mesh's server is held to a fifth of a hub's bytes", () => {
  const out = (server_out) => ({ workload: "coop", server_out });
  assert.equal(judge(GROUPS.mesh[0], out(1000), out(5000)).verdict, "met");
  assert.equal(judge(GROUPS.mesh[0], out(1001), out(5000)).verdict, "MISSED");
});

test("the peer is whichever runtime is cheaper, unless one failed", () => {
  assert.equal(best(cpuRow.figure, [result(0.3), result(0.2)]).cpu, 0.2);
  assert.equal(best(cpuRow.figure, [result(0.2), result(0.3)]).cpu, 0.2);
  assert.equal(best(cpuRow.figure, [result(0.3), { error: "crashed" }]).error, "crashed");
});

test("a target of none is missed by one", () => {
  const row = GROUPS.storm.find(({ most }) => most === 0);
  const failed = (count) => ({ workload: "storm", storm: { failed: count } });
  assert.equal(judge(row, failed(0)).verdict, "met");
  assert.equal(judge(row, failed(1)).verdict, "MISSED");
});

test("every row names runs that exist", () => {
  for (const { run, usual = run } of Object.values(GROUPS).flat()) assert.ok(RUNS[run] && RUNS[usual], run);
});
