package turn

import (
	"fmt"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A message's first byte is its type. A receiver skips types that it does not know.
const (
	// From a member.
	msgFollow   = 64
	msgOrders   = 65 // a batch
	msgPause    = 66 // a flag: pause, or resume
	msgHash     = 67
	msgSnapshot = 68 // the answer to msgAsk
	msgStop     = 69 // send no more
	msgKeep     = 70 // store the sender's orders that are in no turn, as it is about to change zone
	msgEnd      = 71 // end the match for all

	// From the server.
	msgServe   = 80
	msgTurn    = 81
	msgPaused  = 82 // two flags: the match is paused; this answers the receiver's msgPause
	msgAsk     = 83 // a turn, whose snapshot is wanted
	msgGood    = 84 // the majority's snapshot, for the msgDesync that comes next
	msgDesync  = 85
	msgRefused = 86
	msgKept    = 87 // the answer to msgKeep: the number of the first order that it does not cover
	msgEnded   = 88 // the member who has ended the match, whose last turn has been sent
)

const (
	// numberOrder is the Exp-Golomb order of the numbers of turns and orders.
	numberOrder = 8
	// maxNumber is beyond any match, and far from overflowing.
	maxNumber = 1 << 56
)

func begin(kind byte) *bits.Writer {
	w := new(bits.Writer)
	w.Uint(uint64(kind), 8)
	return w
}

// open returns a message's type, and a reader of the rest.
func open(msg []byte) (kind byte, r *bits.Reader) {
	r = new(bits.Reader)
	r.Reset(msg)
	return byte(r.Uint(8)), r
}

// malformed is the error of a reader that was reading what, if it has one.
func malformed(what string, r *bits.Reader) error {
	if r.Err() == nil {
		return nil
	}
	return wire.Errorf(wire.ErrMalformed, "%s cannot be read: %v", what, r.Err())
}

func flagged(kind byte, flags ...bool) []byte {
	w := begin(kind)
	for _, f := range flags {
		w.Bool(f)
	}
	return w.Data()
}

func numbered(kind byte, n uint64) []byte {
	w := begin(kind)
	w.Golomb(n, numberOrder)
	return w.Data()
}

func readNumber(r *bits.Reader) uint64 {
	n := r.Golomb(numberOrder)
	if n > maxNumber {
		r.Fail(fmt.Errorf("the number %d is too high", n))
		return 0
	}
	return n
}

func writeMembers(w *bits.Writer, ids []wire.MemberID) {
	w.Golomb(uint64(len(ids)), 0)
	for _, id := range ids {
		w.Golomb(uint64(id-1), 2)
	}
}

func readMembers(r *bits.Reader) (ids []wire.MemberID) {
	for n := r.Golomb(0); n > 0 && r.Err() == nil; n-- {
		ids = append(ids, readMember(r))
	}
	return ids
}

func readMember(r *bits.Reader) wire.MemberID {
	id := wire.MemberID(wire.Read32(r, 2) + 1)
	if id == 0 {
		r.Fail(bits.ErrOverflow)
	}
	return id
}

// writeSnapshot ends a message with a snapshot, or with none for nil.
func writeSnapshot(w *bits.Writer, snapshot []byte) []byte {
	w.Bool(snapshot != nil)
	w.Align()
	w.Raw(snapshot)
	return w.Data()
}

// readSnapshot returns a copy, which is nil only if none was written.
func readSnapshot(r *bits.Reader) []byte {
	present, data := r.Bool(), r.Rest()
	if len(data) > MaxSnapshot {
		r.Fail(bits.ErrLength)
	}
	if !present || r.Err() != nil {
		return nil
	}
	return append([]byte{}, data...)
}

// A follow asks for a match's turns.
type follow struct {
	request uint64     // is repeated in the answer
	stay    wire.Epoch // in the zone that is meant
	rules   uint64     // by index
	first   uint64     // the earliest of the sender's orders that it has not seen in a turn
	have    uint64     // the last turn that it holds, if there is no snapshot
	// match is the serial of the one that it has been following. With a snapshot it is one that the sender has ended, or 0.
	match uint64
	// snapshot begins the match if there is none. A sender that was following already has none.
	snapshot []byte
}

func (m follow) marshal() []byte {
	w := begin(msgFollow)
	for _, n := range []uint64{m.request, uint64(m.stay), m.rules, m.first, m.have, m.match} {
		w.Golomb(n, numberOrder)
	}
	return writeSnapshot(w, m.snapshot)
}

func readFollow(r *bits.Reader) follow {
	return follow{readNumber(r), wire.Epoch(readNumber(r)), readNumber(r), readNumber(r), readNumber(r), readNumber(r), readSnapshot(r)}
}

// A serve begins a stream of turns. It answers a follow, or replaces the stream that did.
type serve struct {
	request uint64
	match   uint64 // its serial
	after   uint64 // the turn before the stream's first
	head    uint64 // the last turn that has closed
	taken   uint64 // the receiver's orders before this one are in turns up to head
	joined  bool   // so is its arrival
	paused  bool
	repair  bool // the receiver's simulation had gone wrong
	// snapshot is of the turn after which the stream begins, unless the receiver holds that turn.
	snapshot []byte
}

func (m serve) marshal() []byte {
	w := begin(msgServe)
	for _, n := range []uint64{m.request, m.match, m.after, m.head, m.taken} {
		w.Golomb(n, numberOrder)
	}
	w.Bool(m.joined)
	w.Bool(m.paused)
	w.Bool(m.repair)
	return writeSnapshot(w, m.snapshot)
}

func readServe(r *bits.Reader) serve {
	return serve{readNumber(r), readNumber(r), readNumber(r), readNumber(r), readNumber(r), r.Bool(), r.Bool(), r.Bool(), readSnapshot(r)}
}

// A refusal answers a follow with the name of the rules that the zone's match has, or "" if the match that is meant is over.
type refusal struct {
	request uint64
	rules   string
}

func (m refusal) marshal() []byte {
	w := begin(msgRefused)
	w.Golomb(m.request, numberOrder)
	w.String(m.rules)
	return w.Data()
}

func readRefusal(r *bits.Reader) refusal { return refusal{readNumber(r), r.String(wire.MaxName)} }

// A report is a member's hash after a turn.
type report struct {
	// loads counts the snapshots that the member has been served since its follow,
	// which tells a hash from before a repair from one after.
	loads      uint64
	turn, hash uint64
}

func (m report) marshal() []byte {
	w := begin(msgHash)
	w.Golomb(m.loads, 0)
	w.Golomb(m.turn, numberOrder)
	w.Uint(m.hash, 64)
	return w.Data()
}

func readReport(r *bits.Reader) report { return report{r.Golomb(0), readNumber(r), r.Uint(64)} }

// A state is a simulation as it was after a turn.
type state struct {
	turn     uint64
	snapshot []byte // nil if it is not to be had
}

func (s state) marshal(kind byte) []byte {
	w := begin(kind)
	w.Golomb(s.turn, numberOrder)
	return writeSnapshot(w, s.snapshot)
}

func readState(r *bits.Reader) state { return state{readNumber(r), readSnapshot(r)} }

// A Desync says whose simulations differed from the majority's after a turn.
type Desync struct {
	Turn      uint64
	Members   []wire.MemberID
	Good, Bad []byte
}

// marshal leaves out Good, which travels ahead in a message of its own.
func (d Desync) marshal() []byte {
	w := begin(msgDesync)
	w.Golomb(d.Turn, numberOrder)
	writeMembers(w, d.Members)
	return writeSnapshot(w, d.Bad)
}

func readDesync(r *bits.Reader) Desync {
	return Desync{Turn: readNumber(r), Members: readMembers(r), Bad: readSnapshot(r)}
}
