// Package twin holds the Go types that the tests of more than one SDK compare with their own.
package twin

import (
	"math"

	"github.com/warren/warren/bitpack"
)

// An Item is a struct to nest in others.
type Item struct {
	Name  string
	Count int `warren:"min=0,max=99"`
	Marks []int16
}

// The items of each SDK's sample.
var (
	Axe = Item{"axe", 2, []int16{-1, 300}}
	Bow = Item{"bow", 99, []int16{7}}
)

// FullChest has something other than zero in every field.
var FullChest = Chest{
	open: true, small: 21, wide: math.MaxUint64 - 1, ranged: -3, far: 1<<39 + 1, count: math.MaxUint64, signed: math.MinInt64,
	stepped: -0.07, single: 0.25, double: math.Pi, data: []byte{1, 2}, text: "é", n: 1000,
}

// A Chest makes every call that bitpack has.
type Chest struct {
	open                bool
	small, wide, count  uint64
	ranged, far, signed int64
	stepped, double     float64
	single              float32
	data                []byte
	text                string
	n                   int
}

// WriteBits implements bitpack.Token.
func (c *Chest) WriteBits(w *bitpack.Writer) {
	w.Bool(c.open)
	w.Uint(c.small, 5)
	w.Uint(c.wide, 64)
	w.Int(c.ranged, -10, 10)
	w.Int(c.far, -1<<40, 1<<40)
	w.Uvarint(c.count)
	w.Varint(c.signed)
	w.Float(c.stepped, -1, 1, 0.01)
	w.Float32(c.single)
	w.Float64(c.double)
	w.Bytes(c.data)
	w.String(c.text)
	w.Count(c.n)
}

// ReadBits implements bitpack.Token.
func (c *Chest) ReadBits(r *bitpack.Reader) {
	*c = Chest{
		open: r.Bool(), small: r.Uint(5), wide: r.Uint(64), ranged: r.Int(-10, 10), far: r.Int(-1<<40, 1<<40), count: r.Uvarint(), signed: r.Varint(),
		stepped: r.Float(-1, 1, 0.01), single: r.Float32(), double: r.Float64(), data: r.Bytes(), text: r.String(), n: r.Count(1000),
	}
}
