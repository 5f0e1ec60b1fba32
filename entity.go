package warren

import "github.com/warren/warren/internal/client"

// An Entity is one thing in the world, with one owner who decides its values.
// The same entity is always the same pointer. It can still be read once it is gone.
type Entity[T any] struct {
	in  *kindInRoom[T]
	raw *client.Entity
	own *ownValues[T] // nil for another member's
}

// ownValues are an owner's values as it gave them, unrounded.
type ownValues[T any] struct {
	now    T
	before T // the change that OnChange has yet to announce
}

// ID is the same for every member.
func (e *Entity[T]) ID() EntityID { return EntityID(e.raw.ID) }

// Owner is the member who decides the entity's values.
func (e *Entity[T]) Owner() MemberID { return MemberID(e.raw.Owner) }

// Mine reports whether this member may Set the entity now.
func (e *Entity[T]) Mine() bool { return e.own != nil && !e.raw.Gone() && !e.in.room.core.Left() }

// Value is the newest known. The owner gets it unrounded.
func (e *Entity[T]) Value() T {
	if e.own != nil {
		return e.in.codec.Clone(&e.own.now)
	}
	e.in.raise(e.raw.Value())
	return e.in.take()
}

// Smooth is Value with motion as it should be drawn in this frame: a little in
// the past, between the samples on either side. For the owner it is Value.
func (e *Entity[T]) Smooth() T {
	in := e.in
	if !in.room.core.Pose(e.raw, in.pose) {
		return e.Value()
	}
	in.raise(e.raw.Value())
	in.codec.SetPose(in.pose, &in.value)
	return in.take()
}

// Set gives the entity new values. Call it every frame for something that
// moves; what has not changed costs nothing. Numbers are clamped to their
// ranges. After an error, such as ErrNotOwner, ErrGone or ErrRange, nothing has changed.
func (e *Entity[T]) Set(v T) error { return e.set(v, false) }

// Teleport is Set without smoothing: viewers see the entity jump.
func (e *Entity[T]) Teleport(v T) error { return e.set(v, true) }

func (e *Entity[T]) set(v T, teleport bool) error {
	core := e.in.room.core
	if !e.Mine() {
		return core.Set(e.raw, nil, teleport) // which says why not
	}
	v, err := e.in.lower(v)
	if err != nil {
		return err
	}
	changing := e.raw.Changing()
	if err := core.Set(e.raw, &e.in.flat, teleport); err != nil {
		return err
	}
	if !changing && e.raw.Changing() {
		e.own.before = e.own.now
	}
	e.own.now = v
	return nil
}

// Despawn ends the entity, for everyone. Viewers get its last values first.
func (e *Entity[T]) Despawn() error { return e.in.room.core.Despawn(e.raw) }
