package member

import (
	"slices"

	"github.com/warren/warren/internal/core/proto/schema"
)

// An EntityListener is told what has happened to entities.
type EntityListener interface {
	Spawn(e *Entity)
	Owner(e *Entity)
	// Change is given the value that the entity had before, and told if this member's own Set or step changed it, which is drawn at once.
	Change(e *Entity, old *schema.Value, own bool)
	// Show is Change on the drawn timeline, for any other change.
	Show(e *Entity, old *schema.Value)
	Despawn(e *Entity)
}

// A Happening is what an Announcement says.
type Happening uint8

// The things that happen to an entity.
const (
	Spawned Happening = iota
	Changed
	Shown
	HandedOn
	Despawned
)

// An Announcement is something to tell the game about an entity.
type Announcement struct {
	Entity     *Entity
	old        *schema.Value // before a change, unless that was by this member's own Set
	What       Happening
	CatchingUp bool
}

// Announcements are those that wait for an Update.
type Announcements struct {
	Parting   []Announcement // in the zone that has just been left
	Arrived   []Announcement // of others' entities that have come into sight
	Published []Announcement // of what else others have done
	Ended     []Announcement // of despawns whose moment has come, which follow the events of that moment
	Local     []Announcement // of what the game has done, for the caller to take

	olds []*schema.Value // of which the first kept are in use
	kept int
}

func (as *Announcements) publish(e *Entity, what Happening, old *schema.Value, catchingUp bool) {
	as.Published = append(as.Published, Announcement{e, old, what, catchingUp})
}

// bringForward has what the game did to an earlier entity with the same ID announced before this one's spawn.
func (as *Announcements) bringForward(e *Entity) {
	as.Local = slices.DeleteFunc(as.Local, func(a Announcement) bool {
		earlier := a.Entity.ID == e.ID && a.Entity != e
		if earlier {
			as.Arrived = append(as.Arrived, a)
		}
		return earlier
	})
}

// keep returns a copy of v that is good until EndUpdate.
func (as *Announcements) keep(v schema.Value) *schema.Value {
	if as.kept == len(as.olds) {
		as.olds = append(as.olds, new(schema.Value))
	}
	old := as.olds[as.kept]
	old.CopyFrom(&v)
	as.kept++
	return old
}

// takeOwnChange returns an entity that this member owns or predicts as it was last announced, or nil if its state is the same again.
func (as *Announcements) takeOwnChange(e *Entity) *schema.Value {
	if !e.seen.changed {
		return nil
	}
	before, is := e.seen.value.value(e.Kind), e.Value()
	if p := e.predicted(); p != nil {
		before = p.told
	} else if !e.Kind.Private.Empty() {
		before.Private = e.extra().toldPrivate
	}
	if e.seen.changed = false; before.State.Equal(is.State) && before.Private.Equal(is.Private) {
		return nil
	}
	return as.keep(before)
}

// Announce tells l of one thing. A despawn takes its entity out of sight, and is told only if the spawn was.
func (s *Scene) Announce(a Announcement, l EntityListener) {
	switch e := a.Entity; {
	// Another member has ended it before the game's own Place was announced, or an undone despawn has come ahead of its last change.
	case e.seen.despawned && a.What != Despawned:
	case a.What == Spawned:
		e.seen.announced = true
		l.Spawn(e)
	case a.What == HandedOn:
		l.Owner(e)
	case a.What == Despawned:
		s.hide(e)
		e.seen.despawned = true
		if e.seen.announced {
			e.seen.announced = false
			l.Despawn(e)
		}
	case a.What == Shown:
		l.Show(e, a.old)
	case a.old != nil:
		l.Change(e, a.old, false)
	default:
		if old := s.Due.takeOwnChange(e); old != nil {
			l.Change(e, old, true)
		}
	}
}
