package member

import (
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/ring"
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

// letters reads the stored stream, and keeps what it brings until the game asks. While the
// game does not, letters back up to the server, which in the end sends a download in their place.
type letters struct {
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
	awaited       bool   // a commit has no answer
}

func (ls *letters) read() {
	l := ls.links.server.Link
	for msg := l.Peek(link.Stored); msg != nil && ls.cost < link.MaxQueued && ls.session.err == nil; msg = l.Peek(link.Stored) {
		l.Pop(link.Stored)
		if err := ls.parse(msg); err != nil {
			ls.session.giveUp(wire.Errorf(wire.ErrClosed, "the server's objects cannot be read: %v", err))
		}
	}
}

func (ls *letters) parse(msg []byte) (err error) {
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
	case kind == wire.MsgMissed:
		ls.miss()
		return nil
	case kind == wire.MsgSynced:
		ls.synced = wire.Number(msg)
		return nil
	case kind == wire.MsgEdits:
		letter.Number, letter.Edits, err = object.ParseEdits(msg, ls.seat.schema)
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
func (ls *letters) miss() {
	ls.download, ls.partial = Letter{}, false
	ls.missed++
	ls.queue.Push(Letter{Type: wire.MsgMissed})
}

// hasObjects reports whether a stay's objects have come.
func (ls *letters) hasObjects(st *stay) bool {
	return ls.loaded == st.epoch || !object.Zoned(ls.seat.schema)
}

// ready reports whether the next letter may be taken. The download of a zone waits until the game is there.
func (ls *letters) ready() bool {
	if ls.queue.Len() == 0 {
		return false
	}
	stay := ls.queue.At(0).Stay
	return stay <= ls.zone.here.epoch || stay < ls.zone.latest().epoch || ls.seat.leaving
}

// take appends the letters that are ready, and reads those that were waiting for room.
func (ls *letters) take(out []Letter) []Letter {
	for ls.ready() {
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

// TakeLetters is TakeNews for the letters alone.
func (m *Member) TakeLetters(n *News) { n.Letters = m.letters.take(n.Letters) }

// HasLetters reports whether TakeLetters has any, once Joined.
func (m *Member) HasLetters() bool { return m.letters.ready() }

// AwaitLetters says whether a commit has no answer, which Leave then waits for.
func (m *Member) AwaitLetters(awaited bool) { m.letters.awaited = awaited }

// MissedLetters reports whether the game has yet to hear that some were missed.
func (m *Member) MissedLetters() bool { return m.letters.missed > 0 }

// SendStored queues a commit or orders, and reports whether there was room. It
// drops them if the game has yet to hear that letters were missed, and so to send them again.
func (m *Member) SendStored(msg []byte) bool {
	if m.MissedLetters() {
		return true
	}
	fits := m.links.server.Link.Send(link.Stored, msg)
	if fits {
		m.links.release()
	}
	return fits
}
