package client

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/smooth"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// An Entity is an entity as the game sees it.
type Entity struct {
	ID   wire.EntityID
	Kind *schema.Kind
	// Owner is as of the last Update.
	Owner wire.MemberID

	announced bool // its spawn has been
	changed   bool // a change of own state is waiting to be
	gone      bool
	listed    bool // among the room's own
	handedOn  bool // its delay is still its last owner's

	// Typed is the caller's to use.
	Typed any

	core *member.Entity
	own  *member.Owned // nil for another member's
	// value is another member's entity as of the last Update. Of one's own it
	// holds the state that was last announced, while a change is waiting to be.
	value  packed
	mark   world.Mark       // of value's motion
	source *replica.Replica // of that

	// These are set once it has been seen to move.
	track *smooth.Track
	delay *smooth.Delay

	extra *extra
}

// extra is what few entities need.
type extra struct {
	follower
	tookOff uint8 // its count of landings when it began to follow
	yielded bool  // it is still this member's, but not to Set
	// landings counts the times that its own position has been set by following.
	landings int
	// An heir's drawing eases from inherited, where it was drawn at inheritedAt.
	inherited   []float64
	inheritedAt time.Duration
	// skew is how far its drawing was ahead of its new owner's delay at skewedAt.
	skew, skewedAt time.Duration
	handedAt       time.Duration
}

func (e *Entity) more() *extra {
	if e.extra == nil {
		e.extra = new(extra)
	}
	return e.extra
}

// Value is the newest known, apart from following. It must not be changed or kept.
func (e *Entity) Value() schema.Value {
	if e.own != nil {
		return e.own.Value
	}
	return e.value.value(e.Kind)
}

// Tenure is nil for another member's entity. For one's own it is the same while
// the values that this member gave it hold, and landings counts the times that
// following has moved it.
func (e *Entity) Tenure() (tenure *member.Owned, landings int) {
	if e.extra != nil {
		landings = e.extra.landings
	}
	return e.own, landings
}

// Mine reports whether this member may Set the entity.
func (e *Entity) Mine() bool { return e.own != nil && !e.gone && (e.extra == nil || !e.extra.yielded) }

// Gone reports whether the entity has left the game's sight.
func (e *Entity) Gone() bool { return e.gone }

// Changing reports whether a change of one's own entity is waiting to be announced.
func (e *Entity) Changing() bool { return e.changed }

// Watch has the room call stirred, perhaps under its lock, for each entity whose owner, following or presence may
// have changed, or whose values others may have. Between those calls, only one that has a Pose can come to differ.
func (r *Room) Watch(stirred func(*Entity)) { r.stirred = stirred }

func (r *Room) stir(e *Entity) {
	if r.stirred != nil {
		r.stirred(e)
	}
}

// Entity returns an entity in the zone, or nil.
func (r *Room) Entity(id wire.EntityID) *Entity { return r.entities[id] }

// Entities lists a kind's entities, oldest first, or only some that include this
// member's. Some may be Gone. The slice is not disturbed by spawns and despawns.
func (r *Room) Entities(k *schema.Kind, owned bool) []*Entity {
	if owned {
		return r.own[k.Index].entities
	}
	return r.all[k.Index].entities
}

// Spawn creates an entity with a copy of v, which must have passed Check.
func (r *Room) Spawn(k *schema.Kind, v *schema.Value) (*Entity, error) {
	now := r.lock()
	defer r.mu.Unlock()
	if err := r.member.Err(); err != nil {
		return nil, err
	}
	core, err := r.member.Spawn(now, k, v)
	if err != nil {
		return nil, err
	}
	return r.addLocal(core), nil
}

// Place returns the zone's entity at an index. It is fresh, with a copy of v,
// unless it was there already.
func (r *Room) Place(k *schema.Kind, index int, v *schema.Value) (e *Entity, fresh bool, err error) {
	if index < 0 || index >= wire.MaxPlaced {
		return nil, false, wire.Errorf(wire.ErrRange, "cannot place a %s: index %d is outside 0..99,999", k.Name, index)
	}
	r.lock()
	defer r.mu.Unlock()
	if err := r.member.Err(); err != nil {
		return nil, false, err
	}
	core, err := r.member.Place(k, index, v)
	switch {
	case err != nil:
		return nil, false, err
	case core.Shown != nil:
		return core.Shown.(*Entity), false, nil
	}
	e = r.addLocal(core)
	e.value.set(k, v)
	return e, true, nil
}

func (r *Room) addLocal(core *member.Entity) *Entity {
	e := r.add(core)
	r.takeOwn(e)
	r.local = append(r.local, step{entity: e, what: spawn})
	return e
}

// writable says why the member may not change an entity, if it may not.
func (e *Entity) writable() error {
	switch {
	case e.gone:
		return wire.Errorf(wire.ErrGone, "%s %d has been despawned, or left behind", e.Kind.Name, e.ID)
	case e.own == nil:
		return wire.Errorf(wire.ErrNotOwner, "%s %d belongs to member %d", e.Kind.Name, e.ID, e.Owner)
	case !e.Mine():
		return wire.Errorf(wire.ErrNotOwner, "%s %d is being handed to another member", e.Kind.Name, e.ID)
	}
	return nil
}

// lockToWrite is lock, unless the entity may not be changed.
func (r *Room) lockToWrite(e *Entity) (now time.Duration, err error) {
	now = r.lock()
	if err = r.member.Err(); err == nil {
		err = e.writable()
	}
	if err != nil {
		r.mu.Unlock()
	}
	return now, err
}

// Set gives one's own entity a copy of v, which must have passed Check.
func (r *Room) Set(e *Entity, v *schema.Value, teleport bool) error {
	now, err := r.lockToWrite(e)
	if err != nil {
		return err
	}
	if e.announced && !e.changed && !v.State.Equal(e.own.Value.State) {
		e.value.set(e.Kind, &e.own.Value)
		e.changed, r.local = true, append(r.local, step{entity: e, what: change})
	}
	if r.member.Set(now, e.own, v, teleport) {
		r.finish(now)
	} else {
		r.mu.Unlock()
	}
	return nil
}

// Despawn ends one's own entity.
func (r *Room) Despawn(e *Entity) error {
	now, err := r.lockToWrite(e)
	if err != nil {
		return err
	}
	defer r.mu.Unlock()
	r.land(now, e)
	r.member.Despawn(now, e.own)
	r.hide(e)
	r.local = append(r.local, step{entity: e, what: despawn})
	return nil
}

func (r *Room) add(core *member.Entity) *Entity {
	e := &Entity{ID: core.ID, Kind: core.Kind, Owner: core.Owner, core: core}
	e.value.init(e.Kind)
	core.Shown, r.entities[e.ID] = e, e
	r.all[e.Kind.Index].add(e)
	return e
}

// takeOwn makes an entity this member's if the core's is.
func (r *Room) takeOwn(e *Entity) {
	if e.own = e.core.Own; e.own != nil && !e.listed {
		e.listed = true
		r.own[e.Kind.Index].add(e)
	}
}

func (r *Room) hide(e *Entity) {
	if e.gone {
		return
	}
	e.gone = true
	r.stir(e)
	if r.entities[e.ID] == e {
		delete(r.entities, e.ID)
	}
	r.all[e.Kind.Index].lose((*Entity).Gone)
	if e.own != nil {
		r.loseOwn(e)
	}
}

func (r *Room) loseOwn(e *Entity) {
	r.own[e.Kind.Index].lose(func(e *Entity) bool {
		e.listed = e.own != nil && !e.gone
		return !e.listed
	})
}

// An entityList may be added to and lose entities while it is being ranged
// over: it only ever appends, or moves to new memory.
type entityList struct {
	entities []*Entity
	gone     int
}

func (l *entityList) add(e *Entity) { l.entities = append(l.entities, e) }

// lose counts an entity that no longer belongs, and now and then removes all that are lost.
func (l *entityList) lose(lost func(*Entity) bool) {
	if l.gone++; l.gone > 16+len(l.entities)/2 {
		l.entities, l.gone = slices.DeleteFunc(slices.Clone(l.entities), lost), 0
	}
}
