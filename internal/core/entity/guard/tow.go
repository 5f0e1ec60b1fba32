package guard

import (
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Tow makes the samples that viewers get in place of an owner's. They lead to
// the owner's newest, its goal, in a straight line and at the speed allowed. An
// owner sends nothing twice, so to drop a sample could leave viewers wrong for good.
//
// A Tow has a leash of its own, since the owner's has gone on ahead. It outlasts
// a handover, so an heir has the entity where it was put, and is not blamed for the gap.
type Tow struct {
	settings wire.Settings
	kind     *schema.Kind

	shown  Leash
	motion schema.Part // of the sample shown

	goalMark world.Mark
	goal     schema.Part
	behind   bool // the goal has yet to be shown
	short    bool // the last sample fell short of it

	pose []float64
}

// NewTow starts from a leash as it was before it refused a sample, whose motion is given.
func NewTow(s wire.Settings, k *schema.Kind, from Leash, mark world.Mark, motion schema.Part) *Tow {
	if !from.set {
		from = Resume(s, k, mark, motion.Codes)
	}
	t := &Tow{settings: s, kind: k, shown: from, pose: make([]float64, k.PoseSize)}
	t.goal.CopyFrom(motion)
	t.place()
	return t
}

// Aim makes an owner's newest sample the goal.
func (t *Tow) Aim(mark world.Mark, motion schema.Part) {
	t.goalMark, t.behind = mark, true
	t.goalMark.Refused = false
	t.goal.CopyFrom(motion)
}

// Goal is the sample last aimed at. Its motion is good until the next Aim.
func (t *Tow) Goal() (world.Mark, schema.Part) { return t.goalMark, t.goal }

// Shown is the last sample made. Its motion is good until the next Pull.
func (t *Tow) Shown() (world.Mark, schema.Part) { return t.shown.mark, t.motion }

// Behind reports whether Pull has more to do.
func (t *Tow) Behind() bool { return t.behind }

// Done reports whether the owner's leash is as strict as the tow, which can then be dropped.
func (t *Tow) Done(owner *Leash) bool {
	return !t.behind && t.shown.mark.Tick == owner.mark.Tick && t.shown.saved >= owner.saved
}

// Pull makes the next sample if one is due by the present tick, and reports whether it did.
func (t *Tow) Pull(present wire.Tick) bool {
	mark, due := t.next(present)
	if !due {
		return false
	}
	from := t.shown
	if t.short = !t.shown.advance(t.settings, t.kind, mark, t.goal.Codes); !t.short {
		t.behind = false
		t.motion.CopyFrom(t.goal)
		return true
	}
	// It sets off at a walk. To spend what it has saved would look like a leap.
	ticks := mark.Tick - from.mark.Tick
	if from.mark.Rest {
		ticks, mark.Woke = 1, world.Parts
	}
	share := travel(t.settings, t.kind, ticks) / distance(from.at, t.shown.at)
	for i, to := range t.shown.at {
		t.shown.at[i] = from.at[i] + (to-from.at[i])*share
	}
	mark.Rest, mark.Ago = false, 0
	t.shown.mark = mark
	t.place()
	return true
}

// next returns the mark of the next sample: the goal's own if its tick can be used, or else one for the present.
func (t *Tow) next(present wire.Tick) (mark world.Mark, due bool) {
	mark, last := t.goalMark, t.shown.mark.Tick
	ahead := IsAhead(t.settings.TimeOf(present), t.settings, mark.Tick)
	if !t.behind || mark.Tick > last && !ahead {
		return mark, t.behind
	}
	// Samples for the present overtake those of an owner who is still moving. Once the
	// tow has caught up it waits for them, for as long as one that is not Away can lag.
	const patience = 2 * time.Second
	awaited := !t.short && !mark.Rest && !ahead && t.settings.TimeOf(present) < t.settings.TimeOf(last)+patience
	mark.Tick, mark.Ago, mark.Woke = present, 0, 0
	return mark, present > last && !awaited
}

// place shows the goal's motion, but for its position. That is kept unrounded, so even a stride shorter than a step adds up.
func (t *Tow) place() {
	t.motion.CopyFrom(t.goal)
	t.kind.Expand(t.motion.Codes, t.pose)
	t.kind.SetPoint(t.pose, t.shown.at, [3]float64{})
	t.kind.Round(t.pose, t.motion.Codes)
}
