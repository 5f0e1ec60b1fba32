package drive

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
)

// maxOverdue is how late a step may be and still get what the game has just given. The owner has guessed any that are later.
const maxOverdue = 100 * time.Millisecond

// rounds is how far a Predictor has got with running steps. In a round every body of the cast has its step.
// The game's step function is called by whoever calls Next, and so may be in any language.
type rounds struct {
	index, until uint64 // of the last round that has begun, and the last that is due
	giving       bool   // the game has just given an input
	fraction     float64
	changedAt    uint64 // the last round that has changed the cast

	open, again bool // the round is under way, and is a replay
	at          int  // the body whose step is next, or under way
	ends        bool // that step has despawned it
	step        Step
}

// Advance makes the steps up to a time due. Unless the game is giving an input in this frame, they go on from the last.
func (p *Predictor) Advance(now time.Duration, giving bool) {
	if !p.started() {
		return
	}
	rewindable := horizon
	if giving { // its owner may run a step as late as the next
		rewindable = p.def.Rewind - (now - p.hands.latest.seenAt) - p.grid.Length()
	}
	ahead := now + p.lead.at(now, rewindable)
	due := p.grid.Index(ahead)
	if p.lost = due > p.confirmed+p.grid.steps(horizon); !p.lost {
		p.until = max(due, p.newest)
	}
	p.giving, p.fraction = giving, min(max(float64(ahead-p.grid.At(p.until))/float64(p.grid.Length()), 0), 1)
}

// Slew says how far the driver's copy of the room's clock has been corrected since the last call.
func (p *Predictor) Slew(by time.Duration) { p.lead.slew(by) }

// Fraction is how far the time of the last Advance is from the last step to the next.
func (p *Predictor) Fraction() float64 { return p.fraction }

// Next returns the next step that is due, or nil. End must follow each.
func (p *Predictor) Next() *Step {
	for {
		for ; p.open && p.at < len(p.Bodies); p.at++ {
			if b := &p.Bodies[p.at]; p.hasStep(b) {
				return p.begin(b)
			}
		}
		if p.open {
			p.closeRound()
		}
		if p.index >= p.until {
			return nil
		}
		p.openRound()
	}
}

func (p *Predictor) hasStep(b *Body) bool {
	if p.at == 0 {
		return p.runs(&p.entry(p.index).input)
	}
	return b.Kind.Stepped && b.bornIn != p.index
}

func (p *Predictor) openRound() {
	p.index++
	p.open, p.again, p.at = true, p.index <= p.newest, 0
	for i := range p.Bodies {
		copy(p.Bodies[i].Before, p.Bodies[i].Value.Pose)
	}
	if p.again {
		return
	}
	e := p.entry(p.index)
	e.input.copyFrom(&p.entry(p.newest).input)
	e.index, e.lead, p.newest = p.index, p.lead.mark(), p.index
	if p.until-p.index < p.grid.steps(maxOverdue) && (p.giving || p.hands.has(&p.Presses)) {
		p.hands.take(&e.input, p.index)
	} else {
		p.guess(&e.input)
	}
}

func (p *Predictor) closeRound() {
	p.open = false
	p.Bodies = slices.DeleteFunc(p.Bodies, func(b Body) bool { return !b.Kind.Steps() && !p.grid.Lists(b.Number, p.index) })
	p.write(&p.w)
	e := p.entry(p.index)
	e.cast = append(e.cast[:0], p.w.Data()...)
}

func (p *Predictor) begin(b *Body) *Step {
	in, s := &p.entry(p.index).input, &p.step
	b.Number++
	*s = Step{
		Kind: b.Kind, Entity: b.ID, Driver: p.me, Number: b.Number, Rate: p.def.Rate,
		SeenAt: p.grid.At(p.index) - min(in.behind, p.def.Rewind), Replay: p.again, Value: &b.Value, Input: s.Input,
	}
	if p.ends = false; p.at == 0 {
		presses := p.Presses
		if p.press(&s.Input, in, &p.Presses); presses != p.Presses {
			p.changedAt = max(p.changedAt, p.index)
		}
	}
	return s
}

// End takes a copy of what a step has made of its entity. With nil that stays as it was.
func (p *Predictor) End(result *schema.Value) {
	b := &p.Bodies[p.at]
	if result != nil {
		b.Kind.KeepCourse(result, &b.Value)
		if !result.Equal(&b.Value) {
			p.changedAt = max(p.changedAt, p.index)
		}
		b.Value.CopyFrom(result)
		b.Kind.Handover.Clear(&b.Value.Handover)
		b.Kind.Expand(b.Value.Motion.Codes, b.Value.Pose)
	}
	if p.ends && p.at > 0 { // the driven entity itself ends only when its owner says so
		p.Ended = append(p.Ended, *b)
		p.Bodies = slices.Delete(p.Bodies, p.at, p.at+1)
	} else {
		p.at++
	}
}

// Despawn has the step that is under way end its entity.
func (p *Predictor) Despawn() { p.ends = true }

// Spawn adds to the cast in the step that is under way, if there is an ID for that. A replay has only those that its first run claimed.
func (p *Predictor) Spawn(kind *schema.Kind, v *schema.Value) {
	if kind.Input != nil || len(p.Bodies) == MaxCast {
		return
	}
	if !p.again && p.ids < p.idsEnd {
		p.claims = append(p.claims, claim{id: p.ids, kind: kind, index: p.index})
		p.ids++
	}
	b := Body{ID: p.claims.use(kind, p.index, p.grid.steps(claimLife)), Kind: kind, Unseen: !p.again, bornIn: p.index}
	if b.ID == 0 || p.Find(b.ID) != nil {
		return
	}
	if b.Value.CopyFrom(v); !kind.Stepped {
		b.Number = p.index
	}
	kind.Handover.Clear(&b.Value.Handover)
	kind.SetCourse(&b.Value, &schema.Course{Driver: p.me})
	kind.Expand(b.Value.Motion.Codes, b.Value.Pose)
	b.Before, p.changedAt = slices.Clone(b.Value.Pose), max(p.changedAt, p.index)
	if p.insert(b) <= p.at {
		p.at++
	}
	p.step.Value = &p.Bodies[p.at].Value
}
