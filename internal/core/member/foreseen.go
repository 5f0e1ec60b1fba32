package member

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/drive"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/wire"
)

// This file matches the entities that a driver spawns and ends ahead of its owner with those that the owner sends.

const (
	// spentFor is how long a spawn that has ended here is kept out of sight, while its owner catches up with that.
	spentFor = 2 * time.Second
	// It is remembered for awaitedFor more if nothing of it has come.
	awaitedFor = 8 * time.Second
)

// A foresight is how far a foreseen entity has got.
type foresight uint8

const (
	standingIn foresight = iota // it has been spawned here, and its owner has yet to send it
	spent                       // it has ended here, and its owner has yet to send it
	withheld                    // it has ended here, and what its owner sends is kept out of sight
	confirmed                   // its owner has ended it, so no older prediction may bring it back
)

// A foreseen entity is one that a driver has spawned or ended ahead of its owner.
type foreseen struct {
	state   foresight
	standIn *Entity // while it is standingIn, which the real one is to become

	until   time.Duration // once it has ended
	endedIn uint64        // by this step of its own, or 0. A replay that has it start later does not bring it back

	// real is what is withheld.
	real *replica.Replica
	from *remote
}

// withhold takes the replica of one that has ended here.
func (f *foreseen) withhold(r *replica.Replica, from *remote) {
	f.state, f.real, f.from = withheld, r, from
}

// revives reports whether a replay's body brings the entity back.
func (f *foreseen) revives(b *drive.Body) bool {
	mayLive := f.state == spent || f.state == withheld && !f.real.Gone
	return mayLive && (f.endedIn == 0 || b.Number > f.endedIn)
}

// entityOf returns the entity that shows a body, or nil. If there is none and it may, it takes the real one, or makes a stand-in.
// An owner's word counts only for its own entities, and for IDs that are its to give.
func (s *Scene) entityOf(dr *driver, b *drive.Body, may bool) *Entity {
	if i := slices.IndexFunc(dr.shown, func(e *Entity) bool { return e.ID == b.ID && e.Kind == b.Kind && !e.seen.gone }); i >= 0 && dr.shown[i].predicted() != nil {
		return dr.shown[i]
	}
	st, owner := s.zone.here, dr.entity.owner
	e, f, lessee := st.entities[b.ID], st.foreseen[b.ID], s.zone.ledger.Lessee(b.ID)
	switch {
	case !may || f != nil && !f.revives(b):
		return nil
	case e != nil && (e.Kind != b.Kind || e.owner != owner || e.own != nil || !e.seen.added || e.seen.gone || e.Driver() != s.seat.id || e.predicted() != nil):
		return nil
	case e != nil && e.seen.early:
		s.reveal(e)
	case e != nil:
	case s.apart[b.ID] != nil || f == nil && (lessee == nil || lessee.ID != owner):
		return nil
	default:
		e = &Entity{ID: b.ID, Kind: b.Kind, owner: owner}
		s.addLocal(e)
		e.seen.value.set(e.Kind, &b.Value)
		e.seen.standsIn, s.apart[e.ID], st.foreseen[e.ID] = true, e, &foreseen{state: standingIn, standIn: e}
		if f != nil && f.state == withheld { // it had been taken for ended
			s.zone.see(s.drawing.now, f.from, f.real, replica.Restated)
		}
	}
	dr.shown = append(dr.shown, e)
	return e
}

// endForeseen takes a spawn out of sight that its driver's steps have ended, or that its owner has not made.
func (s *Scene) endForeseen(now time.Duration, e *Entity) {
	z := s.zone
	f := &foreseen{state: spent, until: s.drawing.frame + spentFor, endedIn: e.predicted().endedIn}
	if e.replica != nil {
		f.withhold(e.replica, e.source)
	}
	if z.here.entities[e.ID] == e {
		z.hide(now, e, e.term.Handovers)
	}
	if z.here.foreseen[e.ID] = f; !e.Kind.Stepped {
		delete(z.here.foreseen, e.ID)
	}
	s.hide(e)
	s.Due.Local = append(s.Due.Local, Announcement{Entity: e, What: Despawned})
}

// noteEnd follows an owner's despawn.
func (s *Scene) noteEnd(e *Entity) {
	if e.Kind.Stepped && e.seen.own == nil && e.Driver() == s.seat.id && !e.seen.gone && s.zone.here.foreseen[e.ID] == nil {
		s.zone.here.foreseen[e.ID] = &foreseen{state: confirmed, until: s.drawing.frame + spentFor}
	}
}

// forgetSpent lets the spawns come into sight that have ended here, once their owners say that they live on all the same.
func (s *Scene) forgetSpent(now time.Duration) {
	st := s.zone.here
	var living []wire.EntityID
	maps.DeleteFunc(st.foreseen, func(id wire.EntityID, f *foreseen) bool {
		switch {
		case f.state == standingIn || s.drawing.frame <= f.until:
			return false
		case f.state != withheld:
			return s.drawing.frame > f.until+awaitedFor
		case f.real.Gone:
			return true
		}
		if mark, _ := f.real.Newest(); mark.Rest || s.seat.settings.TimeOf(mark.Tick) > f.until-spentFor/2 {
			living = append(living, id)
		}
		return false
	})
	slices.Sort(living)
	for _, id := range living {
		s.zone.see(now, st.foreseen[id].from, st.foreseen[id].real, replica.Restated|replica.Revealed)
		delete(st.foreseen, id)
	}
}

// standIn returns the entity that a new replica is to be, if a driver has foreseen it. It reports false if that has ended here.
func (st *stay) standIn(c *change) (e *Entity, shown bool) {
	switch f := st.foreseen[c.ID]; {
	case f == nil || f.state == confirmed:
	case f.state != standingIn:
		f.withhold(c.Replica, c.from)
		return nil, false
	case f.standIn.Kind == c.Kind:
		delete(st.foreseen, c.ID)
		return f.standIn, true
	}
	return nil, true
}
