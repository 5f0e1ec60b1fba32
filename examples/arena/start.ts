// Starts a server, the master and the page, all on loopback. In a real game they are three programs.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createInterface } from "node:readline";
import { serve } from "@warren/warren";
import { createServer } from "vite";
import { master } from "./src/master.ts";
import { game } from "./src/rules.ts";

process.chdir(import.meta.dirname);
const bin = "node_modules/.cache/";
mkdirSync(bin, { recursive: true });
execFileSync("go", ["build", "-o", bin, "../../cmd/warren"], { stdio: "inherit" });

const flags = ["--listen=127.0.0.1:0", "--memory", "--console=off", "--log-level=warn", `--trusted=${game.name}`];
const server = spawn(`${bin}warren`, ["serve", ...flags], { stdio: ["ignore", "pipe", "inherit"] });
server.on("exit", (code) => process.exit(code ?? 1));
process.on("exit", () => server.kill());
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit());
const [url] = await once(createInterface(server.stdout), "line") as [string];

process.env.VITE_WARREN_URL = url;
const vite = await createServer({ logLevel: "warn", server: { host: "127.0.0.1", fs: { allow: [".", "../../sdk/js/dist"] } } });
await vite.listen();
console.log(`Play at ${vite.resolvedUrls?.local[0] ?? ""}`);

await serve(url, game, { settings: { seats: 2, rate: 30 } }, master);
