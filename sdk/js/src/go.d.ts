// The build writes go.js from the Go toolchain's wasm_exec.js, which must match the core.

export interface Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

/** Returns a Go runtime that takes scope for its globals. */
export function newGo(scope: object, setTimeout: (f: () => void, ms: number) => unknown): Go;
