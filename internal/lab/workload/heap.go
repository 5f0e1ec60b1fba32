package workload

import (
	"os"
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
	const fromBots, bytesPerBot, bytesPerPair, headroom = 500, 200 << 10, 1600, 2
	if len(bots) < fromBots {
		return func() {}
	}
	var usual int64
	for _, b := range bots {
		usual += bytesPerBot + bytesPerPair*int64(b.join.Settings.Seats)
	}
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(headroom*usual)
	heap := make([]byte, usual)
	preferHugePages(heap)
	for i := 0; i < len(heap); i += os.Getpagesize() {
		heap[i] = 1 // a first touch is slow, so it is not left until they play
	}
	runtime.GC() // hands those addresses to what is allocated next
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}
