// Serves the town for town_test.go until its input ends, and plays there too.

import { join, serve } from "@warren/warren";
import { buy, keeper, town } from "./town.ts";

const [url = "", key] = process.argv.slice(2), stop = new AbortController();
process.stdin.on("end", () => { stop.abort(); }).resume();
const serving = serve(url, town, { key, settings: { rate: 20 }, signal: stop.signal }, keeper);

const room = await join(url, town, { room: "square", name: "ada", guest: crypto.randomUUID() });
const frames = setInterval(() => { room.update(); }, 16);
console.log((await buy.ask(room, "master", { price: 1 })).gold);

await serving;
clearInterval(frames);
await room.leave();
