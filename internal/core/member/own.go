package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Owned is an entity while this member owns it.
type Owned struct {
	// Entity is what is sent. It is nil for a placed entity that has not changed.
	*world.Entity
	// Value is as last Set.
	Value     schema.Value
	Following *world.Following
	Ran       ownership.Ran
	// Yielded is set once it has been given up, until its deed comes.
	Yielded bool

	entity    *Entity
	yieldedAt time.Duration
	held      bool

	sampling
}

// spawn creates an entity with a copy of v.
func (z *zone) spawn(now time.Duration, kind *schema.Kind, v *schema.Value) (*Entity, error) {
	e := &Entity{ID: wire.SpawnedID(z.ledger.self.Block, z.spawned), Kind: kind, owner: z.seat.id, title: wire.Term{Epoch: z.here.epoch}}
	switch {
	case z.spawned == wire.BlockSize:
		return nil, wire.Errorf(wire.ErrTooLarge, "cannot spawn a %s: this member has reached its limit of %d spawns; join again", kind.Name, wire.BlockSize)
	case !z.here.quota.Allows(e.identity(), wire.MaxEntities, z.seat.settings.Seats):
		return nil, wire.Errorf(wire.ErrTooLarge, "cannot spawn a %s: the zone has reached its limit of 100,000 entities, and this member has had its share beyond that", kind.Name)
	case z.full[kind.Index] != "":
		return nil, wire.Errorf(wire.ErrRefused, "cannot spawn a %s: %s", kind.Name, z.full[kind.Index])
	}
	z.spawned++
	e.own = &Owned{entity: e}
	e.own.Value.CopyFrom(v)
	z.here.put(e)
	z.publishOwn(now, e, e.title)
	return e, nil
}

// publishOwn starts sending one of this member's entities, in a term.
func (z *zone) publishOwn(now time.Duration, e *Entity, term wire.Term) {
	e.basis, e.run = term, z.seat.run
	z.sampler.start(now, e.own, world.Identity{ID: e.ID, Kind: e.Kind, Owner: z.seat.id, Zone: z.here.zone, Term: term})
}

// change starts sending a placed entity, if this is its first change.
func (z *zone) change(now time.Duration, o *Owned) {
	if e := o.entity; o.Entity == nil {
		e.title = wire.Term{Epoch: z.here.keeper.Since}
		z.publishOwn(now, e, e.title)
	}
}

// set gives an entity a copy of v, and reports whether that makes a tick due.
func (z *zone) set(now time.Duration, o *Owned, v *schema.Value, teleport bool) (due bool) {
	if o.Entity == nil && v.State.Equal(o.Value.State) && v.Motion.Equal(o.Value.Motion) && v.Handover.Equal(o.Value.Handover) {
		o.Value.CopyFrom(v)
		return false
	}
	z.change(now, o)
	return z.sampler.set(now, o, v, teleport, z.entering || !z.framed)
}

// follow makes an entity follow another, and send no motion. With nil it stops, at pose.
func (z *zone) follow(now time.Duration, o *Owned, f *world.Following, pose []float64) {
	if !o.Following.Equal(f) {
		z.change(now, o)
		z.sampler.follow(now, o, f, pose)
	}
}

// despawn ends an entity. Its last motion goes with the despawn.
func (z *zone) despawn(now time.Duration, o *Owned) {
	z.change(now, o)
	z.sampler.rest(now, o)
	// The new zone has not been shown one that has only just come along, so it is not told of a despawn.
	o.Withdrawn = slices.Contains(z.arrivals, o.entity)
	z.sampler.world.Despawn(o.Entity)
	z.end(now, o.entity, o.entity.basis)
}
