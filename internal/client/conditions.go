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

// A conditioner loses and delays packets. It leaves a stream's other frames alone,
// which no real network would lose or reorder either.
type conditioner struct {
	wire.Conditions // the game's own, and then the server's
	own             wire.Conditions
	random          *rand.Rand
	held            []hop // the next one due last
}

// hold reports whether it has taken the hop, to lose it or to give it back later.
func (c *conditioner) hold(now time.Duration, h hop) bool {
	isPacket := h.datagram || len(h.data) > 0 && h.data[0] <= wire.FrameRelay
	if !isPacket || c.Conditions == (wire.Conditions{}) {
		return false
	}
	if c.random.Float64() < c.Loss || len(c.held) == maxHeld {
		return true
	}
	h.data = slices.Clone(h.data)
	h.at = now + max(0, c.Lag-c.Jitter+time.Duration(c.random.Int64N(int64(2*c.Jitter)+1)))
	i, _ := slices.BinarySearchFunc(c.held, h.at, func(h hop, at time.Duration) int { return cmp.Compare(at, h.at) })
	c.held = slices.Insert(c.held, i, h)
	return true
}

func (c *conditioner) deadline() time.Duration {
	if len(c.held) == 0 {
		return wire.Forever
	}
	return c.held[len(c.held)-1].at
}

func (c *conditioner) take(now time.Duration) (h hop, ok bool) {
	if now < c.deadline() {
		return h, false
	}
	last := len(c.held) - 1
	h = c.held[last]
	c.held = slices.Delete(c.held, last, last+1)
	return h, true
}
