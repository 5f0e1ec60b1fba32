// Runs one workload on Colyseus: the server in a child process, the players here.

import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Client } from "@colyseus/sdk";
import { ArenaPlayers } from "./arena/bots.js";
import { wireBetween, wireBytes } from "./wire.js";
import { PLAYER, seeded, TICK_MS, Walker } from "./world.js";

const WORLD = 256;
const BUN = fileURLToPath(new URL("../node_modules/.bin/bun", import.meta.url));

const WORKLOADS = {
  coop: { rooms: 1, players: 5, monsters: 500 },
  hub: { rooms: 1, players: 200, monsters: 0 },
  rooms: { rooms: 100, players: 5, monsters: 0 },
};

/** A Bot walks, reports where it is once a tick, and decodes all that it is sent. */
class Bot {
  stopped = false;
  last = performance.now();

  constructor(room, walker) {
    this.room = room;
    this.walker = walker;
  }

  /** Reports at a moment of the tick that is the bot's own, as in any crowd. */
  startFree(offset) {
    this.timer = setTimeout(() => (this.timer = setInterval(() => this.move(), TICK_MS)), offset);
  }

  /**
   * Reports just before each patch, which then carries TCP's ack for free.
   * That is Colyseus's best case. Among only five players, free timing would
   * leave a sixth of the wire bytes to luck.
   */
  startInStep() {
    this.room.onStateChange(() => setTimeout(() => this.move(), 0.75 * TICK_MS));
  }

  move() {
    if (this.stopped) return;
    const now = performance.now();
    this.walker.step((now - this.last) / 1000);
    this.last = now;
    const { x, y, heading, anim } = this.walker.write({});
    this.room.send("move", [x, y, heading, anim]);
  }

  stop() {
    this.stopped = true;
    clearInterval(this.timer);
    this.room.reconnection.enabled = false;
  }

  /** Whether the server has told this bot where it really is. */
  current() {
    const truth = this.walker.write({});
    const seen = this.room.state.players?.get(this.room.sessionId);
    return seen?.x === truth.x && seen.y === truth.y;
  }
}

/** The players of one run of coop, hub or rooms. */
class WorldPlayers {
  bots = [];

  constructor(workload) {
    this.workload = workload;
  }

  /** Calls joined with each player's room. */
  async join(client, seed, joined) {
    const { bots, workload } = this;
    const { rooms, players, monsters } = WORKLOADS[workload];
    for (let r = 0; r < rooms; r++) {
      let room;
      for (let p = 0; p < players; p++) {
        const random = seeded(Math.imul(seed, 1_000_003) + bots.length + 1);
        const walker = new Walker(PLAYER, WORLD, random);
        const start = walker.write({});
        room = room
          ? await client.joinById(room.roomId, { start })
          : await client.create("world", { workload, monsters, world: WORLD, seed, start });
        joined(room);
        const bot = new Bot(room, walker);
        if (workload === "coop") bot.startInStep();
        else bot.startFree(random() * TICK_MS);
        bots.push(bot);
      }
    }
  }

  stop() {
    for (const bot of this.bots) bot.stop();
  }

  async finish() {
    const deadline = performance.now() + 5000;
    while (!this.bots.every((bot) => bot.current())) {
      if (performance.now() > deadline) throw new Error("Colyseus: a player's state never caught up with its moves");
      await sleep(TICK_MS);
    }
  }
}

/** Returns figures under the names that `warren bench --json` uses. The runtime is Bun or Node, and times are in seconds. */
export async function runColyseus(workload, runtime, { warmup, duration, seed }) {
  const server = fork(new URL("server.js", import.meta.url), [workload], {
    execPath: runtime === "Bun" ? BUN : process.execPath,
    env: { ...process.env, NODE_ENV: "production" },
    stdio: ["ignore", 2, 2, "ipc"],
  });
  const exited = new AbortController();
  server.on("exit", (code) => exited.abort(new Error(`the Colyseus server exited with ${code}`)));
  const reply = async () => (await once(server, "message", exited))[0];
  const players = workload === "arena" ? new ArenaPlayers() : new WorldPlayers(workload);
  let count = 0;
  let payload = 0;
  try {
    const { port } = await reply();
    const read = async () => {
      const wire = await wireBytes(port);
      const at = performance.now();
      server.send("usage");
      return { wire, at, payload, ...(await reply()) };
    };
    await players.join(new Client(`ws://127.0.0.1:${port}`), seed, (room) => {
      count++;
      room.connection.transport.ws.addEventListener("message", ({ data }) => (payload += data.byteLength));
    });
    await sleep(warmup * 1000, null, exited);
    const before = await read();
    players.measuring = true;
    await sleep(duration * 1000, null, exited);
    const after = await read();
    players.stop();

    const seconds = (after.at - before.at) / 1000;
    const wire = wireBetween(before.wire, after.wire);
    return {
      workload,
      players: count,
      seconds,
      payload_down: (after.payload - before.payload) / seconds / count,
      wire_down: wire.down / seconds / count,
      wire_up: wire.up / seconds / count,
      cpu: (after.cpu - before.cpu) / seconds,
      memory: after.memory,
      ...(await players.finish(seconds)),
    };
  } finally {
    players.stop();
    if (server.connected) server.disconnect();
  }
}
