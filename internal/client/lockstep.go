package client

import (
	"math/rand/v2"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// A Lockstep plays a room's matches. It is called inside Update, without the lock, but for Keep, Flush and Busy.
// Leave also calls Receive and Restart while a move waits.
type Lockstep interface {
	// Receive takes one of package turn's messages.
	Receive(msg []byte)
	// Restart says that messages either way may have been lost here.
	Restart()
	// Entered comes before the game is told of a new zone.
	Entered()
	// Run comes after entities and before events, with the room's time.
	Run(now time.Duration)
	// Keep comes before a move. It returns nil if no order could be lost by that,
	// and otherwise a function that reports when none of those issued so far can.
	Keep() (kept func() bool)
	// Flush comes before the member leaves.
	Flush()
	// End says that the room is over.
	End(err error)
	// Busy reports whether it has orders under way, or is catching up.
	Busy() bool
}

// StayEpoch is the epoch since which the game has been in its zone.
func (r *Room) StayEpoch() wire.Epoch { return r.Epoch }

// UnitCountBits are the low bits of a unit's ID. The rest are its source: 0 is the
// simulation, and each process that ever holds a seat in the room is another.
const UnitCountBits = 38

// UnitID returns the nth ID that this process gives to a unit.
//
// Every room has the same sources, and a saved simulation may bring any room's IDs in bits that
// only the game can read. So the count starts at random, in the lower half of its range.
// The upper half lasts four years at a thousand units a second.
func (r *Room) UnitID(n uint64) uint64 {
	start := rand.NewPCG(r.pump.env.Seed, 1).Uint64() % (1 << (UnitCountBits - 1))
	return uint64(r.Self.Block+1)<<UnitCountBits | (start + n)
}

// SetCatchingUp sets what CatchingUp tells the handlers that a Lockstep calls.
func (r *Room) SetCatchingUp(catchingUp bool) { r.agenda.catchingUp = catchingUp }

// SendTurns queues one of package turn's messages, which leaves at the end of this Update or with the next.
func (r *Room) SendTurns(msg []byte) error {
	_, err := r.pump.lockAndCheck()
	defer r.pump.unlock()
	if err == nil && !r.pump.member.Letters.Send(msg) {
		return wire.Errorf(wire.ErrBacklog, "the limit of 16 MiB of orders and commits is waiting for the server already; try again after an Update")
	}
	return err
}
