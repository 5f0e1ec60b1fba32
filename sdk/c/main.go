// Command c is Warren's C library, which warren.h describes and the script build compiles.
//
// The Go side is package bind behind four exported functions. The rest is C:
// shim.c, the only way into Go, keeps the host's signals and Go's stacks apart,
// and the other files keep a copy of what a game can see, so that reading it
// never enters Go.
package main

func main() {}
