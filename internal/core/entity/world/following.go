package world

import (
	"math"
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// MaxLag bounds the history that every member keeps of a leader.
const MaxLag = 30 * time.Second

// Following says that an entity is where another was Lag ago, plus an offset.
type Following struct {
	Leader wire.EntityID
	Offset [3]float64
	Lag    time.Duration
	// Walks says that the offset is changing, and travels as motion in place of the position: see [schema.Kind.SetOffset].
	Walks bool
}

// walksBit is above every lag, and is written with it. Journals hold followings, so their layout cannot change.
const walksBit = 1 << 35

// Walking reports whether f, which may be nil, Walks.
func (f *Following) Walking() bool { return f != nil && f.Walks }

// Equal reports whether two are the same. Either may be nil.
func (f *Following) Equal(other *Following) bool {
	return f == other || f != nil && other != nil && *f == *other
}

// Write writes f, which may be nil.
func (f *Following) Write(w *bits.Writer) {
	if w.Bool(f != nil); f == nil {
		return
	}
	w.Uint(uint64(f.Leader), 53)
	lag := uint64(f.Lag)
	if f.Walks {
		lag |= walksBit
	}
	w.Golomb(lag, 0)
	for _, v := range f.Offset {
		if w.Bool(v != 0); v != 0 {
			w.Uint(math.Float64bits(v), 64)
		}
	}
}

// ReadFollowing reads what Write wrote for an entity of a kind.
func ReadFollowing(r *bits.Reader, kind *schema.Kind) *Following {
	if !r.Bool() {
		return nil
	}
	leader, lag := wire.EntityID(r.Uint(53)), r.Golomb(0)
	f := &Following{Leader: leader, Lag: time.Duration(lag &^ walksBit), Walks: lag&walksBit != 0}
	for i := range f.Offset {
		if r.Bool() {
			f.Offset[i] = math.Float64frombits(r.Uint(64))
		}
	}
	if !kind.Positioned || f.Leader == 0 || f.Lag < 0 || f.Lag > MaxLag || !schema.Finite(f.Offset[:]...) {
		r.Fail(wire.ErrMalformed)
	}
	return f
}
