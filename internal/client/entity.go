package client

import (
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// An Entity is one of the zone's, as the game sees it.
type Entity = member.Entity

// Spawn creates an entity with a copy of v, which must have passed Check.
func (r *Room) Spawn(k *schema.Kind, v *schema.Value) (*Entity, error) {
	now, err := r.pump.lockAndCheck()
	defer r.pump.unlock()
	if err != nil {
		return nil, err
	}
	return r.scene.Spawn(now, k, v)
}

// Place returns the zone's entity at an index. It is fresh, with a copy of v, unless it was there already.
func (r *Room) Place(k *schema.Kind, index int, v *schema.Value) (e *Entity, fresh bool, err error) {
	if index < 0 || index >= wire.MaxPlaced {
		return nil, false, wire.Errorf(wire.ErrRange, "cannot place a %s: index %d is outside 0..99,999", k.Name, index)
	}
	_, err = r.pump.lockAndCheck()
	defer r.pump.unlock()
	if err != nil {
		return nil, false, err
	}
	return r.scene.Place(k, index, v)
}

// Set gives one's own entity a copy of v, which must have passed Check.
func (r *Room) Set(e *Entity, v *schema.Value, teleport bool) error {
	now := r.pump.lock()
	due, err := r.scene.Set(now, e, v, teleport)
	r.pump.finishIf(due, now)
	return err
}

// Follow makes one's own entity follow another, or with nil, stop where it is.
func (r *Room) Follow(e *Entity, f *world.Following) error {
	now := r.pump.lock()
	defer r.pump.unlock()
	return r.scene.Follow(now, e, f)
}

// Despawn ends one's own entity.
func (r *Room) Despawn(e *Entity) error {
	now := r.pump.lock()
	defer r.pump.unlock()
	return r.scene.Despawn(now, e)
}

// Entity returns an entity in the zone, or nil.
func (r *Room) Entity(id wire.EntityID) *Entity { return r.scene.Entity(id) }

// Entities is [member.Scene.Entities].
func (r *Room) Entities(k *schema.Kind, owned bool) []*Entity { return r.scene.Entities(k, owned) }

// Pose is [member.Scene.Pose].
func (r *Room) Pose(e *Entity, pose []float64, drawn bool) bool { return r.scene.Pose(e, pose, drawn) }

// Watch sets the scene's Stirred, which may be called under the room's lock.
func (r *Room) Watch(stirred func(*Entity)) { r.scene.Stirred = stirred }

// OnFree sets the scene's Freed.
func (r *Room) OnFree(freed func(*Entity)) { r.scene.Freed = freed }
