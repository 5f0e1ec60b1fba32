package world

import (
	"slices"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

// An Audience lists, in rising order, the members who may see an entity besides its owner and its zone's master.
// Nil is everyone. It is replaced, not changed.
type Audience []wire.MemberID

// AudienceOf returns the one of some members, in any order. It is never nil.
func AudienceOf(ids []wire.MemberID) Audience {
	a := append(Audience{}, ids...)
	slices.Sort(a)
	return slices.Compact(a)
}

// Has reports whether a member is in it.
func (a Audience) Has(id wire.MemberID) bool {
	_, found := slices.BinarySearch(a, id)
	return found || a == nil
}

// Equal reports whether two are the same.
func (a Audience) Equal(other Audience) bool {
	return (a == nil) == (other == nil) && slices.Equal(a, other)
}

// Memory is about the bytes that it holds.
func (a Audience) Memory() int { return 4 * len(a) }

// Write writes it.
func (a Audience) Write(w *bits.Writer) {
	if w.Bool(a != nil); a == nil {
		return
	}
	w.Golomb(uint64(len(a)), 0)
	for _, id := range a {
		w.Golomb(uint64(id), 2)
	}
}

// ReadAudience reads what Write wrote.
func ReadAudience(r *bits.Reader) Audience {
	if !r.Bool() {
		return nil
	}
	var ids []wire.MemberID
	for n := r.Golomb(0); n > 0 && r.Err() == nil; n-- {
		if ids = append(ids, wire.MemberID(wire.Read32(r, 2))); len(ids) > wire.MaxHubSeats {
			r.Fail(wire.ErrMalformed)
		}
	}
	return AudienceOf(ids)
}

// Veiled reports whether some viewers may be kept from the entity. A placed one is in every member's map.
func (e *Entity) Veiled() bool {
	if e.Audience == nil && !e.Kind.Local {
		return false
	}
	return !e.ID.IsPlaced()
}

// AudienceChangedSince is ChangedSince for Audience.
func (e *Entity) AudienceChangedSince(version uint32) bool {
	return e.audienceIn-version-1 < e.Version-version
}

// SetAudience says who may see an entity.
func (z *Zone) SetAudience(e *Entity, a Audience) {
	if !e.Audience.Equal(a) {
		e.Version++
		e.Audience, e.audienceIn = a, e.Version
		z.note(e, Confided)
	}
}

// HasLocal reports whether any entity is of a Local kind.
func (z *Zone) HasLocal() bool { return z.local > 0 }

// carried reports whether the entity's place is Put's to say, since it follows and its motion does not.
func (e *Entity) carried() bool { return e.Kind.Local && e.Following != nil }

// Put says where a Local entity is while it follows.
func (z *Zone) Put(e *Entity, x, y float64) {
	if e.carried() && !e.Gone {
		e.X, e.Y = x, y
		z.grid.move(e)
	}
}
