package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/drive"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
)

// This file shows the game what its driver has predicted, in place of what the owner sends. That goes on coming underneath.

// mendFor is how long a wrong prediction takes to leave the picture.
const mendFor = 150 * time.Millisecond

// A prediction is an entity as its driver has it.
type prediction struct {
	value     schema.Value
	pose      []float64 // between its last two steps
	teleports uint8
	endedIn   uint64       // the number of the step that has despawned it
	told      schema.Value // as the game last heard of it, while a change is waiting to be announced

	// It is drawn off by some of the way from right to wrong, which fades from mendedAt.
	right, wrong []float64
	mendedAt     time.Duration
}

func (e *Entity) predicted() *prediction {
	if e.seen.extra == nil {
		return nil
	}
	return e.seen.extra.prediction
}

// posed returns the prediction that says where the entity is. While it follows another, none does.
func (e *Entity) posed() *prediction {
	if x := e.seen.extra; x != nil && x.ties[newestTie].following == nil && x.ties[drawnTie].following == nil {
		return x.prediction
	}
	return nil
}

func (d *drawing) drawPredicted(e *Entity, p *prediction, pose []float64) {
	if copy(pose, p.pose); p.wrong != nil && d.now-p.mendedAt < mendFor {
		e.Kind.Shift(pose, p.right, p.wrong, 1-float64(d.now-p.mendedAt)/float64(mendFor))
	}
}

// showCast follows a driver's steps. If those were a replay, what they have changed is eased in.
func (s *Scene) showCast(now time.Duration, dr *driver, mends bool) {
	p := dr.predictor
	for i := range p.Ended {
		b := &p.Ended[i]
		if e := s.entityOf(dr, b, b.Unseen); e != nil {
			s.predict(e, b, 1, false)
			e.predicted().endedIn = b.Number
		}
	}
	p.Ended = nil
	for i := range p.Bodies {
		b := &p.Bodies[i]
		if e := s.entityOf(dr, b, b.Kind.Steps() || b.Unseen); e != nil && (b.Kind.Steps() || b.Unseen) {
			s.predict(e, b, p.Fraction(), mends)
		}
		b.Unseen = false
	}
	dr.shown = slices.DeleteFunc(dr.shown, func(e *Entity) bool {
		switch was := e.predicted(); {
		case was == nil || p.Find(e.ID) != nil:
		case was.endedIn == 0 && !e.seen.standsIn && e.owner != dr.entity.owner: // its spawner has been handed over without it
			s.unpredict(e)
		default:
			s.endForeseen(now, e)
		}
		return e.predicted() == nil || e.seen.gone
	})
}

// predict gives an entity a body's value, and draws it some of the way through its last step.
func (s *Scene) predict(e *Entity, b *drive.Body, fraction float64, mends bool) {
	x, d := e.extra(), &s.drawing
	drawn, p := s.drawnPose(e), x.prediction
	if p == nil {
		p = &prediction{teleports: e.seen.mark.Jumps & world.Teleports, pose: slices.Clone(drawn)}
		known := e.known()
		p.value.CopyFrom(&known)
		e.forgetPrivate()
		x.prediction, x.easing, mends = p, easing{}, e.seen.announced
	}
	restated := differ(e.Kind, &p.value, &b.Value)
	if restated && e.seen.announced && !e.seen.changed {
		p.told.CopyFrom(&p.value)
		e.seen.changed, s.Due.Local = true, append(s.Due.Local, Announcement{Entity: e, What: Changed})
	}
	if restated || !p.value.Motion.Equal(b.Value.Motion) {
		d.stillAt = max(d.stillAt, d.frame+mendFor)
		s.stir(e)
	}
	p.value.CopyFrom(&b.Value)
	e.Kind.Blend(p.pose, b.Before, b.Value.Pose, fraction)
	switch {
	case p.teleports != b.Teleports:
		p.teleports, p.wrong = b.Teleports, nil
	case mends && !slices.Equal(drawn, p.pose):
		p.right, p.wrong, p.mendedAt = append(p.right[:0], p.pose...), append(p.wrong[:0], drawn...), d.now
		d.stillAt = max(d.stillAt, d.frame+mendFor)
	}
}

// stopPredicting leaves a driver's entities to their owner, and takes away those that it has not sent.
func (s *Scene) stopPredicting(now time.Duration, dr *driver) {
	for _, e := range dr.shown {
		switch {
		case e.seen.gone:
		case e.seen.standsIn:
			s.endForeseen(now, e)
			delete(s.zone.here.foreseen, e.ID)
		default:
			s.unpredict(e)
		}
	}
	dr.predictor, dr.shown = nil, nil
}

// unpredict shows an entity as its owner has sent it again. It eases back from the future to the past.
func (s *Scene) unpredict(e *Entity) {
	p, x := e.predicted(), e.seen.extra
	if p == nil {
		return
	}
	if e.seen.own == nil {
		s.drawing.ease(e, s.drawnPose(e), p.teleports)
		if x.givenUpAt = s.drawing.frame; e.track != nil {
			s.hasten(e)
		}
	}
	told := &p.value
	if e.seen.changed {
		told, e.seen.changed = &p.told, false
	}
	x.prediction = nil
	s.keepPrivate(e, p.value.Private)
	if is := e.known(); e.seen.announced && differ(e.Kind, told, &is) {
		old := s.Due.keep(*told)
		s.Due.publish(e, Changed, old, false)
		s.Due.publish(e, Shown, old, false)
	}
	s.stir(e)
}

// differ reports whether two values do so in their state, or in a private field of the game's.
func differ(k *schema.Kind, a, b *schema.Value) bool {
	n := len(k.Private.Declared())
	return !a.State.Equal(b.State) || !slices.Equal(a.Private.Codes[:n], b.Private.Codes[:n]) || !slices.Equal(a.Private.Blobs, b.Private.Blobs)
}

// keepPrivate leaves a driver its private fields until its next prediction, or for good if the entity has ended.
func (s *Scene) keepPrivate(e *Entity, private schema.Part) {
	if e.seen.own == nil && e.Driver() == s.seat.id && (e.Kind.Input != nil || e.ended) {
		overwrite(e.known().Private, private)
	}
}

func (e *Entity) forgetPrivate() {
	v := e.seen.value.value(e.Kind)
	e.Kind.Private.Clear(&v.Private)
}
