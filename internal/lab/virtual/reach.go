package virtual

import (
	"slices"
	"sync"

	"github.com/warren/warren/internal/core/proto/wire"
)

// fullPacket is the largest datagram of a direct path, with its headers.
const fullPacket = wire.MaxPacket + ChannelOverhead + datagramOverhead

// To is the lane that direct packets take from this member to another. They
// also pass the firewalls of both: the NoDatagrams and MTU of Up and Down.
func (m *Member) To(other *Member) *Lane {
	if m.lanes[other] == nil {
		m.lanes[other] = &Lane{Conditions: m.net.conditions, net: m.net}
	}
	return m.lanes[other]
}

// CutTo loses the direct packets from this member to another, but not those that come back.
func (m *Member) CutTo(other *Member) (heal func()) {
	lane := m.To(other)
	lane.cuts++
	return sync.OnceFunc(func() { lane.cuts-- })
}

// CutPeers blocks every direct path of the member, and leaves it the server.
func (m *Member) CutPeers() (heal func()) {
	m.peerCuts++
	return sync.OnceFunc(func() { m.peerCuts-- })
}

// Isolate is Cut and CutPeers at once.
func (m *Member) Isolate() (heal func()) {
	server, peers := m.Cut(), m.CutPeers()
	return func() { server(); peers() }
}

// Connected reports whether both members hold the ends of one open direct
// connection, whether or not a cut is losing its packets.
func (m *Member) Connected(other *Member) bool {
	return slices.ContainsFunc(m.channels, func(c *channel) bool {
		return c.open && c.bound() && c.peer.member == other && c.peer.open && c.peer.bound()
	})
}

// Reaches reports whether two running members of a room have a path that works both ways.
func (m *Member) Reaches(other *Member) bool {
	return m.inReach() && other.inReach() || m.running() && other.running() && m.Connected(other) && m.clearTo(other)
}

// passes reports whether a direct datagram of a size can get from this member to another.
func (m *Member) passes(to *Member, size int) bool {
	lane := m.To(to)
	return m.peerCuts+to.peerCuts+lane.cuts == 0 && lane.Loss < 1 && lane.lets(size) && m.Up.lets(size) && to.Down.lets(size)
}

// clearTo reports whether nothing stands in the way of a direct path between two members.
func (m *Member) clearTo(other *Member) bool {
	return m.direct && other.direct && m.passes(other, fullPacket) && other.passes(m, fullPacket)
}

// running reports whether the member is in a room and its process runs.
func (m *Member) running() bool { return m.client != nil && m.err == nil && m.process.suspended == 0 }

// inReach reports whether the member is running and has a way to its server.
func (m *Member) inReach() bool {
	return m.running() && m.cuts == 0 && !slices.ContainsFunc(m.conns, func(c *conn) bool {
		return c.server != nil && c.server.stopped()
	})
}
