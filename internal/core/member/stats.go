package member

import (
	"maps"
	"time"

	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Stats describe the connection to the server, and each link to a member.
type Stats struct {
	OnDatagrams bool
	// Server has the round trip and loss of the link, and the counts of the whole connection.
	Server link.Stats
	// Peers count direct connections on the wire, and relayed packets without their wrapping.
	Peers  map[wire.MemberID]link.Stats
	Direct []wire.MemberID
	Drops  wire.Drops
	// Corrections counts the times that a prediction was wrong.
	Corrections uint64
}

// Stats returns the counts so far, once Joined.
func (m *Member) Stats() Stats {
	s := Stats{Server: m.links.server.stats(m.session.traffic), Direct: m.AppendDirect(nil, m.links.now), Drops: maps.Clone(m.seat.drops)}
	s.Corrections = m.Driving.corrections
	s.OnDatagrams = m.session.route != nil && m.session.route.OnDatagrams()
	if m.seat.shape.hasPeers() {
		s.Peers = map[wire.MemberID]link.Stats{}
	}
	for _, r := range m.links.peers() {
		s.Peers[r.id] = r.stats(m.directs.traffic(r))
	}
	return s
}

// stats returns the link's round trip and loss, with the counts of the paths beneath it.
func (r *remote) stats(traffic route.Stats) link.Stats {
	s := r.Link.Stats()
	s.BytesIn, s.BytesOut = traffic.BytesIn, traffic.BytesOut
	s.PacketsIn, s.PacketsOut = traffic.PacketsIn, traffic.PacketsOut
	return s
}

// AppendDirect appends the members that are reached without the server.
func (m *Member) AppendDirect(ids []wire.MemberID, now time.Duration) []wire.MemberID {
	for _, r := range m.links.peers() {
		if r.path.Works(now) {
			ids = append(ids, r.id)
		}
	}
	return ids
}
