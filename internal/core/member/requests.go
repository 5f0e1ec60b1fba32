package member

import (
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
)

// maxRequests bytes of them are minutes' worth, at the rate at which a server takes them.
const maxRequests = 1 << 20

// ErrRequests says that a request was not taken.
var ErrRequests = wire.Errorf(wire.ErrBacklog, "too many requests are waiting for the server; try again after an Update")

// requests sends the server notes, and keeps what it would lose if it stopped
// now: the lasting requests, and whether the game is calling Update.
type requests struct {
	seat  *seat
	links *links

	lasting   ring.Queue[wire.Note] // until their outcomes are stored
	confirmed uint64                // so many came before those

	moves []wire.Note // that the step under way has asked for

	updatedAt time.Duration
	idle      bool // as the server has been told
}

// send queues a note, which leaves with the next Update.
func (rs *requests) send(n wire.Note) error {
	server := rs.links.server
	if server.Link.Queued(link.Control) > maxRequests+maxYielding || !server.SendControl(rs.seat.id, n.Marshal()) {
		return ErrRequests
	}
	if n.Verb.Lasting() {
		rs.lasting.Push(n)
	}
	rs.links.unpushed = true
	return nil
}

// sendMoves follows a step. The server takes a driven entity along as it has it then, which must be with that step's result.
func (rs *requests) sendMoves() {
	for _, n := range rs.moves {
		if rs.insist(n); n.Verb.Lasting() {
			rs.lasting.Push(n)
		}
		rs.links.unpushed = true
	}
	rs.moves = nil
}

// insist queues a note that must get through, behind this member's spawns.
func (rs *requests) insist(n wire.Note) {
	if msg := n.Marshal(); !rs.links.server.SendControl(rs.seat.id, msg) {
		rs.links.server.Link.Insist(link.Control, msg)
	}
}

// confirm takes the server's count of the lasting requests whose outcomes it has stored.
func (rs *requests) confirm(count uint64) {
	for ; rs.confirmed < count && rs.lasting.Len() > 0; rs.confirmed++ {
		rs.lasting.Pop()
	}
}

// repeatStanding tells a restarted server whether the game is idle, and where the count of requests stands.
func (rs *requests) repeatStanding() {
	rs.setIdle(rs.idle)
	rs.insist(wire.Note{Verb: wire.Counted, Number: rs.confirmed})
}

func (rs *requests) repeatLasting() {
	for i := range rs.lasting.Len() {
		rs.insist(*rs.lasting.At(i))
	}
}

// idleAt is when the server is to be told that the game has stopped calling Update.
func (rs *requests) idleAt() time.Duration {
	if rs.idle || !rs.seat.joined {
		return wire.Forever
	}
	return rs.updatedAt + ownership.Patience
}

func (rs *requests) setIdle(idle bool) {
	verb := wire.Active
	if idle {
		verb = wire.Idle
	}
	rs.idle = idle
	// Heirs go on from the server's copy, so the last writes go first. A game that is loading a zone has made none there.
	if server := rs.links.server; server.Paused() {
		server.Link.Insist(link.Control, wire.Note{Verb: verb}.Marshal())
	} else {
		rs.insist(wire.Note{Verb: verb})
	}
	rs.links.server.Push()
}
