package workload

import (
	"runtime"
	"runtime/debug"
)

// prepareHeap readies the bots' process for a very large run, and returns the
// function that undoes that. The server's process is left as it is.
//
// One heap here holds every member's replicas, which real members never share.
// Collecting it would freeze them all at once, so the collector is off; they
// make little garbage. And with small pages, most of their time would go on
// missing the processor's address cache.
func prepareHeap(bots []*bot) (restore func()) {
	const fromBots, bytesPerBot, bytesPerPair, headroom = 1000, 200 << 10, 1600, 2
	if len(bots) < fromBots {
		return func() {}
	}
	var usual int64
	for _, b := range bots {
		usual += bytesPerBot + bytesPerPair*int64(b.join.Settings.Seats)
	}
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(headroom*usual)
	preferHugePages(make([]byte, usual))
	runtime.GC() // hands those addresses to what is allocated next
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}
