package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A lastWord is a tombstone that has an entity's last state.
type lastWord struct {
	entity *Entity
	owner  wire.MemberID
	at     time.Duration
	state  *schema.Part
}

// takeLastWords ends the entities of tombstones, once what their owners did earlier has come.
func (z *zone) takeLastWords(now time.Duration) {
	z.here.lastWords = slices.DeleteFunc(z.here.lastWords, func(w lastWord) bool {
		e := w.entity
		switch {
		case e.ended || e.shared() && !z.titles.Ended(e.ID, e.term):
		case e.own == nil && z.awaits(now, w.owner, w.at):
			return false
		default:
			e.recalled = w.state
			z.end(now, e, true) // its moment is not known, and it is told only of one whose despawn was missed
		}
		e.hasLastWord = false
		return true
	})
}

// hasLastWord reports whether an entity's last state has come, and is waiting.
func (z *zone) hasLastWord(e *Entity) bool {
	return e.hasLastWord || z.here.changes.ends[e.ID]
}

// sweep ends the entities that stay with another member, and whose end no link will bring. A hub's server brings
// every such end, unless it restarts. In a mesh the ledger says who has left, and an owner is asked about any that it has not sent.
func (z *zone) sweep(now time.Duration) {
	for _, e := range z.here.where(func(e *Entity) bool { return !z.recovering && e.shared() && z.titles.Ended(e.ID, e.term) }) {
		if z.hasLastWord(e) {
			z.sweepDue = true
		} else {
			z.end(now, e, true) // see End
		}
	}
	if z.seat.shape.oneSource() && !z.recovering { // a restarted hub says nothing of what has gone out of sight meanwhile
		for _, e := range z.here.where(func(e *Entity) bool { return e.own == nil && e.shared() && e.source != z.links.server }) {
			z.titles.Doubt(e.ID)
		}
	}
	queries := map[*remote][]ownership.Message{}
	for _, e := range z.here.where(func(e *Entity) bool { return e.own == nil && !e.shared() }) {
		switch r := z.links.peer(e.owner); {
		case z.seat.shape.oneSource():
			if e.source != z.links.server && !z.recovering {
				z.end(now, e, true)
			}
		case z.ownerHasLeft(e.owner, e.term):
			z.end(now, e, z.links.server.behind || z.ledger.Member(e.owner) != nil)
		case r != nil && r.served == z.here.epoch && e.source != r && !z.hasLastWord(e):
			queries[r] = append(queries[r], ownership.Query{ID: e.ID, Owner: e.owner, Term: e.term})
		}
	}
	for r, list := range queries {
		z.tellPeer(r, z.here.zone, list)
	}
}

// sweepLeavers is as much of sweep as can be done during a move, which a server that is down may draw out.
func (z *zone) sweepLeavers(now time.Duration) {
	for _, e := range z.here.where(func(e *Entity) bool { return !e.shared() && z.ledger.Member(e.owner) == nil }) {
		z.end(now, e, true)
	}
}

// readFromPeer takes a peer's queries about this member's entities, or its answers about its own.
func (z *zone) readFromPeer(from *remote, batch []byte) {
	zone, messages, _ := ownership.Parse(batch, z.seat.schema)
	var answers []ownership.Message
	for _, message := range messages {
		switch m := message.(type) {
		case ownership.Query:
			if e := z.here.entities[m.ID]; e == nil && m.ID != ownership.Level {
				answers = append(answers, z.titles.LastWord(zone, from.id, m))
			} else if e != nil && z.keepsFrom(from, e) {
				answers = append(answers, ownership.Void{ID: m.ID, Term: m.Term})
			}
		case ownership.Void:
			z.takeKept(from, m.ID)
		case ownership.Tombstone:
			if e := z.here.entities[m.ID]; e != nil && !e.shared() && e.owner == from.id && e.term == m.Term {
				z.here.rulings.Add(ownership.Tombstone{ID: e.ID, Owner: e.owner, Term: e.term, Estate: m.Estate})
			}
		}
	}
	z.tellPeer(from, zone, answers)
}

func (z *zone) tellPeer(r *remote, zone wire.ZoneID, messages []ownership.Message) {
	for len(messages) > 0 && r.Link.Queued(link.Control) < maxYielding {
		var batch []byte
		batch, messages = ownership.Marshal(zone, messages)
		r.Link.Send(link.Control, batch)
		r.Link.Push()
	}
}
