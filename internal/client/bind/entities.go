package bind

import (
	"time"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

var errEntityGone = wire.Errorf(wire.ErrGone, "the entity has been despawned, or left behind")

func (r *room) readEntity(in *reader) *entity {
	e := r.entities[in.u32()]
	if e == nil {
		in.fail(errEntityGone)
	}
	return e
}

// lower returns scratch space that holds a host's value.
func (r *room) lower(k *kind, data []byte) (*schema.Value, error) {
	v := &r.flat[k.Index]
	clamped, err := k.lowerEntity(data, v)
	if err != nil {
		return nil, err
	}
	r.noteClamped(clamped)
	return v, nil
}

func (r *room) noteClamped(fields []string) {
	for _, field := range fields {
		r.clamped++
		r.warnOnce("warren: " + field + " was clamped to its range; the room's stats count the rest")
	}
}

func (r *room) spawn(k *kind, data []byte) error { return r.spawnShown(k, nil, data) }

func (r *room) spawnFor(k *kind, members []wire.MemberID, data []byte) error {
	return r.spawnShown(k, world.AudienceOf(members), data)
}

func (r *room) spawnShown(k *kind, to world.Audience, data []byte) error {
	v, err := r.lower(k, data)
	if err != nil {
		return err
	}
	raw, err := r.core.Spawn(k.Kind, v, to)
	if err == nil {
		r.showCreated(raw, true)
	}
	return err
}

func (r *room) place(k *kind, index int, data []byte) error {
	v, err := r.lower(k, data)
	if err != nil {
		return err
	}
	raw, fresh, err := r.core.Place(k.Kind, index, v)
	if err == nil {
		r.showCreated(raw, fresh)
	}
	return err
}

func (r *room) showCreated(raw *client.Entity, fresh bool) {
	e := r.entity(raw)
	writeHandle(&r.state, e.handle)
	writeGiven(&r.state, fresh && e.mine)
}

func (r *room) set(in *reader) (first error) {
	for len(in.data) > 0 {
		handle, teleport, data := readSetItem(r, in)
		err := in.err
		if err == nil {
			err = r.setOne(r.entities[handle], data, teleport)
		}
		if first == nil {
			first = err
		}
	}
	return first
}

func (r *room) setOne(e *entity, data []byte, teleport bool) error {
	if e == nil {
		return errEntityGone
	}
	if !e.Mine() {
		return r.core.Set(e.Entity, nil, teleport) // which says why not
	}
	v, err := r.lower(e.kind, data)
	if err == nil {
		err = r.core.Set(e.Entity, v, teleport)
	}
	if err == nil && e.following.Leader == 0 {
		_, e.landings = e.Owned()
		e.newest = e.newest[:0] // as the host does
	}
	return err
}

func (r *room) refreshEntity(e *entity) error {
	r.showPoses(e)
	return nil
}

func (r *room) despawn(e *entity) error {
	err := r.core.Despawn(e.Entity)
	r.showEntity(e)
	return err
}

func (r *room) release(id wire.EntityID) error {
	_ = r.core.Request(wire.Note{Verb: wire.Release, Entity: id}) // it fails only once the hold is lost anyway
	return nil
}

func (r *room) follow(e *entity, leader wire.EntityID, x, y, z float64, lag time.Duration) error {
	err := r.core.Follow(e.Entity, world.Following{Leader: leader, Offset: [3]float64{x, y, z}, Lag: lag})
	r.showEntity(e)
	return err
}

func (r *room) drawnAt(id wire.EntityID) error {
	e := r.remembered(id)
	if e == nil {
		return errEntityGone
	}
	writeMoment(&r.state, r.core.DrawnAt(e))
	return nil
}

func (r *room) at(k *kind, id wire.EntityID, at time.Duration) error {
	e, v := r.remembered(id), &r.flat[k.Index]
	there := e != nil && e.Kind == k.Kind && r.core.At(e, at, v)
	if writePast(&r.state, there); there {
		r.state.value(k.plan, partsOf(v), v.Pose)
	} else {
		r.state.bytes(nil)
	}
	return nil
}
