// Wire bytes of TCP connections, from the kernel's own counters.

import { execFile } from "node:child_process";
import { promisify } from "node:util";

// An IPv4 header, a TCP header and Linux's timestamp option.
const SEGMENT_HEADER = 20 + 20 + 12;

/** Reads what each connection to the server on port has carried, bare acks included. */
export async function wireBytes(port) {
  const { stdout } = await promisify(execFile)("ss", ["-Htin", "state", "established", `sport = :${port}`], {
    maxBuffer: 64 << 20,
  });
  const connections = new Map();
  for (const [, peer, info] of stdout.matchAll(/^\d+\s+\d+\s+\S+\s+(\S+).*\n(.*)/gm)) {
    const counter = (name) => Number(new RegExp(`\\b${name}:(\\d+)`).exec(info)?.[1] ?? 0);
    connections.set(peer, {
      down: counter("bytes_sent") + SEGMENT_HEADER * counter("segs_out"),
      up: counter("bytes_received") + SEGMENT_HEADER * counter("segs_in"),
    });
  }
  return connections;
}

/** The traffic between two readings. Matchmaking's idle connections, which close meanwhile, add nothing. */
export function wireBetween(before, after) {
  const total = { down: 0, up: 0 };
  for (const [peer, { down, up }] of after) {
    total.down += down - (before.get(peer)?.down ?? 0);
    total.up += up - (before.get(peer)?.up ?? 0);
  }
  return total;
}
