package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// This file brings the scene up to date on the drawn timeline: entities appear, change and go as their moments come.

// An earlyEntity has come before its moment, and is kept from the game until then or until something newer needs it.
type earlyEntity struct {
	*Entity
	spawner wire.MemberID
}

// A showing is an entity of which something has yet to be drawn.
type showing struct {
	*Entity
	drawnBefore time.Duration // in the last frame
}

// list has an entity looked at in every frame, until all that has come of it has been drawn.
func (s *Scene) list(e *Entity) {
	if !e.seen.showing {
		e.seen.showing, s.showing = true, append(s.showing, showing{Entity: e})
	}
	s.drawing.extended(e)
}

// hasten shows an entity's newest state at once.
func (s *Scene) hasten(e *Entity) {
	e.track.Hasten(s.drawing.drawnAt(e))
	s.showState(e, s.drawing.drawnAt(e), e.catchingUp)
}

// showFrame moves the drawn timeline on to a new frame.
func (s *Scene) showFrame(frame time.Duration) {
	d := &s.drawing
	for i := range s.showing {
		s.showing[i].drawnBefore = d.drawnAt(s.showing[i].Entity)
	}
	d.frame = frame
	s.showing = slices.DeleteFunc(s.showing, func(e showing) bool {
		e.seen.showing = !e.seen.gone && e.delayed() && s.show(e.Entity, e.drawnBefore)
		return !e.seen.showing
	})
	s.revealNamed(nil)
}

// show reports whether there is more to come.
func (s *Scene) show(e *Entity, before time.Duration) (more bool) {
	t, at := e.track, s.drawing.drawnAt(e)
	ends := t.Ended != 0 && at >= t.Ended
	if ends {
		t.Hasten(t.Ended)
	}
	more = s.showState(e, before, false)
	if e.seen.early && at >= t.Born {
		s.reveal(e)
	}
	if ends {
		e.seen.over = true
		s.stir(e)
		s.Due.Ended = append(s.Due.Ended, Announcement{Entity: e, What: Despawned})
	}
	return !ends && (more || e.seen.early || t.Ended != 0)
}

// showState shows the state that an entity has at its drawn moment, and reports whether it has later ones. It was last drawn at a moment before.
func (s *Scene) showState(e *Entity, before time.Duration, catchingUp bool) (more bool) {
	t, at := e.track, s.drawing.drawnAt(e)
	was, is := t.Shown(), t.StateAt(at)
	changed := !was.Values.Equal(is.Values)
	if !changed && was.Following.Equal(is.Following) {
		return t.Show(at)
	}
	pose := s.scratchPose(e)
	_, motion := t.Draw(before, pose)
	if was.Following != nil && e.extra().ties[drawnTie].known {
		e.Kind.SetPoint(pose, e.extra().ties[drawnTie].at, offsetOf(e.Kind, was.Following, pose))
	}
	if changed && e.hearsChanges() {
		old := e.known()
		old.Motion, old.State = motion, was.Values
		kept := s.Due.keep(old)
		e.Kind.Round(pose, kept.Motion.Codes)
		s.Due.publish(e, Shown, kept, catchingUp)
	}
	if was.Following != nil && is.Following == nil {
		s.easeOff(e, pose, e.extra().jumpsTied)
	}
	s.tie(e, drawnTie, is.Following)
	s.stir(e)
	return t.Show(at)
}

// hasDrawn is for [timed].
func (s *Scene) hasDrawn(member wire.MemberID, moment time.Duration) bool {
	return s.entering || !s.believed(moment, s.drawing.frame) || s.drawing.drawnOf(member) >= moment
}

// reveal brings an entity into the game's sight.
func (s *Scene) reveal(e *Entity) {
	e.seen.early = false
	s.bringIntoSight(e)
	s.Due.Arrived = append(s.Due.Arrived, Announcement{Entity: e, What: Spawned, CatchingUp: e.catchingUp})
	s.naming = append(s.naming, e)
}

// revealNamed reveals the entities that are named in the newest state of some that are in sight, or of those just revealed.
func (s *Scene) revealNamed(changed []*Entity) {
	s.early = slices.DeleteFunc(s.early, func(e earlyEntity) bool { return !e.seen.early || e.seen.gone })
	named := func(id uint64) {
		if e := s.find(wire.EntityID(id)); e != nil && e.seen.early {
			s.reveal(e)
		}
	}
	if len(s.early) > 0 {
		s.naming = append(s.naming, changed...)
	}
	for i := 0; i < len(s.naming) && len(s.early) > 0; i++ {
		if e := s.naming[i]; !e.seen.early && !e.seen.gone {
			e.Kind.State.IDs(e.known().State, named)
			named(uint64(e.Following().Leader))
		}
	}
	clear(s.naming)
	s.naming = s.naming[:0]
}

// revealFor reveals what events may need: the entities that their senders had spawned.
func (s *Scene) revealFor(deliveries []Delivery) {
	if len(s.early) == 0 || len(deliveries) == 0 {
		return
	}
	until := map[wire.MemberID]time.Duration{}
	for _, d := range deliveries {
		if d.Event != nil && d.Event.Timed {
			until[d.From] = max(until[d.From], d.At)
		} else if d.Event != nil {
			until[d.From] = wire.Forever
		}
	}
	for _, e := range s.early {
		if e.seen.early && e.track.Born <= until[e.spawner] {
			s.reveal(e.Entity)
		}
	}
	s.revealNamed(nil)
}
