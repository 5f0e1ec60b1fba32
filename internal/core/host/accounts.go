package host

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/budget"
	"github.com/warren/warren/internal/core/room/object"
)

const (
	// Each seat may have modest bytes for each use, however short the server is.
	modest = 16 << 10
	// seatMemory is a seat's link and connection, and those modest bytes.
	seatMemory = 128 << 10
	roomMemory = 16 << 10
	// itemMemory is about what a ruling, a note, a hold or an entry in a map takes.
	itemMemory  = 64
	titleMemory = 2 * itemMemory
	// shedEvery is long enough for a lost seat's memory to have been freed.
	shedEvery = 2 * time.Second
)

// ErrMemory is the kind of refusal that says that the server has no memory for a room.
var ErrMemory = wire.Errorf(wire.ErrRefused, "the server is short of memory")

// NoMemory is the error for a room that a server cannot hold just now.
func NoMemory(room string) error {
	return wire.Errorf(ErrMemory, "the server has too little of its memory left for room %q; try again later (%s)", room, wire.LimitMemory)
}

// accounts owns the count of what a room holds, and of who caused it.
//
// All of it is charged to the room's Account with the server, and what one member caused is also
// on that member's own account. A member may grow while the room is within its share of the
// server, and the member within its share of the room. Each thing is refused in its own way:
//
//	a join, a commit      fails with the limit's name
//	a spawn               is taken back (spawns.go)
//	events, orders        wait on their link (held.go)
//	what cannot be        costs the greediest member its seat, once the room is overdrawn
type accounts struct {
	*room
	// These are only weighed.
	door    *door
	saver   *saver
	table   *object.Table
	matches *matches
	zones   *zones

	charged int64   // to all accounts
	common  account // pays for what no one member caused
	lent    int64   // for the work under way
	// These are counted afresh at each tick, or when they may have grown.
	inMatches, inZones, inLedger int64
	inLinks                      int64 // of charged
	widest                       int   // the most slots in any zone

	heldMessages
	tenants            []*account // that have paid rent
	shedAt, reviewedAt time.Duration
}

// A use is something that an account counts.
type use int

const (
	forEntities use = iota
	forMessages     // that wait for others, or for the member itself
	forLink         // and the orders that wait for a turn
	uses
)

// An account is the memory and storage that a member has caused. It outlasts the seat for as long as those do.
type account struct {
	held    [uses]int64
	objects object.Usage // that its commits have added

	entities int   // how many it pays for
	granted  int64 // what they held when it could last afford more

	// The member does not answer for these, since reading the one and sending the other is what frees them.
	inbox, backlog int64
	inPaths        int // as of the last tick

	payer     Payer
	footprint int64 // of its entities in the store
	rent      int64 // as paid
}

// memory is about the bytes that the room holds, apart from its definitions.
func (a *accounts) memory() int64 {
	ledgers := int64(2+len(a.door.arriving)) * a.inLedger
	return roomMemory + a.seatCount()*seatMemory + a.viewing(a.widest) + a.charged + a.lent + a.door.memory() + ledgers +
		a.table.Usage().Memory() + a.inMatches + a.inZones + int64(a.saver.takenSize+a.saver.unsavedSize)
}

func (a *accounts) seatCount() int64 {
	return int64(max(len(a.seats), len(a.ledger.Proposed.Members())) + len(a.door.knocks))
}

// viewing is what it takes to keep so many entities up to date for every seat. Any
// member may enter any zone, so all are charged for the widest, and a move costs nothing.
func (a *accounts) viewing(entities int) int64 {
	return a.seatCount() * int64(entities) * replica.TrackMemory
}

func (a *accounts) settle() { a.Account.Set(a.memory()) }

func (a *accounts) charge(to *account, u use, n int64) {
	to.held[u] += n
	a.charged += n
}

// total is all that a member answers for.
func (a *accounts) total(of *account) int64 {
	objects := of.objects.Within(a.table.Usage()).Memory() // others may have cleared what it added
	return of.held[forEntities] + of.held[forMessages] + of.held[forLink] + objects + a.viewing(of.entities)
}

// short returns the name of the limit that keeps a member from taking n more bytes
// for a use of which it has some already, or "" if it may.
func (a *accounts) short(of *account, has, n int64) (limit string) {
	switch {
	case !Serves || has+n <= modest:
		return ""
	case !a.roomFor(n):
		return wire.LimitRoomMemory
	case a.total(of)+n > budget.Share(a.Account.Limit(), a.Account.Held()):
		return wire.LimitMemberMemory
	}
	return ""
}

func (a *accounts) roomFor(n int64) bool {
	a.settle()
	return a.Account.Held()+n <= a.Account.Limit()
}

// shortage puts a limit that short has named into words. The room's needs no account.
func (a *accounts) shortage(of *account, limit string) string {
	if limit == wire.LimitMemberMemory {
		return fmt.Sprintf("this member, with %d KiB, has reached its share of the server's memory (%s)", a.total(of)>>10, limit)
	}
	return fmt.Sprintf("room %q, with %d KiB, has reached its share of the server's memory (%s)", a.Name, a.Account.Held()>>10, limit)
}

// warn tells a member of a limit that short has named, and what comes of it.
func (a *accounts) warn(now time.Duration, s *seat, limit, outcome string) {
	s.warn(now, limit, func() string { return a.shortage(s.account, limit) + ", " + outcome })
}

// refuse counts a request that fails at a limit that short has named, and returns its error. With "" it returns nil.
func (a *accounts) refuse(of *account, limit string) error {
	if limit == "" {
		return nil
	}
	a.refused(limit)
	return wire.Errorf(wire.ErrRefused, "%s", a.shortage(of, limit))
}

// borrow asks for memory that the work under way needs, until lent is set to zero.
func (a *accounts) borrow(by *account, n int64) error {
	a.lent = 0
	err := a.refuse(by, a.short(by, 0, n))
	if err == nil {
		a.lent = n
		a.settle()
	}
	return err
}

// affordSeat refuses a joiner for whom there is no memory. Each is sent its own copy of the ledger.
func (a *accounts) affordSeat(id wire.MemberID) error {
	a.weighLedger()
	tracks := int64(a.widest) * replica.TrackMemory
	switch {
	case !Serves || a.ledger.Proposed.Member(id) != nil || a.welcomes(seatMemory+tracks+a.inLedger):
		return nil
	case a.door.empty():
		return NoMemory(a.Name)
	}
	a.refused(wire.LimitRoomMemory)
	return wire.Errorf(ErrKeptOut, "%s", a.shortage(nil, wire.LimitRoomMemory))
}

// welcomes reports whether there are n bytes for a joiner. The first may take
// the room past its share, or nobody could ever get in to make it smaller.
func (a *accounts) welcomes(n int64) bool {
	a.settle()
	return a.Account.Welcomes(n) || a.door.empty() && a.Account.Stretch(a.Account.Held()+n)
}

// leavesSeats reports whether the objects that outlast their members are well below the most that any
// room may hold. The rest is for seats, and the last that objects get is for members who have added little.
func (a *accounts) leavesSeats(shared, mine object.Usage) bool {
	most := a.Account.Most()
	spare := most / 4
	if mine.Memory() <= modest {
		spare = most / 8
	}
	return shared.Memory() <= most-spare
}

func (a *accounts) weighLedger() {
	const fixed = 16 // bytes of a member's record
	a.inLedger = 0
	for _, m := range a.ledger.Proposed.Members() {
		a.inLedger += int64(fixed + len(m.Name) + len(m.Token))
	}
}

// weighLink brings an account up to date with what a viewer's link, and its queues of small things, hold.
func (a *accounts) weighLink(v *viewer) {
	items := v.unflushed() + len(v.views)
	if v.zone != nil {
		items += 3 * v.zone.owners.Holds(v.id)
	}
	a.chargeLink(v.account, v.peer.Memory()+v.account.inPaths+a.matches.Queued(v.id)+items*itemMemory, v.peer.Link.Inbox())
}

func (a *accounts) closeLink(v *viewer) {
	v.peer.Close()
	a.chargeLink(v.account, 0, 0)
}

func (a *accounts) chargeLink(to *account, held, inbox int) {
	a.charge(to, forLink, int64(held)-to.held[forLink])
	a.charged += int64(inbox) - to.inbox
	to.inbox = int64(inbox)
}

// review follows each tick. It counts afresh what is not charged as it changes.
func (a *accounts) review(now time.Duration) {
	a.chargeStalePages()
	a.inMatches, a.inLinks = int64(a.matches.Memory()), 0
	a.inZones, a.widest = a.zones.weigh()
	for _, s := range a.order {
		v := s.viewer
		if v.conn == nil {
			v.account.inPaths = 0
		} else if v.account.inPaths > 0 || v.conn.route.StreamedAt() >= a.reviewedAt { // or else it is still empty
			v.account.inPaths = v.conn.paths.Memory()
		}
		a.weighLink(v)
		a.inLinks += v.account.held[forLink]
		v.peer.Link.SetFrugal(a.short(v.account, v.account.held[forLink], 0) != "")
		a.zones.reviewFull(s)
	}
	a.reviewedAt = now
	if Serves {
		a.shed(now)
		a.refundRent()
	}
}

// hears reports whether a member's frame may be read. An overdrawn room hears only those who hold little.
func (a *accounts) hears(now time.Duration, s *seat) bool {
	return !a.shed(now) || !s.leaving && a.short(s.account, a.total(s.account), 0) == ""
}

// shed takes the seat of the member who holds most, if the room is overdrawn, and reports whether it is.
func (a *accounts) shed(now time.Duration) (overdrawn bool) {
	a.settle()
	overdrawn = a.Account.Overdrawn(a.following())
	if !overdrawn || now < a.shedAt || len(a.order) == 0 {
		return overdrawn
	}
	// One who does not read keeps in memory what others pay for.
	holding := func(s *seat) int64 { return a.total(s.account) + s.account.inbox + s.account.backlog }
	s := slices.MaxFunc(a.order, func(x, y *seat) int { return cmp.Compare(holding(x), holding(y)) })
	a.shedAt = now + shedEvery
	a.refused(wire.LimitRoomMemory)
	s.farewell = wire.Errorf(wire.ErrKicked, "%s, and this member, who held the most, has lost its seat", a.shortage(nil, wire.LimitRoomMemory))
	s.dismiss()
	return true
}

// following is what links may hold to follow entities of a usual size as they move.
// That cannot be refused or cut short, so it costs nobody a seat while any of the budget is left.
func (a *accounts) following() int64 {
	const each = 2 << 10
	if a.Account.Limit() <= 0 {
		return 0
	}
	return min(a.inLinks, int64(len(a.zones.entities))*each)
}
