package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A restored room knows who owns what, but its values are older than those that its members have seen, and
// a mesh may have played on. So each returning member writes all that it owns, and then says that it has
// Listed it. Until then an entity is Stored, which keeps it from those who have seen it.

// remind tells every viewer every title, in messages that their links share.
func (z *zone) remind() {
	accounts := z.all.accounts
	public := slices.DeleteFunc(z.owners.Rulings(), func(m ownership.Message) bool {
		id := ownership.About(m)
		if z.forgotten(id) { // a player who still has it will ask
			z.Send(z.all.master(z.id), m)
			return true
		}
		veiled := z.veiled(id) != nil
		if veiled {
			z.Announce(m, 0)
		}
		return veiled
	})
	for _, batch := range (rulingsByZone{z.id: public}).appendTo(nil) {
		accounts.hold(&accounts.common, batch)
		for _, v := range z.viewers {
			v.peer.Link.Send(link.Control, batch)
		}
		accounts.release(batch)
	}
}

// refresh takes an owner's first write to an entity that came from the journal. Nobody answers for the way between the two.
func (zs *zones) refresh(s *seat, e *entity, w *write) {
	e.zone.hideStored(e, w.audience)
	zs.noteJump(e, w)
	e.zone.SetState(e.Entity, w.state)
	e.zone.Overrule(e.Entity, zs.believed(w.mark), w.motion)
	e.zone.Date(e.Entity, w.recent.Born)
	e.zone.Confirm(e.Entity)
	e.leash = guard.Leash{}
	zs.accounts.grantEntity(s.account, e)
}

// listed takes a member's word that it has sent all that it owns in one of its stays, and yielded all from those before.
func (zs *zones) listed(now time.Duration, s *seat, stay wire.Epoch) {
	s.moving = stay != s.member.Epoch
	for _, z := range zs.byID {
		if z.id == s.member.Zone || s.unlisted || s.strayed || s.wasIn(z.id) {
			z.gathered = 0
		}
	}
	s.strayed = s.moving && s.stay(stay) == nil
	if !s.moving {
		zs.dropCarried(s)
		s.before = s.before[max(len(s.before)-2, 0):] // commits travel apart, and may yet come from those
	}
	if !Serves || !s.unlisted {
		return
	}
	s.unlisted, s.resumed, s.unserved = false, true, s.moving
	if s.moving {
		s.viewer.peer.Served(s.member.Epoch)
	}
	z := s.viewer.zone
	z.owners.Listed(now, s.id)
	for _, e := range zs.belongings(s) {
		if e.restored {
			e.Withdrawn = true // its end is no news, and its last state is not known
			z.Announce(ownership.Tombstone{ID: e.ID, Owner: e.Owner, Term: e.Term}, 0)
			zs.despawn(now, e)
		}
	}
	zs.finishRecovery(now)
}

// listWithin is far longer than an honest member takes, and is all that another can make a zone wait.
const listWithin = 20 * time.Second

// watchList stops waiting for a member who is heard, but does not hand in what it owns.
func (zs *zones) watchList(now time.Duration, s *seat) {
	owes := s.moving || s.unlisted || s.quitting
	if !owes || s.away || now < zs.graceUntil || s.owedAt == 0 {
		s.owedAt = now
	}
	if late := owes && (s.late || now-s.owedAt > listWithin); late != s.late {
		s.late = late
		for _, z := range zs.byID {
			z.gathered = 0
		}
		zs.giveUpOn(s)
		zs.finishRecovery(now)
	}
}

// giveUpOn shows the entities that stay with a member as they were stored, since it has not come back.
func (zs *zones) giveUpOn(s *seat) {
	if Serves && s.unlisted {
		for _, e := range zs.belongings(s) {
			e.zone.Confirm(e.Entity)
		}
	}
}

// recovering reports whether a member of the zone has yet to come back with its entities, or one who has been moved out with some of the zone's.
func (z *zone) recovering() bool {
	awaited := func(e *world.Entity) bool {
		return e != nil && e.Stored && z.all.seats[e.Owner] != nil && z.all.seats[e.Owner].returning()
	}
	return z.all.recovering && (slices.ContainsFunc(z.viewers, func(v *viewer) bool { return v.seat.returning() }) || slices.ContainsFunc(z.Slots(), awaited))
}

func (s *seat) returning() bool { return s.unlisted && !s.member.Away && !s.late }

// finishRecovery serves the members who have waited for their zones. Once all have
// listed or are Away it tells everyone, so that they can drop what nobody has confirmed.
func (zs *zones) finishRecovery(now time.Duration) {
	if !Serves {
		return
	}
	for _, s := range zs.order {
		if s.unserved && !s.unlisted && !s.viewer.zone.recovering() {
			zs.serve(now, s)
		}
	}
	if !zs.recovering || slices.ContainsFunc(zs.order, (*seat).returning) {
		return
	}
	zs.recovering = false
	zs.reviewAll(now)
	for _, s := range zs.order {
		s.viewer.flush()
		s.viewer.peer.Recovered()
		s.viewer.schedule()
	}
}
