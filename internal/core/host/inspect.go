package host

import (
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Path is how a member reaches the server.
type Path uint8

// The paths.
const (
	NoPath Path = iota
	WebSocket
	UDP
	WebRTC
	PathCount
)

func (p Path) String() string { return [...]string{"none", "websocket", "udp", "webrtc"}[p] }

func (v *viewer) path() Path {
	switch {
	case v.conn == nil || v.away():
		return NoPath
	case !v.conn.route.OnDatagrams():
		return WebSocket
	case v.conn.Addr().Port() == 0: // the alias of a data channel
		return WebRTC
	}
	return UDP
}

// Life names this spell of the room. It is another once the room has been made again, loaded again or given other
// definitions, after which the numbers of its members, entities and kinds may stand for others.
func (h *Host) Life() string {
	return fmt.Sprintf("%x-%x-%x", h.Created.UnixNano(), h.run, h.Schema.Fingerprint())
}

// Recovering reports whether the room has been restored, and a member has yet to come back with its entities.
func (h *Host) Recovering() bool {
	return h.restored != nil || slices.ContainsFunc(h.order, func(s *seat) bool { return s.unlisted })
}

// A Summary is a room in a few numbers.
type Summary struct {
	Members, Entities int
	Masters           int            // trusted ones, who are not among the Members
	Paths             [PathCount]int // the members on each
	// RTTs is the sum of the round trips of so many Timed members.
	RTTs, WorstRTT time.Duration
	Timed          int
	Traffic        route.Stats
}

// Add adds another room's numbers to s.
func (s *Summary) Add(other Summary) {
	s.Members, s.Entities = s.Members+other.Members, s.Entities+other.Entities
	s.RTTs, s.WorstRTT, s.Timed = s.RTTs+other.RTTs, max(s.WorstRTT, other.WorstRTT), s.Timed+other.Timed
	s.Masters += other.Masters
	s.Traffic.Add(other.Traffic)
	for p, n := range other.Paths {
		s.Paths[p] += n
	}
}

// Summary takes time in step with the members, and allocates nothing.
func (h *Host) Summary() Summary {
	sum := Summary{Entities: len(h.zones.entities), Traffic: h.Traffic()}
	for _, v := range h.viewers.all {
		if v.seat.member.Trusted() {
			sum.Masters++
			continue
		}
		sum.Members++
		sum.Paths[v.path()]++
		if rtt, ok := v.rtt(); ok {
			sum.RTTs, sum.WorstRTT, sum.Timed = sum.RTTs+rtt, max(sum.WorstRTT, rtt), sum.Timed+1
		}
	}
	return sum
}

func (v *viewer) rtt() (rtt time.Duration, ok bool) {
	if _, measured := v.peer.Link.LeastRTT(); !measured || v.path() == NoPath {
		return 0, false
	}
	return v.peer.Link.Stats().RTT, true
}

// A Sitter is what an operator may know of a member, which is neither its token nor its address.
type Sitter struct {
	ID                 wire.MemberID
	Name, Subject      string
	Zone               wire.ZoneID
	Master, Away, Idle bool
	Path               Path
	RTT                time.Duration // or 0 if it is unknown
	Loss               float64
	Traffic            route.Stats // of its present connection
	// A Trusted master has no seat. Its Process is 0 until it has come back after a restart, and Frame is its longest recent one.
	Trusted bool
	Process Process
	Frame   time.Duration
}

// Sitters returns the members, in order of joining.
func (h *Host) Sitters() []Sitter {
	all := make([]Sitter, len(h.order))
	for i, s := range h.order {
		m, v := s.member, s.viewer
		all[i] = Sitter{ID: s.id, Name: m.Name, Zone: m.Zone, Master: h.master(m.Zone) == s.id, Away: m.Away, Idle: m.Idle, Path: v.path(), Loss: v.peer.Link.Stats().Loss}
		all[i].RTT, _ = v.rtt()
		all[i].Subject, all[i].Trusted, all[i].Process, all[i].Frame = h.players.subjects[s.id], m.Trusted(), s.process, s.worked
		if v.conn != nil {
			all[i].Traffic = v.conn.route.Stats()
		}
	}
	return all
}
