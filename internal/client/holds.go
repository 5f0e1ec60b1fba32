package client

import (
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/proto/wire"
)

// holds keeps what to call when each request to hold an entity is answered.
type holds struct {
	waiting map[uint64]func(error) // by number
	last    uint64
}

// Hold asks for an entity. Unless that fails at once, done is called in a later Update.
func (r *Room) Hold(e *Entity, done func(error)) error {
	now, err := r.pump.lockAndCheck()
	defer r.pump.unlock()
	if err != nil {
		return err
	}
	err = r.scene.Hold(now, e, r.holds.last+1)
	if err == nil {
		r.holds.last++
		r.holds.waiting[r.holds.last] = done
	}
	return err
}

// answer reports whether a note is the answer to a hold, and if so passes it on.
func (hs *holds) answer(n wire.Note) bool {
	switch n.Verb {
	case wire.Held:
		hs.end(n.Number, nil)
	case wire.HeldBy:
		hs.end(n.Number, wire.Errorf(wire.ErrHeld, "member %d holds entity %d", n.Member, n.Entity))
	case wire.HoldGone:
		hs.end(n.Number, wire.Errorf(wire.ErrGone, "entity %d is gone, or the hold was given up", n.Entity))
	default:
		return false
	}
	return true
}

func (hs *holds) end(number uint64, err error) {
	done := hs.waiting[number]
	delete(hs.waiting, number)
	if done != nil {
		done(err)
	}
}

func (hs *holds) failAll(err error) {
	for _, number := range slices.Sorted(maps.Keys(hs.waiting)) {
		hs.end(number, err)
	}
}
