package host

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/budget"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
)

// All that a room holds is charged to its account with the server, and what one member
// caused is also on that member's tab. A member may grow while the room is within its share of
// the server, and the tab within its share of the room. Each thing is refused in its own way:
//
//	a join, a commit      fails with the limit's name
//	a spawn               is taken back (spawns.go)
//	events, orders        wait on their link (queues.go)
//	what cannot be        costs the greediest member its seat, once the account is overdrawn
const (
	// Each seat may have modest bytes for each use, however short the server is.
	modest = 16 << 10
	// seatMemory is a seat's link and connection, and those modest bytes.
	seatMemory = 128 << 10
	roomMemory = 16 << 10
	// itemMemory is about what a deed, a note, a hold or an entry in a map takes.
	itemMemory = 64
	// shedEvery is long enough for a lost seat's memory to have been freed.
	shedEvery = 2 * time.Second
)

// ErrMemory is the kind of refusal that says that the server has no memory for a room.
var ErrMemory = wire.Errorf(wire.ErrRefused, "the server is short of memory")

// A use is something that a tab counts.
type use int

const (
	forEntities use = iota
	forMessages     // that wait for others, or for the member itself
	forLink         // and the orders that wait for a turn
	uses
)

// A tab is the memory that a member has caused. It outlasts the seat for as long as that memory does.
type tab struct {
	held    [uses]int64
	objects object.Usage // that its commits have added
	renting

	entities int   // how many it pays for
	granted  int64 // what they held when it could last afford more

	// The member does not answer for these, since reading the one and sending the other is what frees them.
	inbox, backlog int64
	inPaths        int // as of the last tick
}

// accounts are a room's.
type accounts struct {
	charged int64 // to all tabs
	common  tab   // pays for what no one member caused
	lent    int64 // for the work under way
	// These are counted afresh at each tick, or when they may have grown.
	inMatches, inZones, inLedger, inBatch int64
	widest                                int // the most slots in any zone

	inLinks int64 // of charged, as of the last tick
	shedAt  time.Duration
	tenants []*tab // that have paid rent
}

// memory is about the bytes that the room holds, apart from its definitions.
func (h *Host) memory() int64 {
	seats, arriving := int64(h.seatCount()), int64(len(h.arriving))
	people := int64(len(h.marks)+len(h.kicked)+2*h.subjects.Len()) * itemMemory
	return roomMemory + seats*seatMemory + h.viewing(h.widest) + h.charged + h.lent + people + h.inKnocks() +
		h.objects.Usage().Memory() + h.inMatches + h.inZones + (2+arriving)*h.inLedger + h.inBatch + int64(h.unsavedSize)
}

func (h *Host) seatCount() int {
	return max(len(h.seats), len(h.ledger.Proposed.Members())) + len(h.knocks)
}

// viewing is what it takes to keep so many entities up to date for every seat. Any
// member may enter any zone, so all are charged for the widest, and a move costs nothing.
func (h *Host) viewing(entities int) int64 {
	return int64(h.seatCount()) * int64(entities) * replica.TrackMemory
}

// Settle tells the server's budget what the room holds.
func (h *Host) Settle() { h.Account.Set(h.memory()) }

func (h *Host) charge(t *tab, u use, n int64) {
	t.held[u] += n
	h.charged += n
}

// total is all that a member answers for.
func (h *Host) total(t *tab) int64 {
	// Others may have cleared what it added.
	objects := t.objects.Within(h.objects.Usage()).Memory()
	return t.held[forEntities] + t.held[forMessages] + t.held[forLink] + objects + h.viewing(t.entities)
}

// short returns the name of the limit that keeps a member from taking n more bytes
// for a use of which it has some already, or "" if it may.
func (h *Host) short(t *tab, has, n int64) (limit string) {
	switch {
	case has+n <= modest:
		return ""
	case !h.roomFor(n):
		return wire.LimitRoomMemory
	case h.total(t)+n > budget.Share(h.Account.Limit(), h.Account.Held()):
		return wire.LimitMemberMemory
	}
	return ""
}

func (h *Host) roomFor(n int64) bool {
	h.Settle()
	return h.Account.Held()+n <= h.Account.Limit()
}

// shortage puts a limit that short has named into words.
func (h *Host) shortage(t *tab, limit string) string {
	if limit == wire.LimitMemberMemory {
		return fmt.Sprintf("this member, with %d KiB, has reached its share of the server's memory (%s)", h.total(t)>>10, limit)
	}
	return fmt.Sprintf("room %q, with %d KiB, has reached its share of the server's memory (%s)", h.Name, h.Account.Held()>>10, limit)
}

// refuse is short, for a request that fails as a whole.
func (h *Host) refuse(t *tab, has, n int64) error {
	limit := h.short(t, has, n)
	if limit == "" {
		return nil
	}
	h.refused(limit)
	return wire.Errorf(wire.ErrRefused, "%s", h.shortage(t, limit))
}

// borrow is refuse for memory that the work under way needs, until h.lent is set to zero.
func (h *Host) borrow(t *tab, n int64) error {
	h.lent = 0
	err := h.refuse(t, 0, n)
	if err == nil {
		h.lent = n
		h.Settle()
	}
	return err
}

// NoMemory is the error for a room that a server cannot hold just now.
func NoMemory(room string) error {
	return wire.Errorf(ErrMemory, "the server has too little of its memory left for room %q; try again later (%s)", room, wire.LimitMemory)
}

// affordSeat refuses a joiner for whom there is no memory. Each is sent its own copy of the ledger.
func (h *Host) affordSeat(m *ledger.Member) error {
	h.weighLedger()
	tracks := int64(h.widest) * replica.TrackMemory
	switch {
	case !Serves || h.ledger.Proposed.Member(m.ID) != nil || h.welcomes(seatMemory+tracks+h.inLedger):
		return nil
	case h.Empty():
		return NoMemory(h.Name)
	}
	h.refused(wire.LimitRoomMemory)
	return wire.Errorf(ErrKeptOut, "%s", h.shortage(nil, wire.LimitRoomMemory))
}

// welcomes reports whether there are n bytes for a joiner. The first may take
// the room past its share, or nobody could ever get in to make it smaller.
func (h *Host) welcomes(n int64) bool {
	h.Settle()
	return h.Account.Welcomes(n) || h.Empty() && h.Account.Stretch(h.Account.Held()+n)
}

// following is what links may hold to follow entities of a usual size as they move.
// That cannot be refused or cut short, so it costs nobody a seat while any of the budget is left.
func (h *Host) following() int64 {
	const each = 2 << 10
	if h.Account.Limit() <= 0 {
		return 0
	}
	return min(h.inLinks, int64(len(h.entities))*each)
}

// leaveSeats refuses a commit that has taken the objects that outlast their members too near the
// most that any room may hold. The rest is for seats, and the last that objects get is for the modest.
func (h *Host) leaveSeats(shared, mine object.Usage) error {
	most := h.Account.Most()
	spare := most / 4
	if mine.Memory() <= modest {
		spare = most / 8
	}
	if shared.Memory() <= most-spare {
		return nil
	}
	h.refused(wire.LimitRoomMemory)
	return wire.Errorf(wire.ErrRefused, "%s", h.shortage(nil, wire.LimitRoomMemory))
}

func (h *Host) weighLedger() {
	const fixed = 16 // bytes of a member's record
	h.inLedger = 0
	for _, m := range h.ledger.Proposed.Members() {
		h.inLedger += int64(fixed + len(m.Name) + len(m.Token))
	}
}

// weighLink brings a member's tab up to date with what its link, and its queues of small things, hold.
func (h *Host) weighLink(s *seat) {
	t, items := s.tab, len(s.deeds)+len(s.asks)+len(s.notes)+2*len(s.claims)
	h.charge(t, forLink, int64(s.peer.Memory()+t.inPaths+h.matches.Queued(s.id)+items*itemMemory)-t.held[forLink])
	inbox := int64(s.peer.Link.Inbox())
	t.inbox, h.charged = inbox, h.charged+inbox-t.inbox
}

// closeLink frees all that a seat's link holds.
func (h *Host) closeLink(s *seat) {
	t := s.tab
	s.peer.Close()
	h.charge(t, forLink, -t.held[forLink])
	t.inbox, h.charged = 0, h.charged-t.inbox
}

// tendMemory follows each tick.
func (h *Host) tendMemory(now time.Duration) {
	h.freeEntities()
	h.inMatches, h.inZones, h.widest = int64(h.matches.Memory()), 0, 0
	for _, z := range h.zones {
		h.inZones += int64(len(z.dead)+len(z.diedLate)+len(z.holds)) * itemMemory
		h.widest = max(h.widest, len(z.Slots()))
	}
	h.inLinks = 0
	for _, s := range h.order {
		if s.tab.inPaths = 0; s.conn != nil {
			s.tab.inPaths = s.conn.paths.Memory()
		}
		h.weighLink(s)
		h.inLinks += s.tab.held[forLink]
		s.peer.Link.SetFrugal(h.short(s.tab, s.tab.held[forLink], 0) != "")
		h.reviewFull(s)
	}
	if Serves {
		h.shed(now)
	}
}

// shed takes the seat of the member who holds most, if the room is overdrawn, and reports whether it is.
func (h *Host) shed(now time.Duration) (overdrawn bool) {
	h.Settle()
	if overdrawn = h.Account.Overdrawn(h.following()); !overdrawn || now < h.shedAt || len(h.order) == 0 {
		return overdrawn
	}
	// One who does not read keeps in memory what others pay for.
	holding := func(s *seat) int64 { return h.total(s.tab) + s.tab.inbox + s.tab.backlog }
	s := slices.MaxFunc(h.order, func(a, b *seat) int { return cmp.Compare(holding(a), holding(b)) })
	h.shedAt = now + shedEvery
	h.refused(wire.LimitRoomMemory)
	s.farewell = wire.Errorf(wire.ErrKicked, "%s, and this member, who held the most, has lost its seat", h.shortage(nil, wire.LimitRoomMemory))
	h.dismiss(s)
	return true
}
