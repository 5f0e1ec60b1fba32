// Package ledger holds a room's decisions as a state machine.
//
// The host proposes a record, a store keeps it, and only then is it announced.
// Every member applies the same records in the same order to its own State.
// A record's number is the epoch of whatever authority it grants.
package ledger

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warren/warren/internal/wire"
)

// A Member never changes: a record replaces it, so a pointer to one may be kept and shared.
type Member struct {
	ID    wire.MemberID
	Seat  int
	Zone  wire.ZoneID
	Epoch wire.Epoch // since when it has held its seat
	Block uint32     // where its spawned IDs come from
	Away  bool
	Name  string
	Token []byte
}

// An Op is what a record does to a member.
type Op uint8

// The ops.
const (
	Joined Op = iota
	Away
	Back
	Left
	ops
)

// A Record is one decision. Only Joined uses more of Member than its ID.
type Record struct {
	Epoch  wire.Epoch
	Op     Op
	Member Member
}

// A State is the outcome of the records so far. The zero State is a new room's.
type State struct {
	epoch   wire.Epoch
	lastID  wire.MemberID
	members []*Member // by ID, which is the order of joining
}

// Epoch is the number of the last record applied.
func (s *State) Epoch() wire.Epoch { return s.epoch }

// Members are in order of joining. The slice is good until the next Apply.
func (s *State) Members() []*Member { return s.members }

// Member returns a member of the room, or nil.
func (s *State) Member(id wire.MemberID) *Member {
	if i, ok := Find(s.members, id); ok {
		return s.members[i]
	}
	return nil
}

// Find searches members that are in order of joining.
func Find(members []*Member, id wire.MemberID) (index int, ok bool) {
	return slices.BinarySearchFunc(members, id, func(m *Member, id wire.MemberID) int { return cmp.Compare(m.ID, id) })
}

// Apply takes the next record and returns the member as it leaves it. After an error nothing has changed.
func (s *State) Apply(r Record) (*Member, error) {
	i, present := Find(s.members, r.Member.ID)
	m := r.Member
	switch {
	case r.Epoch != s.epoch+1:
		return nil, fmt.Errorf("ledger record %d follows %d", r.Epoch, s.epoch)
	case r.Op == Joined && (m.ID <= s.lastID || len(s.members) >= wire.MaxHubSeats):
		return nil, fmt.Errorf("ledger record %d has no seat for member %d", r.Epoch, m.ID)
	case r.Op == Joined:
		m.Epoch, s.lastID = r.Epoch, m.ID
		s.members = append(s.members, &m)
	case !present:
		return nil, fmt.Errorf("ledger record %d is about member %d, who is not in the room", r.Epoch, m.ID)
	case r.Op == Left:
		m = *s.members[i]
		s.members = slices.Delete(s.members, i, i+1)
	default:
		m = *s.members[i]
		m.Away = r.Op == Away
		s.members[i] = &m
	}
	s.epoch = r.Epoch
	return &m, nil
}

// A Verdict says what to do with a write that relies on an epoch.
type Verdict uint8

// The verdicts.
const (
	Current Verdict = iota
	Early           // wait for the ledger to reach its epoch
	Stale           // drop it: that authority has ended
)

// Judge rules on a write by a member that relies on an epoch.
func (s *State) Judge(id wire.MemberID, epoch wire.Epoch) Verdict {
	if epoch > s.epoch {
		return Early
	}
	if m := s.Member(id); m == nil || epoch < m.Epoch {
		return Stale
	}
	return Current
}

// MaySpawn reports whether an entity with this owner, zone and ID is the member's to spawn.
func (m *Member) MaySpawn(owner wire.MemberID, zone wire.ZoneID, id wire.EntityID) bool {
	block, spawned := id.Block()
	return owner == m.ID && zone == m.Zone && spawned && block == m.Block
}

// MaySend reports whether an event describes the member as the ledger does.
func (m *Member) MaySend(e *wire.Event) bool {
	return e.From == m.ID && e.Epoch == m.Epoch && e.Zone == m.Zone
}
