// Package host runs one room: it wires a ledger, a world, objects, matches, a journal and a link for each seat.
//
// A Host does no I/O and reads no clock. It is given the time, frames and
// entropy; it sends through the Paths of its connections, and says by Deadline
// when it next needs waking. It is not safe for concurrent use.
package host

import (
	"container/heap"
	"runtime"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/net/clock"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/admit"
	"github.com/warren/warren/internal/core/room/budget"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/core/room/turn"
)

const (
	// maxPhase is the longest that a hub holds a tick for late samples.
	maxPhase = 250 * time.Millisecond
	// outageAfter is how late a wake-up must be to show that the room was not
	// hosted. Members then get outageGrace to come back before they are Away.
	outageAfter = time.Second
	outageGrace = 10 * time.Second
)

// Serves is false in a browser, whose only rooms are offline ones: a single member comes once, and nothing
// is stored for good. Journals, saves, changes of build, the door and the limits on a server are left out of the download.
const Serves = runtime.GOOS != "js"

// A Charter is what a room is given when it is created, and keeps.
type Charter struct {
	Schema     *schema.Schema
	Settings   wire.Settings // complete
	Labels     wire.Labels
	Key        admit.Key
	Passphrase admit.Hash
	Created    time.Time     // when its clock read zero
	Keep       time.Duration // as in journal.Batch
}

// Config is what the server says of a room.
type Config struct {
	Name       string
	SeatTime   time.Duration
	ICEServers []string // for the members of a mesh
	Simulate   wire.Conditions
	Limits     Limits
	Drops      wire.Drops      // added to
	Account    *budget.Account // is charged all that the room holds
}

// A Host is one room. Its times are on the room's clock, which starts at zero.
type Host struct {
	Config
	Charter
	ledger ledger.Ledger
	reigns ledger.Reigns
	door
	saver
	saves
	recovery
	inspection
	accounts
	queues

	objects  object.Table
	reserved []*reservation
	matches  *turn.Matches
	idling   bool // they are closing turns with nothing in them

	seats  map[wire.MemberID]*seat
	agenda agenda  // the seats whose Joined has been announced
	order  []*seat // the same, in order of joining

	zones     map[wire.ZoneID]*zone
	entities  map[wire.EntityID]*entity
	quota     guard.Quota
	despawned []*entity // and still charged for

	tick wire.Tick
	// A tick is sent on a phase after its instant, when nearly all owners' samples have come.
	phase    time.Duration
	lateness clock.Lateness
	// arrivals counts owners whose samples came since the last tick, and movers those before it.
	arrivals, movers int

	restUntil  time.Duration
	graceUntil time.Duration
	buf        []byte
}

// New returns an empty room.
func New(c Config, charter Charter) *Host {
	h := &Host{
		Config: c, Charter: charter, door: door{arriving: map[wire.Holder]*Conn{}, marks: map[wire.MemberID]uint64{}, kicked: kicked{}},
		saves: saves{outdated: map[wire.MemberID]bool{}},
		seats: map[wire.MemberID]*seat{}, zones: map[wire.ZoneID]*zone{}, entities: map[wire.EntityID]*entity{},
		queues: queues{messages: map[*byte]queued{}}, buf: make([]byte, 0, wire.MaxFrame),
	}
	h.matches = turn.NewMatches(h.Schema, (*turnOut)(h))
	return h
}

// Empty reports whether no seat is taken or promised.
func (h *Host) Empty() bool { return len(h.seats)+len(h.ledger.Proposed.Members())+len(h.knocks) == 0 }

// Busy reports whether anything is on its way to a member in reach.
func (h *Host) Busy() bool {
	for _, s := range h.order {
		if !s.member.Away && (!s.peer.Current() || s.peer.Unread() || len(s.deeds)+len(s.asks)+len(s.notes) > 0 || s.missed || s.peer.Link.Delivered(link.Stored) < s.news || s.zone.unsettled) {
			return true
		}
	}
	return h.recovering || h.ledger.Announced.Epoch() != h.ledger.Proposed.Epoch() || len(h.tallied)+len(h.coming) > 0 || h.matches.Busy() || len(h.reserved) > 0
}

// Deadline is when Advance next has something to do.
func (h *Host) Deadline() time.Duration {
	at := min(h.NextTick(), h.matches.Deadline())
	if len(h.agenda) > 0 {
		at = min(at, h.agenda[0].due)
	}
	return at
}

// NextTick is when the next tick is due.
func (h *Host) NextTick() time.Duration {
	return max(h.Settings.TimeOf(h.tick+1)+h.phase, h.restUntil)
}

// Worked tells the host how long a tick took. No tick starts until half as
// long again has passed, so a room with too much to do ticks less often, and
// still hears its members.
func (h *Host) Worked(from, until time.Duration) {
	h.restUntil = max(h.restUntil, until+min((until-from)/2, maxPhase))
}

// Advance does what is due, which includes answering what has been received.
// It reports whether that was a tick.
func (h *Host) Advance(now time.Duration) (ticked bool) {
	if ticked = now >= h.NextTick(); ticked {
		h.noticeOutage(now)
		h.runTick(now)
	}
	if now >= h.matches.Deadline() {
		h.idling = !h.matches.Busy()
		h.matches.Advance(now)
		h.idling = false
	}
	for len(h.agenda) > 0 && h.agenda[0].due <= now {
		h.serve(now, h.agenda[0])
	}
	return ticked
}

func (h *Host) runTick(now time.Duration) {
	last := h.tick
	h.tick = h.Settings.TickAt(now - h.phase)
	// All that changes a zone comes before any viewer reads it, since the zone's turn ends with this tick.
	h.expireReservations(now)
	for _, s := range h.order {
		s.requests = 0
		h.readControl(now, s)
		h.readStored(now, s)
		h.readEvents(now, s)
	}
	// Zones do not affect one another, so their order does not show.
	for _, z := range h.zones {
		h.review(now, z, ownership.Due(h.Settings, last, h.tick))
		h.tendMotion(z)
	}
	h.tendKnocks(now)
	for _, s := range h.order {
		h.watchBacklog(now, s)
		h.feed(s)
		h.sendDeeds(s)
		s.peer.Tick(now, h.tick)
		h.send(now, s)
		s.due = h.dueAt(s)
	}
	heap.Init(&h.agenda)
	for _, z := range h.zones {
		z.EndTurn()
	}
	h.chargeStalePages()
	h.tendMemory(now)
	h.refundRent()
	if h.movers, h.arrivals = h.arrivals, 0; h.movers > 0 {
		interval := h.Settings.Interval()
		want := max(0, min(h.lateness.Usual()+interval/16, maxPhase))
		// Each tick must still come clearly after the one before.
		h.phase += max(-interval/4, min((want-h.phase)/4, interval/4))
	}
}

// noticeOutage keeps time in which the room was not hosted from counting against its members.
func (h *Host) noticeOutage(now time.Duration) {
	outage := now - h.NextTick()
	if outage < outageAfter {
		return
	}
	h.graceUntil = now + outageGrace
	for _, s := range h.order {
		s.awayAt += outage
	}
}

// An agenda is a heap of seats, the one that is due first on top.
type agenda []*seat

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].due < a[j].due }

func (a agenda) Swap(i, j int) {
	a[i], a[j] = a[j], a[i]
	a[i].index, a[j].index = i, j
}

func (a *agenda) Push(x any) {
	s := x.(*seat)
	s.index, *a = len(*a), append(*a, s)
}

func (a *agenda) Pop() any {
	last := len(*a) - 1
	s := (*a)[last]
	(*a)[last], *a = nil, (*a)[:last]
	return s
}
