package world

import (
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Driver is who drives the entity, or drove the one that spawned it, or 0.
func (e *Entity) Driver() wire.MemberID { return e.Kind.Driver(e.State) }

// Admits reports whether a member is in the entity's audience, as its driver always is.
func (e *Entity) Admits(id wire.MemberID) bool { return e.Audience.Has(id) || e.Driver() == id }

// PrivateChangedSince is ChangedSince for a private field.
func (e *Entity) PrivateChangedSince(field int, version uint32) bool {
	return e.since(e.privateIn[field], version)
}

// SetPrivate gives an entity a copy of its private fields, for the server to keep.
func (z *Zone) SetPrivate(e *Entity, private schema.Part) {
	if e.Private.Equal(private) {
		return
	}
	if e.privateIn == nil {
		e.Private, e.privateIn = e.Kind.Private.New(), make([]uint32, len(private.Codes)+len(private.Blobs))
	}
	e.Version++
	e.update(e.Private, private, e.privateIn, len(e.State.Blobs))
	z.note(e, Confided)
}
