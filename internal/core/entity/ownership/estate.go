package ownership

import (
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// An Estate is what an heir needs to carry on.
type Estate struct {
	Kind      *schema.Kind
	Value     schema.Value // without its Pose
	Mark      world.Mark
	Following *world.Following
	Audience  world.Audience
	Ran       Ran // nil if the last owner was lost
	// LostAt is then the room's time from which the host sent that owner no command, or 0 if that is not known.
	LostAt time.Duration
	// Stored says that the values are from the journal, so the heir may well have seen newer ones.
	Stored bool
}

// forViewers returns as much of an estate as a viewer may have.
func (e Estate) forViewers() *Estate {
	e.Value.Handover, e.Value.Private, e.Ran, e.Audience = e.Kind.Handover.New(), e.Kind.Private.New(), nil, nil
	return &e
}

// These in place of a kind's index say that something comes first. Journals hold estates, so the rest cannot change.
const (
	veiled = schema.MaxTypes + iota // an audience
	lost                            // LostAt
)

func (e *Estate) write(w *bits.Writer) {
	if e.LostAt != 0 {
		w.Golomb(lost, 1)
		w.Golomb(uint64(e.LostAt.Milliseconds()), 16)
	}
	if e.Audience != nil {
		w.Golomb(veiled, 1)
		e.Audience.Write(w)
	}
	w.Golomb(uint64(e.Kind.Index), 1)
	w.Golomb(uint64(e.Mark.Tick), 12)
	w.Uint(uint64(e.Mark.Jumps), world.JumpBits)
	e.Kind.Motion.Write(w, e.Value.Motion)
	e.Kind.State.Write(w, e.Value.State)
	e.Kind.Handover.Write(w, e.Value.Handover)
	e.Kind.Private.Write(w, e.Value.Private)
	e.Following.Write(w)
	w.Bool(e.Stored)
	w.Bool(e.Ran != nil)
	if e.Ran != nil {
		e.Ran.write(w)
	}
}

func readEstate(r *bits.Reader, s *schema.Schema) *Estate {
	var audience world.Audience
	var lostAt time.Duration
	index := r.Golomb(1)
	if index == lost {
		lostAt, index = time.Duration(r.Golomb(16))*time.Millisecond, r.Golomb(1)
	}
	if index == veiled {
		audience, index = world.ReadAudience(r), r.Golomb(1)
	}
	tick := r.Golomb(12)
	if index >= uint64(len(s.Kinds)) || tick > uint64(wire.MaxTick) {
		r.Fail(wire.ErrMalformed)
		return nil
	}
	e := &Estate{Kind: s.Kinds[index], Audience: audience, LostAt: lostAt, Mark: world.Mark{Tick: wire.Tick(tick), Rest: true, Jumps: uint8(r.Uint(world.JumpBits))}}
	e.Kind.Motion.Read(r, &e.Value.Motion)
	e.Kind.State.Read(r, &e.Value.State)
	e.Kind.Handover.Read(r, &e.Value.Handover)
	e.Kind.Private.Read(r, &e.Value.Private)
	e.Following, e.Stored = world.ReadFollowing(r, e.Kind), r.Bool()
	if r.Bool() {
		e.Ran = readRan(r)
	}
	if r.Err() == nil && e.Kind.Check(&e.Value) != nil {
		r.Fail(wire.ErrMalformed)
	}
	return e
}
