package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

const (
	// maxRequests that make a record or reach another member are taken from one seat in a tick. The rest wait.
	maxRequests = 8
	// maxInvited are remembered for one member. The oldest then lapses.
	maxInvited = 64
)

// requests decides on members' notes. Most become proposals to the ledger: a move, a party, an encounter.
type requests struct {
	*room
	saver *saver
	door  *door
	zones *zones
}

// take acts on a note, unless it must wait for the next tick. One that has been
// overtaken by events, such as an invitation to someone who has left, does nothing.
func (rs *requests) take(now time.Duration, s *seat, msg []byte) (taken bool) {
	n, err := wire.ParseNote(msg)
	switch me := rs.ledger.Proposed.Member(s.id); {
	case err != nil:
		s.malformed(now)
	case me == nil || s.leaving:
	case n.Verb == wire.Hold:
		return s.viewer.zone.hold(s, ownership.Hold{By: s.id, ID: n.Entity, Number: n.Number, Since: now})
	case n.Verb == wire.Release:
		s.viewer.zone.owners.Release(s.id, n.Entity)
	case n.Verb == wire.Watch:
		s.viewer.views = map[wire.MemberID]replica.View{}
	case n.Verb == wire.Leaving:
		s.quitting, s.viewer.zone.gathered = true, 0
	case n.Verb == wire.Listed:
		rs.zones.listed(now, s, wire.Epoch(n.Number))
	case n.Verb == wire.Counted:
		s.tally.heard = n.Number
	case n.Verb == wire.Admit || n.Verb == wire.Refuse:
		rs.door.answerKnock(now, s, n)
	case s.requests >= maxRequests:
		return false
	case !n.Verb.Lasting() || rs.count(s):
		s.requests++
		rs.decide(now, s, me, n)
	}
	return true
}

// count counts a lasting request, and reports whether it is new.
func (rs *requests) count(s *seat) (fresh bool) {
	t := &s.tally
	t.heard++
	fresh, t.done = t.heard > t.done, max(t.done, t.heard)
	rs.saver.saveTally(s)
	return fresh
}

func (rs *requests) decide(now time.Duration, s *seat, me *ledger.Member, n wire.Note) {
	switch n.Verb {
	case wire.Enter:
		if n.Number >= uint64(wire.FirstEncounter) {
			rs.Drops[wire.DropForbidden]++
		} else if to := wire.ZoneID(n.Number); to != me.Zone {
			rs.ledger.Move(s.id, to)
		}
	case wire.Idle:
		if !me.Idle {
			rs.ledger.Propose(ledger.Idle, s.id)
		}
	case wire.Active:
		if me.Idle {
			rs.ledger.Propose(ledger.Active, s.id)
		}
	case wire.Invite, wire.Accept, wire.Decline:
		if other := rs.seats[n.Member]; Serves && other != nil && other != s && !other.leaving {
			rs.invitation(s, other, n.Verb)
		}
	case wire.LeaveParty:
		if me.Party != 0 {
			rs.ledger.Party(s.id, 0)
		}
	case wire.StartEncounter:
		rs.startEncounter(me)
	case wire.EndEncounter:
		for _, m := range slices.Clone(rs.ledger.Proposed.Members()) {
			if m.Zone == me.Zone && m.Zone >= wire.FirstEncounter {
				rs.ledger.Move(m.ID, m.Home)
			}
		}
	case wire.SetOpen:
		if rs.Settings.Moderated && rs.moderator() != s.id {
			rs.Drops[wire.DropForbidden]++
		} else {
			rs.door.setOpen(n.Number != 0)
		}
	case wire.Kick:
		if target := rs.ledger.Proposed.Member(n.Member); rs.moderator() != s.id || target != nil && !me.SeniorTo(target) {
			rs.Drops[wire.DropForbidden]++
		} else {
			rs.door.kick(now, n.Member, wire.Errorf(wire.ErrKicked, "the moderator of room %q kicked this member: %q", rs.Name, n.Text))
		}
	}
}

// invitation makes an invitation to another member, or answers one of theirs.
func (rs *requests) invitation(s, other *seat, verb wire.Verb) {
	party := rs.ledger.Proposed.Member(s.id).Party
	together := party != 0 && party == rs.ledger.Proposed.Member(other.id).Party
	switch i := slices.Index(other.tally.invited, s.id); {
	case verb == wire.Invite && !together:
		invited := append(slices.DeleteFunc(s.tally.invited, func(id wire.MemberID) bool { return id == other.id }), other.id)
		s.tally.invited = invited[max(len(invited)-maxInvited, 0):]
		rs.saver.whenSaved(func() { other.viewer.note(wire.Note{Verb: wire.Invited, Member: s.id}) })
	case verb != wire.Invite && i >= 0:
		other.tally.invited = slices.Delete(other.tally.invited, i, i+1)
		rs.saver.saveTally(other)
		if verb == wire.Accept && !together {
			rs.ledger.Party(s.id, other.id)
		}
	}
}

// startEncounter moves a member's party, leader first, but for any who are in an encounter already.
func (rs *requests) startEncounter(me *ledger.Member) {
	if me.Zone >= wire.FirstEncounter {
		return
	}
	party, to := ledger.Party(rs.ledger.Proposed.Members(), me.Party), rs.ledger.FreshEncounter()
	if party == nil {
		party = append(party, me)
	}
	for _, m := range party {
		if m.Zone < wire.FirstEncounter {
			rs.ledger.Move(m.ID, to)
		}
	}
}
