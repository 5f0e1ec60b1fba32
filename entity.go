package warren

import (
	"time"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
)

// An Entity is one thing in the world, with one owner who decides its values.
// It is the same pointer for as long as it is in sight, and can still be read once it is gone.
type Entity[T any] struct {
	in  *kindInRoom[T]
	raw *client.Entity
	own *ownValues[T] // use owned
}

// ownValues are an owner's values as it gave them, unrounded.
type ownValues[T any] struct {
	now    T
	before T // the change that OnChange has yet to announce

	// These are as the core had them when now was last brought up to date.
	ownedAs  *member.Owned
	landings int
}

func (e *Entity[T]) startOwning(v T) {
	if ownedAs, landings := e.raw.Owned(); ownedAs != nil {
		e.own = &ownValues[T]{now: v, ownedAs: ownedAs, landings: landings}
	}
}

// owned returns this member's own values, brought up to date with handovers, following and steps, or nil.
func (e *Entity[T]) owned() *ownValues[T] {
	switch ownedAs, landings := e.raw.Owned(); {
	case ownedAs == nil:
		e.own = nil
	case e.own == nil || e.own.ownedAs != ownedAs:
		e.in.raise(e.raw.Value())
		e.startOwning(e.in.take())
	case e.own.landings != landings:
		if in := e.in; in.kind.Steps() {
			in.raised = e.raw.Value()
			in.room.noteUnreadable(in.name, in.codec.Raise(&in.raised, &e.own.now))
		}
		e.in.codec.SetPose(e.raw.Value().Pose, &e.own.now)
		e.own.landings = landings
	}
	return e.own
}

// ID is the same for every member.
func (e *Entity[T]) ID() EntityID { return EntityID(e.raw.ID) }

// Owner is the member who decides the entity's values.
func (e *Entity[T]) Owner() MemberID { return MemberID(e.raw.Owner) }

// Mine reports whether this member may Set the entity now. During a handover
// it is false for the old owner a moment before Owner changes.
func (e *Entity[T]) Mine() bool { return e.raw.Mine() && !e.in.room.core.Left() }

// Value is the newest known: use it for the rules. The owner gets it unrounded, and a driver its prediction.
func (e *Entity[T]) Value() T {
	in := e.in
	return e.read(e.raw.Value(), in.room.core.Newest(e.raw, in.pose))
}

// Smooth is the whole entity as it should be drawn in this frame, state included: as it was a
// little in the past, at DrawnAt. For the owner it is Value, except for a moment after a handover.
// For an entity that runs steps, the owner and the driver get it between the last two.
func (e *Entity[T]) Smooth() T { return e.read(e.in.room.core.Drawn(e.raw, e.in.pose)) }

// read returns an owner's values or else flat ones, with the kind's scratch pose if posed.
func (e *Entity[T]) read(flat schema.Value, posed bool) T {
	in := e.in
	if own := e.owned(); own != nil {
		in.value = in.codec.Clone(&own.now)
	} else {
		in.raise(flat)
	}
	if posed {
		in.codec.SetPose(in.pose, &in.value)
	}
	return in.take()
}

// DrawnAt is the moment that Smooth shows, on the room's clock. Send it with a
// hit, and the entity's owner can see with At what this member saw.
func (e *Entity[T]) DrawnAt() time.Duration { return e.in.room.core.DrawnAt(e.raw) }

// At is the entity as other members drew it at t on the room's clock: rounded, and without its
// handover and private fields. It reports false if the entity was not there then, or t is not within the last second.
// For a time before this member first heard of the entity, it gives that first value.
func (e *Entity[T]) At(t time.Duration) (v T, ok bool) {
	in := e.in
	if !in.room.core.At(e.raw, t, &in.flat) {
		return v, false
	}
	in.raise(in.flat)
	in.codec.SetPose(in.flat.Pose, &in.value)
	return in.take(), true
}

// Set gives the entity new values. Call it every frame for something that
// moves; of two Sets in a frame the last counts, and what has not changed costs nothing. Numbers are clamped to their
// ranges. After an error, such as ErrNotOwner, ErrGone or ErrRange, nothing has changed.
func (e *Entity[T]) Set(v T) error { return e.set(v, false) }

// Teleport is Set without smoothing or the speed check: viewers see the entity jump.
func (e *Entity[T]) Teleport(v T) error { return e.set(v, true) }

func (e *Entity[T]) set(v T, teleport bool) error {
	core := e.in.room.core
	if !e.Mine() {
		return core.Set(e.raw, nil, teleport) // which says why not
	}
	own := e.owned()
	v, err := e.in.lower(v)
	if err != nil {
		return err
	}
	changing := e.raw.Changing()
	if err := core.Set(e.raw, &e.in.flat, teleport); err != nil {
		return err
	}
	if !changing && e.raw.Changing() {
		own.before = own.now
	}
	own.now = v
	return nil
}

// Despawn ends the entity, for everyone. Viewers get its last values first.
func (e *Entity[T]) Despawn() error { return e.in.room.core.Despawn(e.raw) }
