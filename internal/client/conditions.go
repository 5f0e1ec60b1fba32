package client

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// maxHeld hops wait at once; more are lost, as in a router.
const maxHeld = 8192

// worsening loses and delays packets. It leaves a stream's other frames alone,
// which no real network would lose or reorder either.
type worsening struct {
	wire.Conditions // the game's own, and then the server's
	own             wire.Conditions
	random          *rand.Rand
	held            []hop // the next one due last
}

// hold reports whether it has taken the hop, to lose it or to give it back later.
func (w *worsening) hold(now time.Duration, h hop) bool {
	if w.Conditions == (wire.Conditions{}) || !h.datagram && (len(h.data) == 0 || h.data[0] > wire.FrameRelay) {
		return false
	}
	if w.random.Float64() < w.Loss || len(w.held) == maxHeld {
		return true
	}
	h.data = slices.Clone(h.data)
	h.at = now + max(0, w.Lag-w.Jitter+time.Duration(w.random.Int64N(int64(2*w.Jitter)+1)))
	i, _ := slices.BinarySearchFunc(w.held, h.at, func(h hop, at time.Duration) int { return cmp.Compare(at, h.at) })
	w.held = slices.Insert(w.held, i, h)
	return true
}

func (w *worsening) deadline() time.Duration {
	if len(w.held) == 0 {
		return wire.Forever
	}
	return w.held[len(w.held)-1].at
}

func (w *worsening) take(now time.Duration) (h hop, ok bool) {
	if now < w.deadline() {
		return h, false
	}
	last := len(w.held) - 1
	h = w.held[last]
	w.held = slices.Delete(w.held, last, last+1)
	return h, true
}
