package member

import (
	"cmp"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/smooth"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/prefetch"
)

// This file brings the scene up to date on the newest timeline, and show.go on the drawn one.

// Publish follows TakeNews: it shows the game what has changed in the zone, and
// starts a frame.
func (s *Scene) Publish(now time.Duration, entered bool) {
	if entered {
		s.leaveBehind()
	}
	d, frame := &s.drawing, s.clock.at(now)
	s.entering = entered || d.frame == 0
	d.frame, d.now = cmp.Or(d.frame, frame), now
	d.forgetLeavers(s.zone.ledger)
	d.expect(s.zone.links)
	prefetch.Each(&s.seat.fetching, s.news.entities, listEntity, listParts, listValues)
	for _, e := range s.news.entities {
		s.publish(e, e.changedAt+frame-now)
	}
	s.revealNamed(s.news.entities)
	s.news.forgetEntities()

	d.history.sweep(frame, d.drawnAt)
	s.showFrame(frame)
	s.advanceFollowers(now)
}

// leaveBehind takes the old zone's entities out of sight, all but those that come along.
func (s *Scene) leaveBehind() {
	due := &s.Due
	for _, list := range [...]*[]Announcement{&due.Arrived, &due.Published, &due.Local, &due.Ended} {
		due.Parting, *list = append(due.Parting, *list...), nil
	}
	for _, e := range s.early {
		s.hide(e.Entity)
	}
	for i := range s.kinds {
		for _, e := range s.kinds[i].all.entities {
			if !e.seen.gone && s.zone.here.entities[e.ID] != e {
				s.hide(e)
				due.Parting = append(due.Parting, Announcement{Entity: e, What: Despawned, CatchingUp: true})
			}
		}
	}
}

// publish brings the scene's copy of an entity up to date with a change that arrived at a time of the room's.
func (s *Scene) publish(e *Entity, arrived time.Duration) {
	seen, fresh, recent := &e.seen, !e.seen.added || e.seen.standsIn, e.takeRecent()
	if fresh {
		s.admit(e, &recent, arrived)
	}
	s.stir(e)
	wasMine, handedOn := e.Mine(), e.Owner != e.owner
	if handedOn {
		e.Owner, seen.handedOn, e.extra().handedAt = e.owner, true, s.drawing.frame
	}
	if seen.own != nil && seen.own != e.own {
		s.giveUp(e)
	}
	// Its title may have brought it here while its values are held back, or have yet to come.
	awaited := s.zone.here.changes.has(e.replica) || e.asPlaced() && !s.zone.titles.Unchanged(e.ID)
	held := awaited && !fresh && !e.ended && e.own == nil
	undated := !held && s.publishValues(e, &recent, arrived, fresh, handedOn)
	if e.delayed() && (undated || s.atOnce(e) && !e.track.Shown().Values.Equal(e.known().State)) {
		s.hasten(e)
	}
	s.publishOffset(e)
	if seen.own != nil && (seen.own.Yielded || seen.extra != nil) {
		e.extra().yielded = seen.own.Yielded
	}
	driven, predicted := e.Kind.Input != nil && e.Driver() == s.seat.id, e.predicted() != nil
	if seen.early && (s.atOnce(e) || driven || e.track == nil || e.track.Born == 0) {
		s.reveal(e)
	}
	if driven && !predicted {
		s.driven = append(s.driven, e)
	}
	if predicted && !seen.gone && (e.ended || e.own != nil || !e.Kind.Steps()) {
		s.unpredict(e)
	}
	if e.ended {
		s.noteEnd(e)
		s.publishEnd(e, recent.Ended, arrived, predicted)
	} else if seen.announced && (handedOn || e.Mine() && !wasMine) {
		s.Due.publish(e, HandedOn, nil, e.catchingUp)
	}
}

// publishValues gives the scene's copy its newest state and motion. It reports whether there was a change with no moment to wait for.
func (s *Scene) publishValues(e *Entity, recent *world.Recent, arrived time.Duration, fresh, handedOn bool) (undated bool) {
	// A new source may tell of earlier states than the last has shown.
	var cut time.Duration
	if !fresh && e.replica != nil && (recent.Gap || e.seen.source != e.replica || handedOn) {
		recent.States, cut = nil, s.drawing.cut(e, recent.Keys)
	}
	undated = s.publishState(e, recent.States, cut, arrived)
	switch {
	case e.own != nil && e.seen.own == nil:
		s.inherit(e, fresh)
	case e.tow() != nil:
		s.drawing.takeTow(e, fresh)
	case cut != 0:
		s.drawing.takeCut(e, recent.Keys, cut)
	case e.replica != nil:
		s.drawing.takeMotion(e, recent.Keys, arrived, fresh)
	}
	return undated
}

// atOnce reports whether what has just come of an entity is to be drawn without waiting for its moment.
func (s *Scene) atOnce(e *Entity) bool { return e.catchingUp || s.entering || e.own != nil }

// believed reports whether a moment is one to wait for. An owner's clock may be wrong.
func (s *Scene) believed(moment, arrived time.Duration) bool {
	return moment != 0 && !guard.IsAhead(arrived, s.seat.settings, s.seat.settings.TickAt(moment))
}

// admit gives the scene an entity that is new to it, as it first was. The game is not shown that until reveal.
func (s *Scene) admit(e *Entity, recent *world.Recent, arrived time.Duration) {
	if old := s.apart[e.ID]; old != nil && old != e { // a lost owner's despawn is undone while it is still being drawn
		s.hide(old)
		s.Due.Arrived = append(s.Due.Arrived, Announcement{Entity: old, What: Despawned, CatchingUp: true})
	}
	if e.ID.IsPlaced() || e.term.Handovers > 0 { // or while the game has yet to be told of its own
		s.Due.bringForward(e)
	}
	if delete(s.apart, e.ID); !e.seen.standsIn {
		s.add(e)
	}
	e.seen.early, e.seen.standsIn = !e.seen.standsIn, false
	r := e.replica
	if r == nil {
		return
	}
	first, shown := world.State{At: r.StateAt, State: r.State, Following: r.Following}, e.known()
	mark, motion := r.Newest()
	if recent.Born == 0 && len(recent.Keys) > 0 { // its states from before its jumps are not known
		var key smooth.Key
		_, key, motion = s.drawing.latest(r, recent.Keys)
		e.seen.mark, e.seen.mark.Jumps, recent.Keys, recent.States = mark, key.Jumps, nil, nil
	} else {
		motion.Codes, e.seen.mark = r.Codes(0), r.Samples[0]
	}
	if len(recent.States) > 0 {
		first = recent.States[0]
	}
	overwrite(shown.Motion, motion)
	overwrite(shown.State, first.State)
	s.tie(e, newestTie, first.Following)
	s.tie(e, drawnTie, first.Following)
	if !e.ID.IsPlaced() && e.own == nil && s.believed(recent.Born, arrived) {
		s.history.begin(e, e.seen.mark, shown.Motion, first)
		e.track.Born = recent.Born
		s.early = append(s.early, earlyEntity{e, e.owner})
		s.list(e)
	}
}

// publishState gives the scene's copy its newest state, and the entity's track each state on the way there.
// It reports whether there was a change with no moment to wait for.
func (s *Scene) publishState(e *Entity, earlier []world.State, notBefore, arrived time.Duration) (undated bool) {
	shown := e.known()
	state := world.State{State: shown.State, Following: e.following()}
	if e.replica != nil {
		state.Following = e.replica.Following
	}
	switch {
	case e.own != nil:
		state.State, state.Following = e.own.Value.State, e.own.Following
	case e.recalled != nil:
		state.State = *e.recalled
	case e.replica != nil:
		state.State, state.At = e.replica.State, max(e.replica.StateAt, notBefore)
	case e.asPlaced() && e.placed != nil:
		state.State, state.Following = e.placed.State, nil
		s.drawing.restart(e, world.Mark{Rest: true}, e.placed.Motion)
	}
	changed := !shown.State.Equal(state.State)
	if e.seen.own != nil || !changed && e.following().Equal(state.Following) && len(earlier) == 0 {
		return false
	}
	if e.following() != nil || state.Following != nil {
		e.extra().jumpsTied = e.seen.mark.Jumps
	}
	if changed && e.hearsChanges() {
		s.Due.publish(e, Changed, s.Due.keep(shown), e.catchingUp)
	}

	switch undated = !s.believed(state.At, arrived); {
	case !undated:
		track := s.drawing.trackOf(e)
		for _, one := range earlier {
			one.At = min(one.At, state.At)
			track.Restate(one, false)
		}
		track.Restate(state, false)
		s.list(e)
	case e.track != nil:
		state.At = s.drawing.drawnAt(e)
		e.track.Restate(state, false)
	default:
		if changed && e.hearsChanges() {
			s.Due.publish(e, Shown, s.Due.keep(shown), e.catchingUp)
		}
		s.tie(e, drawnTie, state.Following)
	}
	overwrite(shown.State, state.State)
	s.tie(e, newestTie, state.Following)
	return undated
}

// publishOffset works out the newest offset of another member's follower.
func (s *Scene) publishOffset(e *Entity) {
	if f := e.following(); f != nil && e.seen.own == nil {
		pose := s.scratchPose(e)
		e.ownPose(pose)
		e.extra().offset = offsetOf(e.Kind, f, pose)
	}
}

// publishEnd keeps an entity in sight until its despawn is announced, which waits for its moment unless it was being drawn ahead of that.
func (s *Scene) publishEnd(e *Entity, at, arrived time.Duration, ahead bool) {
	if e.seen.gone {
		return
	}
	s.apart[e.ID] = e
	if !s.believed(at, arrived) {
		at = 0
	}
	if e.catchingUp || s.entering || ahead || at == 0 && e.track == nil {
		if e.seen.early {
			s.reveal(e)
		}
		if e.track != nil {
			e.track.Ended = max(at, s.drawing.drawnAt(e), 1)
			s.hasten(e)
		}
		e.seen.over = true
		s.Due.publish(e, Despawned, nil, e.catchingUp)
		return
	}
	track := s.drawing.trackOf(e)
	if track.End(); at == 0 {
		at = min(track.Still(), arrived+2*s.seat.settings.Interval())
	}
	track.Ended = max(at, track.Born, 1)
	s.list(e)
}

// giveUp shows one's own entity as another's. It stays as it was until its heir is heard from.
func (s *Scene) giveUp(e *Entity) {
	seen, x := &e.seen, e.extra()
	// A change that was waiting to be announced is told as another member's would be.
	if old := s.Due.takeOwnChange(e); old != nil {
		s.Due.publish(e, Changed, old, false)
		s.Due.publish(e, Shown, old, false)
	}
	o := seen.own
	seen.value.set(e.Kind, &o.Value)
	overwrite(seen.value.value(e.Kind).Motion, o.moving().Motion)
	seen.mark, seen.own, seen.source, seen.delay = o.lastMark(), nil, nil, nil
	s.keepPrivate(e, o.Value.Private)
	x.yielded, x.easing, x.skew, x.givenUpAt = false, easing{}, 0, max(s.drawing.frame, o.moved.moment)
	if t := e.track; t != nil {
		t.Hasten(x.givenUpAt)
		t.Show(x.givenUpAt)
		if !t.Last().Rest || o.active { // it was lost in mid-stride
			t.Halt(x.givenUpAt, o.jumps, e.known().Motion)
		}
	}
	s.loseOwn(e)
}

// inherit shows another's entity as one's own. It was being drawn in the past, and eases from there.
func (s *Scene) inherit(e *Entity, fresh bool) {
	o := e.own
	if !fresh && e.Kind.PoseSize > 0 && !e.asPlaced() {
		s.drawing.ease(e, s.drawnPose(e), o.jumps)
	}
	if t := e.track; t != nil {
		s.hasten(e)
		t.End()
		t.Halt(s.drawing.frame, o.jumps, o.moving().Motion)
	}
	s.takeOwn(e)
	s.tieOwn(e)
}

// markYielded stops the game setting the entities that the zone has just yielded.
func (s *Scene) markYielded() {
	for _, e := range s.news.entities {
		if e.seen.own != nil && e.seen.own.Yielded {
			e.extra().yielded = true
			s.stir(e)
		}
	}
	s.news.forgetEntities()
}
