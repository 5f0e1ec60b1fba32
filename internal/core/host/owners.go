package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// holdPatience is how long a hold waits for an entity that the host has not heard of.
	holdPatience = 3 * time.Second
	// maxHolds wait in a zone at once.
	maxHolds = 1 << 16
	// ownHolds of each member may wait beyond that.
	ownHolds = 16
)

// A hold is a member's request for an entity, until it is answered.
type hold struct {
	seat   *seat
	id     wire.EntityID
	number uint64
	since  time.Duration
}

// addHold reports whether there was room for the hold.
func (z *zone) addHold(hd hold) bool {
	own := 0
	for i := 0; len(z.holds) >= maxHolds && i < len(z.holds) && own < ownHolds; i++ {
		if z.holds[i].seat == hd.seat {
			own++
		}
	}
	if own < ownHolds {
		z.holds = append(z.holds, hd)
	}
	return own < ownHolds
}

// review sees that each of a zone's shared entities has the owner that it should,
// if that is in doubt or a batch is due. Only then are views compared.
func (zs *zones) review(now time.Duration, z *zone, batch bool) {
	if !z.unsettled && !batch && len(z.holds) == 0 || zs.restoring {
		return
	}
	z.unsettled = false
	z.shared = slices.DeleteFunc(z.shared, func(e *entity) bool { return e.Gone })
	if len(z.shared) == 0 && len(z.holds) == 0 && !z.placedNearest {
		return
	}
	z.crowd.Reset()
	anyActive := false
	for _, v := range z.viewers {
		anyActive = anyActive || v.seat.member.Active()
		if view, ok := v.peer.View().Rect(); ok && v.seat.member.Active() {
			z.crowd.Add(v.id, view)
		}
	}
	z.holds = slices.DeleteFunc(z.holds, func(hd hold) bool { return zs.answer(now, z, hd) })

	ledgerZone, _ := zs.ledger.Announced.Zone(z.id)
	for _, e := range z.shared {
		if e.holder != 0 && !zs.active(z, e.holder) && (anyActive || zs.seatIn(z, e.holder) == nil) {
			zs.unhold(e)
		}
		switch owner := zs.seats[e.Owner]; {
		case e.Stored || e.contested: // somebody may yet claim it
		case e.lapses > now && zs.active(z, e.Owner):
			z.unsettled = true
		case e.lapses == 0 && zs.active(z, e.Owner):
			if want := zs.wanted(e, ledgerZone.Master, batch); want != e.Owner && (e.asked == 0 || now-e.asked >= ownership.Every) {
				e.asked, owner.viewer.asks = now, append(owner.viewer.asks, ownership.Deed{ID: e.ID, Owner: want, Term: e.Term})
			}
		case owner != nil && owner.viewer.zone != z && owner.member.Active() && now-owner.movedAt < ownership.Patience:
			z.unsettled = true // it is about to yield
		case anyActive || zs.seatIn(z, e.Owner) == nil && (e.Owner != 0 || len(z.viewers) > 0):
			zs.handOn(e, zs.heir(e, 0), e.estate)
		}
	}
	if batch && z.placedNearest && zs.shape.knowsViews {
		zs.tellViews(z, zs.seatIn(z, ledgerZone.Master))
	}
}

// takeOver finds heirs for a lost owner's entities without waiting for the tick, and has a lost deed sent again soon.
func (zs *zones) takeOver(now time.Duration, z *zone) {
	if zs.small() {
		zs.review(now, z, false)
		for _, v := range z.viewers {
			v.flush()
		}
	}
}

// findHeirs reviews the zones in which a member who has left the room may have owned anything.
func (zs *zones) findHeirs(now time.Duration, s *seat) {
	zs.review(now, s.viewer.zone, false)
	for _, was := range s.before {
		if z := zs.byID[was.Zone]; z != nil {
			zs.review(now, z, true)
		}
	}
}

// ownerOf says where a command for an entity goes. An entity that the host has not heard of
// is the master's if it is placed, and otherwise its spawner's. The zone is nil if it is gone.
func (zs *zones) ownerOf(id wire.EntityID) (*zone, wire.MemberID, wire.Term) {
	if e := zs.entities[id]; e != nil {
		return e.zone, e.Owner, e.Term
	}
	if of, placed := id.Placed(); placed && zs.byID[of] != nil && !zs.byID[of].isDead(id) {
		return zs.byID[of], zs.master(of), wire.Term{}
	}
	if spawner := zs.ledger.Announced.Lessee(id); spawner != nil {
		return zs.byID[spawner.Zone], spawner.ID, wire.Term{}
	}
	return nil, 0, wire.Term{}
}

func (zs *zones) seatIn(z *zone, id wire.MemberID) *seat {
	if s := zs.seats[id]; s != nil && s.viewer.zone == z && s.member.Zone == z.id {
		return s
	}
	return nil
}

func (zs *zones) active(z *zone, id wire.MemberID) bool {
	s := zs.seatIn(z, id)
	return s != nil && s.member.Active()
}

// wanted is who should own an entity whose owner is active. In a mesh the host
// knows no views, and owners look for the nearest member themselves.
func (zs *zones) wanted(e *entity, master wire.MemberID, batch bool) wire.MemberID {
	switch {
	case e.holder != 0:
		return e.holder
	case e.Kind.Control != schema.Nearest:
		return master
	case batch && e.Kind.Positioned && e.Following == nil:
		return e.zone.crowd.Nearest(e.X, e.Y, e.Owner)
	}
	return e.Owner
}

// heir picks an entity's next owner, or 0 if nobody is there. It takes not only if nobody else is active.
func (zs *zones) heir(e *entity, not wire.MemberID) wire.MemberID {
	z := e.zone
	ledgerZone, _ := zs.ledger.Announced.Zone(z.id)
	var nearest, fallback wire.MemberID
	if e.Kind.Control == schema.Nearest && e.Kind.Positioned {
		nearest = z.crowd.Nearest(e.X, e.Y, 0)
	}
	for _, id := range [...]wire.MemberID{e.holder, nearest, ledgerZone.Master} {
		if id != not && zs.active(z, id) {
			return id
		}
	}
	for _, v := range z.viewers {
		if v.id != not && v.seat.member.Active() {
			return v.id
		}
		if v.id != not && fallback == 0 {
			fallback = v.id
		}
	}
	if zs.active(z, not) {
		return not
	}
	return fallback
}

func (zs *zones) nextTerm(t wire.Term) wire.Term {
	return wire.Term{Epoch: zs.ledger.Announced.Epoch(), Turn: t.Turn + 1}
}

// handOn starts an entity's next term. Without an estate its owner was lost,
// and the heir gets the host's copy. With no heir the estate waits for one.
func (zs *zones) handOn(e *entity, heir wire.MemberID, estate *ownership.Estate) {
	zs.startTerm(e, heir, zs.nextTerm(e.Term), estate)
}

func (zs *zones) startTerm(e *entity, heir wire.MemberID, term wire.Term, estate *ownership.Estate) {
	estate = e.asEstate(estate)
	e.zone.HandOn(e.Entity, heir, term)
	e.zone.Confirm(e.Entity)
	e.contested = false
	zs.markDirty(e)
	e.leash, e.asked, e.estate = guard.Leash{}, 0, estate
	e.lapses = 0
	e.zone.unsettled = e.zone.unsettled || heir == 0 || e.holder != 0 || e.Kind.Control != schema.Nearest
	if heir != 0 {
		e.zone.tell(ownership.Deed{ID: e.ID, Owner: heir, Term: e.Term, Held: e.holder == heir, Estate: estate})
	}
}

// takeYield hands on the entities of a MsgYield.
func (zs *zones) takeYield(now time.Duration, s *seat, msg []byte) {
	_, yields, err := ownership.Parse(msg, zs.Schema)
	if err != nil {
		s.malformed(now)
	}
	for _, d := range yields {
		// Each yield makes a deed for every seat. More than a few for each entity can only be made up.
		flood := len(s.viewer.deeds) > 4*len(zs.entities)+len(s.viewer.zone.dead)+1024
		switch e := zs.entities[d.ID]; {
		case flood:
			zs.Drops[wire.DropLimit]++
		case e == nil || d.Before(e.Term) || d.Turn == 0 && d.Term != e.Term:
			zs.Drops[wire.DropStale]++
		case d.Term != e.Term || e.Owner != s.id || !e.Shared() || d.Estate == nil || d.Estate.Kind != e.Kind:
			s.violated(now, wire.DropForbidden, d.ID, guard.NotOwner)
		default:
			had := slices.Clone(e.State.Blobs)
			e.zone.SetState(e.Entity, d.Estate.Value.State)
			e.zone.SetFollowing(e.Entity, d.Estate.Following)
			zs.move(now, s, e, d.Estate.Mark, d.Estate.Value.Motion)
			if !zs.admitGrowth(now, s, e, had) {
				continue
			}
			heir := d.Owner
			if zs.active(e.zone, e.holder) && (d.Owner != 0 || e.holder != s.id) {
				heir = e.holder
			} else if !zs.active(e.zone, heir) {
				heir = zs.heir(e, s.id)
			}
			zs.handOn(e, heir, zs.admitEstate(now, s, d.Estate))
			zs.accounts.chargeWrite(s.account, e)
		}
	}
}

// answer moves a hold on, and reports whether it is done with.
func (zs *zones) answer(now time.Duration, z *zone, hd hold) bool {
	s, e := hd.seat, zs.entities[hd.id]
	reply := func(verb wire.Verb, holder wire.MemberID) bool {
		s.viewer.note(wire.Note{Verb: verb, Member: holder, Entity: hd.id, Number: hd.number})
		return true
	}
	of, placed := hd.id.Placed()
	switch {
	case zs.seatIn(z, s.id) == nil || e != nil && e.zone != z || e == nil && (z.isDead(hd.id) || now-hd.since > holdPatience && !zs.recovering):
		return reply(wire.HoldGone, 0)
	case e != nil && e.Stored:
	case e == nil:
		// Its spawn is on its way, or it is placed and only the master has it.
		ledgerZone, _ := zs.ledger.Announced.Zone(z.id)
		if master := zs.seatIn(z, ledgerZone.Master); placed && of == z.id && master != nil {
			master.viewer.asks = append(master.viewer.asks, ownership.Deed{ID: hd.id, Owner: s.id})
		}
	case !e.Shared() && e.Owner == s.id:
		return reply(wire.Held, 0)
	case !e.Shared():
		return reply(wire.HeldBy, e.Owner)
	case e.holder != 0 && e.holder != s.id:
		return reply(wire.HeldBy, e.holder)
	case e.Owner == s.id:
		e.holder, s.viewer.deeds = s.id, append(s.viewer.deeds, ownership.Deed{ID: e.ID, Owner: s.id, Term: e.Term, Held: true})
		return reply(wire.Held, 0)
	case s.member.Active():
		e.holder = s.id
	}
	return false
}

// dropHolds answers those of a member's holds that match and are still waiting.
func (zs *zones) dropHolds(s *seat, match func(wire.EntityID) bool) {
	s.viewer.zone.holds = slices.DeleteFunc(s.viewer.zone.holds, func(hd hold) bool {
		if hd.seat != s || !match(hd.id) {
			return false
		}
		s.viewer.note(wire.Note{Verb: wire.HoldGone, Entity: hd.id, Number: hd.number})
		return true
	})
}

func (zs *zones) release(s *seat, id wire.EntityID) {
	z := s.viewer.zone
	zs.dropHolds(s, func(other wire.EntityID) bool { return other == id })
	if e := zs.entities[id]; e != nil && e.zone == z && (e.holder == s.id || e.holder == 0 && e.Owner == s.id) {
		zs.unhold(e)
	}
}

// unhold ends an entity's hold, and tells its owner, who in a mesh would otherwise keep it.
func (zs *zones) unhold(e *entity) {
	e.holder, e.zone.unsettled = 0, true
	if owner := zs.seatIn(e.zone, e.Owner); owner != nil {
		owner.viewer.deeds = append(owner.viewer.deeds, ownership.Deed{ID: e.ID, Owner: e.Owner, Term: e.Term})
	}
}

// tellViews keeps a hub's master informed of where the others are looking.
func (zs *zones) tellViews(z *zone, master *seat) {
	if master == nil {
		return
	}
	for _, v := range z.viewers {
		if z.told != master.id {
			v.seat.told = replica.View{}
		}
		if view := v.peer.View(); v != master.viewer && view != v.seat.told {
			v.seat.told = view
			master.viewer.note(wire.Note{Verb: wire.Looking, Member: v.id, Text: string(view.Marshal())})
		}
	}
	z.told = master.id
}
