package warren

import (
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Place returns the zone's entity at an index from 0 to 99,999, which the zone's
// kinds share. Every member calls it in OnEnter with the same value, so nothing
// is sent until the entity changes. If it is there already, v is not used, and
// if it has been despawned the error is ErrGone.
//
// It belongs to the zone's master, or with Nearest control to the nearest
// member. When the zone's last member leaves, it is forgotten.
func (k *Kind[T]) Place(r *Room, index int, v T) (*Entity[T], error) {
	in, err := k.in(r)
	if err != nil {
		return nil, err
	}
	if v, err = in.lower(v); err != nil {
		return nil, err
	}
	raw, fresh, err := r.core.Place(k.kind, index, &in.flat)
	if err != nil {
		return nil, err
	}
	e := in.entity(raw)
	if fresh {
		e.startOwning(v)
	}
	return e, nil
}

// OnOwner calls f when an entity's owner has changed, or a handover has come to
// nothing and it is this member's again. It runs before the new owner's first command.
func (k *Kind[T]) OnOwner(r *Room, f func(*Entity[T])) (remove func()) {
	remove = func() {}
	k.with(r, func(in *kindInRoom[T]) { remove = in.onOwner.add(f) })
	return remove
}

// Hold makes this member the entity's owner, and keeps it so until Release, or
// until it leaves the zone or is lost. Unless Hold returns an error, done runs
// once in a later Update: with nil, with ErrHeld if another member holds it, or
// with ErrGone. A spawned entity of Spawner control is always held by its spawner. done may be nil.
func (e *Entity[T]) Hold(done func(error)) error { return e.in.room.core.Hold(e.raw, done) }

// Release ends this member's hold, if it has one. The kind's Control decides again.
func (e *Entity[T]) Release() {
	// Even one that is gone may be held: an heir can undo a lost owner's despawn.
	_ = e.in.room.core.Request(wire.Note{Verb: wire.Release, Entity: e.raw.ID}) // it fails only once the hold is lost anyway
}

// Following says that an entity is where another was Lag ago, plus an offset.
type Following struct {
	Leader EntityID
	// Offset is along the axes of the follower's position. Z is unused in 2D.
	Offset Vec3
	// Lag of 0 rides on the leader. More, up to 30 seconds, walks its trail.
	Lag time.Duration
}

// Follow makes this member's entity follow another, whoever owns that. It then
// sends no motion: every member works out its position, and its other motion
// fields stay as they were. The zero Following stops it where it is, as does a
// leader that is despawned or leaves the zone. A cycle is refused with ErrRefused.
//
// To walk about on the leader, call it every frame with a new Offset. That then travels
// as motion, rounded to the position's step, and so do the other motion fields.
func (e *Entity[T]) Follow(f Following) error {
	return e.in.room.core.Follow(e.raw, world.Following{
		Leader: wire.EntityID(f.Leader), Offset: [3]float64{f.Offset.X, f.Offset.Y, f.Offset.Z}, Lag: f.Lag,
	})
}

// Following is what the entity follows, or the zero value.
func (e *Entity[T]) Following() Following {
	f := e.raw.Following()
	return Following{EntityID(f.Leader), Vec3{f.Offset[0], f.Offset[1], f.Offset[2]}, f.Lag}
}
