package js_test

import (
	"math"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/orders"
)

// This file is the twin of test/page/game.ts.

// A chest makes every call that bitpack has.
type chest struct {
	open                bool
	small, wide, count  uint64
	ranged, far, signed int64
	stepped, double     float64
	single              float32
	data                []byte
	text                string
	n                   int
}

func (c *chest) WriteBits(w *bitpack.Writer) {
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

func (c *chest) ReadBits(r *bitpack.Reader) {
	*c = chest{
		open: r.Bool(), small: r.Uint(5), wide: r.Uint(64), ranged: r.Int(-10, 10), far: r.Int(-1<<40, 1<<40), count: r.Uvarint(), signed: r.Varint(),
		stepped: r.Float(-1, 1, 0.01), single: r.Float32(), double: r.Float64(), data: r.Bytes(), text: r.String(), n: r.Count(1000),
	}
}

type item struct {
	Name  string
	Count int `warren:"min=0,max=99"`
	Marks []int16
}

type everything struct {
	Yes     bool
	I8      int8
	I16     int16
	I32     int32
	I64     int64
	U8      uint8
	U16     uint16
	U32     uint32
	U64     uint64
	Int     int
	Ranged  int8 `warren:"min=-5,max=5"`
	Entity  warren.EntityID
	F32     float32 `warren:"min=0,max=0.1"`
	F64     float64
	Stepped float64 `warren:"min=-10,max=10,step=0.01"`
	Angle   float64 `warren:"angle,bits=8"`
	V2      warren.Vec2
	V3      warren.Vec3 `warren:"min=-8,max=8,step=1/64"`
	Turn    warren.Quat
	Box     warren.Rect
	Text    string `warren:"max=32"`
	Data    []byte
	Octets  []uint8
	Items   []item `warren:"max=4"`
	Best    item
	Few     [2]warren.Vec2
	Many    [300]bool
	Chest   chest
	Unit    orders.UnitID
	Squad   orders.Units
}

var sample = everything{
	Yes: true, I8: math.MinInt8, I16: math.MinInt16, I32: math.MinInt32, I64: math.MinInt64,
	U8: math.MaxUint8, U16: math.MaxUint16, U32: math.MaxUint32, U64: math.MaxUint64,
	Int: 1 - 1<<53, Ranged: -5, Entity: 1<<53 - 1,
	F32: 0.0625, F64: math.E, Stepped: -0.07, Angle: math.Pi / 2,
	V2: warren.Vec2{X: 1.5, Y: -2.25}, V3: warren.Vec3{X: 1.0 / 64, Y: -8, Z: 8}, Turn: warren.Quat{Y: 1},
	Box:  warren.Rect{Min: warren.Vec2{X: 1, Y: 2}, Max: warren.Vec2{X: 3, Y: 4}},
	Text: "\ufeffgob 🗡 é\x00", Data: []byte{0, 255, 7}, Octets: []uint8{9, 0, 255},
	Items: []item{{"axe", 2, []int16{-1, 300}}, {}}, Best: item{"bow", 99, []int16{7}},
	Few: [2]warren.Vec2{{X: 1, Y: 2}, {X: 3, Y: 4}}, Many: [300]bool{299: true},
	Chest: chest{
		open: true, small: 21, wide: math.MaxUint64 - 1, ranged: -3, far: 1<<39 + 1, count: math.MaxUint64, signed: math.MinInt64,
		stepped: -0.07, single: 0.25, double: math.Pi, data: []byte{1, 2}, text: "é", n: 1000,
	},
	Unit: 3<<38 | 9, Squad: orders.Units{1, 2, 3, 40, 1<<38 | 1},
}

type ship struct {
	Pos  warren.Vec3 `warren:"position,plane=xy,min=0,max=256,step=1/64,speed=50"`
	Turn warren.Quat `warren:"motion"`
	HP   int         `warren:"min=0,max=100"`
}

// A brew stirs everything that happens into one number.
type brew struct {
	Mix     uint32
	Marches int
}

func (b *brew) stir(n uint32) { b.Mix = b.Mix*31 + n }

func (b *brew) WriteBits(w *bitpack.Writer) {
	w.Uint(uint64(b.Mix), 32)
	w.Count(b.Marches)
}

func (b *brew) ReadBits(r *bitpack.Reader) { *b = brew{uint32(r.Uint(32)), r.Count(1000)} }

func (b *brew) Step(t orders.Turn) {
	b.stir(uint32(t.Number))
	for _, id := range append(t.Joined, t.Left...) {
		b.stir(uint32(id))
	}
}

type marchOrder struct {
	Squad orders.Units
	To    uint32 `warren:"min=0,max=999"`
}

var (
	game    = warren.NewGame("twins")
	things  = warren.DefineKind[everything](game, "thing", warren.KindOptions{})
	parcels = warren.DefineEvent[everything](game, "parcel", warren.EventOptions{})
	shelves = warren.DefineObjects[everything](game, "shelf", warren.ObjectOptions{})
	ships   = warren.DefineKind[ship](game, "ship", warren.KindOptions{Unscoped: true})
	war     = orders.Define[*brew](game, "war", orders.Options{Turn: 20 * time.Millisecond})
	march   = orders.DefineOrder(war, "march", func(b *brew, from warren.MemberID, m marchOrder) {
		b.stir(uint32(from))
		b.stir(m.To)
		for _, id := range m.Squad {
			b.stir(uint32(id % 1009))
		}
		b.Marches++
	})
)
