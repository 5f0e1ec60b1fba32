// Builds dist: the cores, Go's runtime for them, the modules and their types, and a bundle for a script tag.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";
import { sortFunctions } from "./functions.js";
import { dropLines } from "./lines.js";
import { joinSegments } from "./segments.js";

process.chdir(join(import.meta.dirname, ".."));
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");

/**
 * Builds a command of wasm/. Without inlining a download is a tenth smaller, and a frame of 500 entities takes about 0.2 ms more.
 * @param {string} command
 * @param {string} path
 * @param {string[]} flags
 */
function buildCore(command, path, ...flags) {
  execFileSync("go", ["build", "-trimpath", "-gcflags=all=-l", "-ldflags=-s -w", ...flags, "-o", path, `./wasm/${command}`], {
    env: { ...process.env, GOOS: "js", GOARCH: "wasm" },
    stdio: "inherit",
  });
}

for (const [command, path] of Object.entries({ online: "dist/warren-online.wasm", whole: "dist/warren.wasm" })) {
  buildCore(command, path);
  writeFileSync(path, sortFunctions(dropLines(joinSegments(readFileSync(path)))));
}
buildCore("warrentest", "dist/warrentest.wasm", "-tags=warrentest"); // which no page downloads

// The parameters shadow the globals that wasm_exec.js would otherwise use and set.
const goroot = execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim();
writeFileSync("dist/go.js", `/*! Go's wasm_exec.js: copyright The Go Authors, under the licence in THIRD-PARTY-LICENSES.txt. */
export function newGo(globalThis, setTimeout) {
let fs;
${readFileSync(join(goroot, "lib/wasm/wasm_exec.js"), "utf8")}
fs = globalThis.fs;
return new globalThis.Go();
}
`);
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", execFileSync("go", ["run", "-trimpath", "../../internal/release/licenses", "./wasm/...", "js/wasm"]));
copyFileSync("../../LICENSE", "dist/LICENSE");

execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], { stdio: "inherit" });

await build({
  input: "dist/index.js",
  transform: { define: { "import.meta.url": "warrenScript" } },
  output: {
    file: "dist/warren.js",
    format: "iife",
    name: "Warren",
    minify: true,
    intro: "const warrenScript = globalThis.document?.currentScript?.src || location.href;",
  },
});
