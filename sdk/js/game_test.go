package js_test

import (
	"math"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/orders"
	"github.com/warren/warren/sdk/internal/twin"
)

// This file is the twin of test/page/game.ts.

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
	Items   []twin.Item `warren:"max=4"`
	Best    twin.Item
	Few     [2]warren.Vec2
	Many    [300]bool
	Chest   twin.Chest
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
	Items: []twin.Item{twin.Axe, {}}, Best: twin.Bow,
	Few: [2]warren.Vec2{{X: 1, Y: 2}, {X: 3, Y: 4}}, Many: [300]bool{299: true},
	Chest: twin.FullChest,
	Unit:  3<<38 | 9, Squad: orders.Units{1, 2, 3, 40, 1<<38 | 1},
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
	ships   = warren.DefineKind[ship](game, "ship", warren.KindOptions{Unscoped: true, NoExtrapolation: true})
	_       = warren.DefineEvent[struct{}](game, "blast", warren.EventOptions{Timed: true})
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
