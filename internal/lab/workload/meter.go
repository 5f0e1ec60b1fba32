package workload

import (
	"time"

	"github.com/warren/warren"
)

// traffic is wire bytes and packets over some time.
type traffic struct{ bytesIn, bytesOut, packetsIn, packetsOut uint64 }

func (t *traffic) add(from, to warren.LinkStats) {
	t.bytesIn += to.BytesIn - from.BytesIn
	t.bytesOut += to.BytesOut - from.BytesOut
	t.packetsIn += to.PacketsIn - from.PacketsIn
	t.packetsOut += to.PacketsOut - from.PacketsOut
}

func (t *traffic) merge(other traffic) {
	*t = traffic{t.bytesIn + other.bytesIn, t.bytesOut + other.bytesOut, t.packetsIn + other.packetsIn, t.packetsOut + other.packetsOut}
}

// A meter adds up a member's traffic on all its connections. Relayed packets
// are in both Stats.Server and Stats.Peers, so it counts a peer only between
// readings that found it direct. A benchmark of a mesh reads it every frame.
type meter struct {
	from, to    time.Duration
	first, last warren.Stats
	direct      traffic
	relayed     map[warren.MemberID]bool // at any reading
}

func (m *meter) start(now time.Duration, s warren.Stats) {
	*m = meter{from: now, to: now, first: s, last: s, relayed: map[warren.MemberID]bool{}}
}

func (m *meter) read(now time.Duration, s warren.Stats) {
	for id, peer := range s.Peers {
		if before := m.last.Peers[id]; before.Path == "webrtc" && peer.Path == "webrtc" {
			m.direct.add(before, peer)
		} else {
			m.relayed[id] = true
		}
	}
	m.to, m.last = now, s
}

func (m *meter) seconds() float64 { return (m.to - m.from).Seconds() }

func (m *meter) server() (t traffic) {
	t.add(m.first.Server, m.last.Server)
	return t
}

func (m *meter) all() traffic {
	t := m.direct
	t.add(m.first.Server, m.last.Server)
	return t
}

func (m *meter) cost() MemberCost {
	all, server, seconds := m.all(), m.server(), m.seconds()
	return MemberCost{
		WireDown: float64(all.bytesIn) / seconds, WireUp: float64(all.bytesOut) / seconds,
		ServerDown: float64(server.bytesIn) / seconds, ServerUp: float64(server.bytesOut) / seconds,
		Direct: len(m.last.Peers) - len(m.relayed), Relayed: len(m.relayed),
	}
}
