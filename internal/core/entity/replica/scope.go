package replica

import (
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// A joiner has viewPatience to set a view, in a zone with more entities than one packet can move.
	viewPatience = 300 * time.Millisecond
	crowd        = 512
)

// scope finds the motion that is due to one viewer.
//
// An entity is in view if it is there, and also if the viewer believes so:
// otherwise one that left, or was left, would haunt the place where it was last
// seen. The tracks that are believed to be anywhere near are kept in a list,
// which is rebuilt when the view has moved an eighth of its size.
type scope struct {
	view, limit View
	set         bool      // either is
	seen        wire.Rect // what both cover, with their margins
	kept        wire.Rect // and with those that a Local entity has to pass
	watch       wire.Rect
	watched     []int32
	area        wire.Rect
	outside     int  // so many at the front of watched are believed to be outside area
	active      bool // the viewer has set a view
	found       []*world.Entity

	far      farRound
	patience time.Duration // left for a joiner's first view

	unlooked time.Duration // for which it has had the zone and no view
	local    []int32       // the slots of the Local entities that it has
	untidy   bool          // some have been hidden
}

func (s *sender) look(view View) {
	sc, limit := &s.scope, s.sight.Limit
	if view == sc.view && limit == sc.limit {
		return
	}
	sc.view, sc.limit, sc.set = view, limit, view.set || limit.set
	sc.seen = overlap(view.grown(marginShare), limit.grown(marginShare))
	sc.kept = overlap(view.grown(keptShare), limit.grown(keptShare))
}

// overlap holds no point if the two have none in common.
func overlap(a, b wire.Rect) wire.Rect {
	return wire.Rect{MinX: max(a.MinX, b.MinX), MinY: max(a.MinY, b.MinY), MaxX: min(a.MaxX, b.MaxX), MaxY: min(a.MaxY, b.MaxY)}
}

// sees reports whether the viewer may be drawing an entity. Only the members know where one that follows is.
func (s *sender) sees(e *world.Entity, t *track) bool {
	sc := &s.scope
	anywhere := !sc.set || !e.Scoped() || e.Following != nil || e.Kind.Local && !s.sight.All
	return !s.options.Blind && (anywhere || sc.seen.Holds(e.Place()) || sc.seen.Holds(float64(t.x), float64(t.y)))
}

func (s *sender) findMotion() {
	scoped, unscoped := s.zone.Moved()
	if !s.options.Blind {
		s.wantMoved(unscoped, near)
		sc := &s.scope
		if area := sc.seen; sc.set && area.MinX <= area.MaxX && area.MinY <= area.MaxY {
			sc.found = s.zone.Within(sc.found, area)
			s.wantMoved(sc.found, near)
			s.findGhosts(area)
		} else if !sc.set && !s.awaitingView() {
			s.wantMoved(scoped, near)
		}
		s.findLocal(sc.found)
		clear(sc.found)
		sc.found = sc.found[:0]
	} else {
		s.wantDriven(scoped)
		s.wantDriven(unscoped)
	}
	s.findFar()
}

// awaitingView holds back a crowded zone's motion while a joiner takes in the
// spawns, and for the moment that it then needs to say where it is looking.
func (s *sender) awaitingView() bool {
	sc := &s.scope
	switch {
	case s.sight.Joining:
		sc.patience = viewPatience
		return true
	case sc.patience <= 0:
		return false
	case s.acked < s.served:
		return true
	}
	if sc.patience -= s.options.Interval; sc.patience <= 0 {
		s.wantMoved(s.zone.Slots(), near)
	}
	return true
}

func (s *sender) wantMoved(entities []*world.Entity, how flags) {
	for _, e := range entities {
		if e == nil || e.Gone || e.Owner == s.options.Viewer {
			continue
		}
		if t := s.tracks.peek(e.Slot); t.handle != 0 && t.sent != e.Newest {
			s.want(e.Slot, t, wantMotion|how)
		}
	}
}

// wantDriven keeps a mesh's server up to date with the entities that it may have to take to another zone.
func (s *sender) wantDriven(moved []*world.Entity) {
	for i, e := range moved {
		if e.Kind.Input != nil && e.Shared() && e.Driver() != 0 {
			s.wantMoved(moved[i:i+1], 0)
		}
	}
}

// farPending reports whether any motion has yet to be sent, in view or out of it.
func (s *sender) farPending() bool {
	if s.zone == nil || s.options.Snapshot {
		return false
	}
	if s.zone.HasLocal() && s.options.Viewer != 0 && s.awaitsLook() {
		return true
	}
	if scoped, unscoped := s.zone.Moved(); s.options.FarEvery == wire.Never {
		return len(scoped)+len(unscoped) > 0 || s.scope.patience > 0 && !s.scope.active
	}
	for _, e := range s.zone.Slots() {
		if e != nil && e.Owner != s.options.Viewer && s.tracks.peek(e.Slot).handle != 0 && s.tracks.peek(e.Slot).sent != e.Newest {
			return true
		}
	}
	return false
}

func (s *sender) findGhosts(area wire.Rect) {
	sc, slots := &s.scope, s.zone.Slots()
	if !sc.active || !sc.watch.Covers(area) || sc.watch.Size() > 2*area.Size() {
		sc.active, sc.watch = true, area.Grow(area.Size()/8)
		for i, page := range s.tracks.pages {
			for j := 0; page != nil && j < trackPage; j++ {
				s.watch(int32(i*trackPage+j), &page[j])
			}
		}
	}
	// While the view stands still, only a track that has been sent can come to be believed in it.
	if area != sc.area {
		sc.area, sc.outside = area, 0
	}
	for i := sc.outside; i < len(sc.watched); i++ {
		slot := sc.watched[i]
		t := s.tracks.at(slot)
		switch x, y := float64(t.x), float64(t.y); {
		case t.handle == 0 || !sc.watch.Holds(x, y):
			t.flags &^= watched | aside
			last := len(sc.watched) - 1
			sc.watched[i], sc.watched = sc.watched[last], sc.watched[:last]
			i--
		case !area.Holds(x, y):
			t.flags |= aside
			sc.watched[i], sc.watched[sc.outside] = sc.watched[sc.outside], slot
			sc.outside++
		case t.sent != slots[slot].Newest && slots[slot].Owner != s.options.Viewer:
			s.want(slot, t, wantMotion|near)
		}
	}
}

// watch lists a track if the viewer believes it to be near.
func (s *sender) watch(slot int32, t *track) {
	sc := &s.scope
	if t.flags&aside != 0 && sc.area.Holds(float64(t.x), float64(t.y)) {
		t.flags &^= aside
		sc.outside = 0
	}
	if t.flags&watched == 0 && t.handle != 0 && sc.active && sc.watch.Holds(float64(t.x), float64(t.y)) {
		t.flags |= watched
		sc.watched = append(sc.watched, slot)
	}
}
