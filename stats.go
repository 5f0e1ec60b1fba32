package warren

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/path/dial"
)

// Stats are a member's counts since it joined.
type Stats struct {
	// Server counts everything on the connection to the server, relayed packets
	// included, down to the IPv4 header. On the WebSocket that is an estimate.
	Server LinkStats
	// Peers, in a mesh, counts what has passed between this member and each other.
	// Direct connections count down to the IPv4 header, with their handshakes, acks,
	// keepalives and failed attempts; none of that is in Server. Relayed packets
	// count without their wrapping, and are in Server too. No count ever goes down.
	Peers map[MemberID]LinkStats
	// Clamped counts the fields that Spawn and Set have clamped to their range.
	Clamped uint64
	// Corrections counts the times that this member, as a driver, had predicted wrongly.
	Corrections uint64
	// Dropped counts the input that was not used, by cause. docs/guides/testing.md lists the causes.
	Dropped map[string]uint64
}

// LinkStats describe one link.
type LinkStats struct {
	// Path is "websocket", "udp", "webrtc" or "relay". To another member, "webrtc" is any
	// direct path, though two native members use only WebRTC's way of finding one.
	Path string
	// RTT is the smoothed round-trip time.
	RTT time.Duration
	// Loss is the share of recent packets from here that did not arrive.
	Loss                  float64
	BytesIn, BytesOut     uint64
	PacketsIn, PacketsOut uint64
}

func newLinkStats(path string, s link.Stats) LinkStats {
	return LinkStats{path, s.RTT, s.Loss, s.BytesIn, s.BytesOut, s.PacketsIn, s.PacketsOut}
}

// Stats returns the counts so far.
func (r *Room) Stats() Stats {
	core := r.core.Stats()
	s := Stats{Server: newLinkStats("websocket", core.Server), Clamped: r.clamped, Corrections: core.Corrections, Dropped: map[string]uint64{}}
	if core.OnDatagrams {
		s.Server.Path = dial.DatagramPath
	}
	if core.Peers != nil {
		s.Peers = map[MemberID]LinkStats{}
	}
	for id, peer := range core.Peers {
		path := "relay"
		if slices.Contains(core.Direct, id) {
			path = "webrtc"
		}
		s.Peers[MemberID(id)] = newLinkStats(path, peer)
	}
	for cause, n := range core.Drops {
		s.Dropped[string(cause)] = n
	}
	return s
}
