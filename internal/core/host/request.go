package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

const (
	// maxRequests that make a record or reach another member are taken from one seat in a tick. The rest wait.
	maxRequests = 8
	// maxInvited are remembered for one member. The oldest then lapses.
	maxInvited = 64
)

func (h *Host) readControl(now time.Duration, s *seat) {
	if s.replaced {
		return
	}
	s.peer.ReadControl(func(msg []byte) bool {
		switch msg[0] {
		case wire.MsgSync:
			s.syncID = wire.Number(msg)
			s.peer.Sync(now, s.syncID)
			h.post(s, s.tab, wire.Numbered(wire.MsgSynced, s.syncID))
		case wire.MsgClaims:
			h.takeClaims(now, s, msg)
		case wire.MsgYield:
			h.takeYield(now, s, msg)
		case wire.MsgNote:
			n, err := wire.ParseNote(msg)
			if err != nil {
				h.violated(now, s, wire.DropMalformed, 0, guard.BadValue)
				break
			}
			return h.request(now, s, n)
		}
		return true
	})
}

// request acts on a member's note, unless it must wait for the next tick. One
// that has been overtaken by events, such as an invitation to someone who has left, does nothing.
func (h *Host) request(now time.Duration, s *seat, n wire.Note) (taken bool) {
	me := h.ledger.Proposed.Member(s.id)
	switch {
	case me == nil || s.leaving:
	case n.Verb == wire.Hold && !s.zone.mayHold(s):
		return false
	case n.Verb == wire.Hold:
		s.zone.holds = append(s.zone.holds, hold{s, n.Entity, n.Number, now})
	case n.Verb == wire.Release:
		h.release(s, n.Entity)
	case n.Verb == wire.PlacedNearest:
		s.zone.placedNearest = true
	case n.Verb == wire.Listed:
		h.listed(now, s, wire.Epoch(n.Number))
	case n.Verb == wire.Counted:
		s.heard = n.Number
	case n.Verb == wire.Admit || n.Verb == wire.Refuse:
		h.answerKnock(now, s, n)
	case s.requests >= maxRequests:
		return false
	case !n.Verb.Lasting() || h.count(s):
		s.requests++
		h.decide(now, s, me, n)
	}
	return true
}

// count counts a lasting request, and reports whether it is new.
func (h *Host) count(s *seat) (fresh bool) {
	s.heard++
	fresh, s.done = s.heard > s.done, max(s.done, s.heard)
	h.saveTally(s)
	return fresh
}

func (h *Host) decide(now time.Duration, s *seat, me *ledger.Member, n wire.Note) {
	other := h.seats[n.Member]
	if other != nil && (other == s || other.leaving) {
		other = nil
	}
	switch n.Verb {
	case wire.Enter:
		if n.Number >= uint64(wire.FirstEncounter) {
			h.Drops[wire.DropForbidden]++
		} else if to := wire.ZoneID(n.Number); to != me.Zone {
			h.ledger.Move(s.id, to)
		}
	case wire.Idle, wire.Active:
		if n.Verb == wire.Idle && !me.Idle {
			h.ledger.Propose(ledger.Idle, s.id)
		} else if n.Verb == wire.Active && me.Idle {
			h.ledger.Propose(ledger.Active, s.id)
		}
	case wire.Invite, wire.Accept, wire.Decline:
		if other != nil {
			h.invitation(s, other, n.Verb)
		}
	case wire.Abdicated:
		if z := h.zones[wire.ZoneID(n.Number)]; z != nil {
			z.abdicated(s)
		}
	case wire.LeaveParty:
		if me.Party != 0 {
			h.ledger.Party(s.id, 0)
		}
	case wire.StartEncounter:
		h.startEncounter(me)
	case wire.EndEncounter:
		for _, m := range slices.Clone(h.ledger.Proposed.Members()) {
			if m.Zone == me.Zone && m.Zone >= wire.FirstEncounter {
				h.ledger.Move(m.ID, m.Home)
			}
		}
	case wire.SetOpen:
		if h.Settings.Moderated && h.moderator() != s.id {
			h.Drops[wire.DropForbidden]++
		} else {
			h.closed = n.Number == 0
			h.save(openEntry(!h.closed))
		}
	case wire.Kick:
		switch target := h.ledger.Proposed.Member(n.Member); {
		case h.moderator() != s.id, target != nil && !me.SeniorTo(target):
			h.Drops[wire.DropForbidden]++
		default:
			h.Kick(now, n.Member, wire.Errorf(wire.ErrKicked, "the moderator of room %q kicked this member: %q", h.Name, n.Text))
		}
	}
}

func (h *Host) moderator() wire.MemberID {
	if !h.Settings.Moderated {
		return 0
	}
	return ledger.Moderator(h.ledger.Announced.Members())
}

func (h *Host) invitation(s, other *seat, verb wire.Verb) {
	state := &h.ledger.Proposed
	party := state.Member(s.id).Party
	together := party != 0 && party == state.Member(other.id).Party
	if verb == wire.Invite {
		if !together {
			s.invited = append(slices.DeleteFunc(s.invited, func(id wire.MemberID) bool { return id == other.id }), other.id)
			s.invited = s.invited[max(len(s.invited)-maxInvited, 0):]
			h.whenSaved(func() { other.note(wire.Note{Verb: wire.Invited, Member: s.id}) })
		}
		return
	}
	if i := slices.Index(other.invited, s.id); i >= 0 {
		h.saveTally(other)
		if other.invited = slices.Delete(other.invited, i, i+1); verb == wire.Accept && !together {
			h.ledger.Party(s.id, other.id)
		}
	}
}

// startEncounter moves a member's party, leader first, but for any who are in an encounter already.
func (h *Host) startEncounter(me *ledger.Member) {
	if me.Zone >= wire.FirstEncounter {
		return
	}
	party, to := ledger.Party(h.ledger.Proposed.Members(), me.Party), h.ledger.FreshEncounter()
	if party == nil {
		party = append(party, me)
	}
	for _, m := range party {
		if m.Zone < wire.FirstEncounter {
			h.ledger.Move(m.ID, to)
		}
	}
}
