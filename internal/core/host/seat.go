package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A seat is who a member is: whether it is present, where it has been, and what it has done and used.
type seat struct {
	room    *room
	id      wire.MemberID
	member  *ledger.Member // as announced
	viewer  *viewer
	account *account
	tally   tally
	pacing  pacing
	owning
	serving
	confinement

	away, leaving bool // as proposed
	replaced      bool // a new holder has been proposed
	resumed       bool // its holder has come back after a restart
	kept          bool // it outlasts a link that is never used
	awayAt        time.Duration
	farewell      error // why it is leaving, if it did not ask to

	entered *ledger.Member // as it was on entering its zone
	// before holds the member as it was in its last stays, in which its game may still be playing.
	before []*ledger.Member

	requests     int // since the last tick
	newestSample wire.Tick
	wrote        *entity // last, and so most likely next
	reports      guard.Reports
}

// A tally is what the host has taken from a seat's holder, so that after a restart nothing counts twice.
type tally struct {
	commits, done uint64 // of commits, and of lasting requests
	invited       []wire.MemberID

	// These are not stored.
	heard, confirmed uint64 // lasting requests on this link, and those that it knows to be done
	round            uint64 // of commits: each rewind starts one
	losses           int    // races for an object, in a row
	dirty            bool   // the journal is behind
}

// maxStays are remembered. A game is seldom more than two moves behind the ledger.
const maxStays = 2 * maxRequests

// NoSeat is the error for a member who is no longer in a room. Anyone can ask for
// a seat back, so it does not tell whether there is such a room or member.
func NoSeat(room string) error {
	return wire.Errorf(wire.ErrClosed, "this member no longer has a seat in room %q: it has left, been removed or been away too long, or its seat has been taken with its ticket or for another version of the game; join again", room)
}

// stay returns the member as it was in an earlier stay, or nil.
func (s *seat) stay(epoch wire.Epoch) *ledger.Member {
	for _, was := range s.before {
		if was.Epoch == epoch {
			return was
		}
	}
	return nil
}

// wasIn reports whether one of the member's earlier stays was in a zone.
func (s *seat) wasIn(id wire.ZoneID) bool {
	return slices.ContainsFunc(s.before, func(was *ledger.Member) bool { return was.Zone == id })
}

// resetPresence starts a holder off from the records that have been proposed since the one that seated it.
func (s *seat) resetPresence(now time.Duration) {
	proposed := s.room.ledger.Proposed.Member(s.id)
	s.leaving, s.replaced = proposed == nil, proposed != nil && proposed.Block != s.member.Block
	s.away, s.awayAt = proposed != nil && proposed.Away, now
}

// presenceAt is when the seat's holder will be Away or lose it, unless it is heard from.
func (s *seat) presenceAt() time.Duration {
	switch l := s.viewer.peer.Link; {
	case s.leaving || s.replaced:
		return wire.Forever
	case s.away:
		return max(s.awayAt+min(s.room.SeatTime, wire.Forever/2), s.room.graceUntil)
	case l.Newest() == 0 && s.member.Trusted():
		return max(l.Heard(), s.room.graceUntil-outageGrace) + masterGrace
	case s.member.Trusted():
		return max(l.Heard()+wire.AwayAfter, s.room.graceUntil-outageGrace+masterGrace)
	case l.Newest() == 0 && (s.viewer.conn != nil || s.unlisted):
		return l.Heard() + outageGrace
	case l.Heard() > s.room.graceUntil-outageGrace+outageAfter: // what waited out the outage in a queue proves nothing
		return l.Heard() + wire.AwayAfter
	default:
		return max(l.Heard()+wire.AwayAfter, s.room.graceUntil)
	}
}

// checkPresence proposes that a silent member is Away, and later that it has left.
func (s *seat) checkPresence(now time.Duration) (wentAway bool) {
	if now < s.presenceAt() {
		return false
	}
	// One that never answered its welcome cannot come back, so no seat is kept for it. Nor does a zone wait for its master.
	if s.away || s.member.Trusted() || s.viewer.peer.Link.Newest() == 0 && !s.kept {
		s.dismiss()
		return false
	}
	s.away, s.awayAt = true, now
	s.room.ledger.Propose(ledger.Away, s.id)
	return true
}

// heard proposes that a member who was Away is back.
func (s *seat) heard() {
	if s.away && !s.leaving {
		s.away = false
		s.room.ledger.Propose(ledger.Back, s.id)
	}
}

// dismiss proposes that the member has left.
func (s *seat) dismiss() {
	if !s.leaving && !s.replaced {
		s.leaving = true
		s.room.ledger.Propose(ledger.Left, s.id)
	}
}

// violated counts a message that broke a rule, and reports it.
func (s *seat) violated(now time.Duration, cause wire.Cause, id wire.EntityID, reason string) {
	s.dropped(now, cause, id, reason)
	s.report(now, id, reason)
}

// malformed is violated for a message that cannot be read.
func (s *seat) malformed(now time.Duration) { s.violated(now, wire.DropMalformed, 0, guard.BadValue) }

// report is denounce for a breach that the members of a mesh see for themselves.
func (s *seat) report(now time.Duration, id wire.EntityID, reason string) {
	if s.room.shape.judgesForAll {
		s.denounce(now, id, reason)
	}
}

// denounce tells the member's zone, and the moderator, that it has broken a rule.
func (s *seat) denounce(now time.Duration, id wire.EntityID, reason string) {
	if !s.reports.Allow(now, reason) {
		return
	}
	note, z := wire.Note{Verb: wire.Violated, Member: s.id, Entity: id, Text: reason}, s.viewer.zone
	tell := func(v *viewer) {
		if v == s.viewer || z.Shows(v.id, id) {
			v.note(note)
		}
	}
	for _, v := range z.viewers {
		tell(v)
	}
	if moderator := s.room.viewerOf(s.room.moderator()); moderator != nil && moderator.zone != z {
		tell(moderator)
	}
}
