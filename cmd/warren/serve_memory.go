package main

import (
	"cmp"
	"os"
	"runtime/debug"

	"github.com/warren/warren/internal/server/machine"
)

// collectSooner sets the garbage collector for a process that is only a server, unless $GOGC or $GOMEMLIMIT does.
func collectSooner(maxMemory int64) {
	// Play makes next to no garbage, so a heap with little to spare costs CPU only while members are joining.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
	// The collector's limit leaves out the program's own pages, and is overshot while it works.
	const program = 32 << 20
	if limit := cmp.Or(maxMemory, machine.DefaultMemory()); os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(limit-limit/8-program, limit/2))
	}
}
