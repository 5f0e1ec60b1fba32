// Finds and compiles a core. Each way in which that fails has an error that says what to do.

/** Where warren-online.wasm or warren.wasm is, or what it holds. */
export type CoreSource = string | URL | BufferSource | WebAssembly.Module;

const serveIt = "serve the package's dist/warren.wasm there, or give load() its URL";
// The magic number and the version, which alone make an empty module.
const header = Uint8Array.of(0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0);

/** @internal */
export async function compileCore(source: CoreSource): Promise<WebAssembly.Module> {
  await mustAllowWebAssembly();
  const module = await compile(source);
  if (!WebAssembly.Module.exports(module).some(({ name }) => name === "resume")) throw notTheCore();
  return module;
}

/** @internal */
export const notTheCore = (): Error => new Error("the module is not this package's warren.wasm; deploy the script and the core together");

/** Browsers word a policy's refusal each in their own way, but only a policy refuses the empty module. */
async function mustAllowWebAssembly(): Promise<void> {
  if (typeof WebAssembly === "undefined") throw new Error("this browser has no WebAssembly, or has it turned off, as Safari's Lockdown Mode does");
  try {
    await WebAssembly.compile(header);
  } catch (cause) {
    throw new Error("the page's Content-Security-Policy forbids WebAssembly; add 'wasm-unsafe-eval' to script-src", { cause });
  }
}

/** @internal Compiles one of the cores that are beside this script. */
export async function compileBeside(name: "warren-online.wasm" | "warren.wasm"): Promise<WebAssembly.Module> {
  // Bundlers recognise these, and rewrite them.
  const url = name === "warren.wasm" ? new URL("./warren.wasm", import.meta.url) : new URL("./warren-online.wasm", import.meta.url);
  // Up to version 7, Vite's dev server moves this script to its cache and leaves the core behind. It can be asked where that is.
  const [, base] = /^(.*?\/)(?:@fs\/.*\/)?node_modules\/\.vite\/deps\/[\w-]+\.wasm$/.exec(url.origin + url.pathname) ?? [];
  if (base === undefined) return compileCore(url);
  const asset = `${base}@id/@warren/warren/${name}?import&url`;
  return compileCore((await import(/* @vite-ignore */ /* webpackIgnore: true */ asset) as { default: string }).default);
}

async function compile(source: CoreSource): Promise<WebAssembly.Module> {
  if (source instanceof WebAssembly.Module) return source;
  if (typeof source !== "string" && !(source instanceof URL)) return compileBytes("what load() was given", source);
  const node = (globalThis as { process?: Partial<NodeJS.Process> }).process, name = String(source);
  if (node?.getBuiltinModule && !/^(https?|data|blob):/.test(name)) {
    const reading = node.getBuiltinModule("node:fs/promises").readFile(name.startsWith("file:") ? new URL(name) : name);
    return compileBytes(name, await reading.catch((cause: unknown) => {
      throw new Error(`${String(cause)}; copy the package's dist/warren.wasm there, or give load() its path`, { cause });
    }));
  }
  let response = await download(name);
  // Only this type can be compiled as it arrives. If that fails, the bytes are needed to say why.
  if (response.headers.get("Content-Type") === "application/wasm") {
    const module = await WebAssembly.compileStreaming(response).catch(() => undefined);
    if (module) return module;
    response = await download(name);
  }
  return compileBytes(name, await response.arrayBuffer());
}

async function download(url: string): Promise<Response> {
  const response = await fetch(url).catch((cause: unknown) => {
    // A script is not told which of these it was.
    const advice = url.startsWith("file:")
      ? "a page that is opened as a file may fetch nothing, so serve it over HTTP"
      : "check the network, that the page's Content-Security-Policy has it in connect-src, and that another origin allows it by CORS";
    throw new Error(`${url} cannot be fetched; ${advice}`, { cause });
  });
  if (!response.ok) throw new Error(`${url} answers ${response.status}; ${serveIt}`);
  return response;
}

async function compileBytes(name: string, bytes: BufferSource): Promise<WebAssembly.Module> {
  try {
    return await WebAssembly.compile(bytes);
  } catch (cause) {
    if (!(cause instanceof WebAssembly.CompileError)) throw cause;
    const start = await new Blob([bytes]).slice(0, 64).text();
    if (start.trimStart().startsWith("<")) throw new Error(`${name} is a web page, as many servers send for a file that they lack; ${serveIt}`, { cause });
    if (!start.startsWith("\0asm")) throw new Error(`${name} is not WebAssembly; if it is compressed, serve it with its Content-Encoding`, { cause });
    throw new Error(`${name} is damaged or cut short, or too new for this browser (${cause.message}); copy it again from the package`, { cause });
  }
}
