package member

import (
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
)

// letterCost is added to a message's length, for the memory that holds its letter.
const letterCost = 128

// A Letter is something from the stored stream. Its type says which fields are set.
type Letter struct {
	Type byte
	// For MsgLoaded: the objects of the zone that was entered in epoch Stay, and if Whole, all the others.
	Shelves object.Shelves
	Stay    wire.Epoch
	Whole   bool
	// For MsgLoadedOf: Shelves are this member's own, and Stay is its.
	Of wire.MemberID
	// For MsgEdits. The number is 0 for another member's commit.
	Number uint64
	Edits  []object.Edit
	// For MsgRewind.
	object.Rewind
	// For package turn's types.
	Msg []byte

	// Elsewhere says that what it has of a zone's objects is not of the game's zone.
	Elsewhere  bool
	CatchingUp bool
	cost       int
}

// Letters reads the stored stream, and keeps what it brings until the game asks. While the
// game does not, letters back up to the server, which in the end sends a download in their place.
type Letters struct {
	// Awaited is for the caller to set while a commit has no answer. Leave then waits for it.
	Awaited bool

	seat    *seat
	session *session
	links   *links
	zone    *zone

	queue    ring.Queue[Letter]
	cost     int
	download Letter // under way
	partial  bool   // the next download is of one zone
	// loaded is the stay of the last download that has come, and taken of the last that the game has taken.
	loaded, taken wire.Epoch
	synced        uint64 // the last Sync that this stream has answered
	missed        int    // how many MsgMissed the game has yet to take
}

func (ls *Letters) read() {
	l := ls.links.server.Link
	for msg := l.Peek(link.Stored); msg != nil && ls.cost < link.MaxQueued && ls.session.err == nil; msg = l.Peek(link.Stored) {
		l.Pop(link.Stored)
		if err := ls.parse(msg); err != nil {
			ls.Unreadable(err)
		}
	}
}

// Unreadable ends the room for this member, whose objects can no longer be trusted.
func (ls *Letters) Unreadable(err error) {
	ls.session.giveUp(wire.Errorf(wire.ErrClosed, "the server's objects cannot be read: %v", err))
}

func (ls *Letters) parse(msg []byte) (err error) {
	letter := Letter{Type: msg[0], cost: len(msg) + letterCost}
	switch kind := msg[0]; {
	case kind == wire.MsgPage:
		if ls.download.Shelves == nil {
			ls.download.Shelves = object.Shelves{}
		}
		ls.download.cost += len(msg)
		if ls.download.cost > 2*object.MaxBytes {
			return wire.ErrMalformed
		}
		return ls.download.Shelves.ReadPage(msg, ls.seat.schema)
	case kind == wire.MsgLoaded:
		ls.loaded = wire.Epoch(wire.Number(msg))
		letter.Shelves, letter.Stay, letter.Whole = ls.download.Shelves, ls.loaded, !ls.partial
		letter.cost += min(ls.download.cost, link.MaxQueued/2) // what follows it must still be read
		ls.download, ls.partial = Letter{}, true
	case kind == wire.MsgLoadedOf:
		of, stay := wire.Numbers(msg)
		letter.Shelves, letter.Of, letter.Stay = ls.download.Shelves, wire.MemberID(of), wire.Epoch(stay)
		ls.download = Letter{} // its cost is not counted, since the ledger may be waiting for the next
	case kind == wire.MsgMissed:
		ls.miss()
		return nil
	case kind == wire.MsgSynced:
		ls.synced = wire.Number(msg)
		return nil
	case kind == wire.MsgEdits:
		letter.Number, letter.Edits, err = object.ParseEdits(msg, ls.seat.schema)
		letter.cost += object.Patched(letter.Edits)
	case kind == wire.MsgRewind:
		letter.Rewind, err = object.ParseRewind(msg)
	case kind >= wire.FirstTurnMsg && kind <= wire.LastTurnMsg:
		letter.Msg = msg
	default:
		return nil
	}
	letter.CatchingUp = letter.Type == wire.MsgLoaded || ls.synced < ls.links.server.behindSince
	ls.queue.Push(letter)
	ls.cost += letter.cost
	return err
}

// miss notes that some letters will never come, and that a whole download is next.
func (ls *Letters) miss() {
	ls.download, ls.partial = Letter{}, false
	ls.missed++
	ls.queue.Push(Letter{Type: wire.MsgMissed})
}

// hasObjects reports whether a stay's objects have come.
func (ls *Letters) hasObjects(st *stay) bool {
	return ls.loaded == st.epoch || !object.Uses(ls.seat.schema, schema.PerZone)
}

// Ready reports whether the next letter may be taken. The download of a zone waits until the game is there.
func (ls *Letters) Ready() bool {
	if ls.queue.Len() == 0 {
		return false
	}
	stay := ls.queue.At(0).Stay
	return ls.queue.At(0).Of != 0 || stay <= ls.zone.here.epoch || stay < ls.zone.latest().epoch || ls.seat.leaving
}

// Take appends the letters that are ready, and reads those that were waiting for room.
func (ls *Letters) Take(out []Letter) []Letter {
	for ls.Ready() {
		l := ls.queue.Pop()
		ls.cost -= l.cost
		switch l.Type {
		case wire.MsgLoaded:
			ls.taken = l.Stay
		case wire.MsgMissed:
			ls.missed--
		}
		l.Elsewhere = ls.taken != ls.zone.here.epoch
		out = append(out, l)
	}
	ls.read()
	return out
}

// Missed reports whether the game has yet to hear that some were missed.
func (ls *Letters) Missed() bool { return ls.missed > 0 }

// Send queues a commit or orders, and reports whether there was room. It drops
// them if the game has yet to hear that letters were missed, and so to send them again.
func (ls *Letters) Send(msg []byte) bool {
	if ls.Missed() {
		return true
	}
	fits := ls.links.server.Link.Send(link.Stored, msg)
	if fits {
		ls.links.release()
	}
	return fits
}
