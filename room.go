package warren

import (
	"time"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Room is one member's seat in a room. It belongs to one goroutine at a time.
// Its connection is kept up in the background, and made again when it breaks.
type Room struct {
	handle
	core *client.Room
	game *Game

	// By index in the schema; nil until the game first uses them here.
	kinds, inputs, events, objects []any
	// announced counts each kind's entities whose spawn has been announced, and whose despawn has not.
	announced []int

	onMember       handlers[func(Member, Presence)]
	onGap, onParty handlers[func()]
	onEnter        handlers[func(ZoneID)]
	onMaster       handlers[func(MemberID)]
	onInvite       handlers[func(Invitation)]
	onKnock        handlers[func(Knock)]
	onViolation    handlers[func(Violation)]
	onCorrection   handlers[func(Correction)]

	// step is the one that is under way.
	step     Step
	stepping bool
	trial    *trial // nil unless that is being audited

	warned  map[string]bool
	clamped uint64
}

type handle = client.Handle

func newRoom(core *client.Room, g *Game) *Room {
	s := core.Schema
	r := &Room{
		handle: client.HandleOf(core), core: core, game: g, warned: map[string]bool{}, announced: make([]int, len(s.Kinds)),
		kinds: make([]any, len(s.Kinds)), inputs: make([]any, len(s.Kinds)), events: make([]any, len(s.Events)), objects: make([]any, len(s.Objects)),
	}
	core.OnFree((*listener)(r).free)
	return r
}

// Update sends the events that are queued, takes in what has come and runs the
// handlers. Call it once a frame, paused or not. An error means that the room
// is over for this member.
func (r *Room) Update() error {
	if r.stepping {
		return client.ErrNested
	}
	return r.core.Update((*listener)(r))
}

// Leave delivers what is queued, for a second at most, and gives up the seat.
// It returns ErrBacklog if reliable events or commits were still on their way by then.
// Calling it again does nothing.
func (r *Room) Leave() error { return r.core.Leave() }

// FixedStep says that the Sets that follow are one step of dt after the last step's. A game whose physics
// runs in fixed steps calls it before each, so that others draw them evenly however they fall among the frames.
// The step ends with the next FixedStep, or with the first Update after its Sets. A dt outside 0..1s is logged and ignored.
func (r *Room) FixedStep(dt time.Duration) {
	if dt <= 0 || dt > time.Second {
		r.warnOnce("warren: FixedStep needs a step above 0 and up to 1s, and ignores this one", "dt", dt)
		return
	}
	r.core.FixedStep(dt)
}

// Name is the room's. For one that was joined without a name, it is a short code by which others can join.
func (r *Room) Name() string { return r.core.Name }

// Me is this member.
func (r *Room) Me() MemberID { return MemberID(r.core.Self.ID) }

// Ticket lets any process join as this member: in its seat while that is kept, and with its ID
// and private objects for the life of the room. Keep it as you would a password.
func (r *Room) Ticket() string { return r.core.Ticket }

// Now is the room's clock, which is the same for every member and never goes back.
func (r *Room) Now() time.Duration { return r.core.Now() }

// Online reports whether the server is in reach.
func (r *Room) Online() bool { return r.core.Online() }

// OnGap calls f where reliable events have been missed, because this member
// fell a whole queue behind or a hub's server restarted. Entities and objects catch up by themselves.
func (r *Room) OnGap(f func()) (remove func()) { return r.onGap.add(f) }

// CatchingUp reports, in a handler, that what is being announced is not news:
// it happened before the first Update or a change of zone, or while the server was out of reach.
func (r *Room) CatchingUp() bool { return r.core.CatchingUp() }

func (r *Room) noteClamped(field string) {
	if r.clamped++; !r.warned[field] {
		r.warned[field] = true
		r.core.Logger.Warn("warren: a value was clamped to its range; Stats counts the rest", "room", r.Name(), "field", field)
	}
}

// usable logs why a definition cannot be used in this room, if it cannot.
func (r *Room) usable(err error) bool {
	if err != nil {
		r.warnOnce(err.Error())
	}
	return err == nil
}

func (r *Room) noteUnreadable(name string, err error) {
	if err == nil {
		return
	}
	r.core.Drop(wire.DropUnreadable)
	r.warnOnce("warren: a token in "+name+" cannot be read; Stats counts the rest", "error", err)
}

func (r *Room) warnOnce(msg string, args ...any) {
	if !r.warned[msg] {
		r.warned[msg] = true
		r.core.Logger.Warn(msg, append(args, "room", r.Name())...)
	}
}
