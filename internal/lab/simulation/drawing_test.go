package simulation

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

const (
	// easedFor is how long an entity is drawn between two moments, after a handover or a ride.
	easedFor = 400*time.Millisecond + 2*virtual.Frame
	// Looking at every mob in every frame would cost more than all the rest, so a player follows a few, each for a while.
	maxStudies, studyFor = 6, 2 * time.Second
)

// A picture is what a player last drew of an entity.
type picture struct {
	write int
	owner warren.MemberID
	at    time.Duration // its DrawnAt
	// hurried is the newest write that has come while the player was catching up, or -1.
	hurried int
	shownAt time.Duration // of its last OnShow
	heardAt time.Duration // when the newest came, on its room clock
	first   mob           // as it came into sight, which At also gives for any time before
}

// A study is a mob that a player looks at in every frame.
type study struct {
	*mobHistory
	until time.Duration

	leg    *leg
	ride   *ride
	since  time.Duration // when it was first drawn on those
	passed []footprint   // the samples of the leg that have lately been drawn, each with the DrawnAt at which it last was
	// inViewAt is since when both its owner and the player have had it in the player's view, or forever.
	inViewAt time.Duration

	pos                warren.Vec2 // as last drawn
	newest             int         // the stride that came at heardAt
	heardAt, waitsFrom time.Duration
}

// A spectator is the part of a player that draws.
type spectator struct {
	pictures map[warren.EntityID]*picture
	studies  []*study
}

// drawable is a mob or a beast.
type drawable interface {
	Owner() warren.MemberID
	DrawnAt() time.Duration
}

func (p *player) watchDrawing() {
	p.pictures = map[warren.EntityID]*picture{}
	for _, kind := range p.game.kinds {
		watchPictures(p, kind, func(e *warren.Entity[mob]) *history { return &p.mobs[e.ID()].history }, func(v mob) int { return v.Write })
		kind.OnSpawn(p.room, p.checkNotYetThere)
		kind.OnShow(p.room, func(e *warren.Entity[mob], _ mob) { p.checkWhole(drawnState, p.mobs[e.ID()], e.Smooth()) })
		kind.OnDespawn(p.room, p.checkThereNoMore)
	}
	for _, kind := range p.game.breeds {
		watchPictures(p, kind, func(e *warren.Entity[beast]) *history { return &p.sighting(e).history }, func(v beast) int { return v.Write })
	}
}

// watchPictures keeps the player's pictures of a kind, and demands that the state in them never goes back or passes Value's.
func watchPictures[T any](p *player, kind *warren.Kind[T], historyOf func(*warren.Entity[T]) *history, write func(T) int) {
	hear := func(e *warren.Entity[T], _ T) {
		if p.room.CatchingUp() {
			p.pictures[e.ID()].hurried = write(e.Value())
		}
	}
	kind.OnSpawn(p.room, func(e *warren.Entity[T]) {
		drawn := e.Smooth()
		p.pictures[e.ID()] = &picture{write: write(drawn), hurried: -1, heardAt: p.room.Now()}
		hear(e, drawn)
		p.checkDrawnOrder(historyOf(e), write(drawn), write(e.Value()))
	})
	kind.OnChange(p.room, func(e *warren.Entity[T], old T) {
		p.pictures[e.ID()].heardAt = p.room.Now()
		hear(e, old)
	})
	kind.OnShow(p.room, func(e *warren.Entity[T], old T) {
		h, pic, drawn := historyOf(e), p.pictures[e.ID()], write(e.Smooth())
		p.note(h.id, "draws write %d after %d, catching up: %v", drawn, write(old), p.room.CatchingUp())
		if hear(e, old); e.Owner() != p.id {
			if write(old) != pic.write && pic.shownAt != p.now() { // a second OnShow in one Update tells of a step on the way
				h.blame(drawnState, "member %d last drew write %d, and is told that it went from %d to %d", p.id, pic.write, write(old), drawn)
			}
			p.checkDrawnOrder(h, pic.write, drawn)
			p.checkDrawnOrder(h, drawn, write(e.Value()))
		}
		pic.write, pic.shownAt = drawn, p.now()
	})
	kind.OnOwner(p.room, func(e *warren.Entity[T]) { p.pictures[e.ID()].owner = 0 })
	kind.OnDespawn(p.room, func(e *warren.Entity[T]) {
		delete(p.pictures, e.ID())
		p.studies = slices.DeleteFunc(p.studies, func(s *study) bool { return s.id == e.ID() })
	})
}

func (p *player) checkDrawnOrder(h *history, first, then int) {
	if first == then {
		return
	}
	why := h.undoable(first)
	if !h.builds(first, then) && !h.builds(then, first) {
		why = cmp.Or(why, h.undoable(then))
	}
	if p.judges(drawnState, why) && !h.builds(then, first) {
		h.blame(drawnState, "member %d has drawn write %d, and then draws or has write %d", p.id, first, then)
	}
}

func (p *player) checkWhole(c check, m *mobHistory, v mob) {
	if written, ok := m.states[v.Write]; !ok || !sameState(v, written) || v.Stride >= len(m.strides) {
		m.blame(c, "member %d is given %v, written as %v", p.id, v, written)
	}
}

// checkStillDrawn demands, between Updates, that another's entity is drawn as the last OnShow had it, and at no earlier moment.
func (p *player) checkStillDrawn(h *history, e drawable, write int) {
	pic, at := p.pictures[h.id], e.DrawnAt()
	if pic == nil || e.Owner() == p.id {
		return
	}
	if p.judges(drawnState, none); write != pic.write {
		h.blame(drawnState, "member %d draws write %d after write %d, with no OnShow", p.id, write, pic.write)
	}
	if p.judges(drawnForward, handedOn.when(pic.owner != e.Owner() && pic.at != 0)) && at < pic.at {
		h.blame(drawnForward, "member %d draws it at %v, after %v", p.id, at, pic.at)
	}
	pic.owner, pic.at = e.Owner(), at
}

// study has the player look at another's mob in every frame, if it has it in sight and has time.
func (p *player) study(m *mobHistory) {
	if i := slices.IndexFunc(p.studies, func(s *study) bool { return s.mobHistory == m }); i >= 0 {
		p.studies[i].until = p.now() + studyFor
		return
	}
	if p.pictures[m.id] == nil || m.owner().id == p.id || len(p.studies) >= maxStudies || p.onlooker || p.serves {
		return
	}
	if m.kind != p.game.scoped || holds(p.view, m.lastPoint()) || p.chance(0.1) { // little is promised of one out of view
		p.studies = append(p.studies, &study{mobHistory: m, until: p.now() + studyFor + 2*p.tick(), inViewAt: forever})
	}
}

// checkDrawing is one frame of holding the mobs that are being studied to promise 9.
func (r *run) checkDrawing() {
	for _, p := range r.players {
		if !p.running() {
			continue
		}
		p.studies = slices.DeleteFunc(p.studies, func(s *study) bool { return r.now() > s.until })
		for _, s := range p.studies {
			if e, ok := s.kind.Get(p.room, s.id); ok {
				p.checkDrawn(s, e)
			}
		}
	}
}

func (p *player) checkDrawn(s *study, e *warren.Entity[mob]) {
	v := e.Smooth()
	if *oneSeed != 0 {
		p.note(s.id, "draws %v, of %v, and has %v", v, e.DrawnAt(), e.Value())
	}
	p.checkWhole(drawnState, s.mobHistory, v)
	p.checkStillDrawn(&s.history, e, v.Write)

	at, r := s.strides[v.Stride], s.rides[v.Write]
	if at.leg != s.leg || r != s.ride && r != nil {
		s.since = p.now()
	}
	from := s.pass(at, e.DrawnAt(), s.waits(v, e.Value()))
	s.ride = r
	why := cmp.Or(ownerLost.when(at.leg.by != s.owner() || s.writes[v.Write].by != s.owner()), outOfView.when(!p.hasInView(s, v, 0)))
	p.checkTogether(s, v, why)

	easing := eased.when(p.now()-s.since < easedFor)
	switch {
	case r != nil && !r.over && r.Lag == 0:
		p.checkOnDeck(s, v, cmp.Or(why, easing))
	case at.leg.endsInRide && (at.index == len(at.leg.points)-1 || e.DrawnAt() > at.leg.rideAt-at.leg.by.slip()-p.clockGap(at.leg.by) || v.Write <= p.pictures[s.id].hurried):
		p.judges(drawnMotion, follows)
	case p.judges(drawnMotion, cmp.Or(why, easing.when(at.leg.landed))):
		if far := s.strays(v.Pos, at.leg, from, at.index); far > 0 {
			s.blame(drawnMotion, "member %d draws %v, which is %.2f too far from its way through %v", p.id, v, far, at.leg.points[at.index])
		}
	}
	if p.chance(0.1) {
		p.checkAt(s.mobHistory, e, outOfView.when(!p.hasInView(s, v, time.Second)))
	}
}

// waits reports whether a mob may be waiting at a guess to be caught up with: it has not been drawn moving, and samples have not been coming for a second.
func (s *study) waits(drawn, newest mob) bool {
	if drawn.Pos != s.pos || s.run.now()-s.heardAt > s.run.bridged() {
		s.waitsFrom = s.run.now()
	}
	if newest.Stride != s.newest {
		s.newest, s.heardAt = newest.Stride, s.run.now()
	}
	still := drawn.Pos == s.pos
	s.pos = drawn.Pos
	return still && s.run.now()-s.waitsFrom < time.Second+s.run.bridged()
}

// pass notes the sample that is drawn, and returns the first point of its leg from which a guess may still be being eased back.
func (s *study) pass(at footprint, drawnAt time.Duration, waits bool) int {
	if at.leg != s.leg {
		s.leg, s.passed = at.leg, append(s.passed[:0], footprint{moment: drawnAt}) // nothing is known of before
	}
	last := &s.passed[len(s.passed)-1]
	if last.moment = drawnAt; last.index != at.index {
		s.passed = append(s.passed, footprint{index: at.index, moment: drawnAt})
	}
	for i := 0; waits && i < len(s.passed); i++ {
		s.passed[i].moment = drawnAt
	}
	for len(s.passed) > 1 && drawnAt-s.passed[1].moment > s.run.tick()*3/2+2*virtual.Frame {
		s.passed = slices.Delete(s.passed, 0, 1)
	}
	return min(s.passed[0].index, at.index)
}

// hasInView reports whether a mob has been in the player's view for long enough that its motion must be coming
// on every tick, and has been for a while.
func (p *player) hasInView(s *study, drawn mob, while time.Duration) bool {
	if s.kind != p.game.scoped || !p.looked {
		return true
	}
	switch {
	case !holds(p.view, drawn.Pos) || !holds(p.view, s.lastPoint()) || s.lastLeg().endsInRide:
		s.inViewAt = forever
	case s.inViewAt == forever:
		s.inViewAt = p.now()
	}
	return s.inViewAt != forever && p.now()-while > reachedBy(time.Second+p.tick(), max(s.inViewAt, p.lookedAt), p, s.owner())
}

// checkTogether demands that a mob's position and its state are drawn from the same side of every Teleport.
func (p *player) checkTogether(s *study, v mob, why excuse) {
	position, state := s.legOf(v), s.legOf(s.states[v.Write])
	if s.lastLeg().teleports == 0 || !p.judges(drawnTogether, cmp.Or(why, catchingUp.when(v.Write <= p.pictures[s.id].hurried))) {
		return
	}
	if v.Write < position.write {
		s.blame(drawnTogether, "member %d draws %v, after the Teleport that came with write %d", p.id, v, position.write)
	}
	if state.teleports > position.teleports {
		s.blame(drawnTogether, "member %d draws %v, before a Teleport that had been made by that write", p.id, v)
	}
}

// checkOnDeck demands that a rider is drawn where its leader is, at an offset that it has had.
func (p *player) checkOnDeck(s *study, v mob, why excuse) {
	r := s.ride
	leader, ok := p.drawnPosition(r.Leader)
	if !ok || !p.judges(drawnOnDeck, why) {
		return
	}
	slack := grain
	if r.least != r.most {
		slack += p.overshoot(s.kind, grain)
	}
	least, most := min(leader.X+r.least-slack, wholeWorld.Max.X), max(leader.X+r.most+slack, 0)
	if v.Pos.X < least || v.Pos.X > most || math.Abs(v.Pos.Y-leader.Y) > grain {
		s.blame(drawnOnDeck, "member %d draws it at %v, and its leader %d at %v, with offsets of %v to %v", p.id, v.Pos, r.Leader, leader, r.least, r.most)
	}
}

func (p *player) drawnPosition(id warren.EntityID) (pos warren.Vec2, ok bool) {
	if m := p.mobs[id]; m != nil {
		if e, ok := m.kind.Get(p.room, id); ok {
			return e.Smooth().Pos, true
		}
	}
	for _, s := range p.herd {
		if s.id == id {
			return s.entity.Smooth().Pos, true
		}
	}
	return pos, false
}

// aboutThen is how far from its moment At may place what an owner did.
func (p *player) aboutThen(owner *player) time.Duration {
	return p.tick() + virtual.Frame + owner.slip() + p.clockGap(owner)
}

// checkAt asks for a mob at some moment of the last second. It demands a state that
// had been written by then, and the newest if that had come, and a position on the mob's way.
func (p *player) checkAt(m *mobHistory, e *warren.Entity[mob], why excuse) {
	then, pic, owner := p.room.Now()-p.upTo(time.Second*9/10), p.pictures[m.id], m.owner()
	if pic == nil {
		return
	}
	v, ok := e.At(then)
	slack, newest := p.aboutThen(owner), e.Value().Write
	why = cmp.Or(why,
		ownerLost.when(owner.entry == nil || m.writes[0].by != owner && (!ok || m.writes[v.Write].by != owner || m.legOf(v).by != owner)),
		changedZone.when(p.moves.since(p.now()-time.Second) || owner.moves.since(m.writes[newest].at-time.Second)),
		catchingUp.when(ok && v.Write <= pic.hurried && m.writes[pic.hurried].moment > then-slack),
	)
	if !p.judges(hindsight, why) {
		return
	}
	if !ok {
		if then > m.writes[0].moment+slack && !m.despawned() {
			m.blame(hindsight, "for member %d it was not there at %v", p.id, then)
		}
		return
	}
	p.checkWhole(hindsight, m, v)
	at := m.strides[v.Stride]
	switch riding := at.leg.endsInRide && (at.index == len(at.leg.points)-1 || then > at.leg.rideAt-slack || v.Write <= pic.hurried); {
	case m.writes[v.Write].moment > then+slack && v.Write > pic.first.Write || v.Write != newest && max(m.writes[newest].moment, pic.heardAt) < then-slack:
		m.blame(hindsight, "member %d has write %d of %v for %v, and write %d of %v as the newest", p.id, v.Write, m.writes[v.Write].moment, then, newest, m.writes[newest].moment)
	case at.moment > then+slack && v.Write > pic.hurried && v.Stride > pic.first.Stride || !riding && m.strays(v.Pos, at.leg, at.index, at.index) > 0:
		m.blame(hindsight, "member %d has %v for %v; that stride was to %v at %v", p.id, v, then, at.leg.points[at.index], at.moment)
	}
}

// checkNotYetThere demands, in OnSpawn, that At does not have a mob before its spawn.
func (p *player) checkNotYetThere(e *warren.Entity[mob]) {
	p.pictures[e.ID()].first = e.Smooth()
	m := p.mobs[e.ID()]
	w := &m.writes[0]
	why := cmp.Or(catchingUp.when(p.room.CatchingUp()), ownerLost.when(w.by.entry == nil), p.parted(sending{by: w.by, at: w.at}))
	if _, ok := e.At(w.moment - p.aboutThen(w.by)); p.judges(hindsight, why) && ok {
		m.blame(hindsight, "for member %d it was there before its spawn at %v", p.id, w.moment)
	}
}

// checkThereNoMore demands, in OnDespawn, that At does not have a mob after its despawn.
func (p *player) checkThereNoMore(e *warren.Entity[mob]) {
	m := p.mobs[e.ID()]
	end := m.despawnOn(e.Value().Write)
	if end < 0 {
		return
	}
	w := &m.writes[end]
	why := cmp.Or(catchingUp.when(p.room.CatchingUp()), ownerLost.when(w.by.entry == nil), p.parted(sending{by: w.by, at: w.at}))
	if _, ok := e.At(w.moment + p.aboutThen(w.by)); p.judges(hindsight, why) && ok {
		m.blame(hindsight, "for member %d it was there after its despawn at %v", p.id, w.moment)
	}
}
