// Command plain is a Go library with no shim, for comparison. It has the two functions that Stress.cs calls.
package main

import "C"

//export warren_context_new
func warren_context_new(*uint64) int32 { return 0 }

//export warren_call
func warren_call(uint64, *byte, uintptr, *byte, uintptr, *uintptr) int32 { return 0 }

func main() {}
