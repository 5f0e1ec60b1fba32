package host

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/room/ledger"
)

// announce applies a stored record, has the parts act on it, and tells every viewer.
// What the record ends is dealt with before they are told, and what it begins afterwards.
func (h *Host) announce(now time.Duration, r ledger.Record) {
	var m *ledger.Member
	state, s := &h.ledger.Announced, h.seats[r.Member.ID]
	h.reigns.Watch(now, state, r, func() { m, _ = state.Apply(r) }) // it applied to Proposed
	if s != nil {
		s.member = m
	}
	switch {
	case Serves && r.Op == ledger.Restored:
		h.restored.reseat(now)
		return
	case r.Op == ledger.Entrusted:
		return
	case r.Op == ledger.Left:
		h.vacate(now, s)
	case r.Op == ledger.Moved:
		h.zones.leave(now, s)
		h.zones.bringDriven(now, s)
		h.matches.Leave(s.id)
	case Serves && r.Op == ledger.Rejoined:
		h.endHolder(s)
	}
	if r.Op == ledger.Joined || r.Op == ledger.Rejoined || r.Op == ledger.Moved {
		h.objects.introduce(m)
	}
	h.viewers.broadcast(r)

	switch {
	case r.Op == ledger.Joined:
		s = h.occupy(now, m, state.Marshal())
		h.zones.enter(now, s)
		h.greet(now, s)
	case Serves && r.Op == ledger.Rejoined:
		h.accounts.closeLink(s.viewer)
		h.startLink(now, s, state.Marshal())
		h.zones.inherit(s)
		h.zones.enter(now, s)
		h.greet(now, s)
	case r.Op == ledger.Moved:
		h.zones.enter(now, s)
		h.objects.sendZone(s.viewer)
		s.viewer.schedule()
	case r.Op == ledger.Away:
		h.zones.giveUpOn(s)
	}
	if r.Op != ledger.Left {
		h.matches.SetActive(m.ID, m.Active())
	}
	h.tidyZones(now)
}

// occupy gives a member a seat and a viewer. Its link begins with the ledger's state.
func (h *Host) occupy(now time.Duration, m *ledger.Member, state []byte) *seat {
	s := &seat{room: &h.room, id: m.ID, member: m, account: &account{objects: h.objects.usageOf(m.ID)}}
	s.viewer = h.viewers.add(s)
	h.seats[s.id], h.order = s, append(h.order, s)
	h.startLink(now, s, state)
	return s
}

func (h *Host) startLink(now time.Duration, s *seat, state []byte) {
	h.viewers.startLink(now, s.viewer, state, func(now time.Duration, r *replica.Replica, news replica.News) {
		h.zones.apply(now, s, r, news)
	}, func(now time.Duration, msg []byte) { h.events.pass(now, s, msg, true) })
	s.resetPresence(now)
}

// greet sends a fresh link its objects, and welcomes the connection that is waiting for it.
func (h *Host) greet(now time.Duration, s *seat) {
	h.objects.sendAll(s.viewer)
	h.mail.feed(s.viewer)
	h.door.seated(now, s)
	s.viewer.schedule()
}

// vacate frees all that a member who has left had in the room.
func (h *Host) vacate(now time.Duration, s *seat) {
	v := s.viewer
	delete(h.seats, s.id)
	h.order = slices.DeleteFunc(h.order, func(other *seat) bool { return other == s })
	h.viewers.remove(v)
	h.zones.leave(now, s)
	h.zones.dropCarried(s)
	h.matches.Leave(s.id)
	h.door.departed, h.players.changed = append(h.door.departed, s.id), append(h.players.changed, s.id)
	h.objects.unreserve(s)
	h.mail.drop(v)
	h.accounts.closeLink(v)
	h.accounts.weighLedger()
	if v.conn != nil {
		v.conn.end(cmp.Or(s.farewell, NoSeat(h.Name)))
	}
}

// endHolder clears a seat and its viewer for a new holder, who keeps the account, the invitations, the carried entities and the limit on its view.
func (h *Host) endHolder(s *seat) {
	v := s.viewer
	v.zone.remove(v)
	h.matches.Unfollow(s.id)
	h.objects.unreserve(s)
	h.mail.drop(v)
	*v = viewer{id: v.id, seat: s, account: v.account, peer: v.peer, zone: v.zone, agenda: v.agenda, due: v.due, footprint: v.footprint}
	*s = seat{
		room: s.room, id: s.id, member: s.member, viewer: v, account: s.account,
		tally: tally{invited: s.tally.invited}, owning: owning{carried: s.carried}, confinement: s.confinement, kept: true, replaced: true,
	}
}

// tidyZones follows a change to the ledger, which may have emptied a zone or ended the wait for a returning member.
func (h *Host) tidyZones(now time.Duration) {
	for _, id := range h.zones.forgetEmpty(now) {
		h.events.dropWaiting(now, id)
		h.matches.Forget(id)
		h.objects.dropEncounter(id)
	}
	h.zones.finishRecovery(now)
}
