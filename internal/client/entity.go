package client

import (
	"cmp"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// An Entity is one of the zone's, as the game sees it.
type Entity = member.Entity

// Spawn creates an entity with a copy of v, which must have passed Check.
func (r *Room) Spawn(k *schema.Kind, v *schema.Value, audience world.Audience) (*Entity, error) {
	now, err := r.pump.lockAndCheck()
	defer r.pump.unlock()
	if err = cmp.Or(err, checkAudience(audience)); err != nil {
		return nil, err
	}
	return r.scene.Spawn(now, k, v, audience)
}

// ShowOnly says who may see one's own entity.
func (r *Room) ShowOnly(e *Entity, audience world.Audience) error {
	if err := checkAudience(audience); err != nil {
		return err
	}
	now := r.pump.lock()
	defer r.pump.unlock()
	return r.scene.ShowOnly(now, e, audience)
}

func checkAudience(a world.Audience) error {
	if len(a) > wire.MaxHubSeats {
		return wire.Errorf(wire.ErrTooLarge, "an entity cannot be shown to just %d members; the limit is %d", len(a), wire.MaxHubSeats)
	}
	return nil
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
	if v != nil && e.Following().Leader != 0 {
		r.checkFollower(e, v)
	}
	now := r.pump.lock()
	due, err := r.scene.Set(now, e, v, teleport)
	r.pump.finishIf(due, now)
	return err
}

// Follow makes one's own entity follow another, or with the zero value, stop where it is.
func (r *Room) Follow(e *Entity, f world.Following) error {
	now := r.pump.lock()
	defer r.pump.finish(now) // a walk is a move, which may end a tick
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

// Newest is [member.Scene.Newest].
func (r *Room) Newest(e *Entity, pose []float64) bool {
	follows := r.scene.Newest(e, pose)
	if follows {
		r.noteRead(e, pose)
	}
	return follows
}

// Drawn is [member.Scene.Drawn].
func (r *Room) Drawn(e *Entity, pose []float64) (v schema.Value, differs bool) {
	if v, differs = r.scene.Drawn(e, pose); differs && e.Following().Leader != 0 {
		r.noteRead(e, pose)
	}
	return v, differs
}

// DrawnAt is [member.Scene.DrawnAt].
func (r *Room) DrawnAt(e *Entity) time.Duration { return r.scene.DrawnAt(e) }

// At is [member.Scene.At], but copies the value to v, pose included. Nothing is anywhere in the future.
func (r *Room) At(e *Entity, at time.Duration, v *schema.Value) (there bool) {
	now := r.pump.lock()
	defer r.pump.unlock()
	then, there := r.scene.At(e, at, v.Pose, r.InStep())
	if then.Pose = v.Pose; there {
		v.CopyFrom(&then)
	}
	return there && at <= r.pump.member.RoomTime(now)+r.Settings.Interval()
}

// FixedStep has the Sets that follow be one step of dt after the last step's. dt must be above 0.
func (r *Room) FixedStep(dt time.Duration) {
	now := r.pump.lock()
	defer r.pump.unlock()
	r.pump.member.FixedStep(now, dt)
}

// Watch sets the scene's Stirred, which may be called under the room's lock.
func (r *Room) Watch(stirred func(*Entity)) { r.scene.Stirred = stirred }

// OnFree sets the scene's Freed.
func (r *Room) OnFree(freed func(*Entity)) { r.scene.Freed = freed }
