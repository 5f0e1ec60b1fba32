package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

const (
	// maxRequests that make a record or reach another member are taken from one seat in a tick. The rest wait.
	maxRequests = 8
	// A trusted master speaks for a whole zone.
	maxMastersRequests = 512
	// maxInvited are remembered for one member. The oldest then lapses.
	maxInvited = 64
)

// requests decides on members' notes. Most become proposals to the ledger: a move, a party, an encounter.
type requests struct {
	*room
	saver   *saver
	door    *door
	zones   *zones
	masters *masters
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
		if me.Trusted() && !s.quitting && n.Number == 0 {
			rs.masters.failed(now, s)
		}
		s.quitting, s.viewer.zone.gathered = true, 0
	case n.Verb == wire.Listed:
		rs.zones.listed(now, s, wire.Epoch(n.Number))
	case n.Verb == wire.Counted:
		s.tally.heard = n.Number
	case n.Verb == wire.Admit || n.Verb == wire.Refuse:
		rs.door.answerKnock(now, s, n)
	case n.Verb >= wire.Confine && n.Verb <= wire.Worked && me.Trusted():
		rs.masters.take(now, s, n)
	case s.requests >= maxRequests && !me.Trusted() || s.requests >= maxMastersRequests:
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
	if !ledger.Allows(rs.trusted(), me, n.Verb) {
		s.dropped(now, wire.DropForbidden, 0, "asked for something that only a master may do")
		s.report(now, 0, guard.NotMaster)
		return
	}
	switch n.Verb {
	case wire.Move:
		rs.move(me, n)
	case wire.Enter:
		if n.Number >= uint64(wire.FirstEncounter) {
			s.dropped(now, wire.DropForbidden, 0, "asked to enter an encounter by its number")
		} else if to := wire.ZoneID(n.Number); to != me.Zone {
			rs.ledger.Move(s.id, to)
		}
	case wire.Idle:
		if me.Trusted() {
			rs.masters.failed(now, s)
			rs.door.unseat(s.id, wire.Errorf(wire.ErrClosed, "the master of zone %d of room %q has been replaced, as a frame took over %v", me.Zone, rs.Name, ownership.Patience))
		} else if !me.Idle {
			rs.ledger.Propose(ledger.Idle, s.id)
		}
	case wire.Active:
		if me.Idle {
			rs.ledger.Propose(ledger.Active, s.id)
		}
	case wire.Invite, wire.Accept, wire.Decline:
		if other := rs.seats[n.Member]; other != nil && other != s && !other.leaving && !other.member.Trusted() {
			rs.invitation(s, other, n.Verb)
		}
	case wire.LeaveParty:
		if me.Party != 0 {
			rs.ledger.Party(s.id, 0)
		}
	case wire.StartEncounter:
		rs.startEncounter(me)
	case wire.EndEncounter:
		for _, m := range slices.Clone(rs.ledger.Proposed.Players()) {
			if m.Zone == me.Zone && m.Zone >= wire.FirstEncounter {
				rs.ledger.Move(m.ID, m.Home)
			}
		}
	case wire.SetOpen:
		if rs.Settings.Moderated && rs.moderator() != s.id && !me.Trusted() {
			s.dropped(now, wire.DropForbidden, 0, "asked to open or close the room without being its moderator")
		} else {
			rs.door.setOpen(n.Number != 0)
		}
	case wire.Kick, wire.Ban:
		rs.expel(now, s, me, n)
	}
}

func (rs *requests) expel(now time.Duration, s *seat, me *ledger.Member, n wire.Note) {
	switch target := rs.ledger.Proposed.Member(n.Member); {
	case !me.Trusted() && (rs.moderator() != s.id || target != nil && !me.SeniorTo(target)):
		s.dropped(now, wire.DropForbidden, 0, "asked to kick a member without the right to")
	case target == nil || target.Trusted():
	case n.Verb == wire.Ban:
		rs.door.ban(now, s, n)
	case me.Trusted():
		rs.door.kick(now, n.Member, wire.Errorf(wire.ErrKicked, "a master of room %q kicked this member: %q", rs.Name, n.Text))
	default:
		rs.door.kick(now, n.Member, wire.Errorf(wire.ErrKicked, "the moderator of room %q kicked this member: %q", rs.Name, n.Text))
	}
}

// move moves those of some members who are still in their master's zone. Only a trusted one may add to an encounter.
func (rs *requests) move(me *ledger.Member, n wire.Note) {
	state, to := &rs.ledger.Proposed, wire.ZoneID(n.Number)
	from, _ := state.Zone(me.Zone)
	switch target, _ := state.Zone(to); {
	case from.Master != me.ID || to == me.Zone:
		return
	case to == wire.NewEncounter:
		to = rs.ledger.FreshEncounter()
	case to >= wire.FirstEncounter && (target.Players == 0 || !me.Trusted()):
		rs.Drops[wire.DropStale]++
		return
	}
	for _, id := range n.Members() {
		if m := state.Member(id); m != nil && m.Zone == me.Zone && !m.Trusted() {
			rs.ledger.Move(id, to)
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
