package member

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
)

// bequestFor is how long a yield is kept while the server is heard. By then it has stored the values.
const bequestFor = 3 * time.Second

// A bequest is an entity as this member yielded it. If the server ends before
// it has stored that or told the heir, nobody else has the last writes.
type bequest struct {
	*Owned
	at time.Duration
}

func (z *zone) forgetBequests() {
	for z.bequests.Len() > 0 && z.bequests.At(0).at+bequestFor < z.links.server.Link.Heard() {
		z.bequests.Pop()
	}
}

// restarted tells a server that has restarted what this member owns.
func (z *zone) restarted(now time.Duration) {
	z.recovering, z.recovered = true, false
	clear(z.full)
	z.sendClaims()
	z.claimed = z.links.server.Link.Sent(link.Control)
	z.links.server.Serve(now, &z.sampler.world, z.sampler.tick, 0)
	z.pace(z.links.server)
	if !z.entering {
		z.sayListed()
	}
}

// sendClaims says what the list of this member's entities cannot.
func (z *zone) sendClaims() {
	for _, st := range [...]*stay{z.here, z.next} {
		if st == nil {
			continue
		}
		st.unconfirmed = maps.Clone(st.deeds)
		var claims []ownership.Deed
		for _, id := range slices.Sorted(maps.Keys(st.buried)) {
			claims = append(claims, ownership.Deed{ID: id, Term: st.buried[id].Term, Gone: true})
		}
		for _, id := range slices.Sorted(maps.Keys(st.deeds)) {
			if d := st.deeds[id]; d.Gone || d.Estate != nil && d.Owner == z.seat.id {
				d.Held = d.Held && st.holds[id]
				claims = append(claims, d)
			}
		}
		// One that it has yielded, or is about to hear that it has lost, may have an heir.
		offered := func(e *Entity) bool { return e.own.yieldedAt != 0 || e.basis.Before(st.deeds[e.ID].Term) }
		for _, e := range st.where(func(e *Entity) bool { return e.own != nil && (e.own.held || offered(e)) }) {
			d := ownership.Deed{ID: e.ID, Term: e.basis, Held: e.own.held && st.holds[e.ID]}
			if !offered(e) {
				d.Owner = z.seat.id
			}
			claims = append(claims, d)
		}
		z.claim(st.zone, claims)
	}
	bequeathed := map[wire.ZoneID][]ownership.Deed{}
	for i := range z.bequests.Len() {
		// One that is still its own is in the list.
		if b := z.bequests.At(i); b.Gone && b.Yielded && b.yieldedAt == b.at {
			bequeathed[b.Zone] = append(bequeathed[b.Zone], ownership.Deed{ID: b.ID, Term: b.Term, Estate: b.estate()})
		}
	}
	for _, zone := range slices.Sorted(maps.Keys(bequeathed)) {
		z.claim(zone, bequeathed[zone])
	}
}

func (z *zone) claim(zone wire.ZoneID, claims []ownership.Deed) {
	for len(claims) > 0 {
		var msg []byte
		msg, claims = ownership.Marshal(wire.MsgClaims, zone, claims)
		z.links.server.Link.Send(link.Control, msg)
	}
}

func (z *zone) noticeClaimed() {
	if z.claimed != 0 && z.links.server.Link.Delivered(link.Control) >= z.claimed {
		z.claimed = 0
		z.pace(z.links.server)
		z.links.server.Push()
	}
}

// repeatRequests asks a restarted server again for the holds that had no answer, and for the views.
func (z *zone) repeatRequests() {
	for _, number := range slices.Sorted(maps.Keys(z.unanswered)) {
		id := z.unanswered[number]
		z.requests.insist(wire.Note{Verb: wire.Hold, Entity: id, Number: number})
		if !z.here.holds[id] {
			z.requests.insist(wire.Note{Verb: wire.Release, Entity: id})
		}
	}
	if z.here.placedNearest && z.seat.shape.serverHasViews() {
		z.requests.insist(wire.Note{Verb: wire.PlacedNearest})
	}
}
