package ledger

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// reignGrace is how long after a master has been replaced its events
// still count: they were sent before it could know, and may have been held up.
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
		rs.remember(s, old)
	}
}

// Compare remembers the masters of one state that a later one has replaced.
func (rs *Reigns) Compare(now time.Duration, old, s *State) {
	for _, m := range old.members {
		if z := old.zones[m.Zone]; z.Master == m.ID {
			rs.remember(s, reign{m.Zone, z, now})
		}
	}
}

func (rs *Reigns) remember(s *State, old reign) {
	if old.Master != 0 && s.zones[old.zone].Since != old.Since {
		rs.past = append(rs.past, old)
	}
}

// Marshal returns a MsgReigns, which tells a newcomer of the masters that were replaced before it came, or nil if there are none.
func (rs *Reigns) Marshal(now time.Duration) []byte {
	if len(rs.past) == 0 {
		return nil
	}
	w := wire.Begin(wire.MsgReigns)
	for _, r := range rs.past {
		w.Bool(true)
		for _, n := range [...]uint64{uint64(r.zone), uint64(r.Epoch), uint64(r.Master), uint64(r.Since), uint64((now - r.ended).Milliseconds())} {
			w.Golomb(n, 4)
		}
	}
	w.Bool(false)
	return w.Data()
}

// Parse takes in a MsgReigns.
func (rs *Reigns) Parse(now time.Duration, msg []byte) error {
	r := wire.Open(msg, wire.MsgReigns)
	for r.Bool() {
		id := wire.ZoneID(wire.Read32(r, 4))
		z := Zone{Epoch: wire.Epoch(r.Golomb(4)), Master: wire.MemberID(wire.Read32(r, 4)), Since: wire.Epoch(r.Golomb(4))}
		rs.past = append(rs.past, reign{id, z, now - time.Duration(wire.Read32(r, 4))*time.Millisecond})
	}
	return r.Err()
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
