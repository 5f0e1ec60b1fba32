package host

import (
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/admit"
	"github.com/warren/warren/internal/core/room/budget"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A Charter is what a room is given when it is created, and keeps.
type Charter struct {
	Schema     *schema.Schema
	Settings   wire.Settings // complete
	Labels     wire.Labels
	Key        admit.Key
	Passphrase admit.Hash
	Created    time.Time     // when its clock read zero
	Keep       time.Duration // as in journal.Batch
}

// Config is what the server says of a room.
type Config struct {
	Name       string
	SeatTime   time.Duration
	ICEServers []string // for the members of a mesh
	Simulate   wire.Conditions
	Limits     Limits
	Drops      wire.Drops      // added to
	Account    *budget.Account // is charged all that the room holds
	Offer      Offer           // for a trusted room
}

// room is what every part of a Host knows: the room's rules, and who is in it.
type room struct {
	Config
	Charter
	shape shape

	ledger ledger.Ledger
	reigns ledger.Reigns
	run    wire.Epoch // since which this host has had the room

	seats      map[wire.MemberID]*seat // whose Joined has been announced
	order      []*seat                 // the same, in order of joining
	graceUntil time.Duration           // after an outage, no silence counts before this

	tap tap
}

// smallRoom is the most members to whom news goes at once. In a larger room
// it waits for the tick, or a rush of joins would cost a packet for every pair.
const smallRoom = 32

func (r *room) small() bool { return len(r.order) <= smallRoom }

func (r *room) allAnnounced() bool { return r.ledger.Announced.Epoch() == r.ledger.Proposed.Epoch() }

// master returns a zone's master, or 0.
func (r *room) master(id wire.ZoneID) wire.MemberID {
	z, _ := r.ledger.Announced.Zone(id)
	return z.Master
}

// moderator returns the player who is the room's moderator, or 0.
func (r *room) moderator() wire.MemberID {
	if !r.Settings.Moderated || r.trusted() {
		return 0
	}
	return ledger.Moderator(r.ledger.Announced.Members())
}

// seatOf returns the seat that a process holds, or nil.
func (r *room) seatOf(holder wire.Holder) *seat {
	for _, s := range r.order {
		if s.member.Holder() == holder {
			return s
		}
	}
	return nil
}

// viewerOf returns a member's viewer, or nil.
func (r *room) viewerOf(id wire.MemberID) *viewer {
	if s := r.seats[id]; s != nil {
		return s.viewer
	}
	return nil
}

// needMemory returns NoMemory unless the server's budget has granted what was asked.
func (r *room) needMemory(granted bool) error {
	if granted {
		return nil
	}
	return NoMemory(r.Name)
}

// refused tells the server that somebody has met a limit.
func (r *room) refused(limit string) {
	if r.Limits.Refused != nil {
		r.Limits.Refused(limit)
	}
}
