package host

import (
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/due"
	"github.com/warren/warren/internal/core/proto/prefetch"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
)

const (
	// maxRulings wait for one viewer's link. With more it can never catch up.
	maxRulings = 4 * wire.EntityCeiling
	// maxNotes wait likewise. A viewer so far behind does without the rest.
	maxNotes = 1 << 16
	// A backlog has stalled if none of it is acknowledged in stallAfter. An honest link may be very slow.
	stallAfter = 10 * time.Second
)

// A viewer is what a member is sent: a link, the zone that it serves, and what waits to go on it. The link outlives its connections.
type viewer struct {
	id      wire.MemberID
	seat    *seat
	account *account // that pays for its link
	peer    *replica.Peer
	zone    *zone

	conn        *Conn // nil while it has none
	onDatagrams bool  // as its link knows
	starved     bool  // its link has been refused memory

	// These leave with the next flush, in this order.
	rulings []ownership.Message
	notes   []wire.Note
	outbox  outbox

	// views are the other viewers' as it has been told them, or nil if it has not asked.
	views map[wire.MemberID]replica.View

	drained   uint64        // how much its link had had acknowledged at drainedAt
	drainedAt time.Duration // zero until its first tick
	stalled   bool

	agenda *due.Heap[*viewer]
	due    due.Entry[*viewer]

	footprint *prefetch.List // of its tick
}

func (v *viewer) away() bool { return v.seat.member.Away }

// joining lasts until the member begins to send its own entities, which it does as its Join returns.
func (v *viewer) joining() bool { return !v.peer.Holds(1) }

func (v *viewer) inReach() bool { return !v.away() && !v.stalled }

// standpoint says which objects the viewer may see.
func (v *viewer) standpoint() object.Standpoint {
	return object.Standpoint{Member: v.id, Zone: v.seat.member.Zone}
}

func (v *viewer) unflushed() int { return len(v.rulings) + len(v.notes) }

// busy reports whether anything is on its way to or from a viewer who is not Away.
func (v *viewer) busy() bool {
	mailed := v.outbox.missed || v.peer.Link.Delivered(link.Stored) < v.outbox.news
	return !v.away() && (!v.peer.Current() || v.peer.Unread() || v.unflushed() > 0 || mailed || v.zone.owners.Unsettled)
}

// rule queues a ruling. A viewer that is far behind does without asks, since those are repeated.
func (v *viewer) rule(m ownership.Message) {
	if _, ask := m.(ownership.Ask); !ask || v.controlHasRoom() {
		v.rulings = append(v.rulings, m)
	}
}

// note queues a note behind the rulings so far.
func (v *viewer) note(n wire.Note) {
	if len(v.notes) < maxNotes {
		v.notes = append(v.notes, n)
	}
}

// flush puts the waiting rulings and notes on the link, while that leaves room for the ledger.
func (v *viewer) flush() {
	if v.unflushed() == 0 {
		return
	}
	ownership.Sort(v.rulings)
	for len(v.rulings) > 0 && v.controlHasRoom() {
		var batch []byte
		batch, v.rulings = ownership.Marshal(v.zone.id, v.rulings)
		v.peer.Link.Send(link.Control, batch)
	}
	if len(v.rulings) > maxRulings {
		v.seat.dismiss()
	}
	if len(v.rulings) == 0 && v.controlHasRoom() {
		for _, n := range v.notes {
			v.peer.Link.Send(link.Control, n.Marshal())
		}
		v.rulings, v.notes = nil, nil
	}
}

// awaitLetters puts the next event, of so many bytes, behind the objects that have been sent. So an answer finds what its commit did.
func (v *viewer) awaitLetters(size int) {
	if l := v.peer.Link; l.Delivered(link.Stored) < l.Sent(link.Stored) && l.Fits(link.Events, size) {
		l.Insist(link.Events, wire.Numbered(wire.MsgAwaitStored, l.Sent(link.Stored)))
	}
}

func (v *viewer) controlHasRoom() bool { return v.peer.Link.Queued(link.Control) < link.MaxQueued/2 }

// watchBacklog treats a member who is heard from, but takes nothing, like one who is Away: nobody waits for it, and in
// the end it loses its seat, since nothing else frees what others pay for on its link. An outbox can be dropped instead.
func (v *viewer) watchBacklog(now time.Duration, safeBatch uint64) {
	l, letters, r := v.peer.Link, &v.outbox.letters, v.seat.room
	acked := l.Acknowledged()
	awaitsStore := letters.Len() > 0 && letters.At(0).batch > safeBatch && l.Drained()
	excused := v.account.backlog <= modest || awaitsStore || v.away() || now < r.graceUntil
	if v.drainedAt == 0 || acked != v.drained || excused {
		v.drainedAt, v.drained = now, acked
	}
	overdue := now - v.drainedAt - stallAfter
	v.stalled = overdue > 0
	if overdue > r.SeatTime && letters.Len() == 0 {
		v.seat.dismiss()
	}
}

func (v *viewer) dueAt() time.Duration {
	if v.conn == nil {
		return v.seat.presenceAt()
	}
	return min(v.seat.presenceAt(), v.peer.Link.Deadline(), v.conn.route.Deadline())
}

// schedule must follow whatever may have changed dueAt.
func (v *viewer) schedule() {
	if at := v.dueAt(); at != v.due.At {
		v.agenda.Set(&v.due, at)
	}
}

// push has what is on the link leave without waiting for the tick.
func (v *viewer) push() {
	v.peer.Push()
	v.schedule()
}
