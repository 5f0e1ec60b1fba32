package host

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

// This file gives package ownership what it needs of a zone, and carries out what it decides.

// These methods make a zone an ownership.Zone.

func (z *zone) Entity(id wire.EntityID) *world.Entity {
	if e := z.all.entities[id]; e != nil && e.zone == z {
		return e.Entity
	}
	return nil
}

func (z *zone) Copy(id wire.EntityID) *ownership.Estate {
	e := cmp.Or(z.all.entities[id], z.all.ending[id])
	switch {
	case e == nil || e.zone != z:
		return nil
	case !e.Gone:
		return e.asEstate(nil)
	case e.last == nil:
		e.last = e.asEstate(nil)
	}
	return e.last
}

func (z *zone) Awaited(id wire.MemberID) bool {
	s := z.all.seats[id]
	switch {
	case s == nil || s.lost():
		return false
	case s.unlisted || s.viewer.zone == z && !s.staying():
		return true
	}
	return s.moving && (s.strayed || s.wasIn(z.id))
}

// WentInOrder also holds of nobody, who has the level until a trusted zone's first master comes.
func (z *zone) WentInOrder(id wire.MemberID) bool {
	s := z.all.seats[id]
	return id == 0 || s != nil && (s.quitting && !s.away && !s.late || !s.lost())
}

func (z *zone) Resumed(id wire.MemberID) bool {
	s := z.all.seats[id]
	return s != nil && s.resumed
}

func (z *zone) Store(t *ownership.Title) {
	zs := z.all
	zs.titles, zs.saver.handovers = append(zs.titles, zoneTitle{z, t}), true
	if e := zs.entities[t.ID]; e != nil {
		zs.markDirty(e)
	}
}

func (z *zone) Send(to wire.MemberID, m ownership.Message) {
	if v := z.all.viewerOf(to); v != nil && v.zone == z {
		v.tell(m, z.veiled(ownership.About(m)))
	}
}

func (z *zone) Announce(m ownership.Message, but wire.MemberID) {
	e := z.veiled(ownership.About(m))
	for _, v := range z.viewers {
		if v.id != but {
			v.tell(m, e)
		}
	}
}

func (z *zone) Answer(h ownership.Hold, verb wire.Verb, holder wire.MemberID) {
	if v := z.all.viewerOf(h.By); v != nil {
		v.note(wire.Note{Verb: verb, Member: holder, Entity: h.ID, Number: h.Number})
	}
}

// active reports whether a seat's holder has not been found Away, idle or gone, though that may not be stored yet.
func (s *seat) active() bool {
	proposed := s.room.ledger.Proposed.Member(s.id)
	return proposed != nil && proposed.Active() && proposed.Block == s.member.Block
}

// lost reports whether a member will not hand in what it owes. One who is late with its last zone's entities keeps those of its new one.
func (s *seat) lost() bool { return s.late || !s.active() }

// staying reports whether a member is in its zone, and not known to be about to go.
func (s *seat) staying() bool {
	proposed := s.room.ledger.Proposed.Member(s.id)
	return proposed != nil && proposed.Epoch == s.member.Epoch && !s.quitting
}

// gather brings a zone's crowd up to date with the ledger or, if fresh, with the views too. It goes by what has been
// proposed, so that a lost owner's heirs are stored in the same batch as its loss, and members hear of them first.
func (z *zone) gather(fresh bool) {
	l := &z.all.ledger
	records := l.Announced.Epoch() + l.Proposed.Epoch()
	if records == z.gathered && !fresh {
		return
	}
	z.gathered, z.owners.Unsettled = records, true
	proposed, _ := l.Proposed.Zone(z.id)
	z.owners.Crowd.Trusted = z.all.trusted()
	z.owners.Crowd.Reset(proposed.Master)
	for _, v := range z.viewers {
		if s := v.seat; s.staying() {
			view, looks := v.peer.View().Within(s.limit)
			z.owners.Crowd.Add(ownership.Candidate{
				ID: s.id, Stay: s.member.Epoch, Active: s.active() && !s.unlisted, View: view, Looks: looks, Reach: s.sight().Reach(),
			})
		}
	}
}

// review finds the entities whose owner must change. Only in a round are views compared.
func (z *zone) review(now time.Duration, round bool) {
	z.gather(round && z.owners.Len() > 0)
	z.owners.Review(now, round)
	if round {
		z.tellViews()
	}
}

// reviewAll reviews the zones in order, since that shows in the journal.
func (zs *zones) reviewAll(now time.Duration) {
	for _, z := range zs.sorted() {
		z.review(now, false)
	}
}

// hold reports whether there was room for a hold. If not, it waits on its link for the earlier ones to be answered.
func (z *zone) hold(s *seat, h ownership.Hold) bool {
	z.all.accounts.weighLink(s.viewer)
	short := z.owners.Holds(s.id) > 0 && z.all.accounts.short(s.account, s.account.held[forLink], 0) != ""
	return !short && z.owners.Hold(h)
}

// tellViews keeps the level's owner informed of where the others are looking, if it has asked.
// The host hears of a placed entity only when it changes, so until then that member looks for the nearest.
func (z *zone) tellViews() {
	owner := z.all.viewerOf(z.owners.Title(ownership.Level).Owner)
	if owner == nil || owner.zone != z || owner.views == nil {
		return
	}
	for _, v := range z.viewers {
		view := v.peer.View()
		if limit := v.seat.limit; limit != (replica.View{}) {
			within, _ := view.Within(limit)
			view = replica.NewView(within)
		}
		if v != owner && view != owner.views[v.id] {
			owner.views[v.id] = view
			owner.note(wire.Note{Verb: wire.Looking, Member: v.id, Text: string(view.Marshal())})
		}
	}
}

// grant completes the handovers of a batch that is safe, and returns who must hear of them without delay:
// an entity whose owner was lost has stood still for two seconds already.
func (zs *zones) grant(now time.Duration) (urgent []*viewer) {
	for _, zt := range zs.storing {
		z, t := zt.zone, zt.Title
		if zs.byID[z.id] != z || !z.owners.Stored(now, t) {
			continue
		}
		if e := zs.entities[t.ID]; e != nil {
			e.handOn(t.Owner, t.Term)
		}
		if heir := zs.viewerOf(t.Owner); t.TakenOver && heir != nil && !slices.Contains(urgent, heir) {
			urgent = append(urgent, heir)
		}
	}
	zs.storing = nil
	return urgent
}

func (e *entity) handOn(heir wire.MemberID, term wire.Term) {
	if e.Kind.Local { // it may come into sight, with a last sample that must not be from before a jump
		mark, motion := e.Latest()
		e.zone.Move(e.Entity, mark, motion)
	}
	e.zone.HandOn(e.Entity, heir, term)
	e.zone.Confirm(e.Entity)
	e.leash = guard.Leash{}
}

func (zs *zones) isShared(id wire.EntityID) bool {
	return id.IsPlaced() || zs.entities[id] != nil && zs.entities[id].Shared()
}

// ownerOf says where a command for an entity goes. One that the host has
// not heard of, unless it is placed, is its spawner's. The zone is nil if it is gone.
func (zs *zones) ownerOf(id wire.EntityID) (*zone, wire.MemberID, wire.Term) {
	e := zs.entities[id]
	of, placed := id.Placed()
	switch z := zs.byID[of]; {
	case e != nil && e.title != nil:
		return e.zone, e.title.Owner, e.title.Term
	case e != nil:
		return e.zone, e.Owner, e.Term
	case placed && z != nil && z.owners.Title(id).State != ownership.Gone:
		return z, z.owners.Title(id).Owner, z.owners.Title(id).Term
	}
	if spawner := zs.ledger.Announced.Lessee(id); spawner != nil {
		return zs.byID[spawner.Zone], spawner.ID, wire.Term{}
	}
	return nil, 0, wire.Term{}
}
