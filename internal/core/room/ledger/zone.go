package ledger

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// A Zone is in the ledger while it is occupied: by a member who is there, or in an encounter that began there.
type Zone struct {
	Epoch  wire.Epoch    // since when
	Master wire.MemberID // 0 if nobody is there
	Since  wire.Epoch    // since when it has had that master

	occupants int
}

// Zone returns a zone, if it is occupied.
func (s *State) Zone(id wire.ZoneID) (Zone, bool) {
	z, ok := s.zones[id]
	return z, ok
}

// occupy counts a member in, or out of, the zones that it keeps occupied.
func (s *State) occupy(m *Member, change int) {
	count := func(id wire.ZoneID) {
		z, ok := s.zones[id]
		if !ok {
			z.Epoch = s.epoch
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
	if count(m.Zone); m.Zone >= wire.FirstEncounter {
		count(m.Home)
	}
}

// elect keeps a master who is there and active. Otherwise it takes the active
// member who has been there longest, and failing that, makes do.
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
		if m.Zone == id && (best == nil || m.Active() && (!best.Active() || m.Epoch < best.Epoch)) {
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

// reignGrace is how long after a master has been replaced its writes and events
// still count: they were made before it could know, and may have been held up.
const reignGrace = 30 * time.Second

// Reigns remembers the masters that have just been replaced.
type Reigns struct{ past []reign }

type reign struct {
	zone wire.ZoneID
	Zone
	ended time.Duration
}

// Watch calls apply, which applies a record to s, and remembers the masters that it replaces.
func (rs *Reigns) Watch(now time.Duration, s *State, r Record, apply func()) {
	from, to := r.Member.Zone, r.Member.Zone
	if m := s.Member(r.Member.ID); m != nil {
		from = m.Zone
	}
	before := [...]reign{{from, s.zones[from], now}, {to, s.zones[to], now}}
	apply()
	rs.past = slices.DeleteFunc(rs.past, func(r reign) bool { return now-r.ended > reignGrace })
	for _, old := range before {
		if old.Master != 0 && s.zones[old.zone].Since != old.Since {
			rs.past = append(rs.past, old)
		}
	}
}

// Judge rules on something that a member did as the master that a zone got in an epoch.
func (rs *Reigns) Judge(now time.Duration, s *State, id wire.ZoneID, member wire.MemberID, since wire.Epoch) Verdict {
	z, occupied := s.zones[id]
	switch {
	case since > s.epoch:
		return Early
	case occupied && since == z.Since && member == z.Master:
		return Current
	case occupied && since >= z.Since:
		return Forged
	}
	for _, r := range rs.past {
		if occupied && r.Epoch == z.Epoch && r.zone == id && r.Since == since && now-r.ended <= reignGrace {
			if r.Master != member {
				return Forged
			}
			return Current
		}
	}
	return Stale
}
