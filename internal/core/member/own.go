package member

import (
	"cmp"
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
	Audience  world.Audience
	Ran       ownership.Ran
	// Yielded is set once it has been given up, until the next grant.
	Yielded bool

	entity *Entity
	steps  *stepping // nil unless it has run any here
	sampling
}

// restates reports whether a value differs in more than its motion and its handover fields.
func (o *Owned) restates(v *schema.Value) bool {
	return !v.State.Equal(o.Value.State) || !v.Private.Equal(o.Value.Private)
}

// estate shares the entity's memory.
func (o *Owned) estate() *ownership.Estate {
	estate := &ownership.Estate{Kind: o.Kind, Value: o.Value, Following: o.Following, Audience: o.Audience, Ran: o.Ran, Mark: o.lastMark()}
	estate.Value.Motion = o.moving().Motion
	return estate
}

// newIDs sets some aside, and returns the first.
func (z *zone) newIDs(n uint32) (first wire.EntityID, ok bool) {
	if first, ok = wire.SpawnedID(z.ledger.self.Block, z.spawned), z.spawned+n <= wire.BlockSize; ok {
		z.spawned += n
	}
	return first, ok
}

// spawn creates an entity with a copy of v. It has an ID that has been set aside, or with 0, the next.
func (z *zone) spawn(now time.Duration, id wire.EntityID, kind *schema.Kind, v *schema.Value, audience world.Audience) (*Entity, error) {
	e := &Entity{ID: cmp.Or(id, wire.SpawnedID(z.ledger.self.Block, z.spawned)), Kind: kind, owner: z.seat.id}
	switch {
	case z.isMasters(e):
		return nil, wire.Errorf(wire.ErrRefused, "cannot spawn a %s: it is a ZoneMaster kind, and in this room only trusted masters have those", kind.Name)
	case z.spawned == wire.BlockSize:
		return nil, wire.Errorf(wire.ErrTooLarge, "cannot spawn a %s: this member has reached its limit of %d spawns; join again", kind.Name, wire.BlockSize)
	case !z.here.quota.Allows(e.identity(), wire.MaxEntities, z.seat.settings.Seats):
		return nil, wire.Errorf(wire.ErrTooLarge, "cannot spawn a %s: the zone has reached its limit of 100,000 entities, and this member has had its share beyond that", kind.Name)
	case z.full[kind.Index] != "":
		return nil, wire.Errorf(wire.ErrRefused, "cannot spawn a %s: %s", kind.Name, z.full[kind.Index])
	}
	if id == 0 {
		z.spawned++
	}
	e.own = &Owned{entity: e, Audience: audience}
	e.own.Value.CopyFrom(v)
	z.here.add(e)
	z.publishOwn(now, e, wire.Term{Epoch: z.here.epoch}, true)
	if e.shared() {
		z.titles.Spawned(now, e.ID, e.term)
	}
	return e, nil
}

// isMasters reports whether this member is a player, and an entity one that only a trusted master may have.
func (z *zone) isMasters(e *Entity) bool {
	return z.ledger.Trusted() && !z.ledger.self.Trusted() && e.shared() && e.Kind.Control != schema.Nearest
}

// place returns the zone's entity at an index, which has a copy of v unless it is there already.
func (z *zone) place(kind *schema.Kind, index int, v *schema.Value) (*Entity, error) {
	st := z.here
	id := wire.PlacedID(st.zone, index)
	e, title := st.entities[id], z.titles.Title(id)
	if kind.Local {
		return nil, wire.Errorf(wire.ErrSchema, "cannot place a %s: every member has the placed entities, so spawn those of a Local kind", kind.Name)
	}
	if e != nil && e.Kind != kind {
		return nil, wire.Errorf(wire.ErrSchema, "cannot place a %s at index %d: a %s is there, and a zone's kinds share its indexes", kind.Name, index, e.Kind.Name)
	}
	if e != nil && e.placed != nil {
		return e, nil
	}
	p := &placement{kind: kind}
	p.CopyFrom(v)
	st.placedNearest = st.placedNearest || goesToNearest(kind)
	switch {
	case e != nil:
		e.placed = p
	case title.State == ownership.Gone:
		st.despawned[id] = p
		return nil, wire.Errorf(wire.ErrGone, "the %s at index %d has been despawned", kind.Name, index)
	default:
		e = &Entity{ID: id, Kind: kind, placed: p}
		st.add(e)
		z.followTitle(e)
		if z.titles.Unchanged(id) {
			z.recall(e, title.Term)
		} else { // its values have yet to come, and any that were seen are newer than the level's
			z.recall(e, wire.Term{})
		}
	}
	return e, nil
}

// publishOwn starts sending one of this member's entities, in a term. It is newborn unless it was there before.
func (z *zone) publishOwn(now time.Duration, e *Entity, term wire.Term, newborn bool) {
	e.term = term
	z.sampler.start(now, e.own, world.Identity{ID: e.ID, Kind: e.Kind, Owner: z.seat.id, Zone: z.here.zone, Term: term}, newborn)
}

// change starts sending a placed entity, if this is its first change.
func (z *zone) change(now time.Duration, o *Owned) {
	if e := o.entity; o.Entity == nil {
		z.publishOwn(now, e, z.titles.Title(ownership.Level).Term, false)
		z.titles.Spawned(now, e.ID, e.term)
	}
}

// set gives an entity a copy of v, and reports whether that changes when the open tick is to close.
func (z *zone) set(now time.Duration, o *Owned, v *schema.Value, teleport bool) (due bool) {
	if o.Entity == nil && v.Equal(&o.Value) {
		o.Value.CopyFrom(v)
		return false
	}
	z.change(now, o)
	return z.sampler.set(now, o, v, teleport, z.entering || !z.framed)
}

// follow makes an entity follow another, and send no motion. With nil it stops, at pose.
func (z *zone) follow(now time.Duration, o *Owned, f *world.Following, pose []float64) {
	z.change(now, o)
	z.sampler.follow(now, o, f, pose)
}

// despawn ends an entity.
func (z *zone) despawn(now time.Duration, o *Owned) {
	z.change(now, o)
	// The new zone has not been shown one that has only just come along, so it is not told of a despawn.
	o.Withdrawn = slices.Contains(z.arrivals, o.entity)
	z.sampler.despawn(now, o)
	z.titles.Despawned(now, o.ID, o.Term, o.estate())
	z.here.remove(o.entity)
	o.entity.own, o.entity.ended = nil, true
}
