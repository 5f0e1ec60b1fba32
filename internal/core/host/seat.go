package host

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// promptRoom is the most members to whom a record goes at once. In a larger
// room it waits for the tick, or a rush of joins would cost a packet for every pair.
const promptRoom = 32

// A seat is a member as the host sees it. Its link outlives its connections.
type seat struct {
	id   wire.MemberID
	conn *Conn // nil while it has none

	member  *ledger.Member
	entered *ledger.Member // as it was on entering its zone
	peer    *replica.Peer
	zone    *zone
	// luggage holds the entities that left the last zone with it, until it has brought them to this one.
	luggage map[wire.EntityID]*entity

	tab  *tab
	full []fullKind

	tally
	mail
	draining
	returning
	pacing

	// kept is set if a link that is never used does not lose it its seat, and replaced once a new holder has been proposed.
	kept, replaced bool
	away, leaving  bool // as proposed
	awayAt         time.Duration
	newest         wire.Tick // of its samples
	farewell       error     // why it is leaving, if it did not ask to

	// before holds the member as it was in its last stays, in which its game may still be playing. The last ended at movedAt.
	before  []*ledger.Member
	movedAt time.Duration

	// These leave with the next tick, in this order.
	deeds, asks []ownership.Deed
	notes       []wire.Note

	requests int          // since the last tick
	told     replica.View // its view as its zone's master knows it
	reports  guard.Reports

	onDatagrams bool // as its link knows
	due         time.Duration
	index       int // in the agenda
}

// maxStays are remembered. A game is seldom more than two moves behind the ledger.
const maxStays = 2 * maxRequests

// stay returns the member as it was in an earlier stay, or nil.
func (s *seat) stay(epoch wire.Epoch) *ledger.Member {
	if i := slices.IndexFunc(s.before, func(was *ledger.Member) bool { return was.Epoch == epoch }); i >= 0 {
		return s.before[i]
	}
	return nil
}

// serve does what is due for one seat.
func (h *Host) serve(now time.Duration, s *seat) {
	if now >= h.presenceAt(s) {
		// One that never answered its welcome cannot come back, so no seat is kept for it.
		if s.away || s.peer.Link.Newest() == 0 && !s.kept {
			h.dismiss(s)
		} else {
			s.away, s.awayAt = true, now
			h.movedAt = now - saveMotionEvery
			h.ledger.Propose(ledger.Away, s.id)
		}
	}
	h.send(now, s)
	h.schedule(s)
}

func (h *Host) send(now time.Duration, s *seat) {
	if s.conn == nil {
		return
	}
	if on := s.conn.route.OnDatagrams(); on != s.onDatagrams {
		s.onDatagrams = on
		s.peer.Link.Moved()
	}
	for p := s.peer.Link.Next(now, h.buf); p != nil; p = s.peer.Link.Next(now, h.buf) {
		s.conn.route.Send(now, p)
	}
	s.conn.route.Advance(now)
}

// presenceAt is when the seat's holder will be Away or lose it, unless it is heard from.
func (h *Host) presenceAt(s *seat) time.Duration {
	switch {
	case s.leaving || s.replaced:
		return wire.Forever
	case s.away:
		return max(s.awayAt+min(h.SeatTime, wire.Forever/2), h.graceUntil)
	case s.peer.Link.Newest() == 0 && (s.conn != nil || s.unlisted):
		return s.peer.Link.Heard() + outageGrace
	}
	return max(s.peer.Link.Heard()+wire.AwayAfter, h.graceUntil)
}

func (h *Host) dueAt(s *seat) time.Duration {
	if s.conn == nil {
		return h.presenceAt(s)
	}
	return min(h.presenceAt(s), s.peer.Link.Deadline(), s.conn.route.Deadline())
}

func (h *Host) schedule(s *seat) {
	if due := h.dueAt(s); due != s.due {
		s.due = due
		heap.Fix(&h.agenda, s.index)
	}
}

func (h *Host) dismiss(s *seat) {
	if !s.leaving && !s.replaced {
		s.leaving = true
		h.ledger.Propose(ledger.Left, s.id)
	}
}

// announce applies a stored record, acts on it, and tells every member.
func (h *Host) announce(now time.Duration, r ledger.Record) {
	var m *ledger.Member
	state, s := &h.ledger.Announced, h.seats[r.Member.ID]
	if r.Op == ledger.Moved {
		h.noteKeeper(now, s)
	}
	h.reigns.Watch(now, state, r, func() { m, _ = state.Apply(r) }) // it applied to Proposed
	if s != nil {
		s.member = m
	}
	switch r.Op {
	case ledger.Restored:
		h.reseat(now)
		return
	case ledger.Left:
		h.vacate(now, s)
	case ledger.Moved:
		h.leaveZone(now, s)
	case ledger.Rejoined:
		h.bequeath(now, s)
	}
	for _, z := range h.zones {
		z.unsettled = true
	}
	h.broadcast(r)

	switch r.Op {
	case ledger.Joined:
		s = h.occupy(now, m, state.Marshal())
		h.enterZone(now, s, s.peer.Serve)
		h.greet(now, s)
	case ledger.Rejoined:
		h.reoccupy(now, s)
	case ledger.Moved:
		serve := s.peer.Serve
		if h.Settings.Mode == wire.Hub {
			serve = s.peer.Resume // it may have been here before a restart, and the rest will follow
		}
		h.enterZone(now, s, serve)
		h.sendZoneObjects(s)
		h.schedule(s)
	case ledger.Away:
		h.giveUpOn(s)
		fallthrough
	case ledger.Idle:
		h.takeOver(now, s.zone)
	}
	if r.Op != ledger.Left {
		h.matches.SetActive(m.ID, m.Active())
	}
	h.forgetZones()
	h.finishRecovery(now)
}

func (h *Host) broadcast(r ledger.Record) {
	msg := r.Marshal()
	h.hold(&h.common, msg)
	defer h.letGo(msg)
	for _, s := range h.order {
		l := s.peer.Link
		if sent := l.Sent(link.Events); (r.Op == ledger.Left || r.Op == ledger.Rejoined) && l.Delivered(link.Events) < sent {
			l.Send(link.Control, wire.Numbered(wire.MsgAwaitEvents, sent)) // its last words come first
		}
		if h.sendDeeds(s); !l.Send(link.Control, msg) {
			h.dismiss(s) // it can never again follow the ledger
		}
		if len(h.order) <= promptRoom {
			s.peer.Push()
			h.schedule(s)
		}
	}
}

// takeOver finds heirs for a lost owner's entities without waiting for the tick, and has a lost deed sent again soon.
func (h *Host) takeOver(now time.Duration, z *zone) {
	if len(h.order) > promptRoom {
		return
	}
	h.review(now, z, false)
	for _, s := range z.seats {
		h.sendDeeds(s)
	}
}

func (h *Host) occupy(now time.Duration, m *ledger.Member, ledger []byte) *seat {
	s := &seat{id: m.ID, member: m, tab: &tab{objects: h.objects.UsageOf(privateScope(m.ID))}}
	h.seats[s.id], h.order = s, append(h.order, s)
	heap.Push(&h.agenda, s)
	h.startLink(now, s, ledger)
	return s
}

// startLink gives a seat a fresh link, which begins with the ledger.
func (h *Host) startLink(now time.Duration, s *seat, ledger []byte) {
	interval := h.Settings.Interval()
	o := replica.Options{
		Link:     link.Options{AckDelay: replica.AckDelay(interval), PeerAckDelay: replica.AckDelay(interval), Stamps: true, Keeper: keeper{h, s}},
		Interval: interval, FarEvery: h.Settings.FarEvery, Viewer: s.id,
	}
	if h.Settings.Mode == wire.Mesh {
		o.Link.AckDelay, o.Snapshot = link.Keepalive, true
	}
	s.peer = replica.NewPeer(now, h.Schema, func(now time.Duration, e *replica.Replica, news replica.News) {
		h.apply(now, s, e, news)
	}, o)
	s.peer.Measure(h.meterIn, h.meterOut)
	if h.Settings.Mode == wire.Mesh && !s.member.RelayOnly {
		for _, url := range h.ICEServers {
			s.peer.Link.Send(link.Control, append([]byte{wire.MsgICEServer}, url...))
		}
	}
	s.peer.Link.Send(link.Control, ledger)

	// Later records may have been proposed already.
	proposed := h.ledger.Proposed.Member(s.id)
	s.leaving, s.replaced = proposed == nil, proposed != nil && proposed.Block != s.member.Block
	s.away, s.awayAt = proposed != nil && proposed.Away, now
}

// greet sends a fresh link its objects, and welcomes the connection that is waiting for it.
func (h *Host) greet(now time.Duration, s *seat) {
	h.sendAllObjects(s)
	h.feed(s)
	c := h.arriving[s.member.Holder()]
	if delete(h.arriving, s.member.Holder()); c != nil && !c.ended {
		h.welcome(now, s, c)
	}
	h.schedule(s)
}

func (h *Host) vacate(now time.Duration, s *seat) {
	delete(h.seats, s.id)
	heap.Remove(&h.agenda, s.index)
	h.order = slices.DeleteFunc(h.order, func(other *seat) bool { return other == s })
	z := s.zone
	h.leaveZone(now, s)
	h.dropLuggage(s)
	h.departed = append(h.departed, s.id)
	h.unreserve(s)
	h.dropMail(s)
	h.closeLink(s)
	h.weighLedger()
	// Members must hear of its entities' heirs before they hear that it has left.
	h.review(now, z, false)
	for _, was := range s.before {
		if z := h.zones[was.Zone]; z != nil {
			h.review(now, z, true)
		}
	}
	if s.conn != nil {
		s.conn.end(cmp.Or(s.farewell, NoSeat(h.Name)))
	}
}

// NoSeat is the error for a member who is no longer in a room. Anyone can ask for
// a seat back, so it does not tell whether there is such a room or member.
func NoSeat(room string) error {
	return wire.Errorf(wire.ErrClosed, "this member no longer has a seat in room %q: it has left, been removed or been away too long, or its seat has been taken with its ticket or for another version of the game; join again", room)
}
