package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// timed holds Timed events until their senders' entities are drawn as they were at the sending.
// A sender's moments never go back, so its events stay in order.
type timed struct {
	held []heldEvent
	// drawn reports whether a moment of a member's has been drawn, or is not worth waiting for.
	drawn func(member wire.MemberID, moment time.Duration) bool
}

type heldEvent struct {
	wire.Event
	from *remote
}

func (t *timed) holdsAnyOf(sender wire.MemberID) bool {
	return slices.ContainsFunc(t.held, func(e heldEvent) bool { return e.From == sender })
}

// isDue is also true while catching up, and once the two are parting, since nothing more of the sender's will be drawn.
func (es *events) isDue(from *remote, e *wire.Event) bool {
	sender, z := es.ledger.Member(e.From), es.zone
	apart := es.seat.leaving || z.next != nil || sender == nil || sender.Zone != z.here.zone || e.From == es.seat.id
	return apart || from.behind || es.timed.drawn(e.From, e.At)
}

// release appends the events whose moment has come.
func (es *events) release(now time.Duration, out []Delivery) []Delivery {
	es.timed.held = slices.DeleteFunc(es.timed.held, func(e heldEvent) (done bool) {
		switch {
		case e.Audience == wire.SameZone && e.Zone != es.zone.here.zone:
			es.seat.drops[wire.DropStale]++
			return true
		case es.isDue(e.from, &e.Event):
			out, done = es.hand(now, e.from, e.Event, out)
		}
		return done
	})
	return out
}
