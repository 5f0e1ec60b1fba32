package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/smooth"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Scene is the zone's entities as the game sees them: which are in sight, in
// what order, and where to draw them. It changes only in the game's own calls,
// so its methods that take no time may be called while the Member takes an input.
type Scene struct {
	// Stirred, if set, is called for each entity whose owner, following or presence may have changed,
	// or whose values others may have. Between those calls, only one for which Drawn reports true can come to differ.
	Stirred func(*Entity)
	// Freed, if set, is called for an entity that will never be announced again, before its Slot is reused.
	Freed func(*Entity)
	// Due is what the game can see already, and has yet to be told.
	Due Announcements

	seat    *seat
	clock   *roomClock
	news    *news
	session *session
	zone    *zone
	history *history

	kinds []kindInScene
	// apart holds the entities in sight that cannot be looked up in the zone, as they have ended there.
	apart    map[wire.EntityID]*Entity
	detached bool // that is all of them, since the member is leaving
	// hidden went out of sight since the last EndUpdate, and hiddenBefore in the Update before.
	hidden, hiddenBefore []*Entity
	showing              []showing
	early                []earlyEntity
	naming               []*Entity // whose state may name one of those
	followers            []*Entity
	driven               []*Entity // by this member, and yet to have a driver for that
	drawing              drawing
	entering             bool // this Update is the first in a zone
	pose                 []float64
}

type kindInScene struct {
	all, own entityList
	slots    int32   // how many have been given out
	free     []int32 // of those
}

// An entityList may be added to and lose entities while it is being ranged
// over: it only ever appends, or moves to new memory.
type entityList struct {
	entities []*Entity
	lost     int
}

// lose counts an entity that no longer belongs, and now and then removes all that are lost.
func (l *entityList) lose(isLost func(*Entity) bool) {
	l.lost++
	if l.lost > 16+len(l.entities)/2 {
		l.entities, l.lost = slices.DeleteFunc(slices.Clone(l.entities), isLost), 0
	}
}

func newScene(seat *seat, clock *roomClock, news *news, session *session, zone *zone, history *history) Scene {
	return Scene{
		seat: seat, clock: clock, news: news, session: session, zone: zone, history: history,
		kinds: make([]kindInScene, len(seat.schema.Kinds)), apart: map[wire.EntityID]*Entity{},
		drawing: drawing{seat: seat, history: history, delays: map[wire.MemberID]*smooth.Delay{}},
	}
}

// Entity returns an entity that is in sight, or nil.
func (s *Scene) Entity(id wire.EntityID) *Entity {
	if e := s.find(id); e != nil && !e.seen.early {
		return e
	}
	return nil
}

// find is Entity, but also for one that has come before its moment.
func (s *Scene) find(id wire.EntityID) *Entity {
	if !s.detached {
		if e := s.zone.here.entities[id]; e != nil && e.seen.added && !e.seen.gone {
			return e
		}
	}
	return s.apart[id]
}

// detach ends the scene's use of the zone's map, which changes outside the game's calls once the member is leaving.
func (s *Scene) detach() {
	for id := range s.zone.here.entities {
		if e := s.Entity(id); e != nil {
			s.apart[id] = e
		}
	}
	s.detached = true
}

// Entities lists a kind's entities, oldest first, or only some that include this
// member's. Some may be Gone. The slice is not disturbed by spawns and despawns.
func (s *Scene) Entities(k *schema.Kind, owned bool) []*Entity {
	if owned {
		return s.kinds[k.Index].own.entities
	}
	return s.kinds[k.Index].all.entities
}

// Spawn creates an entity with a copy of v, which must have passed Check.
func (s *Scene) Spawn(now time.Duration, k *schema.Kind, v *schema.Value, audience world.Audience) (*Entity, error) {
	k.SetCourse(v, &schema.Course{})
	return s.spawn(now, 0, k, v, audience)
}

// spawn is given an ID that has been set aside, or 0.
func (s *Scene) spawn(now time.Duration, id wire.EntityID, k *schema.Kind, v *schema.Value, audience world.Audience) (*Entity, error) {
	e, err := s.zone.spawn(now, id, k, v, audience)
	if err == nil {
		s.addLocal(e)
	}
	return e, err
}

// Place returns the zone's entity at an index. It is fresh, with a copy of v, unless it was there already.
func (s *Scene) Place(k *schema.Kind, index int, v *schema.Value) (e *Entity, fresh bool, err error) {
	k.SetCourse(v, &schema.Course{})
	e, err = s.zone.place(k, index, v)
	if err != nil || e.seen.added {
		return e, false, err
	}
	s.addLocal(e)
	e.seen.value.set(k, v)
	e.seen.mark.Rest = true
	if e.recalled != nil {
		overwrite(e.seen.value.value(k).State, *e.recalled)
	}
	return e, true, nil
}

// Set gives one's own entity a copy of v, which must have passed Check, and reports whether that changes the member's Deadline.
func (s *Scene) Set(now time.Duration, e *Entity, v *schema.Value, teleport bool) (due bool, err error) {
	if err := s.writable(e); err != nil {
		return false, err
	}
	o := e.seen.own
	if e.Kind.KeepCourse(v, &o.Value); o.steps != nil && (teleport || !v.Equal(&o.Value)) {
		o.steps.noteSet(v, teleport)
	}
	return s.write(now, e, v, teleport), nil
}

// write is Set for an entity that is writable.
func (s *Scene) write(now time.Duration, e *Entity, v *schema.Value, teleport bool) (due bool) {
	o := e.seen.own
	if e.Kind.KeepCourse(v, &o.Value); o.restates(v) {
		s.noteChange(e)
	}
	return s.zone.set(now, o, v, teleport)
}

// noteChange comes before the state of one's own entity changes.
func (s *Scene) noteChange(e *Entity) {
	seen := &e.seen
	if !seen.announced || seen.changed {
		return
	}
	if seen.value.set(e.Kind, &seen.own.Value); !e.Kind.Private.Empty() {
		e.extra().toldPrivate.CopyFrom(seen.own.Value.Private)
	}
	seen.changed, s.Due.Local = true, append(s.Due.Local, Announcement{Entity: e, What: Changed})
}

// ShowOnly gives one's own entity an audience.
func (s *Scene) ShowOnly(now time.Duration, e *Entity, a world.Audience) error {
	err := s.writable(e)
	switch {
	case err != nil, e.ID.IsPlaced() && a == nil:
	case e.ID.IsPlaced():
		err = wire.Errorf(wire.ErrRefused, "cannot hide %s %d: it is placed, and so in every member's map; spawn it instead", e.Kind.Name, e.ID)
	case !e.seen.own.Audience.Equal(a):
		s.zone.showOnly(now, e.seen.own, a)
	}
	return err
}

// Despawn ends one's own entity.
func (s *Scene) Despawn(now time.Duration, e *Entity) error {
	if err := s.writable(e); err != nil {
		return err
	}
	if st := e.seen.own.steps; st != nil {
		st.disturb(false)
	}
	s.despawn(now, e)
	return nil
}

func (s *Scene) despawn(now time.Duration, e *Entity) {
	s.land(now, e)
	s.zone.despawn(now, e.seen.own)
	s.hide(e)
	s.Due.Local = append(s.Due.Local, Announcement{Entity: e, What: Despawned})
}

// Hold asks for an entity. The answer is a note with the number.
func (s *Scene) Hold(now time.Duration, e *Entity, number uint64) error {
	if e.seen.gone || e.ended || e.seen.standsIn {
		return e.errGone()
	}
	return s.zone.hold(now, e, number)
}

// writable says why the game may not change an entity, if it may not.
func (s *Scene) writable(e *Entity) error {
	switch {
	case s.session.err != nil:
		return s.session.err
	case e.seen.gone:
		return e.errGone()
	case e.seen.own == nil:
		return wire.Errorf(wire.ErrNotOwner, "%s %d belongs to member %d", e.Kind.Name, e.ID, e.Owner)
	case !e.Mine():
		return wire.Errorf(wire.ErrNotOwner, "%s %d is being handed to another member", e.Kind.Name, e.ID)
	}
	return nil
}

func (s *Scene) stir(e *Entity) {
	if s.Stirred != nil && !e.seen.early {
		s.Stirred(e)
	}
}

// add gives an entity its copy in the scene.
func (s *Scene) add(e *Entity) {
	e.Owner, e.seen.added = e.owner, true
	e.seen.value.init(e.Kind)
	delete(s.apart, e.ID)
}

func (s *Scene) bringIntoSight(e *Entity) {
	k := &s.kinds[e.Kind.Index]
	if last := len(k.free) - 1; last >= 0 {
		e.Slot, k.free = k.free[last], k.free[:last]
	} else {
		e.Slot = k.slots
		k.slots++
	}
	k.all.entities = append(k.all.entities, e)
	s.stir(e)
}

func (s *Scene) addLocal(e *Entity) {
	s.add(e)
	s.bringIntoSight(e)
	s.takeOwn(e)
	s.Due.Local = append(s.Due.Local, Announcement{Entity: e, What: Spawned})
}

// takeOwn shows an entity as this member's, if it is.
func (s *Scene) takeOwn(e *Entity) {
	e.seen.own = e.own
	if own := &s.kinds[e.Kind.Index].own; e.own != nil && !e.seen.listed {
		e.seen.listed, own.entities = true, append(own.entities, e)
	}
}

func (s *Scene) loseOwn(e *Entity) {
	s.kinds[e.Kind.Index].own.lose(func(e *Entity) bool {
		e.seen.listed = e.seen.own != nil && !e.seen.gone
		return !e.seen.listed
	})
}

// hide takes an entity out of sight.
func (s *Scene) hide(e *Entity) {
	if e.seen.gone {
		return
	}
	if e.seen.gone = true; s.apart[e.ID] == e {
		delete(s.apart, e.ID)
	}
	if e.seen.early {
		return
	}
	s.hidden = append(s.hidden, e)
	s.stir(e)
	s.kinds[e.Kind.Index].all.lose((*Entity).Gone)
	if e.seen.own != nil {
		s.loseOwn(e)
	}
}

// EndUpdate forgets what has been announced. What a handler does is announced
// in the next Update, so an entity keeps its slot until the end of that.
func (s *Scene) EndUpdate() {
	due := &s.Due
	due.Arrived, due.Published, due.Ended = ring.Emptied(due.Arrived), ring.Emptied(due.Published), ring.Emptied(due.Ended)
	due.Parting, due.kept = nil, 0
	for _, e := range s.hiddenBefore {
		if s.Freed != nil {
			s.Freed(e)
		}
		k := &s.kinds[e.Kind.Index]
		k.free = append(k.free, e.Slot)
	}
	s.hidden, s.hiddenBefore = ring.Emptied(s.hiddenBefore), s.hidden
}

// busy reports whether anything has yet to be announced or drawn.
func (s *Scene) busy() bool {
	return len(s.Due.Arrived)+len(s.Due.Published)+len(s.Due.Local)+len(s.Due.Ended)+len(s.showing) > 0 || s.drawing.frame < s.drawing.stillAt
}
