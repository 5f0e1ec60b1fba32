package warren

import "github.com/warren/warren/internal/core/proto/wire"

// NewEncounter is for [Room.Move], and stands for a fresh zone that nobody else can enter.
const NewEncounter = ZoneID(wire.NewEncounter)

// IsEncounter reports whether the zone is one that StartEncounter or NewEncounter made.
func (z ZoneID) IsEncounter() bool { return wire.ZoneID(z) >= wire.FirstEncounter }

// Zone is where this member plays. It changes just before OnEnter runs.
func (r *Room) Zone() ZoneID { return ZoneID(r.core.Zone) }

// Enter moves this member, with its Spawner entities, to a zone. It stays in
// the old one until OnEnter runs. Entering the zone that it is in does nothing.
// In a trusted game it is refused, as are StartEncounter and a player's EndEncounter: masters Move members.
func (r *Room) Enter(z ZoneID) error {
	return r.core.Tell(wire.Note{Verb: wire.Enter, Number: uint64(z)})
}

// Move is for the master of this zone, and moves some of its members to another, after the commits that
// this member has made to their objects. With NewEncounter up to 204 go to one fresh zone, as in StartEncounter.
// A trusted master may also name an encounter that is under way.
func (r *Room) Move(z ZoneID, members ...MemberID) error {
	return r.core.Move(wire.ZoneID(z), flatMembers(members))
}

// OnEnter calls f when this member has come to a zone, and in the first Update.
// The zone's entities can be read by then. It is the place to call Place, and to
// move one's own entities: the new zone first sees them as f leaves them.
func (r *Room) OnEnter(f func(z ZoneID)) (remove func()) { return r.onEnter.add(f) }

// Master is the master of this member's zone. The server replaces a master who
// leaves the zone, is Away, or has not called Update for 2 seconds.
// In a trusted game it is never a player, and is 0 between two masters.
func (r *Room) Master() MemberID { return MemberID(r.core.Master) }

// OnMaster calls f when the zone's master changes, and after each OnEnter.
func (r *Room) OnMaster(f func(MemberID)) (remove func()) { return r.onMaster.add(f) }

// StartEncounter moves this member's party, or it alone, to a fresh zone that
// nobody else can enter. The zones that they come from stay occupied meanwhile.
func (r *Room) StartEncounter() error {
	return r.core.Tell(wire.Note{Verb: wire.StartEncounter})
}

// EndEncounter returns everyone in this member's encounter to the zone that each came from.
func (r *Room) EndEncounter() error {
	return r.core.Tell(wire.Note{Verb: wire.EndEncounter})
}
