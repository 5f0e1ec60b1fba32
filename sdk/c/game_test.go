package main

import (
	"math"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/fixed"
	"github.com/warren/warren/orders"
)

// This file is the twin of testdata/game.h and testdata/brew.h.

type chest struct{ lock uint64 }

func (c *chest) WriteBits(w *bitpack.Writer) { w.Uint(c.lock, 9) }
func (c *chest) ReadBits(r *bitpack.Reader)  { c.lock = r.Uint(9) }

type item struct {
	Name  string  `warren:"max=8"`
	Count int     `warren:"min=0,max=99"`
	Marks []int16 `warren:"max=4"`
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
	Ranged  int `warren:"min=-5,max=5"`
	Fixed   fixed.Num
	F32     float32 `warren:"min=0,max=0.1"`
	F64     float64
	Stepped float64 `warren:"min=-10,max=10,step=0.01"`
	Angle   float64 `warren:"angle,bits=8"`
	V2      warren.Vec2
	V3      warren.Vec3 `warren:"min=-8,max=8,step=1/64"`
	Turn    warren.Quat
	Box     warren.Rect
	Text    string   `warren:"max=32"`
	Words   []string `warren:"max=2"`
	Data    []byte
	Chest   chest
	Items   []item `warren:"max=4"`
	Rows    [][]int16
	Best    item
	Few     [2]warren.Vec2 `warren:"min=0,max=8,step=1/2"`
	Many    [300]bool
}

var sample = everything{
	Yes: true, I8: math.MinInt8, I16: math.MinInt16, I32: math.MinInt32, I64: math.MinInt64,
	U8: math.MaxUint8, U16: math.MaxUint16, U32: math.MaxUint32, U64: math.MaxUint64, Ranged: -5, Fixed: -fixed.Pi,
	F32: 0.0625, F64: math.E, Stepped: -0.07, Angle: math.Pi / 2,
	V2: warren.Vec2{X: 1.5, Y: -2.25}, V3: warren.Vec3{X: 1.0 / 64, Y: -8, Z: 8}, Turn: warren.Quat{Y: 1},
	Box:  warren.Rect{Min: warren.Vec2{X: 1, Y: 2}, Max: warren.Vec2{X: 3, Y: 4}},
	Text: "gob 🗡 é", Words: []string{"a", "bc"}, Data: []byte{0, 255, 7}, Chest: chest{0b110101011},
	Items: []item{{"axe", 2, []int16{-1, 300}}, {}}, Rows: [][]int16{{1, -2, 3}, {4}}, Best: item{"bow", 99, []int16{7}},
	Few: [2]warren.Vec2{{X: 1, Y: 2}, {X: 3, Y: 4.5}}, Many: [300]bool{299: true},
}

type ship struct {
	Pos  warren.Vec3 `warren:"position,plane=xy,min=0,max=256,step=1/64,speed=50"`
	Turn warren.Quat `warren:"motion"`
	HP   int         `warren:"min=0,max=100"`
	Plan uint32      `warren:"handover"`
}

type report struct{ Turn, Mix uint64 }

type march struct {
	Unit uint64
	X, Y fixed.Num
}

// A brew stirs all that happens into one number.
type brew struct {
	mix, marches uint64
	dice         fixed.Rand
	history      map[uint64]uint64 // the mix after each turn, which is no part of its state
}

func (b *brew) stir(n fixed.Num) { b.mix = b.mix*31 + uint64(n) }

func (b *brew) WriteBits(w *bitpack.Writer) {
	w.Uint(b.mix, 64)
	b.dice.WriteBits(w)
	w.Uint(b.marches, 64)
}

func (b *brew) ReadBits(r *bitpack.Reader) {
	b.mix = r.Uint(64)
	b.dice.ReadBits(r)
	b.marches = r.Uint(64)
}

func (b *brew) march(from warren.MemberID, m march) {
	b.stir(fixed.Num(from))
	b.stir(fixed.Num(m.Unit))
	b.stir(fixed.Vec2{X: m.X, Y: m.Y}.Len().Div(fixed.Atan2(m.Y, m.X)))
	b.marches++
}

func (b *brew) Step(t orders.Turn) {
	angle := b.dice.Between(-fixed.Pi, fixed.Pi)
	b.stir(fixed.Sin(angle).Mul(fixed.Cos(angle)) + fixed.Num(t.Number).Sqrt())
	for _, id := range t.Joined {
		b.stir(fixed.Num(id))
	}
	for _, id := range t.Left {
		b.stir(-fixed.Num(id))
	}
	b.history[t.Number] = b.mix
}

var (
	game    = warren.NewGame("twins")
	things  = warren.DefineKind[everything](game, "thing", warren.KindOptions{})
	ships   = warren.DefineKind[ship](game, "ship", warren.KindOptions{Unscoped: true, NoExtrapolation: true})
	_       = warren.DefineKind[ship](game, "wolf", warren.KindOptions{Control: warren.ZoneMaster})
	parcels = warren.DefineEvent[everything](game, "parcel", warren.EventOptions{})
	reports = warren.DefineEvent[report](game, "report", warren.EventOptions{})
	byes    = warren.DefineEvent[struct{}](game, "bye", warren.EventOptions{MasterOnly: true})
	_       = warren.DefineEvent[struct{}](game, "blast", warren.EventOptions{Timed: true})
	shelves = warren.DefineObjects[everything](game, "shelf", warren.ObjectOptions{})
	_       = warren.DefineObjects[item](game, "crate", warren.ObjectOptions{Reach: warren.PerZone})
	_       = warren.DefineRequest[report, item](game, "trade")
	war     = orders.Define[*brew](game, "war", orders.Options{Turn: 20 * time.Millisecond})
	marches = orders.DefineOrder(war, "march", (*brew).march)
)
