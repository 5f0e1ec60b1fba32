package client

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/member"
	"github.com/warren/warren/internal/schema"
	"github.com/warren/warren/internal/smooth"
	"github.com/warren/warren/internal/wire"
	"github.com/warren/warren/internal/world"
)

// An Entity is an entity as the game sees it.
type Entity struct {
	*world.Identity
	// Typed is the caller's to use.
	Typed any

	own *member.Owned // nil for another member's
	// value is another member's entity as of the last Update. Of one's own it
	// holds the state that was last announced, while a change is waiting to be.
	value packed
	mark  world.Mark // of value's motion

	// These are set once it has been seen to move.
	track *smooth.Track
	delay *smooth.Delay

	announced bool // its spawn has been
	changed   bool // a change of own state is waiting to be
	gone      bool
}

// Value is the newest known. It must not be changed or kept.
func (e *Entity) Value() schema.Value {
	if e.own != nil {
		return e.own.Value
	}
	return e.value.value(e.Kind)
}

// Own reports whether this member spawned the entity.
func (e *Entity) Own() bool { return e.own != nil }

// Gone reports whether the entity has left the game's sight.
func (e *Entity) Gone() bool { return e.gone }

// Changing reports whether a change of one's own entity is waiting to be announced.
func (e *Entity) Changing() bool { return e.changed }

// Pose sets pose to the entity's motion as it should be drawn in this frame.
// It reports false, and sets nothing, if that is simply its Value.
func (r *Room) Pose(e *Entity, pose []float64) bool {
	if e.track == nil {
		return false
	}
	e.track.At(e.delay.DrawTime(r.frame), pose)
	return true
}

// Entity returns an entity in the zone, or nil.
func (r *Room) Entity(id wire.EntityID) *Entity { return r.entities[id] }

// Entities lists a kind's entities, or only this member's, oldest first. Some
// may be Gone. The slice is not disturbed by spawns and despawns.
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
	own, err := r.member.Spawn(now, k, v)
	if err != nil {
		return nil, err
	}
	e := &Entity{Identity: &own.Identity, own: own}
	e.value.init(k)
	r.show(e)
	r.local = append(r.local, step{entity: e, what: spawn})
	return e, nil
}

// writable says why the member may not change an entity, if it may not.
func (e *Entity) writable() error {
	switch {
	case e.gone:
		return wire.Errorf(wire.ErrGone, "%s %d has been despawned", e.Kind.Name, e.ID)
	case e.own == nil:
		return wire.Errorf(wire.ErrNotOwner, "%s %d belongs to member %d", e.Kind.Name, e.ID, e.Owner)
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
		before := e.value.value(e.Kind)
		overwrite(before.Motion, e.own.Value.Motion)
		overwrite(before.State, e.own.Value.State)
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
	r.member.Despawn(now, e.own)
	r.hide(e)
	r.local = append(r.local, step{entity: e, what: despawn})
	return nil
}

func (r *Room) show(e *Entity) {
	r.entities[e.ID] = e
	r.all[e.Kind.Index].add(e)
	if e.own != nil {
		r.own[e.Kind.Index].add(e)
	}
}

func (r *Room) hide(e *Entity) {
	if e.gone {
		return
	}
	e.gone = true
	if r.entities[e.ID] == e {
		delete(r.entities, e.ID)
	}
	r.all[e.Kind.Index].lose()
	if e.own != nil {
		r.own[e.Kind.Index].lose()
	}
}

// An entityList may be added to and lose entities while it is being ranged
// over: it only ever appends, or moves to new memory.
type entityList struct {
	entities []*Entity
	gone     int
}

func (l *entityList) add(e *Entity) { l.entities = append(l.entities, e) }

func (l *entityList) lose() {
	if l.gone++; l.gone > 16+len(l.entities)/2 {
		l.entities, l.gone = slices.DeleteFunc(slices.Clone(l.entities), (*Entity).Gone), 0
	}
}
