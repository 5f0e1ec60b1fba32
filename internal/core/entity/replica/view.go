package replica

import (
	"math"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A View is a rectangle rounded outwards to a grid of 16 to 32 steps across, so
// that a moving camera is reported in few bits and not on every tick. The zero
// View takes in the whole zone.
type View struct {
	set        bool
	power      int // a step is 2^power
	x, y, w, h int64
}

const (
	// farthest is where a view's edges are cut off, so that infinite ones have a size.
	farthest = 1e15
	// marginShare of a view's longer side is added all round, with half a step
	// on average from rounding: enough for a camera and an entity to close on
	// each other while the view is on its way.
	marginShare = 1.0 / 32
	viewSteps   = 5 // as a power of two
	maxPower    = 64
)

// NewView returns the view that covers r, whose edges must not be NaN.
func NewView(r wire.Rect) View {
	cut := func(v float64) float64 { return max(-farthest, min(v, farthest)) }
	r = wire.Rect{MinX: cut(r.MinX), MinY: cut(r.MinY), MaxX: cut(r.MaxX), MaxY: cut(r.MaxY)}
	// A view far from the origin keeps its coordinates within 40 bits. The 1.2
	// keeps sizes such as 64, give or take a rounding error, clear of a change of grid.
	reach := max(-r.MinX, -r.MinY, r.MaxX, r.MaxY) / (1 << 35)
	_, power := math.Frexp(max(r.Size()/1.2, reach, 1.0/(1<<40)))
	v := View{set: true, power: power - viewSteps}
	step := math.Ldexp(1, v.power)
	v.x, v.y = int64(math.Floor(r.MinX/step)), int64(math.Floor(r.MinY/step))
	v.w, v.h = int64(math.Ceil(r.MaxX/step))-v.x, int64(math.Ceil(r.MaxY/step))-v.y
	return v
}

// Rect is the view, if there is one.
func (v View) Rect() (r wire.Rect, ok bool) {
	at := func(steps int64) float64 { return math.Ldexp(float64(steps), v.power) }
	return wire.Rect{MinX: at(v.x), MinY: at(v.y), MaxX: at(v.x + v.w), MaxY: at(v.y + v.h)}, v.set
}

// Marshal returns the view as it would be in a packet.
func (v View) Marshal() []byte {
	var w bits.Writer
	(&viewExchange{ours: v, changed: v.set}).pack(&w, 0)
	return w.Data()
}

// ParseView reads what Marshal returned. Anything else is no view.
func ParseView(data []byte) View {
	var r bits.Reader
	var x viewExchange
	r.Reset(data)
	x.unpack(&r, 1)
	return x.theirs
}

// grown is the view with a share of its longer side added all round.
func (v View) grown(share float64) wire.Rect {
	r, ok := v.Rect()
	if !ok {
		return wire.Rect{}.Grow(math.Inf(1))
	}
	return r.Grow(r.Size() * share)
}

// Within returns the part of a view that lies within a limit, or the limit if there is none.
func (v View) Within(limit View) (r wire.Rect, ok bool) {
	if r = overlap(v.grown(0), limit.grown(0)); r.MinX > r.MaxX || r.MinY > r.MaxY {
		return limit.Rect()
	}
	return r, v.set || limit.set
}

// viewExchange sends this end's view until it is acknowledged, and holds the other's.
type viewExchange struct {
	ours    View
	changed bool
	due     bool
	// Every packet with cargo from sentFrom to sentIn has the newest view. The last is 0 once one of them has arrived.
	sentFrom, sentIn uint64
	// insists is set on a path that loses packets, where a resend would leave the view empty for a round trip.
	insists bool

	theirs    View
	theirsSeq uint64
}

func (x *viewExchange) set(v View) {
	if v != x.ours {
		x.due = x.due || !x.ours.set // the first view ends a flood, so it does not wait for a tick
		x.ours, x.changed = v, true
	}
}

func (x *viewExchange) tick() { x.due = x.changed || x.insists && x.sentIn != 0 }

func (x *viewExchange) unsettled() bool { return x.changed || x.sentIn != 0 }

func (x *viewExchange) pack(w *bits.Writer, seq uint64) {
	if x.changed {
		x.sentFrom = seq
	}
	sends := x.changed || x.insists && x.sentIn != 0
	if w.Bool(sends); sends {
		v := x.ours
		w.Signed(int64(v.power), 2)
		w.Signed(v.x, 7)
		w.Signed(v.y, 7)
		w.Uint(uint64(v.w), viewSteps+1)
		w.Uint(uint64(v.h), viewSteps+1)
		x.sentIn = seq
	}
	x.changed, x.due = false, false
}

func (x *viewExchange) unpack(r *bits.Reader, seq uint64) {
	if !r.Bool() {
		return
	}
	power := r.Signed(2)
	v := View{true, int(power), r.Signed(7), r.Signed(7), int64(r.Uint(viewSteps + 1)), int64(r.Uint(viewSteps + 1))}
	if power < -maxPower || power > maxPower || max(v.x, v.y) > 1<<50 || min(v.x, v.y) < -1<<50 {
		r.Fail(wire.ErrMalformed)
	}
	if r.Err() == nil && seq > x.theirsSeq {
		x.theirs, x.theirsSeq = v, seq
	}
}

func (x *viewExchange) settle(seq uint64, delivered bool) {
	if seq == x.sentIn || delivered && x.sentFrom <= seq && seq < x.sentIn {
		x.sentIn, x.changed = 0, x.changed || !delivered
	}
}
