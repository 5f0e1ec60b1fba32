package ledger

import (
	"iter"
	"maps"

	"github.com/warren/warren/internal/core/proto/wire"
)

// A Zone is in the ledger while it is occupied: by a member who is there, or in an encounter that began there.
type Zone struct {
	Epoch  wire.Epoch    // since when
	Master wire.MemberID // 0 if nobody is there who may be it
	Since  wire.Epoch    // since when it has had that master

	occupants int
	// Players is how many of those who keep it occupied have seats.
	Players int
}

// Zone returns a zone, if it is occupied.
func (s *State) Zone(id wire.ZoneID) (Zone, bool) {
	z, ok := s.zones[id]
	return z, ok
}

// Zones yields those that are occupied, in no order.
func (s *State) Zones() iter.Seq2[wire.ZoneID, Zone] { return maps.All(s.zones) }

// occupy counts a member in, or out of, the zones that it keeps occupied.
func (s *State) occupy(m *Member, change int) {
	count := func(id wire.ZoneID) {
		z, ok := s.zones[id]
		if !ok {
			z.Epoch = s.epoch
		}
		if !m.Trusted() {
			z.Players += change
		}
		if z.occupants += change; z.occupants == 0 {
			delete(s.zones, id)
		} else {
			s.zones[id] = z
		}
	}
	if s.zones == nil {
		s.zones = map[wire.ZoneID]Zone{}
	}
	if count(m.Zone); m.Zone >= wire.FirstEncounter && !m.Trusted() {
		count(m.Home)
	}
}

// elect keeps a master who is there and active. Otherwise it takes the active
// member who has been there longest, and failing that, makes do. In a trusted room it passes over the players.
func (s *State) elect(id wire.ZoneID) {
	z, ok := s.zones[id]
	best := s.Member(z.Master)
	if best != nil && best.Zone != id {
		best = nil
	}
	if !ok || best != nil && best.Active() {
		return
	}
	for _, m := range s.members {
		if m.Zone == id && m.Trusted() == s.trusted && (best == nil || m.Active() && (!best.Active() || m.Epoch < best.Epoch)) {
			best = m
		}
	}
	var master wire.MemberID
	if best != nil {
		master = best.ID
	}
	if master != z.Master {
		z.Master, z.Since = master, s.epoch
		s.zones[id] = z
	}
}
