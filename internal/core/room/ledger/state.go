// Package ledger holds a room's decisions as a state machine.
//
// The host proposes a record, a store keeps it, and only then is it announced.
// Every member applies the same records in the same order to its own State.
// A record's number is the epoch of whatever authority it grants.
package ledger

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/warren/warren/internal/core/proto/wire"
)

// A Member never changes: a record replaces it, so a pointer to one may be kept and shared.
type Member struct {
	ID    wire.MemberID
	Zone  wire.ZoneID
	Home  wire.ZoneID // where it came from, while Zone is an encounter
	Block uint32      // where its spawned IDs come from
	// Former are the blocks of its earlier holders from which it has inherited entities.
	Former []uint32
	Seat   int        // noSeat for a trusted master
	Since  wire.Epoch // since when it has had its seat
	Epoch  wire.Epoch // since when this holder has been in its zone
	// Party is the epoch in which its party was formed, or 0, and PartySince the one in which it joined that.
	Party, PartySince wire.Epoch

	Away      bool // out of the server's reach
	Idle      bool // its game is not calling Update
	RelayOnly bool
	Name      string
	Token     []byte
	// Subject is in no record. A trusted master is told it apart, and fills it in.
	Subject string
}

// noSeat is the Seat of a trusted master.
const noSeat = wire.MaxHubSeats

// Trusted reports whether the member is no player, but a process of the studio's that is there to be one zone's master.
func (m *Member) Trusted() bool { return m.Seat == noSeat }

// Holder names the process that holds the seat. Each has a block of its own.
func (m *Member) Holder() wire.Holder { return wire.Holder(m.Block + 1) }

// Active reports whether the member can be given duties.
func (m *Member) Active() bool { return !m.Away && !m.Idle }

// SeniorTo reports whether the member has had its seat for longer than another.
// A moderator may kick only its juniors, so one who stands in cannot take the room.
func (m *Member) SeniorTo(other *Member) bool { return m.Since < other.Since }

// An Op is what a record does to a member.
type Op uint8

// The ops.
const (
	Joined Op = iota
	Away
	Back
	Left
	Moved     // to Member.Zone
	Idle      //
	Active    //
	Partied   // with the member Record.With, or if that is 0, with nobody
	Rejoined  // a new holder has its seat
	Restored  // about no member: the room is hosted again
	Entrusted // about no member: from here on, no player is ever a master
	ops
)

// A Record is one decision. Only Joined, Rejoined and Moved use more of Member than its ID.
type Record struct {
	Epoch  wire.Epoch
	Op     Op
	Member Member
	With   wire.MemberID
}

// A State is the outcome of the records so far. The zero State is a new room's.
type State struct {
	epoch   wire.Epoch
	lastID  wire.MemberID
	blocks  uint32    // leased so far
	members []*Member // by ID
	zones   map[wire.ZoneID]Zone
	trusted bool
}

// Trusted reports whether the room's masters are trusted ones. That never ends.
func (s *State) Trusted() bool { return s.trusted }

// Players returns the members who have seats. The slice is good until the next Apply.
func (s *State) Players() []*Member {
	if !s.trusted {
		return s.members
	}
	return slices.DeleteFunc(slices.Clone(s.members), (*Member).Trusted)
}

// Epoch is the number of the last record applied.
func (s *State) Epoch() wire.Epoch { return s.epoch }

// Members are in order of ID. The slice is good until the next Apply.
func (s *State) Members() []*Member { return s.members }

// Member returns a member of the room, or nil.
func (s *State) Member(id wire.MemberID) *Member {
	if i, ok := Find(s.members, id); ok {
		return s.members[i]
	}
	return nil
}

// Knows reports whether an ID has ever been given out.
func (s *State) Knows(id wire.MemberID) bool { return id != 0 && id <= s.lastID }

// NextID is the next newcomer's.
func (s *State) NextID() wire.MemberID { return s.lastID + 1 }

// Find searches members that are in order of ID.
func Find(members []*Member, id wire.MemberID) (index int, ok bool) {
	n := len(members)
	if n == 0 || id > members[n-1].ID {
		return n, false
	}
	// IDs are given out in turn, so only the gaps that leavers have made are left to search.
	from := n - 1 - int(min(uint64(members[n-1].ID-id), uint64(n-1)))
	to := int(min(uint64(id-min(id, members[0].ID))+1, uint64(n)))
	index, ok = slices.BinarySearchFunc(members[from:to], id, func(m *Member, id wire.MemberID) int { return cmp.Compare(m.ID, id) })
	return from + index, ok
}

// Apply takes the next record and returns the member as it leaves it, if it is about one. After an error nothing has changed.
func (s *State) Apply(r Record) (*Member, error) {
	i, present := Find(s.members, r.Member.ID)
	m := r.Member
	switch {
	case r.Epoch != s.epoch+1:
		return nil, fmt.Errorf("ledger record %d follows %d", r.Epoch, s.epoch)
	case r.Op == Entrusted && len(s.members) > 0, r.Op == Joined && m.Trusted() && !s.trusted:
		return nil, fmt.Errorf("ledger record %d mixes trusted masters with players who are masters", r.Epoch)
	case r.Op == Restored, r.Op == Entrusted:
		s.epoch, s.trusted = r.Epoch, s.trusted || r.Op == Entrusted
		return nil, nil
	case (r.Op == Joined || r.Op == Rejoined) && m.Block < s.blocks:
		return nil, fmt.Errorf("ledger record %d leases block %d again", r.Epoch, m.Block)
	case r.Op == Joined && (present || m.ID == 0 || len(s.members) >= wire.MaxMembers):
		return nil, fmt.Errorf("ledger record %d has no seat for member %d", r.Epoch, m.ID)
	case r.Op != Joined && !present, r.Op == Partied && r.With != 0 && (r.With == m.ID || s.Member(r.With) == nil):
		return nil, fmt.Errorf("ledger record %d is about a member who is not in the room", r.Epoch)
	}
	s.epoch = r.Epoch
	if r.Op == Joined {
		m.Since, m.Epoch, s.lastID, s.blocks = r.Epoch, r.Epoch, max(s.lastID, m.ID), m.Block+1
		s.members = slices.Insert(s.members, i, &m)
		s.occupy(&m, 1)
		s.elect(m.Zone)
		return &m, nil
	}

	old := s.members[i]
	m = *old
	s.members[i] = &m
	switch r.Op {
	case Away, Back:
		m.Away = r.Op == Away
	case Idle, Active:
		m.Idle = r.Op == Idle
	case Moved:
		if m.Zone, m.Epoch = r.Member.Zone, r.Epoch; old.Zone < wire.FirstEncounter {
			m.Home = old.Zone
		}
		s.occupy(&m, 1)
		s.occupy(old, -1)
	case Left:
		s.members = slices.Delete(s.members, i, i+1)
		s.occupy(old, -1)
	case Rejoined:
		h := &r.Member
		m.Block, m.Former, m.Name, m.Token, m.RelayOnly, m.Subject = h.Block, h.Former, h.Name, h.Token, h.RelayOnly, h.Subject
		m.Epoch, m.Away, m.Idle, s.blocks = r.Epoch, false, false, h.Block+1
		if z := s.zones[m.Zone]; z.Master == m.ID {
			z.Since = r.Epoch // the last holder's reign ends with it
			s.zones[m.Zone] = z
		}
	case Partied:
		s.joinParty(&m, r.With)
	}
	s.disbandIfAlone(old.Party)
	s.elect(old.Zone)
	s.elect(m.Zone)
	return &m, nil
}

// Allows reports whether a member of its sort may ever ask for something. In a trusted room the masters have the say, and go nowhere.
func Allows(trusted bool, m *Member, verb wire.Verb) bool {
	switch verb {
	case wire.Enter, wire.StartEncounter:
		return !trusted
	case wire.EndEncounter, wire.Move, wire.Kick, wire.Ban, wire.SetOpen:
		return !trusted || m.Trusted()
	case wire.Invite, wire.Accept, wire.Decline, wire.LeaveParty:
		return !m.Trusted()
	case wire.Confine, wire.Tended, wire.Worked:
		return m.Trusted()
	}
	return true
}

// A Verdict says what to do with a write that relies on an epoch.
type Verdict uint8

// The verdicts.
const (
	Current Verdict = iota
	Early           // wait for the ledger to reach its epoch
	Stale           // drop it: that authority has ended
	Forged          // report it: there was no such authority
)

// Leased reports whether a spawned ID is from one of the member's blocks.
func (m *Member) Leased(id wire.EntityID) bool {
	block, spawned := id.Block()
	return spawned && (block == m.Block || slices.Contains(m.Former, block))
}

// Moderator is the longest-standing of members who is not Away, or 0.
func Moderator(members []*Member) wire.MemberID {
	oldest := &Member{Since: math.MaxUint64}
	for _, m := range members {
		if !m.Away && m.Since < oldest.Since {
			oldest = m
		}
	}
	return oldest.ID
}

// InOrderOfJoining returns a sorted copy of members. One who has come back after losing its seat counts from then.
func InOrderOfJoining(members []*Member) []*Member {
	return slices.SortedFunc(slices.Values(members), func(a, b *Member) int { return cmp.Compare(a.Since, b.Since) })
}

// Lessee returns the member whose block a spawned ID is from, or nil.
func (s *State) Lessee(id wire.EntityID) *Member {
	for _, m := range s.members {
		if m.Leased(id) {
			return m
		}
	}
	return nil
}
