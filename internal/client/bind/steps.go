package bind

import (
	"strings"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

func (r *room) setDriver(e *entity, driver wire.MemberID) error {
	err := r.core.SetDriver(e.Entity, driver)
	r.showEntity(e)
	return err
}

func (r *room) give(e *entity, data []byte) error {
	if e.Kind.Input == nil {
		return wire.Errorf(wire.ErrSchema, "%s %d cannot be given an input: its kind has none", e.Kind.Name, e.ID)
	}
	clamped, err := e.kind.lowerInput(data, &r.scratch)
	due := false
	if err == nil {
		r.noteClamped(clamped)
		due, err = r.core.Give(e.Entity, r.scratch)
	}
	if clear(r.scratch.Blobs); due {
		r.nextStep(nil)
	}
	return err
}

// endStep goes on to the next whatever the value holds. That is clamped in silence, since a step leaves it to its ranges to keep the entity in the world.
func (r *room) endStep(despawn, failed bool, data []byte) error {
	if r.step == nil {
		return misuse("no step is under way")
	}
	if despawn {
		_ = r.core.DespawnIn() // it fails only outside a step
	}
	k := r.game.kindAt[r.step.Kind.Index]
	result := &r.flat[k.Index]
	if failed {
		result = nil
	} else if _, err := k.lowerEntity(data, result); err != nil {
		result = nil
		r.warnOnceOf(k.Name, "warren: a step of "+k.Name+" has left a value that cannot be used, so the entity stays as it was: "+strings.TrimPrefix(err.Error(), "warren: "))
	}
	r.nextStep(result)
	return nil
}

func (r *room) spawnIn(k *kind, data []byte) error {
	v, err := r.lower(k, data)
	if err == nil {
		err = r.core.SpawnIn(k.Kind, v)
	}
	r.showStirred()
	return err
}

// nextStep shows what the last step has done, and then the next that is due.
func (r *room) nextStep(result *schema.Value) {
	s := r.core.NextStep(result)
	r.step = s
	r.showStirred()
	if s == nil {
		r.showStepped()
		return
	}
	k := r.game.kindAt[s.Kind.Index]
	writeStep(&r.state, k.number, s.Entity, s.Driver, s.Number, 1/float64(s.Rate), s.SeenAt, s.Final, s.Replay)
	r.state.value(k.plan, partsOf(s.Value), nil)
	r.state.value(k.input, parts{s.Input}, nil)
}

// showStepped shows the poses that steps can change without stirring their entities: those between two steps, and of riders.
func (r *room) showStepped() {
	for _, e := range r.moving {
		if (e.Kind.Steps() || e.following.Leader != 0) && r.known(e.Entity) != nil {
			r.showPoses(e)
		}
	}
}

// missed returns one side of a drive.Miss as the host reads it.
func missed(v any) (sort uint32, data []byte) {
	var w writer
	switch v := v.(type) {
	case bool:
		sort = sortFlag
		w.f64(float64(bit(v)))
	case int64:
		sort = sortInteger
		w.u64(uint64(v))
	case uint64:
		sort = sortUnsigned
		w.u64(v)
	case float64:
		sort = sortReal
		w.f64(v)
	case [4]float64:
		sort = sortRotation
		for _, component := range v {
			w.f64(component)
		}
	case string:
		sort, w.data = sortBytes, []byte(v)
	}
	return sort, w.data
}
