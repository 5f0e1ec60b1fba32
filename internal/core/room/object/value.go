// Package object holds a room's objects, and the commits that change them.
//
// A commit names the values that it relied on, and applies only if they still
// hold. Nothing has a version, so an object costs its index and its bits. When
// commits are stored, and who is told of them, is left to the host.
package object

import (
	"crypto/sha256"
	mathbits "math/bits"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// The limits on a room's objects that are not zero, and on one commit.
const (
	MaxCount  = 1_000_000
	MaxBytes  = 64 << 20
	MaxIndex  = 1<<31 - 1
	MaxCommit = schema.MaxEvent
)

// A Value is an object's fields as its layout writes them, and then a 1 to mark
// the end. The empty Value is zero, which a layout's ranges may have no code for.
type Value string

// Encode returns the Value of fields that have passed Check.
func Encode(t *schema.Object, p schema.Part) Value {
	var w bits.Writer
	t.Layout.Write(&w, p)
	w.Bool(true)
	return Value(w.Data())
}

// Decode sets p from a Value that is not zero.
func (v Value) Decode(t *schema.Object, p *schema.Part) {
	var r bits.Reader
	r.ResetString(string(v))
	t.Layout.Read(&r, p)
}

// write writes the fields alone, since a reader that has the layout knows where they end.
func (v Value) write(w *bits.Writer) {
	last := v[len(v)-1]
	w.RawString(string(v[:len(v)-1]))
	used := 7 - mathbits.TrailingZeros8(last)
	w.Uint(uint64(last>>(8-used)), used)
}

func readValue(r *bits.Reader, t *schema.Object, scratch *schema.Part) Value {
	if t.Layout.Read(r, scratch); r.Err() == nil && t.Check(*scratch) != nil {
		r.Fail(wire.ErrMalformed)
	}
	if r.Err() != nil {
		return ""
	}
	return Encode(t, *scratch)
}

// A Digest stands for a Value in a commit that relies on it: it is the Value itself if that is shorter.
type Digest string

const digestSize = 16

// Digest returns the value's.
func (v Value) Digest() Digest {
	if len(v) < digestSize {
		return Digest(v)
	}
	sum := sha256.Sum256([]byte(v))
	return Digest(sum[:digestSize])
}
