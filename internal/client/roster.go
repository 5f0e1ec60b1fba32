package client

import (
	"slices"

	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A roster is the room's members as the game knows them. Each changes just before the game is told.
type roster struct {
	me      wire.MemberID
	members []*ledger.Member // in order of ID
	direct  []wire.MemberID  // reached without the server, at the last Update
}

func (ro *roster) find(id wire.MemberID) *ledger.Member {
	if i, ok := ledger.Find(ro.members, id); ok {
		return ro.members[i]
	}
	return nil
}

func (ro *roster) isIn(id wire.MemberID, zone wire.ZoneID) bool {
	m := ro.find(id)
	return m != nil && m.Zone == zone
}

// apply may be repeated, as it is for the members that Join found.
func (ro *roster) apply(n member.Notice) {
	switch i, ok := ledger.Find(ro.members, n.Member.ID); {
	case ok && n.Op == ledger.Left:
		ro.members = slices.Delete(ro.members, i, i+1)
	case ok:
		ro.members[i] = n.Member
	case n.Op != ledger.Left:
		ro.members = slices.Insert(ro.members, i, n.Member)
	}
}

// recount adds to the news the notices that turn the roster into the ledger's members.
// This member's own entry stays in the zone where the game is.
func (ro *roster) recount(news *member.News, l *ledger.State, stay member.Stay) {
	note := func(m *ledger.Member, op ledger.Op) {
		news.Notices = append(news.Notices, member.Notice{Member: m, Op: op, CatchingUp: true})
	}
	for _, was := range ro.members {
		if is := l.Member(was.ID); is == nil || is.Since != was.Since {
			note(was, ledger.Left)
		}
	}
	for _, is := range ledger.InOrderOfJoining(l.Players()) {
		switch was := ro.find(is.ID); {
		case was == nil && is.ID == ro.me: // its party may have moved it while it was joining
			here := *is
			here.Zone, here.Epoch = stay.Zone, stay.Epoch
			note(&here, ledger.Joined)
		case was == nil || is.Since != was.Since:
			note(is, ledger.Joined)
		case is.Away && !was.Away:
			note(is, ledger.Away)
		case was.Away && !is.Away:
			note(is, ledger.Back)
		case is.ID == ro.me && is.Zone != was.Zone && !news.Entered:
			stays := *is // the game is told of its move when it has the new zone
			stays.Zone = was.Zone
			note(&stays, ledger.Partied)
		case is.Zone != was.Zone:
			note(is, ledger.Moved)
		case is != was:
			note(is, ledger.Partied) // which only updates it
		}
	}
}

func (ro *roster) partyOf(id wire.MemberID) (ids []wire.MemberID) {
	if one := ro.find(id); one != nil {
		for _, m := range ledger.Party(ro.members, one.Party) {
			ids = append(ids, m.ID)
		}
	}
	if len(ids) < 2 {
		return nil // halfway through the announcements of its forming or ending
	}
	return ids
}

// Members are in order of ID. The slice is good until the next Update.
func (r *Room) Members() []*ledger.Member { return r.roster.members }

// Member returns a member as the game knows it, or nil.
func (r *Room) Member(id wire.MemberID) *ledger.Member { return r.roster.find(id) }

// Party is this member's.
func (r *Room) Party() []wire.MemberID { return r.PartyOf(r.roster.me) }

// PartyOf is a member's party, its leader first, or nil.
func (r *Room) PartyOf(id wire.MemberID) []wire.MemberID { return r.roster.partyOf(id) }

// Direct reports whether a member was reached without the server, at the last Update.
func (r *Room) Direct(id wire.MemberID) bool { return slices.Contains(r.roster.direct, id) }

// Moderator is 0 unless the room is moderated by a player.
func (r *Room) Moderator() wire.MemberID {
	if !r.Settings.Moderated || r.trusted {
		return 0
	}
	return ledger.Moderator(r.roster.members)
}
