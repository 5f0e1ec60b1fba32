package object

import (
	"errors"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Every is the index of an edit that clears all the objects of its type.
const Every = -1

// A Key names an object, as seen from a standpoint.
type Key struct {
	Type  *schema.Object
	Index int
	// Of is the member whose own object it is, if that is not the standpoint's. Only a trusted master names one.
	Of wire.MemberID
}

// An Edit gives an object a value.
type Edit struct {
	Key
	Value Value
	// Patch, if set, travels in place of Value.
	Patch string
}

// A Read is a value that a commit relied on.
type Read struct {
	Key
	Digest Digest
}

// A Commit asks for edits. A member sends many without waiting, each built on those before.
type Commit struct {
	// Round is that of the last Rewind that its sender had seen. Number counts the sender's commits that apply, from 1.
	Round, Number uint64
	// Stay is the epoch since which its sender had been in the zone, and Reign since which it had been master, if it needs to be.
	Stay, Reign wire.Epoch
	Reads       []Read
	Edits       []Edit
}

// Marshal returns the message.
func (c *Commit) Marshal() []byte {
	w := wire.Begin(wire.MsgCommit)
	for _, n := range [...]uint64{c.Round, c.Number, uint64(c.Stay), uint64(c.Reign)} {
		w.Golomb(n, 2)
	}
	var last Key
	for _, r := range c.Reads {
		w.Bool(true)
		r.write(w, &last)
		w.String(string(r.Digest))
	}
	w.Bool(false)
	writeEdits(w, c.Edits, sent)
	return w.Data()
}

// ParseCommit reads a MsgCommit. If that is large, it tells afford how much memory the commit
// will hold until it has been applied, and gives up at an error with the commit's numbers alone.
func ParseCommit(msg []byte, s *schema.Schema, afford func(bytes int) error) (Commit, error) {
	r := wire.Open(msg, wire.MsgCommit)
	if len(msg) > MaxMessage {
		r.Fail(wire.ErrMalformed)
	}
	c := Commit{Round: r.Golomb(2), Number: r.Golomb(2), Stay: wire.Epoch(r.Golomb(2)), Reign: wire.Epoch(r.Golomb(2))}
	// A value is copied into the table, the journal and the messages to members. A key of a few bits costs far more.
	const copies, keyMemory, step = 4, 160, 64 << 10
	memory, afforded := copies*len(msg), step
	countKey := func() {
		if memory += keyMemory; memory > afforded {
			afforded = memory + step
			r.Fail(afford(afforded))
		}
	}
	for k := (Key{}); r.Bool(); {
		countKey()
		if k.read(r, s); k.Index == Every || len(c.Reads) == MaxCount {
			r.Fail(wire.ErrMalformed)
		}
		c.Reads = append(c.Reads, Read{k, Digest(r.String(digestSize))})
	}
	c.Edits = readEdits(r, s, sent, countKey)
	if patched := Patched(c.Edits); patched > MaxMessage {
		r.Fail(wire.ErrMalformed)
	} else if memory += copies * patched; memory > afforded {
		r.Fail(afford(memory))
	}
	return c, r.Err()
}

// MaxMessage is the size of the largest MsgCommit: MaxCommit, and room for keys, lengths and digests.
const MaxMessage = 3 * MaxCommit

// ofMember in place of a type's index says that a member comes first.
const ofMember = schema.MaxTypes

// write names a key by how it differs from the last.
func (k Key) write(w *bits.Writer, last *Key) {
	if w.Bool(k.Type != last.Type || k.Of != last.Of); k.Type != last.Type || k.Of != last.Of {
		if k.Of != 0 {
			w.Golomb(ofMember, 2)
			w.Golomb(uint64(k.Of), 2)
		}
		w.Golomb(uint64(k.Type.Index), 2)
	}
	w.Signed(int64(k.Index)-int64(last.Index), 2)
	*last = k
}

// read replaces the last key with the next.
func (k *Key) read(r *bits.Reader, s *schema.Schema) {
	if r.Bool() {
		ahead := *r
		if k.Of = 0; ahead.Golomb(2) == ofMember {
			*r = ahead
			k.Of = wire.MemberID(wire.Read32(r, 2))
		}
		k.Type = readType(r, s)
	}
	index := int64(k.Index) + r.Signed(2)
	if k.Index = int(index); k.Type == nil || index < Every || index > MaxIndex || k.Of != 0 && !k.Type.Reach.Personal() {
		r.Fail(wire.ErrMalformed)
	}
}

func readType(r *bits.Reader, s *schema.Schema) *schema.Object {
	i := r.Golomb(2)
	if i >= uint64(len(s.Objects)) {
		r.Fail(wire.ErrMalformed)
		return nil
	}
	return s.Objects[i]
}

// A use is how edits are written. Only those that are sent may have patches.
type use bool

const stored, sent use = false, true

// WriteEdits writes a list of edits, as they are stored.
func WriteEdits(w *bits.Writer, edits []Edit) { writeEdits(w, edits, stored) }

func writeEdits(w *bits.Writer, edits []Edit, f use) {
	var last Key
	for _, e := range edits {
		w.Bool(true)
		e.write(w, &last)
		set := e.Value != "" || e.Patch != ""
		if w.Bool(set); set && f == sent {
			w.Bool(e.Patch != "")
		}
		if e.Patch != "" && f == sent {
			w.String(e.Patch)
		} else if set {
			e.Value.write(w)
		}
	}
	w.Bool(false)
}

// ReadEdits reads and checks what WriteEdits wrote.
func ReadEdits(r *bits.Reader, s *schema.Schema) []Edit { return readEdits(r, s, stored, func() {}) }

func readEdits(r *bits.Reader, s *schema.Schema, f use, countKey func()) (edits []Edit) {
	var scratch schema.Part
	for k := (Key{}); r.Bool(); {
		countKey()
		k.read(r, s)
		e := Edit{Key: k}
		set := r.Bool()
		if set && f == sent && r.Bool() {
			e.Patch = r.String(MaxMessage)
		} else if set {
			e.Value = readValue(r, k.Type, &scratch)
		}
		if e.Index == Every && set || len(edits) == MaxCount {
			r.Fail(wire.ErrMalformed)
		}
		edits = append(edits, e)
	}
	return edits
}

// MarshalEdits returns the message that tells a member of a commit. The number is 0 unless it is that member's own.
func MarshalEdits(number uint64, edits []Edit) []byte {
	w := wire.Begin(wire.MsgEdits)
	w.Golomb(number, 0)
	writeEdits(w, edits, sent)
	return w.Data()
}

// ParseEdits reads a MsgEdits.
func ParseEdits(msg []byte, s *schema.Schema) (number uint64, edits []Edit, err error) {
	r := wire.Open(msg, wire.MsgEdits)
	number, edits = r.Golomb(0), readEdits(r, s, sent, func() {})
	return number, edits, r.Err()
}

// A Rewind tells a member that its commits up to Applied have been, and that the
// server ignores the rest of what it has sent. It starts a new round.
type Rewind struct {
	Round, Applied uint64
	// Refusal, if set, ends the next commit. Otherwise that is to be made again.
	Refusal error
}

// Saveless is a Refusal that holds for every commit to a member's PerPlayer objects, until those are next sent.
// A trusted master then fails such commits by itself, since each rewind holds up all its others.
type Saveless struct {
	Member wire.MemberID
	Cause  error
}

func (s Saveless) Error() string { return s.Cause.Error() }
func (s Saveless) Unwrap() error { return s.Cause }

// Marshal returns the message.
func (x Rewind) Marshal() []byte {
	w := wire.Begin(wire.MsgRewind)
	w.Golomb(x.Round, 2)
	w.Golomb(x.Applied, 2)
	saveless, ok := errors.AsType[Saveless](x.Refusal)
	if w.Bool(ok); ok {
		w.Golomb(uint64(saveless.Member), 2)
	}
	if w.Align(); x.Refusal != nil {
		w.Raw(wire.MarshalEnd(x.Refusal))
	}
	return w.Data()
}

// ParseRewind reads a MsgRewind.
func ParseRewind(msg []byte) (Rewind, error) {
	r := wire.Open(msg, wire.MsgRewind)
	x := Rewind{Round: r.Golomb(2), Applied: r.Golomb(2)}
	var saveless wire.MemberID
	if r.Bool() {
		saveless = wire.MemberID(wire.Read32(r, 2))
	}
	if rest := r.Rest(); len(rest) > 0 && saveless != 0 {
		x.Refusal = Saveless{saveless, wire.ParseEnd(rest)}
	} else if len(rest) > 0 {
		x.Refusal = wire.ParseEnd(rest)
	}
	return x, r.Err()
}
