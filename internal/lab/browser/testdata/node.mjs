// Runs the program in ../page under Node.js: it waits to see a goblin of 7 HP, shouts, and leaves.
import { readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";

const [dir, server] = process.argv.slice(2);
(0, eval)(readFileSync(`${dir}/wasm_exec.js`, "utf8"));
Object.defineProperty(globalThis, "sessionStorage", { value: {} });
globalThis.requestAnimationFrame = (f) => setTimeout(f, 16);

const go = new Go();
go.env = { server };
go.run((await WebAssembly.instantiate(readFileSync(`${dir}/main.wasm`), go.importObject)).instance);

async function until(holds) {
  while (!holds()) {
    if (globalThis.refusal) throw new Error(refusal);
    await pause(20);
  }
}

await until(() => globalThis.view?.().Goblins[1]?.HP === 7);
act("shout", 5000);
leave();
await until(() => globalThis.farewell);
process.exit();
