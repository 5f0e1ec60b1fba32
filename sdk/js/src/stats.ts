import type { Input } from "./bytes.js";
import type { MemberId } from "./member.js";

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
  /** The fields that spawn and set have clamped. */
  clamped: number;
  /** In a mesh, the link to each other member. */
  peers: Map<MemberId, LinkStats>;
  /** Input that was not used, by cause. */
  dropped: Record<string, number>;
}

/** @internal */
export function readStats(input: Input): Stats {
  const link = (): LinkStats => ({
    path: input.text() as LinkStats["path"], rtt: input.f64(), loss: input.f64(),
    bytesIn: input.int(), bytesOut: input.int(), packetsIn: input.int(), packetsOut: input.int(),
  });
  return {
    server: link(),
    clamped: input.int(),
    peers: new Map(input.list(() => [input.u32(), link()] as const)),
    dropped: Object.fromEntries(input.list(() => [input.text(), input.int()] as const)),
  };
}
