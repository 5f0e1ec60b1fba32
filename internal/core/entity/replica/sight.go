package replica

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

// This file decides which entities exist for the viewer. One that does not has no track, and nothing of it is written.
// It comes as a spawn with no past, and goes by a record that has only its handle.

const (
	// A viewer has lookPatience to set a view, before it is taken to be looking at every Local entity.
	lookPatience = time.Second
	// keptShare of a view's longer side is how far beyond it a Local entity goes before it is hidden, so that one at the edge does not flicker.
	keptShare = 1.0 / 4
	// Pages of tracks that have emptied are looked for once in tidyEvery ticks.
	tidyEvery = 64
)

// A Sight is what a viewer may see, whatever it asks to. The zero Sight is an ordinary member's.
type Sight struct {
	// All is for its zone's master.
	All bool
	// Withheld keeps every Local entity from it.
	Withheld bool
	// Joining says that it cannot have set a view yet, in a zone too crowded to send it everything meanwhile.
	Joining bool
	// Limit is the most that its view may cover.
	Limit View
}

// Reach is where it may have Local entities.
func (s Sight) Reach() wire.Rect {
	if s.Withheld {
		return wire.Rect{MinX: 1} // which holds no point
	}
	return s.Limit.grown(keptShare)
}

// SetSight changes what the other end may see.
func (p *Peer) SetSight(sight Sight) {
	s := &p.out
	if s.sight == sight {
		return
	}
	s.readJournal()
	all := s.sight.All != sight.All || s.sight.Withheld != sight.Withheld
	if s.sight = sight; s.zone == nil {
		return
	}
	if s.look(p.view.theirs); all {
		s.reviewAll()
	}
	s.reviewLocal()
}

// Has reports whether the other end has an entity of the zone that it is served, or is about to.
func (p *Peer) Has(e *world.Entity) bool {
	p.out.readJournal()
	return !e.Gone && p.out.tracks.peek(e.Slot).listed()
}

// Hide tells the other end that an entity has gone out of its sight, if this link has not sent it. It may have it from elsewhere.
func (p *Peer) Hide(e *world.Entity) {
	if !p.Has(e) {
		p.out.hide(e, p.out.tracks.peek(e.Slot), true)
	}
}

// shows reports whether an entity is to exist for the viewer, given whether it has it already.
func (s *sender) shows(e *world.Entity, has bool) bool {
	switch sc, viewer := &s.scope, s.options.Viewer; {
	case !e.Veiled() || s.sight.All || viewer == 0 || viewer == e.Owner || viewer == e.Driver():
		return true
	case !e.Audience.Has(viewer):
		return false
	case !e.Kind.Local:
		return true
	case s.sight.Withheld:
		return false
	case s.options.Snapshot: // its sender knows no views, and leaves them to the owner
		return has
	case !sc.set:
		return has && s.sight.Reach().Holds(e.Place()) || sc.unlooked >= lookPatience
	case has:
		return sc.kept.Holds(e.Place())
	default: // it comes with its last sample, which after a jump is still from elsewhere
		return sc.seen.Holds(e.Place()) && sc.seen.Holds(e.X, e.Y)
	}
}

// told is as much of an audience as the other end may know. A viewer learns only that there is one.
func (s *sender) told(a world.Audience) world.Audience {
	if s.options.Viewer == 0 {
		return a
	}
	return a[:0:0]
}

// review reveals or hides an entity, if that is due.
func (s *sender) review(e *world.Entity) {
	t := s.tracks.peek(e.Slot)
	switch shown := s.shows(e, t.listed()); {
	case t.listed() && !shown:
		s.hide(e, t, false)
	case !t.listed() && shown && !s.options.Snapshot && (s.takesStored || !e.Stored):
		s.add(e, revealed)
	}
}

func (s *sender) reviewAll() {
	for _, e := range s.zone.Slots() {
		if e != nil && e.Veiled() {
			s.review(e)
		}
	}
}

// hide also takes back what was waiting to be written of the entity. A viewer may have it though
// it was never sent: as its last owner, or from an earlier link.
func (s *sender) hide(e *world.Entity, t *track, hasIt bool) {
	last := &lastTrack{track: *t, tick: s.tick, hidden: true, handovers: e.Handovers}
	if t.flags&changed != 0 {
		last.since = s.waiting[0].number
		s.waiting = slices.DeleteFunc(s.waiting, func(c change) bool { return c.entity == e && c.last == nil })
	}
	resumed := !s.takesStored && !s.options.Snapshot && t.flags&revealed == 0 && e.Shared()
	if t.handle != 0 || hasIt || t.flags&whole != 0 || resumed {
		s.note(change{entity: e, last: last})
	}
	t.clear()
	s.scope.untidy = true
}

// findLocal is each tick's part: it takes time for what the viewer has and has in view, however large the zone.
func (s *sender) findLocal(inView []*world.Entity) {
	sc := &s.scope
	if s.awaitsLook() && s.acked >= s.served {
		if sc.unlooked += s.options.Interval; sc.unlooked >= lookPatience {
			s.reviewAll()
		}
	}
	if !s.zone.HasLocal() && len(sc.local) == 0 {
		return
	}
	for _, e := range inView {
		if e.Kind.Local {
			s.review(e)
		}
	}
	if s.reviewLocal(); sc.untidy && s.tick%tidyEvery == 0 {
		sc.untidy = false
		s.tracks.tidy()
	}
}

func (s *sender) awaitsLook() bool {
	return !s.scope.set && !s.sight.Withheld && s.scope.unlooked < lookPatience
}

// reviewLocal hides the Local entities that have gone too far. The rest count as in view.
func (s *sender) reviewLocal() {
	if s.sight.All || !s.scope.set {
		return
	}
	slots := s.zone.Slots()
	s.scope.local = slices.DeleteFunc(s.scope.local, func(slot int32) (gone bool) {
		t, e := s.tracks.at(slot), slots[slot]
		if t.listed() && e.Kind.Local {
			s.review(e)
		}
		if gone = !t.listed() || !e.Kind.Local; gone {
			t.flags &^= local
		} else {
			s.wantMoved(slots[slot:slot+1], near)
		}
		return gone
	})
}
