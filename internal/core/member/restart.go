package member

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A server that has restarted knows the ledger, but its entities are old and its
// link is new. The member tells it what it owns and what it has asked for, keeps
// showing what it has, and at the end drops what nobody has confirmed. Links to
// other members go on.

// bequestFor is how long a yield is kept while the server is heard. By then it has stored the values.
const bequestFor = 3 * time.Second

// A bequest is an entity as this member yielded it. If the server ends before
// it has stored that or told the heir, nobody else has the last writes.
type bequest struct {
	*Owned
	at time.Duration
}

func (m *Member) forgetBequests() {
	for m.bequests.Len() > 0 && m.bequests.At(0).at+bequestFor < m.server.Link.Heard() {
		m.bequests.Pop()
	}
}

// joinAgain starts over with the seat's ticket, if the server restarted before the game had anything.
func (m *Member) joinAgain(now time.Duration) {
	m.hangUp()
	c, old := m.Config, m.session
	c.URL, c.Hello.Room, c.Hello.Ticket = m.url, m.room, m.ticket
	*m = *New(now, c)
	m.entry, m.nodes, m.failures, m.failingSince = old.entry, old.nodes, old.failures, old.failingSince
}

func (m *Member) restarted(now time.Duration, run wire.Epoch) {
	unsent, heard := m.server.Link.Unsent(link.Events), m.server.Link.Heard()
	m.run, m.recovering, m.recovered = run, true, false
	m.startLink(now, m.server)
	clear(m.full)
	m.fallBehind(m.server)
	m.clock.Restart()
	m.missLetters()
	if m.settings.Mode == wire.Hub {
		m.gap = true
		m.server.SetView(m.view)
	}

	m.sendClaims()
	m.claimed = m.server.Link.Sent(link.Control)
	m.server.Serve(now, &m.zone, m.tick, 0)
	m.pace(m.server)
	if !m.entering {
		m.sayListed()
	}
	m.repeatRequests()
	m.repeatEvents(now, unsent, heard)
	m.server.Push()
}

// sendClaims says what the list of this member's entities cannot.
func (m *Member) sendClaims() {
	for _, st := range [...]*stay{m.here, m.next} {
		if st == nil {
			continue
		}
		st.unconfirmed = maps.Clone(st.deeds)
		var claims []ownership.Deed
		for _, id := range slices.Sorted(maps.Keys(st.buried)) {
			claims = append(claims, ownership.Deed{ID: id, Term: st.buried[id].Term, Gone: true})
		}
		for _, id := range slices.Sorted(maps.Keys(st.deeds)) {
			if d := st.deeds[id]; d.Gone || d.Estate != nil && d.Owner == m.id {
				d.Held = d.Held && st.holds[id]
				claims = append(claims, d)
			}
		}
		// One that it has yielded, or is about to hear that it has lost, may have an heir.
		offered := func(e *Entity) bool { return e.Own.yieldedAt != 0 || e.basis.Before(st.deeds[e.ID].Term) }
		for _, e := range st.where(func(e *Entity) bool { return e.Own != nil && (e.Own.held || offered(e)) }) {
			d := ownership.Deed{ID: e.ID, Term: e.basis, Held: e.Own.held && st.holds[e.ID]}
			if !offered(e) {
				d.Owner = m.id
			}
			claims = append(claims, d)
		}
		m.claim(st.zone, claims)
	}
	bequeathed := map[wire.ZoneID][]ownership.Deed{}
	for i := range m.bequests.Len() {
		// One that is still its own is in the list.
		if b := m.bequests.At(i); b.Gone && b.Yielded && b.yieldedAt == b.at {
			bequeathed[b.Zone] = append(bequeathed[b.Zone], ownership.Deed{ID: b.ID, Term: b.Term, Estate: b.estate()})
		}
	}
	for _, zone := range slices.Sorted(maps.Keys(bequeathed)) {
		m.claim(zone, bequeathed[zone])
	}
}

func (m *Member) claim(zone wire.ZoneID, claims []ownership.Deed) {
	for len(claims) > 0 {
		var msg []byte
		msg, claims = ownership.Marshal(wire.MsgClaims, zone, claims)
		m.server.Link.Send(link.Control, msg)
	}
}

func (m *Member) noticeClaimed() {
	if m.claimed != 0 && m.server.Link.Delivered(link.Control) >= m.claimed {
		m.claimed = 0
		m.pace(m.server)
		m.server.Push()
	}
}

func (m *Member) repeatRequests() {
	m.setIdle(m.idle)
	m.tell(wire.Note{Verb: wire.Counted, Number: m.done})
	for _, number := range slices.Sorted(maps.Keys(m.unanswered)) {
		id := m.unanswered[number]
		if m.tell(wire.Note{Verb: wire.Hold, Entity: id, Number: number}); !m.here.holds[id] {
			m.tell(wire.Note{Verb: wire.Release, Entity: id})
		}
	}
	if m.here.placedNearest && m.settings.Mode == wire.Hub {
		m.tell(wire.Note{Verb: wire.PlacedNearest})
	}
	for i := range m.requests.Len() {
		m.tell(*m.requests.At(i))
	}
}

// repeatEvents sends the events that never left, and the commands that the
// server may have lost since it was last heard. An entity's record says which of those have run.
func (m *Member) repeatEvents(now time.Duration, unsent [][]byte, heard time.Duration) {
	unsent = slices.DeleteFunc(unsent, func(msg []byte) bool { return msg[0] != wire.MsgEvent })
	fresh := map[uint64]bool{}
	for _, msg := range unsent {
		if e, err := wire.ParseEvent(msg); err == nil && e.Audience == wire.Owner {
			fresh[e.Number] = true
		}
	}
	for i := range m.sent.Len() {
		c := m.sent.At(i)
		viaServer := c.to == 0 || m.settings.Mode == wire.Hub && c.to != m.id
		if viaServer && !fresh[c.Number] && max(c.at, c.resentAt) > heard-gapFor {
			c.Again = true
			m.resend(now, c.Number)
		}
	}
	for _, msg := range unsent {
		m.sendOn(now, m.server, msg, false)
	}
}

// sweepUnconfirmed ends the entities that the restarted server has not spoken of, unless their owners still do.
func (m *Member) sweepUnconfirmed(now time.Duration) {
	m.recovering, m.recovered = false, false
	for _, e := range m.here.where(func(e *Entity) bool { return e.run != m.run && e.Own == nil && !e.Pristine() }) {
		if m.settings.Mode == wire.Mesh && !e.shared() {
			m.sweep = true // its owner's list decides
		} else if e.run = m.run; !m.streams(e) || !m.present(e.source) {
			m.unchange(now, e)
		}
	}
}

// streams reports whether an entity's values come from a link to its owner.
func (m *Member) streams(e *Entity) bool {
	return e.Replica != nil && !e.Replica.Gone && e.source == m.remote(e.Owner)
}
