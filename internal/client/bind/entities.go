package bind

import (
	"cmp"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

func (r *room) readEntity(in *reader) (*entity, error) {
	handle := in.u32()
	if e := r.entities[handle]; e != nil {
		return e, nil
	}
	return nil, wire.Errorf(wire.ErrGone, "the entity has been despawned, or left behind")
}

// lower returns scratch space that holds a host's value.
func (r *room) lower(k *kind, data []byte) (*schema.Value, error) {
	v := &r.flat[k.Index]
	clamped, err := k.lowerEntity(data, v)
	if err != nil {
		return nil, err
	}
	for _, field := range clamped {
		r.clamped++
		r.warnOnce("warren: " + field + " was clamped to its range; the room's stats count the rest")
	}
	return v, nil
}

func (r *room) spawn(in *reader) error {
	k, data := pick(in, r.game.kinds, "kind"), in.bytes()
	return r.create(in, k, data, func(v *schema.Value) (*client.Entity, bool, error) {
		raw, err := r.core.Spawn(k.Kind, v)
		return raw, true, err
	})
}

func (r *room) place(in *reader) error {
	k, data, index := pick(in, r.game.kinds, "kind"), in.bytes(), in.int()
	return r.create(in, k, data, func(v *schema.Value) (*client.Entity, bool, error) { return r.core.Place(k.Kind, index, v) })
}

func (r *room) create(in *reader, k *kind, data []byte, add func(*schema.Value) (raw *client.Entity, fresh bool, err error)) error {
	if err := in.end(); err != nil {
		return err
	}
	v, err := r.lower(k, data)
	if err != nil {
		return err
	}
	raw, fresh, err := add(v)
	if err != nil {
		return err
	}
	e := r.entity(raw)
	r.state.tag(tagHandle)
	r.state.u32(e.handle)
	r.state.tag(tagGiven)
	r.state.bool(fresh && e.mine)
	return nil
}

func (r *room) set(in *reader) (first error) {
	for len(in.data) > 0 {
		e, err := r.readEntity(in)
		teleport, data := in.bool(), in.bytes()
		if err = cmp.Or(in.err, err); err == nil {
			err = r.setOne(e, data, teleport)
		}
		first = cmp.Or(first, err)
	}
	return first
}

func (r *room) setOne(e *entity, data []byte, teleport bool) error {
	if !e.Mine() {
		return r.core.Set(e.Entity, nil, teleport) // which says why not
	}
	v, err := r.lower(e.kind, data)
	if err == nil {
		err = r.core.Set(e.Entity, v, teleport)
	}
	if err == nil && e.following == nil {
		_, e.landings = e.Tenure()
		e.newest = e.newest[:0] // as the host does
	}
	return err
}

func (r *room) refreshEntity(in *reader) error {
	e, err := r.readEntity(in)
	if err = cmp.Or(in.end(), err); err == nil {
		r.showPoses(e)
	}
	return err
}

func (r *room) despawn(in *reader) error {
	e, err := r.readEntity(in)
	if err = cmp.Or(in.end(), err); err != nil {
		return err
	}
	defer r.showEntity(e)
	return r.core.Despawn(e.Entity)
}

func (r *room) hold(in *reader) error {
	e, err := r.readEntity(in)
	number := in.u32()
	if err = cmp.Or(in.end(), err); err != nil {
		return err
	}
	return r.core.Hold(e.Entity, r.done(number))
}

// release takes an ID, since even an entity that is gone may be held.
func (r *room) release(in *reader) error {
	if id := wire.EntityID(in.u64()); in.end() == nil {
		_ = r.core.Request(wire.Note{Verb: wire.Release, Entity: id}) // it fails only once the hold is lost anyway
	}
	return in.err
}

func (r *room) follow(in *reader) error {
	e, err := r.readEntity(in)
	f := &world.Following{Leader: wire.EntityID(in.u64()), Offset: [3]float64{in.f64(), in.f64(), in.f64()}, Lag: in.duration()}
	if err = cmp.Or(in.end(), err); err != nil {
		return err
	}
	if f.Leader == 0 {
		f = nil
	}
	defer r.showEntity(e)
	return r.core.Follow(e.Entity, f)
}
