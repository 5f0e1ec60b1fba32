// Package script calls JavaScript from WebAssembly, and is called back by it,
// without leaking a js.Func or letting an exception become a panic.
package script
