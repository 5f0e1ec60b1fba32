package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// inspection is what a host keeps only for its operator.
type inspection struct {
	spent route.Stats // by connections that have ended

	// The meters are nil unless the room is watched.
	meterIn, meterOut      *replica.Meter
	watchedFrom, watchedTo time.Duration
	spentBefore            route.Stats
	relayed                uint64 // bytes, since watchedFrom
}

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

func (s *seat) path() Path {
	switch {
	case s.conn == nil || s.member.Away:
		return NoPath
	case !s.conn.route.OnDatagrams():
		return WebSocket
	case s.conn.Addr().Port() == 0: // the alias of a data channel
		return WebRTC
	}
	return UDP
}

// Traffic counts all that has come and gone on members' connections. It never goes down.
func (h *Host) Traffic() route.Stats {
	total := h.spent
	for _, s := range h.order {
		if s.conn != nil {
			total.Add(s.conn.route.Stats())
		}
	}
	return total
}

// A Summary is a room in a few numbers.
type Summary struct {
	Members, Entities int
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
	s.Traffic.Add(other.Traffic)
	for p, n := range other.Paths {
		s.Paths[p] += n
	}
}

// Summary takes time in step with the members, and allocates nothing.
func (h *Host) Summary() Summary {
	sum := Summary{Members: len(h.order), Entities: len(h.entities), Traffic: h.Traffic()}
	for _, s := range h.order {
		sum.Paths[s.path()]++
		if rtt, ok := s.rtt(); ok {
			sum.RTTs, sum.WorstRTT, sum.Timed = sum.RTTs+rtt, max(sum.WorstRTT, rtt), sum.Timed+1
		}
	}
	return sum
}

func (s *seat) rtt() (rtt time.Duration, ok bool) {
	if _, measured := s.peer.Link.LeastRTT(); !measured || s.path() == NoPath {
		return 0, false
	}
	return s.peer.Link.Stats().RTT, true
}

// A Sitter is what an operator may know of a member, which is neither its token nor its address.
type Sitter struct {
	ID                 wire.MemberID
	Name               string
	Zone               wire.ZoneID
	Master, Away, Idle bool
	Path               Path
	RTT                time.Duration // or 0 if it is unknown
	Loss               float64
	Traffic            route.Stats // of its present connection
}

// Sitters returns the members, in order of joining.
func (h *Host) Sitters() []Sitter {
	all := make([]Sitter, len(h.order))
	for i, s := range h.order {
		m := s.member
		z, _ := h.ledger.Announced.Zone(m.Zone)
		all[i] = Sitter{ID: s.id, Name: m.Name, Zone: m.Zone, Master: z.Master == s.id, Away: m.Away, Idle: m.Idle, Path: s.path(), Loss: s.peer.Link.Stats().Loss}
		if all[i].RTT, _ = s.rtt(); s.conn != nil {
			all[i].Traffic = s.conn.route.Stats()
		}
	}
	return all
}

// A Bill says where a room's bytes went while it was watched.
type Bill struct {
	Time    time.Duration
	In, Out Charges
	Relayed uint64 // bytes of packets between a mesh's members, which came and went unread
}

// Charges are one direction of a Bill.
type Charges struct {
	Bytes  uint64 // everything, with headers
	Kinds  map[*schema.Kind]replica.Cost
	Events map[*schema.Event]replica.Cost
}

// Watch measures the room's bytes until Lapse is called after a time, and returns them so far.
func (h *Host) Watch(now, until time.Duration) Bill {
	traffic := h.Traffic()
	if h.watchedTo = until; h.meterIn == nil {
		h.watchedFrom, h.spentBefore, h.relayed = now, traffic, 0
		h.measure(new(replica.Meter), new(replica.Meter))
	}
	return Bill{
		Time: now - h.watchedFrom, Relayed: h.relayed,
		In:  Charges{traffic.BytesIn - h.spentBefore.BytesIn, cloneCosts(h.meterIn.Kinds), cloneCosts(h.meterIn.Events)},
		Out: Charges{traffic.BytesOut - h.spentBefore.BytesOut, cloneCosts(h.meterOut.Kinds), cloneCosts(h.meterOut.Events)},
	}
}

// Lapse stops measuring if nobody has asked for it to go on.
func (h *Host) Lapse(now time.Duration) {
	if h.meterIn != nil && now >= h.watchedTo {
		h.measure(nil, nil)
	}
}

func (h *Host) measure(in, out *replica.Meter) {
	h.meterIn, h.meterOut = in, out
	for _, s := range h.order {
		s.peer.Measure(in, out)
	}
}

func cloneCosts[K comparable](costs map[K]*replica.Cost) map[K]replica.Cost {
	clone := make(map[K]replica.Cost, len(costs))
	for key, c := range costs {
		clone[key] = replica.Cost{Records: c.Records, Bits: c.Bits, Fields: slices.Clone(c.Fields)}
	}
	return clone
}
