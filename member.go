package warren

import (
	"strconv"

	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A Member is someone with a seat in the room.
type Member struct {
	ID MemberID
	// Seat counts from 0, is below the room's Seats, and stays the same while the member stays.
	Seat int
	Name string
	// Subject is that of its JWT, or one made from its JoinOptions.Guest. It is empty except for a trusted master.
	Subject string
	Zone    ZoneID
	// Away is set while the member is out of reach. Its seat and its entities are kept.
	Away bool
	// Direct is set while the member is reached without the server.
	Direct bool

	token string
}

func (r *Room) member(m *ledger.Member) Member {
	return Member{
		ID: MemberID(m.ID), Seat: m.Seat, Name: m.Name, Subject: m.Subject, Zone: ZoneID(m.Zone),
		Away: m.Away, Direct: r.core.Direct(m.ID), token: string(m.Token),
	}
}

// ReadToken reads the token that the member joined with into t.
func (m Member) ReadToken(t bitpack.Token) error { return bitpack.Unmarshal([]byte(m.token), t) }

// A Presence is what has happened to a member.
type Presence int

// The changes of presence.
const (
	Joined Presence = iota
	Away            // out of reach for 2 seconds
	Back
	Moved // to another zone
	Left
)

// String returns the constant's name.
func (p Presence) String() string {
	if p < Joined || p > Left {
		return "Presence(" + strconv.Itoa(int(p)) + ")"
	}
	return [...]string{"Joined", "Away", "Back", "Moved", "Left"}[p]
}

// Members are in order of joining, this member included. Trusted masters are not among them.
func (r *Room) Members() []Member {
	members := make([]Member, len(r.core.Members()))
	for i, m := range ledger.InOrderOfJoining(r.core.Members()) {
		members[i] = r.member(m)
	}
	return members
}

// OnMember calls f when a member's presence changes, this member's included.
func (r *Room) OnMember(f func(Member, Presence)) (remove func()) { return r.onMember.add(f) }
