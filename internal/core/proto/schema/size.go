package schema

import (
	"fmt"
	mathbits "math/bits"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

// The limits on the bytes of a value's content, which leaves out its lengths.
const (
	MaxEntity     = 64 << 10
	MaxEvent      = 4 << 20 // also of an order or an object
	MaxUnreliable = 1000
	maxInput      = 128 // so that a packet holds several
)

// encodedLimit is the most bytes that a value with the given limit may take once
// its lengths are counted. An unreliable event must still fit one packet.
func encodedLimit(limit int) int {
	if limit == MaxUnreliable {
		return 1099
	}
	return 2 * limit
}

func limitText(limit int) string {
	switch limit {
	case MaxEntity:
		return fmt.Sprintf("%d bytes (64 KiB) for an entity", limit)
	case maxInput:
		return fmt.Sprintf("%d bytes for an input", limit)
	case MaxUnreliable:
		return fmt.Sprintf("%d bytes for an unreliable event", limit)
	}
	return fmt.Sprintf("%d bytes (4 MiB) for an event, order or object", limit)
}

func wholeBytes(n int64) int64 { return (n + 7) / 8 }

// A size measures a value in bits.
type size struct {
	content int64
	encoded int64 // at most
}

// Size is the bytes of p's content: what the limits count.
func (l *Layout) Size(p Part) int {
	var s size
	l.measure(p, &s)
	return int(wholeBytes(s.content))
}

// Check returns ErrTooLarge if p is over the event's limit.
func (e *Event) Check(p Part) error {
	var s size
	e.Layout.measure(p, &s)
	return s.check(e.Name, e.Layout.limit)
}

// Check returns ErrTooLarge if v is over the limit for an entity.
func (k *Kind) Check(v *Value) error {
	var s size
	k.Motion.measure(v.Motion, &s)
	k.State.measure(v.State, &s)
	k.Handover.measure(v.Handover, &s)
	k.Private.measure(v.Private, &s)
	return s.check(k.Name, MaxEntity)
}

func (s size) check(name string, limit int) error {
	if n := wholeBytes(s.content); n > int64(limit) {
		return wire.Errorf(wire.ErrTooLarge, "%s takes %d bytes, over the limit of %s", name, n, limitText(limit))
	}
	if n := wholeBytes(s.encoded); n > int64(encodedLimit(limit)) {
		return wire.Errorf(wire.ErrTooLarge, "%s takes %d bytes with the lengths of its strings and slices, over the limit of %d", name, n, encodedLimit(limit))
	}
	return nil
}

// counted is what a blob of l with the given content counts for. In an element
// that is at least a byte, or the limits would not bound a list of empty strings.
func (l *Layout) counted(content int64) int64 {
	if l.element {
		return max(content, 8)
	}
	return content
}

func (l *Layout) measure(p Part, s *size) {
	s.content += l.laneBits
	s.encoded += l.laneBits + l.flags
	for i, v := range p.Blobs {
		b := l.Blobs[i].measure(v)
		s.content += b.content
		s.encoded += b.encoded
	}
}

func (b *Blob) measure(v string) size {
	switch {
	case b.Form == Packed && v == "":
		var elem size
		b.Elem.measureZero(&elem)
		return size{b.least(), int64(b.Len) * elem.encoded}
	case b.Form == Bytes || v == "":
		content := 8 * int64(len(v))
		return size{content, content + int64(2*mathbits.Len(uint(len(v))>>lengthOrder+1)-1+lengthOrder)}
	case len(b.Elem.Blobs) == 0:
		return size{int64(b.Count(v)) * max(b.Elem.least, 1), int64(heldBits(v))}
	}
	var r bits.Reader
	r.ResetString(v)
	content, _ := b.skim(&r) // stops once it is past the limit
	return size{content, int64(heldBits(v))}
}

// measureZero adds the encoded size of l's zero value to s.
func (l *Layout) measureZero(s *size) {
	l.measure(Part{}, s)
	for i := range l.Blobs {
		s.encoded += l.Blobs[i].measure("").encoded
	}
}

// MaxEncoded is the most bytes that a value of the event can take on the wire.
func (e *Event) MaxEncoded() int { return encodedLimit(e.Layout.limit) }
