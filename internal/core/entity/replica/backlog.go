package replica

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

// unseenLife is how long an entity that came and went unseen is still worth showing.
const unseenLife = 2 * time.Second

// A backlog lists the changes that have yet to be written, in the order in which they began.
// An entity is listed once however often it changes, so a blocked path piles nothing up.
type backlog struct {
	waiting []change
	// Changes are numbered from 1. These are the last so far, and the last of those that serve the zone.
	noted, served uint64
}

// A change is a spawn or a change of state, a despawn, or with no entity the start of a zone.
type change struct {
	entity *world.Entity
	number uint64
	epoch  wire.Epoch // of a zone
	// last is the track of an entity that is gone or hidden, whose slot may be another's by now.
	last *lastTrack
}

type lastTrack struct {
	track
	tick wire.Tick
	// since is at most the number of the change that the despawn supersedes, or 0 if there is none.
	since uint64
	// A hidden entity lives on, after so many handovers.
	hidden    bool
	handovers uint32
}

func (s *sender) note(c change) {
	s.noted++
	c.number = s.noted
	s.waiting = append(s.waiting, c)
}

// readJournal brings the tracks in step with the zone's slots.
func (s *sender) readJournal() {
	if s.zone == nil || s.cursor == s.zone.End() {
		return
	}
	for _, c := range s.zone.Read(s.cursor) {
		e, byViewer := c.Entity, c.From == s.options.Viewer
		handedOn := c.What == world.HandedOn && byViewer && !s.options.Snapshot // so the viewer has it, listed or not
		switch t := s.tracks.peek(e.Slot); {
		case e.Veiled() && !s.shows(e, t.listed() || handedOn):
			if t.listed() || handedOn {
				s.hide(e, t, handedOn)
			}
		case c.What == world.Despawned:
			// A snapshot's viewer is told of one that it may have from its owner, who may be lost before it has told everyone.
			if t.listed() || s.options.Snapshot && (e.Shared() || e.Familiar) {
				s.noteDespawn(e, t)
			}
			t.clear()
		case s.options.Snapshot:
		case c.What == world.Spawned && !e.Stored, c.What == world.Confirmed && !t.listed():
			s.add(e, 0)
		case !t.listed() && handedOn && e.Veiled() && e.Shared() && !e.Gone:
			s.list(e, revealed)
		case !t.listed() && (c.What == world.Confided || e.Veiled()) && !e.Gone:
			s.review(e)
		case !t.listed():
		case c.What == world.Confided && s.options.Viewer == 0:
			s.mark(e, t, 0)
		case c.What == world.Restated && !byViewer, c.What == world.Keyed && !byViewer && s.sees(e, t):
			s.mark(e, t, 0)
		case c.What == world.HandedOn && (byViewer || !e.Shared()): // no ruling tells of a seat's new holder, whose term undoes a lost despawn
			s.mark(e, t, whole)
		}
	}
	s.cursor = s.zone.End()
}

func (s *sender) noteDespawn(e *world.Entity, t *track) {
	last := &lastTrack{track: *t, tick: s.tick}
	if t.flags&changed != 0 {
		last.since = s.waiting[0].number
	}
	e.Unburied++
	s.note(change{entity: e, last: last})
}

// heldWithout is how many changes a viewer has that lacks only the rest of a backlog.
// One that was superseded does not count before its despawn.
func heldWithout(rest []change) uint64 {
	first := rest[0].number
	for i := range rest {
		if last := rest[i].last; last != nil && last.since != 0 {
			first = min(first, last.since)
		}
	}
	return first - 1
}

func (s *sender) add(e *world.Entity, how flags) {
	// A viewer keeps the handle of an entity that it may own, so that a handover changes no list.
	if (e.Owner != s.options.Viewer || e.Shared()) && s.shows(e, false) {
		s.list(e, how)
	}
}

func (s *sender) list(e *world.Entity, how flags) {
	t := s.tracks.at(e.Slot)
	if s.mark(e, t, how); e.Kind.Local && t.flags&local == 0 {
		t.flags, s.scope.local = t.flags|local, append(s.scope.local, e.Slot)
	}
}

func (s *sender) mark(e *world.Entity, t *track, how flags) {
	if t.flags&changed == 0 {
		s.note(change{entity: e})
	}
	t.flags |= changed | how
}

// superseded reports whether a change's entity has been despawned since, which a later change will say.
func (c *change) superseded() bool { return c.entity != nil && c.entity.Gone && c.last == nil }

// bury lets go of a despawned entity.
func (c *change) bury() {
	if c.last != nil && !c.last.hidden {
		c.entity.Unburied--
	}
}

// leaveZone lets go of all that refers to the zone's entities. The batches that have been written still go.
func (s *sender) leaveZone() {
	for i := range s.batches.Len() {
		b := *s.batches.At(i)
		b.bury()
		b.slots = nil
	}
	for i := range s.waiting {
		s.waiting[i].bury()
	}
	s.waiting = nil
}

// forgetUnseen bounds what piles up for a viewer that is out of reach.
func (s *sender) forgetUnseen() {
	life := wire.Tick(unseenLife/s.options.Interval) + 1
	s.waiting = slices.DeleteFunc(s.waiting, func(c change) bool {
		unseen := c.last != nil && c.last.handle == 0 && s.tick-c.last.tick > life && !s.mayHave(&c)
		if unseen {
			c.bury()
		}
		return unseen || c.superseded()
	})
}

// mayHave reports whether the viewer may have a despawned entity without having been sent it.
func (s *sender) mayHave(c *change) bool {
	e := c.entity
	_, placed := e.ID.Placed()
	stored := s.options.Viewer == 0 && c.last.flags&found != 0 // a server that has restarted may have kept it
	return placed || e.Familiar || e.Shared() && (s.options.Snapshot || e.Handovers > 0 || stored)
}

// changesBy is how many changes the viewer must have, to hold all of a member's. It is 0 if the viewer is known to.
func (s *sender) changesBy(owner wire.MemberID) uint64 {
	s.readJournal()
	s.settleBatches()
	if s.acked == s.noted || s.acked >= s.served && s.zone.ChangedBy(owner) <= s.ackedCursor {
		return 0
	}
	return s.noted
}
