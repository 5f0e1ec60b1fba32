package drive

import (
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
)

// stampUnit is how exactly a step says what its driver was drawing: to a hundredth of a frame.
const stampUnit = 100 * time.Microsecond

// An input is what one step is run with.
type input struct {
	values schema.Part
	// wanted counts the presses that the driver has made, up to this step. The owner counts those
	// that it has run, so one that is lost or late is made up for, and none counts twice.
	wanted schema.Presses
	// behind is how long before the step's moment its driver was drawing.
	behind time.Duration
	// idle counts the steps since one was given an input. It is 0 for that one.
	idle uint64
}

func (in *input) copyFrom(other *input) {
	in.values.CopyFrom(other.values)
	in.wanted, in.behind, in.idle = other.wanted, other.behind, other.idle
}

// rules are what both ends do alike with one kind's inputs.
type rules struct {
	def  *schema.Input
	grid Grid
}

// rest makes in the input of an entity that has had none for so many steps, or for longer.
func (r rules) rest(in *input, idle uint64) {
	r.def.Layout.Clear(&in.values)
	in.idle = max(idle, r.grid.steps(repeatFor)+1)
}

// guess turns a step's input into that of the next, which has been given none.
func (r rules) guess(in *input) {
	if in.idle = min(in.idle, r.grid.steps(restAfter)) + 1; in.idle > r.grid.steps(repeatFor) {
		r.def.Layout.Clear(&in.values)
	}
}

// runs reports whether the driven entity has a step with this input.
func (r rules) runs(in *input) bool { return in.idle <= r.grid.steps(restAfter) }

// press sets dst to what the step function is given, and counts its presses as run.
func (r rules) press(dst *schema.Part, in *input, ran *schema.Presses) {
	dst.CopyFrom(in.values)
	for i, lane := range r.def.Presses {
		if dst.Codes[lane] = 0; in.idle == 0 && int16(in.wanted[i]-ran[i]) > 0 {
			dst.Codes[lane] = 1
			ran[i]++
		}
	}
}

// maxPending presses of one button wait for a step each. More are made only by a game that has a held button for a press.
const maxPending = 1000

// Hands hold what a game has given until steps take it.
type Hands struct {
	rules
	latest, aimed given
	// fresh is set until a step has had the latest. The first frame with a press since
	// the last step is aimed, and is what the next step gets, so that a shot keeps its aim.
	fresh, aiming   bool
	pending, wanted schema.Presses
	session         uint16
}

type given struct {
	values schema.Part
	seenAt time.Duration
}

// NewHands returns empty ones.
func NewHands(def *schema.Input, grid Grid) *Hands { return &Hands{rules: rules{def, grid}} }

// Give takes a copy of a frame's input, and the moment that the frame draws.
func (h *Hands) Give(values schema.Part, seenAt time.Duration) {
	h.latest.values.CopyFrom(values)
	h.latest.seenAt, h.fresh = seenAt, true
	for i, lane := range h.def.Presses {
		if values.Codes[lane] == 0 {
			continue
		}
		if h.pending[i] = min(h.pending[i]+1, maxPending); !h.aiming {
			h.aimed.values.CopyFrom(values)
			h.aimed.seenAt, h.aiming = seenAt, true
		}
	}
}

// Pressing reports whether a press is waiting for a step.
func (h *Hands) Pressing() bool { return h.pending != schema.Presses{} }

// has reports whether there is something that no step has had. That may be a press whose input was lost or late.
func (h *Hands) has(ran *schema.Presses) bool { return h.fresh || h.Pressing() || h.wanted != *ran }

// take makes in the input of a step.
func (h *Hands) take(in *input, index uint64) {
	from := &h.latest
	if h.aiming {
		from = &h.aimed
	}
	in.values.CopyFrom(from.values)
	for i, lane := range h.def.Presses {
		if in.values.Codes[lane] = 0; h.pending[i] > 0 {
			in.values.Codes[lane] = 1
			h.pending[i]--
			h.wanted[i]++
		}
	}
	in.wanted, in.behind, in.idle = h.wanted, min(max(h.grid.At(index)-from.seenAt, 0), maxBehind).Round(stampUnit), 0
	h.fresh, h.aiming = false, false
}

// follow takes the owner's count of the presses that it has run. In a new session those that it lacks are given up, since a lost owner may have run them.
func (h *Hands) follow(session uint16, ran *schema.Presses) {
	for i := range h.def.Presses {
		if session != h.session || int16(h.wanted[i]-ran[i]) < 0 {
			h.wanted[i] = ran[i]
		}
	}
	h.session = session
}
