package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
)

// These keep a tap to about 2 MB, whatever members send.
const (
	maxTapped       = 1000    // arrivals
	maxTappedValue  = 1 << 10 // bytes of the values in one
	maxTappedDetail = 4       // of its receivers, or of its edits
	// sameDropEvery is how often a drop is noted again. An entity that is refused once is refused at every tick.
	sameDropEvery = time.Second
)

// An Arrival is something that a member sent, and what became of it: an event, a commit, or with neither, other input that was dropped.
type Arrival struct {
	Number uint64 // counts a room's, and skips one where the tap was off
	At     time.Duration
	From   wire.MemberID
	Event  *TappedEvent
	Commit *TappedCommit
	Entity wire.EntityID // or 0

	Fate Fate
	Why  string // it has that fate, for one of its receivers at least; or a doubt about one that is Taken
}

// A Fate is what the host did with an Arrival.
type Fate string

// The fates.
const (
	Taken   Fate = "taken"
	Delayed Fate = "delayed"
	Dropped Fate = "dropped"
)

// A TappedEvent is an event, a command, a request or an answer. Its Payload is nil if that was too large to keep.
type TappedEvent struct {
	wire.Event
	Definition *schema.Event
	Size       int
	// It was queued for so many Receivers, of whom Absent are out of reach. To has the first few.
	Receivers, Absent int
}

// A TappedCommit has the first few of a commit's edits.
type TappedCommit struct {
	Objects []Object
	Edits   int
}

// A tap keeps what has lately arrived, for the operator. While it is off, each of its hooks is one test of a flag.
type tap struct {
	on      bool
	until   time.Duration
	last    uint64 // the newest one's number
	kept    ring.Queue[Arrival]
	passing *Arrival // the event that is being passed on

	drops     map[tappedDrop]bool // since dropsFrom
	dropsFrom time.Duration
}

type tappedDrop struct {
	from wire.MemberID
	why  string
}

// Tap notes arrivals until Lapse is called after a time, and returns those that it has after a number. They never change.
func (h *Host) Tap(until time.Duration, after uint64) []Arrival {
	t := &h.tap
	if !t.on {
		*t = tap{on: true, last: t.last + 1, drops: map[tappedDrop]bool{}}
	}
	t.until = until
	arrivals := make([]Arrival, min(uint64(t.kept.Len()), t.last-min(after, t.last)))
	for i := range arrivals {
		arrivals[i] = *t.kept.At(t.kept.Len() - len(arrivals) + i)
	}
	return arrivals
}

func (t *tap) lapse(now time.Duration) {
	if now >= t.until {
		*t = tap{last: t.last}
	}
}

func (t *tap) add(a Arrival) *Arrival {
	if t.kept.Len() == maxTapped {
		t.kept.Pop()
	}
	t.last++
	a.Number = t.last
	t.kept.Push(a)
	return t.kept.At(t.kept.Len() - 1)
}

// beginEvent needs the tap to be on. Until endEvent, what is queued or dropped is that event.
func (t *tap) beginEvent(now time.Duration, from wire.MemberID, definition *schema.Event, ev wire.Event) {
	e := &TappedEvent{Event: ev, Definition: definition, Size: len(ev.Payload)}
	if e.To, e.Payload = nil, nil; e.Size <= maxTappedValue {
		e.Payload = slices.Clone(ev.Payload)
	}
	t.passing = t.add(Arrival{At: now, From: from, Event: e, Entity: ev.Entity, Fate: Taken})
}

func (t *tap) endEvent() { t.passing = nil }

func (t *tap) queued(to *viewer) {
	if t.passing != nil {
		t.passing.Event.queued(to)
	}
}

func (e *TappedEvent) queued(to *viewer) {
	if e.Receivers++; e.Receivers <= maxTappedDetail {
		e.To = append(e.To, to.id)
	}
	if !to.inReach() {
		e.Absent++
	}
}

// explain gives the event that is being passed on its fate.
func (t *tap) explain(fate Fate, why string) {
	if t.passing != nil {
		t.passing.Fate, t.passing.Why = fate, why
	}
}

// commit needs the tap to be on.
func (t *tap) commit(now time.Duration, from object.Standpoint, edits []object.Edit, fate Fate, why string) {
	c, space := &TappedCommit{Edits: len(edits)}, maxTappedValue
	for _, e := range edits[:min(len(edits), maxTappedDetail)] {
		o := Object{Type: e.Type, Scope: from.ScopeOf(e.Key), Index: e.Index, Size: max(len(e.Value), len(e.Patch))}
		if o.Size <= space {
			o.Value, space = e.Value, space-o.Size
		}
		c.Objects = append(c.Objects, o)
	}
	t.add(Arrival{At: now, From: from.Member, Commit: c, Fate: fate, Why: why})
}

func (t *tap) drop(now time.Duration, from wire.MemberID, id wire.EntityID, why string) {
	if t.passing != nil {
		t.explain(Dropped, why)
		return
	}
	if now >= t.dropsFrom+sameDropEvery {
		clear(t.drops)
		t.dropsFrom = now
	}
	if key := (tappedDrop{from, why}); !t.drops[key] {
		t.drops[key] = true
		t.add(Arrival{At: now, From: from, Entity: id, Fate: Dropped, Why: why})
	}
}

// dropped counts input of the member's that has had no effect. Why says what it did, as package guard's reasons do.
func (s *seat) dropped(now time.Duration, cause wire.Cause, id wire.EntityID, why string) {
	s.room.Drops[cause]++
	if s.room.tap.on {
		s.room.tap.drop(now, s.id, id, why)
	}
}
