package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A despawned entity stays for its last moments to be drawn, for at most maxLinger
// and two ticks: its last sample may be a tick ahead, and drawing is a tick behind.
const maxLinger = 2 * time.Second

type lingerer struct {
	entity *Entity
	until  time.Duration
}

// Publish follows TakeNews: it shows the game what has changed in the zone, and
// starts a frame. The members are those that the game has been told of.
func (s *Scene) Publish(now time.Duration, entered bool, members []*ledger.Member) {
	if entered {
		s.leaveBehind()
	}
	frame := s.clock.at(now)
	s.drawing.members = members
	for _, e := range s.news.entities {
		s.publish(e, e.changedAt+frame-now)
	}
	s.news.forgetEntities()
	s.drawing.frame = frame
	s.lingering = slices.DeleteFunc(s.lingering, func(l lingerer) bool {
		over := l.entity.seen.gone || s.drawing.finished(l.entity) || frame >= l.until
		if over {
			s.Due.publish(l.entity, Despawned, nil, false)
		}
		return over
	})
	s.advanceFollowers(now)
}

// leaveBehind takes the old zone's entities out of sight, all but those that come along.
func (s *Scene) leaveBehind() {
	due := &s.Due
	due.Parting, due.Published, due.Local = append(append(due.Parting, due.Published...), due.Local...), nil, nil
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
	seen, fresh := &e.seen, !e.seen.added
	if fresh {
		if old := s.apart[e.ID]; old != nil { // a lost owner's despawn is undone while it is still being drawn
			s.hide(old)
			s.Due.publish(old, Despawned, nil, true)
		}
		s.add(e)
		s.Due.publish(e, Spawned, nil, e.catchingUp)
	}
	s.stir(e)
	wasMine, handedOn := e.Mine(), e.Owner != e.owner
	if handedOn {
		e.Owner, seen.handedOn, e.extra().handedAt = e.owner, true, s.drawing.frame
	}
	if seen.own != nil && seen.own != e.own {
		s.giveUp(e)
	}
	s.publishState(e)
	switch {
	case e.own != nil && seen.own == nil:
		s.inherit(e, fresh)
	case e.tow() != nil:
		s.drawing.takeTow(e, arrived, fresh)
	case e.replica != nil:
		s.drawing.takeSamples(e, arrived, fresh)
	}
	if e.replica != nil {
		s.setFollowing(e, e.replica.Following, fresh)
	}
	if seen.own != nil && (seen.own.Yielded || seen.extra != nil) {
		e.extra().yielded = seen.own.Yielded
	}
	if e.ended {
		s.publishEnd(e, arrived)
	} else if seen.announced && (handedOn || e.Mine() && !wasMine) {
		s.Due.publish(e, HandedOn, nil, e.catchingUp)
	}
}

func (s *Scene) publishState(e *Entity) {
	shown := e.Value()
	state := shown.State
	switch {
	case e.own != nil:
		state = e.own.Value.State
	case e.recalled != nil:
		state = *e.recalled
	case e.replica != nil:
		state = e.replica.State
	case e.asPlaced() && e.placed != nil:
		state, e.seen.track, e.seen.mark = e.placed.State, nil, world.Mark{}
		overwrite(shown.Motion, e.placed.Motion)
	}
	if shown.State.Equal(state) {
		return
	}
	if e.seen.announced {
		s.Due.publish(e, Changed, s.Due.keep(shown), e.catchingUp)
	}
	overwrite(shown.State, state)
}

// publishEnd keeps an entity in sight until its despawn is announced, which waits for its last moments to be drawn.
func (s *Scene) publishEnd(e *Entity, arrived time.Duration) {
	if !e.seen.gone {
		s.apart[e.ID] = e
	}
	if e.seen.track == nil || e.catchingUp {
		s.Due.publish(e, Despawned, nil, e.catchingUp)
		return
	}
	e.seen.track.End()
	s.lingering = append(s.lingering, lingerer{e, arrived + maxLinger + 2*s.seat.settings.Interval()})
}

// giveUp shows one's own entity as another's. It stays as it was until its heir is heard from.
func (s *Scene) giveUp(e *Entity) {
	seen := &e.seen
	// A change that was waiting to be announced is told as another member's would be.
	if old := s.Due.takeOwnChange(e); old != nil {
		s.Due.publish(e, Changed, old, false)
	}
	seen.value.set(e.Kind, &seen.own.Value)
	seen.mark, seen.own, seen.track, seen.source = seen.own.lastMark(), nil, nil, nil
	if seen.extra != nil {
		seen.extra.yielded, seen.extra.inherited = false, nil
	}
	s.loseOwn(e)
}

// inherit shows another's entity as one's own.
func (s *Scene) inherit(e *Entity, fresh bool) {
	if !fresh && e.Kind.PoseSize > 0 && !e.asPlaced() {
		s.drawing.easeToPresent(e)
	}
	s.takeOwn(e)
	e.seen.track = nil
	s.setFollowing(e, e.own.Following, fresh)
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
