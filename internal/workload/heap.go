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
func prepareHeap(bots int) (restore func()) {
	const fromBots, usualPerPair, mostPerPair = 1000, 1200, 2500
	if bots < fromBots {
		return func() {}
	}
	pairs := int64(bots) * int64(bots)
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(pairs*mostPerPair)
	preferHugePages(make([]byte, pairs*usualPerPair))
	runtime.GC() // hands those addresses to what is allocated next
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}
