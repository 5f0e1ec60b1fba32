package replica

import (
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Sample describes an entity's motion at one tick.
type Sample = world.Mark

const (
	// maxWoke ticks after an entity has set off, a viewer that missed that simply finds it moving.
	maxWoke   = 3
	maxParts  = (maxWoke + 1) * world.Parts
	agoOrder  = 3
	wokeOrder = 4
)

// wakingSample describes e's newest sample, with when it set off if it has just been at rest. It also returns the number of that rest.
func wakingSample(e *world.Entity) (s Sample, rest uint32) {
	s = e.Mark(e.Newest)
	s.Woke = 0
	for back := uint32(1); back <= maxWoke && e.Holds(e.Newest-back); back++ {
		if rest = e.Newest - back; e.Mark(rest).Rest {
			first := e.Mark(rest + 1)
			if woke := wire.Tick(first.Woke) + (s.Tick-first.Tick)*world.Parts; first.Woke != 0 && woke <= maxParts {
				s.Woke = uint8(woke)
			}
			break
		}
	}
	return s, rest
}

// newestSample is wakingSample for a viewer that has acknowledged a sample. One that may lack the rest would set off from an earlier one.
func newestSample(e *world.Entity, acked uint32) Sample {
	s, rest := wakingSample(e)
	if rest != acked {
		s.Woke = 0
	}
	return s
}

// writeHead writes what a batch says of a sample besides its values, after one at a tick.
func writeHead(w *bits.Writer, s Sample, last wire.Tick) {
	plain := s.Tick == last && !s.Rest && s.Woke == 0 && s.Jumps == 0
	if w.Bool(plain); plain {
		return
	}
	w.Bool(s.Rest)
	w.Signed(int64(last-s.Tick), 0)
	if w.Bool(s.Jumps != 0); s.Jumps != 0 {
		w.Uint(uint64(s.Jumps), world.JumpBits)
	}
	if s.Rest {
		writeParts(w, s.Ago, agoOrder)
	}
	writeParts(w, s.Woke, wokeOrder)
}

func readHead(r *bits.Reader, last wire.Tick) Sample {
	s := Sample{Tick: last}
	if r.Bool() {
		return s
	}
	s.Rest = r.Bool()
	if s.Tick -= wire.Tick(r.Signed(0)); s.Tick < 0 || s.Tick > wire.MaxTick {
		r.Fail(wire.ErrMalformed)
	}
	if r.Bool() {
		s.Jumps = uint8(r.Uint(world.JumpBits))
	}
	if s.Rest {
		s.Ago = readParts(r, agoOrder)
	}
	s.Woke = readParts(r, wokeOrder)
	return s
}

func writeParts(w *bits.Writer, parts uint8, order int) {
	if w.Bool(parts != 0); parts != 0 {
		w.Golomb(uint64(parts-1), order)
	}
}

func readParts(r *bits.Reader, order int) uint8 {
	if !r.Bool() {
		return 0
	}
	return uint8(min(r.Golomb(order), maxParts-1) + 1)
}
