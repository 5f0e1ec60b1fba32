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

// storeroom reads the stored stream, and keeps the letters until the game asks.
// While it does not, they back up to the server, which in the end sends a download in their place.
type storeroom struct {
	// Awaiting is for the caller to set while a commit has no answer. Leave then waits for it.
	Awaiting bool

	letters  ring.Queue[Letter]
	cost     int
	download Letter // under way
	partial  bool   // the next download is of one zone
	loaded   wire.Epoch
	// takenStay is that of the last download that the game has taken.
	takenStay wire.Epoch
	// lettersSynced is the last Sync that this stream has answered, and behindSince the one that it must.
	lettersSynced, behindSince uint64
	// missed counts the MsgMissed that the game has yet to take.
	missed int
}

func (m *Member) readStored() {
	l := m.server.Link
	for msg := l.Peek(link.Stored); msg != nil && m.cost < link.MaxQueued && m.err == nil; msg = l.Peek(link.Stored) {
		l.Pop(link.Stored)
		if err := m.readLetter(msg); err != nil {
			m.GiveUp(wire.Errorf(wire.ErrClosed, "the server's objects cannot be read: %v", err))
		}
	}
}

func (m *Member) readLetter(msg []byte) (err error) {
	letter := Letter{Type: msg[0], cost: len(msg) + letterCost}
	switch kind := msg[0]; {
	case kind == wire.MsgPage:
		if m.download.Shelves == nil {
			m.download.Shelves = object.Shelves{}
		}
		if m.download.cost += len(msg); m.download.cost > 2*object.MaxBytes {
			return wire.ErrMalformed
		}
		return m.download.Shelves.ReadPage(msg, m.Schema)
	case kind == wire.MsgLoaded:
		m.loaded = wire.Epoch(wire.Number(msg))
		letter.Shelves, letter.Stay, letter.Whole = m.download.Shelves, m.loaded, !m.partial
		letter.cost += min(m.download.cost, link.MaxQueued/2) // what follows it must still be read
		m.download, m.partial = Letter{}, true
	case kind == wire.MsgMissed:
		m.missLetters()
		return nil
	case kind == wire.MsgSynced:
		m.lettersSynced = wire.Number(msg)
		return nil
	case kind == wire.MsgEdits:
		letter.Number, letter.Edits, err = object.ParseEdits(msg, m.Schema)
	case kind == wire.MsgRewind:
		letter.Rewind, err = object.ParseRewind(msg)
	case kind >= wire.FirstTurnMsg && kind <= wire.LastTurnMsg:
		letter.Msg = msg
	default:
		return nil
	}
	letter.CatchingUp = letter.Type == wire.MsgLoaded || m.lettersSynced < m.behindSince
	m.pushLetter(letter)
	return err
}

func (m *Member) pushLetter(l Letter) {
	m.letters.Push(l)
	m.cost += l.cost
}

// missLetters notes that some will never come, and that a whole download is next.
func (m *Member) missLetters() {
	m.download, m.partial = Letter{}, false
	m.missed++
	m.pushLetter(Letter{Type: wire.MsgMissed})
}

// hasObjects reports whether a stay's objects have come.
func (m *Member) hasObjects(st *stay) bool { return m.loaded == st.epoch || !object.Zoned(m.Schema) }

// lettersReady reports whether the next letter may be taken. The download of a zone waits until the game is there.
func (m *Member) lettersReady() bool {
	if m.letters.Len() == 0 {
		return false
	}
	stay := m.letters.At(0).Stay
	return stay <= m.here.epoch || stay < m.latest().epoch || m.leaving
}

// TakeLetters appends only the letters.
func (m *Member) TakeLetters(n *News) {
	for m.lettersReady() {
		l := m.letters.Pop()
		m.cost -= l.cost
		switch l.Type {
		case wire.MsgLoaded:
			m.takenStay = l.Stay
		case wire.MsgMissed:
			m.missed--
		}
		l.Elsewhere = m.takenStay != m.here.epoch
		n.Letters = append(n.Letters, l)
	}
	if m.server.Link.Peek(link.Stored) != nil {
		m.readStored()
	}
}

// HasLetters reports whether TakeLetters has any.
func (m *Member) HasLetters() bool { return m.joined && m.lettersReady() }

// Missing reports whether the game has yet to hear that letters were missed.
func (m *Member) Missing() bool { return m.missed > 0 }

// SendStored queues a commit or orders, and reports whether there was room. It
// drops them if the game has yet to hear that letters were missed, and so to send them again.
func (m *Member) SendStored(msg []byte) bool {
	if m.missed > 0 {
		return true
	}
	if !m.server.Link.Send(link.Stored, msg) {
		return false
	}
	m.server.Release()
	m.released = true
	return true
}
