package member

import (
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

const (
	// maxNotices, and as many notes, wait for a game that is not calling Update.
	// Beyond that it is told only the outcome.
	maxNotices = 4096
	// maxKnocks is as many as can be waiting at the server. Older ones have ended.
	maxKnocks = 64
)

// A Notice is a change in a member.
type Notice struct {
	Member     *ledger.Member
	Op         ledger.Op
	CatchingUp bool
}

// News is what has happened since it was last taken.
type News struct {
	// Recount says that Notices are incomplete, and the members must be compared with the ledger's.
	Recount bool
	Notices []Notice
	Epoch   wire.Epoch // of the last record that they cover
	// Entered says that the member is in a new zone. Of the old one's entities, only its own Spawner ones are left.
	Entered    bool
	Deliveries []Delivery
	// Notes are invitations, the answers to holds, and violations.
	Notes  []wire.Note
	Knocks []wire.Knock
	// TooFast, if set, is an entity that this member has been found to move faster than its speed.
	TooFast wire.EntityID
	// Letters come in order. On entering a zone, its objects are among them.
	Letters []Letter
}

// news gathers what the game is to be told, until it asks.
type news struct {
	seat *seat

	notices  []Notice
	recount  bool
	notes    []wire.Note
	knocks   []wire.Knock
	tooFast  wire.EntityID
	entities []*Entity // that have changed, for the scene
}

func (ns *news) waiting() bool { return len(ns.notices)+len(ns.notes)+len(ns.knocks) > 0 }

func (ns *news) take(n *News) {
	n.Recount, n.TooFast = ns.recount, ns.tooFast
	n.Notices, n.Notes, n.Knocks = append(n.Notices, ns.notices...), append(n.Notes, ns.notes...), append(n.Knocks, ns.knocks...)
	*ns = news{seat: ns.seat, entities: ns.entities}
}

func (ns *news) takeNotes(n *News) { n.Notes, ns.notes = append(n.Notes, ns.notes...), nil }

func (ns *news) notify(n Notice) {
	if n.Member.Trusted() { // it is not among the game's members
		return
	}
	if ns.recount || len(ns.notices) == maxNotices {
		ns.recountMembers()
	} else {
		ns.notices = append(ns.notices, n)
	}
}

// recountMembers has the game compare the members with the ledger's, in place of notices.
func (ns *news) recountMembers() { ns.notices, ns.recount = nil, true }

// note keeps a note. Those that other members can cause without limit are dropped once there are too many.
func (ns *news) note(n wire.Note) {
	if len(ns.notes) < maxNotices || n.Verb != wire.Violated && n.Verb != wire.Invited {
		ns.notes = append(ns.notes, n)
	}
}

func (ns *news) readKnock(msg []byte) error {
	k, err := wire.ParseKnock(msg)
	if err == nil {
		ns.knocks = append(ns.knocks[max(len(ns.knocks)+1-maxKnocks, 0):], k)
	}
	return err
}

// violated counts a write that broke a rule, and reports it.
func (ns *news) violated(now time.Duration, by *remote, cause wire.Cause, id wire.EntityID, reason string) {
	ns.seat.drops[cause]++
	ns.report(now, by, id, reason)
}

// report tells the game that a peer has broken a rule.
func (ns *news) report(now time.Duration, by *remote, id wire.EntityID, reason string) {
	if by.isPeer() && len(ns.notes) < maxNotices && by.reports.Allow(now, reason) {
		n := wire.Note{Verb: wire.Violated, Member: by.id, Entity: id, Text: reason}
		ns.note(n)
		if reason == guard.TooFast { // more often a game's mistake than a cheat, so its owner is told
			by.Link.Send(link.Control, n.Marshal())
		}
	}
}

// hearTooFast takes a judge's word that an entity went too fast: a hub's of anyone's, and a peer's of this member's own.
func (ns *news) hearTooFast(n wire.Note) {
	ns.seat.drops[wire.DropSpeed]++
	if n.Member == ns.seat.id {
		ns.tooFast = n.Entity
	}
	if ns.seat.shape.serverChecksSpeed() {
		ns.note(n)
	}
}

// touch notes that an entity changed at a local time.
func (ns *news) touch(at time.Duration, e *Entity, catchingUp bool) {
	e.changedAt, e.catchingUp = at, catchingUp || e.touched && e.catchingUp
	if !e.touched {
		e.touched, ns.entities = true, append(ns.entities, e)
	}
}

// forgetEntities empties the list of those that have changed.
func (ns *news) forgetEntities() {
	for _, e := range ns.entities {
		e.touched = false
	}
	ns.entities = ring.Emptied(ns.entities)
}
