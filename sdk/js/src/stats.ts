import type { MemberId } from "./member.js";
import type { LinkInfo, StatsRecord } from "./protocol.js";

export interface LinkStats {
  path: "websocket" | "webrtc" | "relay";
  /** The smoothed round trip, in milliseconds. */
  rtt: number;
  /** The share of recent packets from here that did not arrive. */
  loss: number;
  bytesIn: number;
  bytesOut: number;
  packetsIn: number;
  packetsOut: number;
}

/** A member's counts since it joined. */
export interface Stats {
  server: LinkStats;
  /** The fields that spawn, set and give have clamped. */
  clamped: number;
  /** The times that a prediction was wrong. */
  corrections: number;
  /** In a mesh, the link to each other member. */
  peers: Map<MemberId, LinkStats>;
  /** Input that was not used, by cause. */
  dropped: Record<string, number>;
}

function linkOf({ path, rtt, loss, bytesIn, bytesOut, packetsIn, packetsOut }: LinkInfo): LinkStats {
  return { path: path as LinkStats["path"], rtt, loss, bytesIn, bytesOut, packetsIn, packetsOut };
}

/** @internal */
export function statsOf({ server, clamped, corrections, peers, drops }: StatsRecord): Stats {
  return {
    server: linkOf(server),
    clamped,
    corrections,
    peers: new Map(peers.map((peer) => [peer.member, linkOf(peer)])),
    dropped: Object.fromEntries(drops.map(({ cause, count }) => [cause, count])),
  };
}
