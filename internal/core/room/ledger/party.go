package ledger

import (
	"cmp"
	"slices"

	"github.com/warren/warren/internal/core/proto/wire"
)

// Party returns those of members who are in a party, its leader first: that is
// whoever has been in it longest. It returns nil for party 0.
func Party(members []*Member, party wire.Epoch) (in []*Member) {
	for _, m := range members {
		if party != 0 && m.Party == party {
			in = append(in, m)
		}
	}
	slices.SortFunc(in, func(a, b *Member) int { return cmp.Compare(a.PartySince, b.PartySince) })
	return in
}

// joinParty puts m in another member's party, which is formed if need be, or in none.
func (s *State) joinParty(m *Member, with wire.MemberID) {
	m.Party, m.PartySince = 0, 0
	if with == 0 {
		return
	}
	if s.Member(with).Party == 0 {
		s.setParty(with, s.epoch)
	}
	m.Party, m.PartySince = s.Member(with).Party, s.epoch
}

func (s *State) disbandIfAlone(party wire.Epoch) {
	if party == 0 {
		return
	}
	if in := Party(s.members, party); len(in) == 1 {
		s.setParty(in[0].ID, 0)
	}
}

// setParty makes a member a party's founder, who comes before all who join it, or takes it out.
func (s *State) setParty(id wire.MemberID, party wire.Epoch) {
	i, _ := Find(s.members, id)
	m := *s.members[i]
	m.Party, m.PartySince = party, 0
	s.members[i] = &m
}
