package host

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/net/link"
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
	// maxDeeds wait for one member's link. With more it can never catch up.
	maxDeeds = 4 * wire.EntityCeiling
)

// A hold is a member's request for an entity, until it is answered.
type hold struct {
	seat   *seat
	id     wire.EntityID
	number uint64
	since  time.Duration
}

func (z *zone) mayHold(s *seat) bool {
	own := 0
	for i := 0; len(z.holds) >= maxHolds && i < len(z.holds) && own < ownHolds; i++ {
		if z.holds[i].seat == s {
			own++
		}
	}
	return own < ownHolds
}

// review sees that each of a zone's shared entities has the owner that it should,
// if that is in doubt or a batch is due. Only then are views compared.
func (h *Host) review(now time.Duration, z *zone, batch bool) {
	if !z.unsettled && !batch && len(z.holds) == 0 || h.restored != nil {
		return
	}
	z.unsettled = false
	z.shared = slices.DeleteFunc(z.shared, func(e *entity) bool { return e.Gone })
	if len(z.shared) == 0 && len(z.holds) == 0 && !z.placedNearest {
		return
	}
	z.crowd.Reset()
	anyActive := false
	for _, s := range z.seats {
		anyActive = anyActive || s.member.Active()
		if view, ok := s.peer.View().Rect(); ok && s.member.Active() {
			z.crowd.Add(s.id, view)
		}
	}
	z.holds = slices.DeleteFunc(z.holds, func(hd hold) bool { return h.answer(now, z, hd) })

	ledgerZone, _ := h.ledger.Announced.Zone(z.id)
	for _, e := range z.shared {
		if e.holder != 0 && !h.active(z, e.holder) && (anyActive || h.seatIn(z, e.holder) == nil) {
			h.unhold(e)
		}
		switch owner := h.seats[e.Owner]; {
		case e.Stored || e.contested: // somebody may yet claim it
		case e.lapses > now && h.active(z, e.Owner):
			z.unsettled = true
		case e.lapses == 0 && h.active(z, e.Owner):
			if want := h.wanted(e, ledgerZone.Master, batch); want != e.Owner && (e.asked == 0 || now-e.asked >= ownership.Every) {
				e.asked, owner.asks = now, append(owner.asks, ownership.Deed{ID: e.ID, Owner: want, Term: e.Term})
			}
		case owner != nil && owner.zone != z && owner.member.Active() && now-owner.movedAt < ownership.Patience:
			z.unsettled = true // it is about to yield
		case anyActive || h.seatIn(z, e.Owner) == nil && (e.Owner != 0 || len(z.seats) > 0):
			h.handOn(e, h.heir(e, 0), e.estate)
		}
	}
	if batch && z.placedNearest && h.Settings.Mode == wire.Hub {
		h.tellViews(z, h.seatIn(z, ledgerZone.Master))
	}
}

func (h *Host) seatIn(z *zone, id wire.MemberID) *seat {
	if s := h.seats[id]; s != nil && s.zone == z && s.member.Zone == z.id {
		return s
	}
	return nil
}

func (h *Host) active(z *zone, id wire.MemberID) bool {
	s := h.seatIn(z, id)
	return s != nil && s.member.Active()
}

// wanted is who should own an entity whose owner is active. In a mesh the host
// knows no views, and owners look for the nearest member themselves.
func (h *Host) wanted(e *entity, master wire.MemberID, batch bool) wire.MemberID {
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
func (h *Host) heir(e *entity, not wire.MemberID) wire.MemberID {
	z := e.zone
	ledgerZone, _ := h.ledger.Announced.Zone(z.id)
	var nearest, fallback wire.MemberID
	if e.Kind.Control == schema.Nearest && e.Kind.Positioned {
		nearest = z.crowd.Nearest(e.X, e.Y, 0)
	}
	for _, id := range [...]wire.MemberID{e.holder, nearest, ledgerZone.Master} {
		if id != not && h.active(z, id) {
			return id
		}
	}
	for _, s := range z.seats {
		if s.id != not && s.member.Active() {
			return s.id
		}
		if s.id != not && fallback == 0 {
			fallback = s.id
		}
	}
	if h.active(z, not) {
		return not
	}
	return fallback
}

func (h *Host) nextTerm(t wire.Term) wire.Term {
	return wire.Term{Epoch: h.ledger.Announced.Epoch(), Turn: t.Turn + 1}
}

// handOn starts an entity's next term. Without an estate its owner was lost,
// and the heir gets the host's copy. With no heir the estate waits for one.
func (h *Host) handOn(e *entity, heir wire.MemberID, estate *ownership.Estate) {
	h.startTerm(e, heir, h.nextTerm(e.Term), estate)
}

func (h *Host) startTerm(e *entity, heir wire.MemberID, term wire.Term, estate *ownership.Estate) {
	estate = e.asEstate(estate)
	e.zone.HandOn(e.Entity, heir, term)
	e.zone.Confirm(e.Entity)
	e.contested = false
	h.soil(e)
	e.leash, e.asked, e.estate = guard.Leash{}, 0, estate
	e.lapses = 0
	e.zone.unsettled = e.zone.unsettled || heir == 0 || e.holder != 0 || e.Kind.Control != schema.Nearest
	if heir != 0 {
		e.zone.tell(ownership.Deed{ID: e.ID, Owner: heir, Term: e.Term, Held: e.holder == heir, Estate: estate})
	}
}

// takeYield hands on the entities of a MsgYield.
func (h *Host) takeYield(now time.Duration, s *seat, msg []byte) {
	_, yields, err := ownership.Parse(msg, h.Schema)
	if err != nil {
		h.violated(now, s, wire.DropMalformed, 0, guard.BadValue)
	}
	for _, d := range yields {
		// Each yield makes a deed for every seat. More than a few for each entity can only be made up.
		flood := len(s.deeds) > 4*len(h.entities)+len(s.zone.dead)+1024
		switch e := h.entities[d.ID]; {
		case flood:
			h.Drops[wire.DropLimit]++
		case e == nil || d.Before(e.Term) || d.Turn == 0 && d.Term != e.Term:
			h.Drops[wire.DropStale]++
		case d.Term != e.Term || e.Owner != s.id || !e.Shared() || d.Estate == nil || d.Estate.Kind != e.Kind:
			h.violated(now, s, wire.DropForbidden, d.ID, guard.NotOwner)
		default:
			had := slices.Clone(e.State.Blobs)
			e.zone.SetState(e.Entity, d.Estate.Value.State)
			e.zone.SetFollowing(e.Entity, d.Estate.Following)
			h.move(now, s, e, d.Estate.Mark, d.Estate.Value.Motion)
			if !h.admitGrowth(now, s, e, had) {
				continue
			}
			heir := d.Owner
			if h.active(e.zone, e.holder) && (d.Owner != 0 || e.holder != s.id) {
				heir = e.holder
			} else if !h.active(e.zone, heir) {
				heir = h.heir(e, s.id)
			}
			h.handOn(e, heir, h.admitEstate(now, s, d.Estate))
			h.chargeWrite(s.tab, e)
		}
	}
}

// answer moves a hold on, and reports whether it is done with.
func (h *Host) answer(now time.Duration, z *zone, hd hold) bool {
	s, e := hd.seat, h.entities[hd.id]
	reply := func(verb wire.Verb, holder wire.MemberID) bool {
		s.note(wire.Note{Verb: verb, Member: holder, Entity: hd.id, Number: hd.number})
		return true
	}
	of, placed := hd.id.Placed()
	switch {
	case h.seatIn(z, s.id) == nil || e != nil && e.zone != z || e == nil && (z.isDead(hd.id) || now-hd.since > holdPatience && !h.recovering):
		return reply(wire.HoldGone, 0)
	case e != nil && e.Stored:
	case e == nil:
		// Its spawn is on its way, or it is placed and only the master has it.
		ledgerZone, _ := h.ledger.Announced.Zone(z.id)
		if master := h.seatIn(z, ledgerZone.Master); placed && of == z.id && master != nil {
			master.asks = append(master.asks, ownership.Deed{ID: hd.id, Owner: s.id})
		}
	case !e.Shared() && e.Owner == s.id:
		return reply(wire.Held, 0)
	case !e.Shared():
		return reply(wire.HeldBy, e.Owner)
	case e.holder != 0 && e.holder != s.id:
		return reply(wire.HeldBy, e.holder)
	case e.Owner == s.id:
		e.holder, s.deeds = s.id, append(s.deeds, ownership.Deed{ID: e.ID, Owner: s.id, Term: e.Term, Held: true})
		return reply(wire.Held, 0)
	case s.member.Active():
		e.holder = s.id
	}
	return false
}

// dropHolds answers those of a member's holds that match and are still waiting.
func (h *Host) dropHolds(s *seat, match func(wire.EntityID) bool) {
	s.zone.holds = slices.DeleteFunc(s.zone.holds, func(hd hold) bool {
		if hd.seat != s || !match(hd.id) {
			return false
		}
		s.note(wire.Note{Verb: wire.HoldGone, Entity: hd.id, Number: hd.number})
		return true
	})
}

func (h *Host) release(s *seat, id wire.EntityID) {
	z := s.zone
	h.dropHolds(s, func(other wire.EntityID) bool { return other == id })
	if e := h.entities[id]; e != nil && e.zone == z && (e.holder == s.id || e.holder == 0 && e.Owner == s.id) {
		h.unhold(e)
	}
}

// unhold ends an entity's hold, and tells its owner, who in a mesh would otherwise keep it.
func (h *Host) unhold(e *entity) {
	e.holder, e.zone.unsettled = 0, true
	if owner := h.seatIn(e.zone, e.Owner); owner != nil {
		owner.deeds = append(owner.deeds, ownership.Deed{ID: e.ID, Owner: e.Owner, Term: e.Term})
	}
}

// tellViews keeps a hub's master informed of where the others are looking.
func (h *Host) tellViews(z *zone, master *seat) {
	if master == nil {
		return
	}
	for _, s := range z.seats {
		if z.told != master.id {
			s.told = replica.View{}
		}
		if view := s.peer.View(); s != master && view != s.told {
			s.told = view
			master.note(wire.Note{Verb: wire.Looking, Member: s.id, Text: string(view.Marshal())})
		}
	}
	z.told = master.id
}

// note queues a note behind the deeds so far. A member far behind does without.
func (s *seat) note(n wire.Note) {
	if len(s.notes) < maxHolds {
		s.notes = append(s.notes, n)
	}
}

// sendDeeds queues on a member's link what has piled up for it, while that leaves room for the ledger.
func (h *Host) sendDeeds(s *seat) {
	l := s.peer.Link
	room := func() bool { return l.Queued(link.Control) < link.MaxQueued/2 }
	send := func(kind byte, deeds []ownership.Deed) []ownership.Deed {
		// Neighbouring IDs are cheap to name.
		slices.SortStableFunc(deeds, func(a, b ownership.Deed) int { return cmp.Compare(a.ID, b.ID) })
		for len(deeds) > 0 && room() {
			var msg []byte
			msg, deeds = ownership.Marshal(kind, s.zone.id, deeds)
			l.Send(link.Control, msg)
		}
		return deeds
	}
	if len(s.deeds)+len(s.asks)+len(s.notes) == 0 {
		return
	}
	if s.deeds = send(wire.MsgDeeds, s.deeds); len(s.deeds) > maxDeeds {
		h.dismiss(s)
	}
	send(wire.MsgAsk, s.asks)
	if s.asks = nil; len(s.deeds) > 0 || !room() {
		return
	}
	for _, n := range s.notes {
		l.Send(link.Control, n.Marshal())
	}
	s.deeds, s.notes = nil, nil
}
