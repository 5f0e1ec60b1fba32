package virtual

import (
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A test in another language plays its own frames. Its members join through their Env, and it lets
// time pass with Advance and Settling in place of Run and Settle.

// Advance runs the network up to a time, without frames.
func (n *Network) Advance(end time.Duration) {
	for n.step(end) {
	}
}

// Seat tells the network of the room that the member has joined, with the conditions that it simulates there.
func (m *Member) Seat(r *client.Room, simulated wire.Conditions) {
	m.client, m.simulated = r, simulated.Lag+simulated.Jitter
	m.net.bySeat[seat{m.roomKey(), r.Self.ID}] = m
	m.direct = !r.Self.RelayOnly && r.Settings.Mode == wire.Mesh
}

// Introduced reports whether the members in reach have heard of this one.
func (m *Member) Introduced() bool {
	return !slices.ContainsFunc(m.net.members, func(other *Member) bool { return other.yetToHearOf(m) })
}

// Unseat tells the network that an Update has found the member's room over.
func (m *Member) Unseat() { m.err = warren.ErrClosed }
