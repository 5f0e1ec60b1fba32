package replica

import (
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// farBlock neighbouring slots are sent together when out of view, since
	// neighbouring handles are cheap to name.
	farBlock = 8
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
	view    View
	seen    wire.Rect // that, with its margin
	phase   int
	watch   wire.Rect
	watched []int32
	area    wire.Rect
	outside int  // so many at the front of watched are believed to be outside area
	active  bool // the viewer has set a view
	found   []*world.Entity

	patience time.Duration // left for a joiner's first view
}

func (sc *scope) look(view View) {
	if view != sc.view {
		sc.view, sc.seen = view, view.scope()
	}
}

// sees reports whether the viewer may be drawing an entity. Only the members know where one that follows is.
func (s *sender) sees(e *world.Entity, t *track) bool {
	sc := &s.scope
	anywhere := !sc.view.set || !e.Scoped() || e.Following != nil
	return !s.options.Blind && (anywhere || sc.seen.Holds(e.Place()) || sc.seen.Holds(float64(t.x), float64(t.y)))
}

func (s *sender) findMotion() {
	scoped, unscoped := s.zone.Moved()
	if !s.options.Blind {
		s.wantMoved(unscoped, near)
		if area := s.scope.seen; s.scope.view.set {
			s.scope.found = s.zone.Within(s.scope.found[:0], area)
			s.wantMoved(s.scope.found, near)
			clear(s.scope.found)
			s.findGhosts(area)
		} else if !s.awaitingView() {
			s.wantMoved(scoped, near)
		}
	}
	if every := s.options.FarEvery; every != wire.Never {
		s.scope.phase = (s.scope.phase + 1) % every
		slots := s.zone.Slots()
		for first := int64(s.scope.phase) * farBlock; first < int64(len(slots)); first += int64(every) * farBlock {
			s.wantMoved(slots[first:min(first+farBlock, int64(len(slots)))], 0)
		}
	}
}

// awaitingView holds back a crowded zone's motion while a joiner takes in the
// spawns, and for the moment that it then needs to say where it is looking.
func (s *sender) awaitingView() bool {
	sc := &s.scope
	switch {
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
		if t := s.tracks.at(e.Slot); t.handle != 0 && t.sent != e.Newest {
			s.want(e.Slot, t, wantMotion|how)
		}
	}
}

// farPending reports whether any motion has yet to be sent, in view or out of it.
func (s *sender) farPending() bool {
	if s.zone == nil || s.options.Snapshot {
		return false
	}
	if scoped, unscoped := s.zone.Moved(); s.options.FarEvery == wire.Never {
		return len(scoped)+len(unscoped) > 0 || s.scope.patience > 0 && !s.scope.active
	}
	for _, e := range s.zone.Slots() {
		if e != nil && e.Owner != s.options.Viewer && s.tracks.at(e.Slot).handle != 0 && s.tracks.at(e.Slot).sent != e.Newest {
			return true
		}
	}
	return false
}

func (s *sender) findGhosts(area wire.Rect) {
	sc, slots := &s.scope, s.zone.Slots()
	if !sc.active || !sc.watch.Covers(area) || sc.watch.Size() > 2*area.Size() {
		sc.active, sc.watch = true, area.Grow(area.Size()/8)
		for slot := range min(len(slots), trackPage*len(s.tracks.pages)) {
			s.watch(int32(slot), s.tracks.at(int32(slot)))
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
