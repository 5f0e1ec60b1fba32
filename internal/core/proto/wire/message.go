package wire

import (
	"encoding/binary"
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
)

// A message travels on one of a link's streams. Its first byte is its type,
// and a receiver skips types that it does not know.
const (
	// On the control stream.
	MsgLedger      = 1 // the whole ledger, for a joiner
	MsgRecord      = 2 // the ledger's next record
	MsgSync        = 3 // a number: send MsgSynced with it once I am up to date
	MsgAwaitEvents = 4 // a number: read on once so many messages of the event stream are here

	// On the event stream.
	MsgEvent        = 5
	MsgAwaitChanges = 6 // a number: read on once so many of replication's changes are here
	MsgGap          = 7 // events were dropped here
	MsgSynced       = 8 // a number: the answer to MsgSync
)

// These set up direct paths, on the control stream.
const (
	MsgSignal    = 9  // from a member: a number, and then what that attempt to connect has to say
	MsgICEServer = 10 // from the server, before the ledger: the URL of a further STUN or TURN server
)

// These move members between zones, and entities between owners.
const (
	// On the control stream, where MsgAwaitChanges may also be.
	MsgNote    = 12 // a request from a member, or a word from the server
	MsgRulings = 13 // from the server, of package ownership
	MsgClaims  = 14 // to the server, of the same
	MsgReigns  = 15 // from the server of a mesh, after the ledger: the masters that have just been replaced

	// On the event stream.
	MsgServed       = 16 // a number: the receiver holds all of the zone that it entered in that epoch
	MsgAwaitControl = 17 // a number: read on once so many messages of the control stream have been read
	MsgRouted       = 19 // a number, from a peer: that command is on its way through the server
)

// These let members in, and bring them back after the server has restarted.
const (
	MsgKnock     = 18 // on the control stream, to the moderator
	MsgRecovered = 20 // on the event stream: the server has sent all that it will of the entities from before
)

// These are on the stored stream, where MsgSynced may also be. The server sends nothing there before it is on disk.
const (
	MsgCommit = 21 // to the server
	MsgEdits  = 22 // what a commit has changed
	MsgRewind = 23 // commits that have not been applied must be made again
	MsgPage   = 24 // objects for the download under way
	MsgLoaded = 25 // the download is whole
	MsgMissed = 26 // messages were dropped here, and a whole download follows

	MsgLoadedOf = 27 // to a trusted master, two numbers: the download is whole, and of the own objects of that member, in its stay since that epoch
	// MsgAwaitStored is on the other streams, a number: read on once so many messages of this one are here.
	MsgAwaitStored = 28
	// Package turn has the types from FirstTurnMsg to LastTurnMsg.
	FirstTurnMsg = 64
	LastTurnMsg  = 95
)

// These are package drive's. Each is a link's brief, and a report may also be on the event stream.
const (
	MsgInputs = 29 // from a driver to its entity's owner
	MsgReport = 30 // the answer
)

// MaxSignal holds a session description with dozens of candidates.
const MaxSignal = 8 << 10

// Numbered returns a message that is a type and one number.
func Numbered(kind byte, n uint64) []byte { return binary.AppendUvarint([]byte{kind}, n) }

// Number returns the number in a message made by Numbered, or zero if there is none.
func Number(msg []byte) uint64 {
	n, _ := binary.Uvarint(body(msg))
	return n
}

// Numbers returns the two numbers of a message that has been given a second.
func Numbers(msg []byte) (first, second uint64) {
	first, n := binary.Uvarint(msg[1:])
	second, _ = binary.Uvarint(msg[1+max(n, 0):])
	return first, second
}

// An Audience says which members other than its sender an event is for.
type Audience uint8

// The audiences.
const (
	Everyone Audience = iota
	SameZone
	Named
	Owner      // a command, for whoever owns an entity
	Returned   // to its sender, the number of a command that found the wrong owner
	ownerAgain // on the wire, Owner with Again set
	audiences
	numbered = audiences // on the wire, before the audience of a request or its answer
)

// MaxMillis is later than any room will last, and still far from overflowing a Duration.
const MaxMillis = 1 << 42

// An Event is an event on its way.
type Event struct {
	Type     int
	From     MemberID
	Epoch    Epoch  // that the receiver must know first
	Reign    Epoch  // for MasterOnly, since when the sender has been master
	Zone     ZoneID // where the sender was, or a command's entity
	Audience Audience
	At       time.Duration // if it is Timed, its sender's moment in whole milliseconds
	To       []MemberID    // if Named, in rising order; empty once a hub has chosen the receivers
	Command
	Request
	Payload []byte
}

// A Request is the part of an event that ties a question to its answer.
type Request struct {
	// Asked is a number that only the asker and its receiver know. It is 0 for any other event.
	Asked uint64
	// Refused is set for an answer that has a Reason in place of its payload.
	Refused bool
	Reason  string
}

// A Command is the part of an event that lets it follow an entity.
type Command struct {
	Entity EntityID
	Term   Term // the last that its router knew
	// Number counts the sender's reliable commands from 1, and After is that of the one
	// before to the same entity, or 0. InOrder says that it was recent, and should be waited for.
	Number, After uint64
	InOrder       bool
	// Again says that it may have run already. Only then does Sent travel: the
	// room's time, in milliseconds, at which it was first sent.
	Again bool
	Sent  uint64
}

// Marshal returns the message.
func (e *Event) Marshal() []byte {
	w := Begin(MsgEvent)
	w.Golomb(uint64(e.Type), 2)
	w.Golomb(uint64(e.From), 2)
	w.Golomb(uint64(e.Epoch), 2)
	w.Golomb(uint64(e.Reign), 0)
	w.Golomb(uint64(e.Zone), 0)
	if w.Bool(e.At != 0); e.At != 0 {
		w.Golomb(uint64(e.At.Milliseconds()), 16)
	}
	if e.Asked != 0 {
		w.Golomb(uint64(numbered), 0)
		w.Uint(e.Asked, 64)
		if w.Bool(e.Refused); e.Refused {
			w.String(e.Reason)
		}
	}
	if e.Audience == Owner && e.Again {
		w.Golomb(uint64(ownerAgain), 0)
		w.Golomb(e.Sent, 16)
	} else {
		w.Golomb(uint64(e.Audience), 0)
	}
	if e.Audience >= Owner {
		w.Golomb(uint64(e.Entity), 16)
		w.Golomb(uint64(e.Term.Epoch), 2)
		w.Golomb(uint64(e.Term.Handovers), 0)
		w.Golomb(e.Number, 4)
		w.Golomb(e.Number-e.After, 0)
		w.Bool(e.InOrder)
	}
	if e.Audience == Named || e.Audience == Returned {
		w.Golomb(uint64(len(e.To)), 0)
		last := MemberID(0)
		for _, id := range e.To {
			w.Golomb(uint64(id-last-1), 1)
			last = id
		}
	}
	w.Align()
	w.Raw(e.Payload)
	return w.Data()
}

// ParseEvent reads an Event, whose Payload is then part of msg.
func ParseEvent(msg []byte) (Event, error) {
	var r bits.Reader
	r.Reset(msg)
	if r.Uint(8) != MsgEvent {
		r.Fail(ErrMalformed)
	}
	e := Event{
		Type:  int(Read32(&r, 2) & (1<<31 - 1)),
		From:  MemberID(Read32(&r, 2)),
		Epoch: Epoch(r.Golomb(2)),
		Reign: Epoch(r.Golomb(0)),
		Zone:  ZoneID(Read32(&r, 0)),
	}
	if r.Bool() {
		e.At = time.Duration(min(r.Golomb(16), MaxMillis)) * time.Millisecond
	}
	audience := r.Golomb(0)
	if audience == uint64(numbered) {
		if e.Asked, e.Refused = r.Uint(64), r.Bool(); e.Refused {
			e.Reason = r.String(MaxReason)
		}
		audience = r.Golomb(0)
	}
	if audience >= uint64(audiences) {
		r.Fail(ErrMalformed)
	}
	if e.Audience = Audience(audience); e.Audience == ownerAgain {
		e.Audience, e.Again, e.Sent = Owner, true, r.Golomb(16)
	}
	if e.Audience >= Owner {
		e.Entity = EntityID(r.Golomb(16))
		e.Term = Term{Epoch(r.Golomb(2)), Read32(&r, 0)}
		e.Number = r.Golomb(4)
		e.After = e.Number - min(r.Golomb(0), e.Number)
		e.InOrder = r.Bool()
	}
	if e.Audience == Named || e.Audience == Returned {
		last := MemberID(0)
		for n := r.Golomb(0); n > 0 && r.Err() == nil; n-- {
			id := last + MemberID(Read32(&r, 1)) + 1
			if id <= last || len(e.To) == MaxMembers {
				r.Fail(ErrMalformed)
			}
			e.To, last = append(e.To, id), id
		}
	}
	e.Payload = r.Rest()
	return e, r.Err()
}
