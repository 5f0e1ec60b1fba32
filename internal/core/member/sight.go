package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A link leaves out what its viewer may not see, and says when an entity goes out of sight. This file has both ends of that.

// showOnly gives one of this member's entities an audience.
func (z *zone) showOnly(now time.Duration, o *Owned, a world.Audience) {
	o.Audience = a
	if mark, _ := o.Latest(); mark != o.Mark(o.Newest) { // a new viewer starts from its last sample, which must not be from before a jump
		z.sampler.rest(now, o)
	}
	z.sampler.world.SetAudience(o.Entity, a)
}

// aim lets a peer see all of this member's entities if it is their zone's master.
func (z *zone) aim(r *remote) {
	zone, _ := z.ledger.Zone(z.here.zone)
	r.SetSight(replica.Sight{All: zone.Master == r.id})
}

// takeHidden takes a link's word that an entity has gone out of sight. It counts if that link has
// the last word: it was sending the entity, or is the server's and knows of a later term than this member's own, or is a hub's that has restarted.
// A mesh's server also counts for an entity that no owner is sending.
// It reports false if the word must wait for a frame.
func (z *zone) takeHidden(now time.Duration, c *change, e *Entity) (taken bool) {
	if !c.from.isPeer() && c.Handovers > 1 {
		z.here.hidings = append(z.here.hidings, hiding{c.ID, c.Handovers, now})
	}
	switch {
	case e == nil:
	case e.replica == nil && !e.seen.added && c.from == z.links.server: // it has just been granted, and has no other values to be shown with
		return false
	case e.replica == c.Replica:
		z.hide(now, e, c.Handovers)
	case c.from != z.links.server || e.term.Handovers > c.Handovers:
	case e.replica == nil && e.term.Handovers < c.Handovers, e.own == nil && e.source != c.from && z.seat.shape.oneSource():
		z.hide(now, e, c.Handovers)
	case z.seat.shape.hasPeers():
		z.here.kept = append(z.here.kept, e)
		z.titles.Doubt(e.ID) // an owner who still seems to be sending it may have left the zone, and will say no more
	}
	return true
}

// A hiding is the server's word that an entity went out of sight after so many handovers. It may
// have overtaken the grant of an earlier term, of whose end this member would never hear.
type hiding struct {
	id        wire.EntityID
	handovers uint32
	at        time.Duration
}

// overtaken reports whether a ruling is such a grant.
func (st *stay) overtaken(m ownership.Message) bool {
	g, granted := m.(ownership.Grant)
	return granted && g.Estate != nil && slices.ContainsFunc(st.hidings, func(h hiding) bool { return h.id == g.ID && h.handovers > g.Handovers })
}

// hide ends an entity that went out of sight after so many handovers. A hub tells of a later title only once it is in sight again.
func (z *zone) hide(now time.Duration, e *Entity, handovers uint32) {
	if t := z.titles.Title(e.ID); t == nil || t.Handovers <= handovers || z.seat.shape.hasPeers() {
		z.titles.Hidden(e.ID)
	}
	z.end(now, e, true)
}

// An unsent entity is one that a member of a mesh has from the server or from an earlier owner. If its
// present owner does not go on to send it, that may be keeping it out of this member's sight, and is asked.
type unsent struct {
	*Entity
	// It has waited so many rounds for this owner.
	awaited wire.MemberID
	rounds  int
}

func (z *zone) expectSending(e *Entity) {
	if _, placed := e.ID.Placed(); z.seat.shape.hasPeers() && !placed && !e.unsent {
		e.unsent, z.here.unsent = true, append(z.here.unsent, unsent{Entity: e})
	}
}

// askAboutUnsent is for each round.
func (z *zone) askAboutUnsent() {
	queries := map[*remote][]ownership.Message{}
	for i := range z.here.unsent {
		e := &z.here.unsent[i]
		if e.awaited != e.owner {
			e.awaited, e.rounds = e.owner, 0
		}
		if r := z.sender(e.Entity); r != nil {
			if e.rounds++; e.rounds > 1 && (e.rounds <= 4 || e.rounds%8 == 0) { // an heir that has yet to hear of it has no answer
				_, term := z.titleOf(e.Entity)
				queries[r] = append(queries[r], ownership.Query{ID: e.ID, Owner: e.owner, Term: term})
			}
		}
	}
	for _, r := range z.links.peers() {
		z.tellPeer(r, z.here.zone, queries[r])
	}
}

// sender returns the peer that ought to be sending an entity by now, if it is in reach.
func (z *zone) sender(e *Entity) *remote {
	if r := z.links.peer(e.owner); r != nil && r.served == z.here.epoch && z.links.present(r) {
		return r
	}
	return nil
}

// lacksSender reports whether another member's entity is not coming from its owner, in its present term.
func (z *zone) lacksSender(e *Entity) bool {
	_, term := z.titleOf(e)
	return !e.ended && e.own == nil && (!z.streams(e) || e.source.id != e.owner || e.term.Before(term))
}

func (z *zone) forgetSent() {
	z.here.unsent = slices.DeleteFunc(z.here.unsent, func(e unsent) bool {
		e.unsent = z.lacksSender(e.Entity)
		return !e.unsent
	})
}

// hasUnasked reports whether an owner has yet to be asked.
func (z *zone) hasUnasked() bool {
	return slices.ContainsFunc(z.here.unsent, func(e unsent) bool { return (e.rounds <= 1 || e.awaited != e.owner) && z.sender(e.Entity) != nil })
}

// keepsFrom reports whether this member owns an entity, and does not send it to a peer.
func (z *zone) keepsFrom(r *remote, e *Entity) bool {
	o := e.own
	return o != nil && o.Entity != nil && o.Veiled() && r.together && !r.Has(o.Entity)
}

// takeKept takes a peer's answer that it keeps an entity from this member.
func (z *zone) takeKept(from *remote, id wire.EntityID) {
	if e := z.here.entities[id]; e != nil && e.owner == from.id {
		z.here.kept = append(z.here.kept, e)
	}
}

// hideKept follows the changes of an Update, among which the owner may have sent one after all.
func (z *zone) hideKept(now time.Duration) {
	z.forgetSent()
	for _, e := range z.here.kept {
		if z.lacksSender(e) {
			z.hide(now, e, e.term.Handovers)
		}
	}
	z.here.kept = nil
	z.here.hidings = slices.DeleteFunc(z.here.hidings, func(h hiding) bool { return z.links.serverHadFor(h.at) > grantFor })
}
