// The Colyseus server, as a child of bots.js. It sends its port, and then
// answers each message with what it has used so far.

import { readFileSync } from "node:fs";
import { Server } from "@colyseus/core";
import { Encoder } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { Arena } from "./arena/room.js";
import { World } from "./room.js";

// One buffer holds a tick's patches for all of a room's views. Small rooms
// keep the default, since each room allocates its own.
if (process.argv[2] !== "rooms") Encoder.BUFFER_SIZE = 256 * 1024;

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false });
server.define("world", World);
server.define("arena", Arena);
await server.listen(0, "127.0.0.1");

process.on("disconnect", () => process.exit());
process.on("message", () => {
  const { user, system } = process.cpuUsage();
  // Unlike getrusage's figure, VmHWM owes nothing to the parent process.
  const peakKiB = /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1];
  process.send({ cpu: (user + system) / 1e6, memory: peakKiB * 1024 });
});
process.send({ port: transport.server.address().port });
