package warren

import (
	"math"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

// SpawnFor is Spawn for an entity that is hidden from the start, from all but these members. See [Entity.ShowOnly].
func (k *Kind[T]) SpawnFor(r *Room, v T, members ...MemberID) (*Entity[T], error) {
	return k.spawn(r, v, world.AudienceOf(flatMembers(members)))
}

// ShowOnly hides this member's entity from all but these members, its owner and its zone's master. For the others it
// does not exist: it goes by OnDespawn with CatchingUp true, and nothing more of it is sent. A placed entity cannot be hidden.
func (e *Entity[T]) ShowOnly(members ...MemberID) error {
	return e.in.room.core.ShowOnly(e.raw, world.AudienceOf(flatMembers(members)))
}

// ShowAll undoes ShowOnly and SpawnFor. The entity comes by OnSpawn with CatchingUp true, as it is now.
func (e *Entity[T]) ShowAll() error { return e.in.room.core.ShowOnly(e.raw, nil) }

// SetView says what the member is looking at, so that motion elsewhere comes less often, and Local
// entities elsewhere not at all. Until it is called, the whole zone is in view. The corners may be
// in any order; a view with NaN in it is logged and ignored.
func (r *Room) SetView(v Rect) {
	if rect, ok := v.flat(); ok {
		r.core.SetView(rect)
	} else {
		r.warnOnce("warren: SetView was given NaN, and keeps the view it had")
	}
}

// SetViewOf is for a trusted master, and sets the view of a member of its zone until that member leaves the zone. The member's own
// SetView can only narrow it. Call it by the frame in which the member arrives, and that is never sent a Local entity far outside it.
func (r *Room) SetViewOf(m MemberID, v Rect) error {
	rect, ok := v.flat()
	if !ok {
		return wire.Errorf(ErrRange, "SetViewOf was given NaN")
	}
	return r.core.SetViewOf(wire.MemberID(m), rect)
}

func (v Rect) flat() (rect wire.Rect, ok bool) {
	rect = wire.Rect{
		MinX: min(v.Min.X, v.Max.X), MinY: min(v.Min.Y, v.Max.Y),
		MaxX: max(v.Min.X, v.Max.X), MaxY: max(v.Min.Y, v.Max.Y),
	}
	return rect, !math.IsNaN(rect.MinX) && !math.IsNaN(rect.MinY)
}
