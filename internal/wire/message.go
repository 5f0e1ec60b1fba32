package wire

import (
	"encoding/binary"

	"github.com/warren/warren/internal/bits"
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
	MsgEvent       = 5
	MsgAwaitSpawns = 6 // a number: read on once the spawns up to that handle are here
	MsgGap         = 7 // events were dropped here
	MsgSynced      = 8 // a number: the answer to MsgSync
)

// These set up direct paths, on the control stream.
const (
	MsgSignal    = 9  // from a member: a number, and then what that attempt to connect has to say
	MsgICEServer = 10 // from the server, before the ledger: the URL of a further STUN or TURN server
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

// An Audience says which members other than its sender an event is for.
type Audience uint8

// The audiences.
const (
	Everyone Audience = iota
	SameZone
	Named
	audiences
)

// An Event is an event on its way.
type Event struct {
	Type     int
	From     MemberID
	Epoch    Epoch  // of the sender's seat
	Zone     ZoneID // where the sender was
	Audience Audience
	To       []MemberID // if Named, in rising order; empty once a hub has chosen the receivers
	Payload  []byte
}

// Marshal returns the message.
func (e *Event) Marshal() []byte {
	w := begin(MsgEvent)
	w.Golomb(uint64(e.Type), 2)
	w.Golomb(uint64(e.From), 2)
	w.Golomb(uint64(e.Epoch), 2)
	w.Golomb(uint64(e.Zone), 0)
	w.Golomb(uint64(e.Audience), 0)
	if e.Audience == Named {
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
		Zone:  ZoneID(Read32(&r, 0)),
	}
	audience := r.Golomb(0)
	if audience >= uint64(audiences) {
		r.Fail(ErrMalformed)
	}
	if e.Audience = Audience(audience); e.Audience == Named {
		last := MemberID(0)
		for n := r.Golomb(0); n > 0 && r.Err() == nil; n-- {
			id := last + MemberID(Read32(&r, 1)) + 1
			if id <= last || len(e.To) == MaxHubSeats {
				r.Fail(ErrMalformed)
			}
			e.To, last = append(e.To, id), id
		}
	}
	e.Payload = r.Rest()
	return e, r.Err()
}
