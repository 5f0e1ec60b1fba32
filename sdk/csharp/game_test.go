package csharp_test

import (
	"math"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/fixed"
	"github.com/warren/warren/orders"
	"github.com/warren/warren/sdk/internal/twin"
)

// This file is the twin of tests/Twins.cs.

type label struct {
	bold bool
	text string
}

func (l *label) WriteBits(w *bitpack.Writer) { w.Bool(l.bold); w.String(l.text) }
func (l *label) ReadBits(r *bitpack.Reader)  { *l = label{r.Bool(), r.String()} }

type everything struct {
	Yes         bool
	I8          int8
	I16         int16
	I32         int32
	I64         int64
	U8, Suit    uint8
	U16, Letter uint16
	U32         uint32
	U64         uint64
	Ranged      int8 `warren:"min=-5,max=5"`
	Property    int  `warren:"min=0,max=7"`
	Entity      warren.EntityID
	Member      warren.MemberID
	F32         float32 `warren:"min=0,max=0.1"`
	F64         float64
	Stepped     float64 `warren:"min=-10,max=10,step=0.01"`
	Angle       float64 `warren:"angle,bits=8"`
	V2, Flat    warren.Vec2
	V3          warren.Vec3 `warren:"min=-8,max=8,step=1/4096"`
	Deep        warren.Vec3
	Turn, Spin  warren.Quat
	Box         warren.Rect
	Text        string `warren:"max=32"`
	Data, Hand  []byte
	Items       []twin.Item `warren:"max=4"`
	Rows        [][]int32
	Best        twin.Item
	Few         [2]warren.Vec2
	Colour      [3]byte
	Many        [300]bool
	Chest       twin.Chest
	Labels      []label
	Unit        orders.UnitID
	Squad       orders.Units
	Spot        fixed.Vec2
	Dice        fixed.Rand
}

var sample = func() everything {
	e := everything{
		Yes: true, I8: math.MinInt8, I16: math.MinInt16, I32: math.MinInt32, I64: math.MinInt64,
		U8: math.MaxUint8, U16: math.MaxUint16, U32: math.MaxUint32, U64: math.MaxUint64,
		Letter: 0xffee, Suit: 200, Hand: []byte{200, 0}, Ranged: -5, Entity: 1<<53 - 1, Member: 7,
		F32: 0.1, F64: math.E, Stepped: -0.07, Angle: math.Pi / 2,
		V2: warren.Vec2{X: 1.5, Y: -2.25}, V3: warren.Vec3{X: 1.0 / 4096, Y: -8, Z: 8}, Turn: warren.Quat{Y: 1},
		Box:  warren.Rect{Min: warren.Vec2{X: 1, Y: 2}, Max: warren.Vec2{X: 3, Y: 4}},
		Flat: warren.Vec2{X: 0.5, Y: 7}, Deep: warren.Vec3{X: 1, Y: 2, Z: 3}, Spin: warren.Quat{Z: 1},
		Text: "\ufeffgob 🗡 é\x00", Data: []byte{0, 255, 7},
		Items: []twin.Item{twin.Axe, {}}, Rows: [][]int32{{1, 2}, nil}, Best: twin.Bow,
		Few: [2]warren.Vec2{{X: 1, Y: 2}, {X: 3, Y: 4}}, Colour: [3]byte{9, 0, 255}, Many: [300]bool{299: true},
		Chest:  twin.FullChest,
		Labels: []label{{true, "a"}, {false, "b"}},
		Unit:   3<<38 | 9, Squad: orders.Units{1, 2, 3, 40, 1<<38 | 1},
		Spot: fixed.Polar(fixed.Ratio(-7, 3), fixed.One), Dice: fixed.NewRand(2026), Property: 5,
	}
	for i := range orders.UnitID(600) {
		e.Squad = append(e.Squad, 2<<38+i)
	}
	return e
}()

type wolf struct {
	Pos  warren.Vec3 `warren:"position,plane=xy,min=0,max=256,step=1/64,speed=50"`
	Turn warren.Quat `warren:"motion"`
	Ears [2]float32  `warren:"motion,angle"`
	HP   int         `warren:"min=0,max=100"`
	Plan int32       `warren:"handover"`
}

type march struct {
	Squad orders.Units
	To    fixed.Vec2
}

// A cue is what one twin tells the other.
type cue struct {
	Word     string
	Turn     uint64
	Snapshot []byte
}

// A brew stirs everything that happens into a few numbers.
type brew struct {
	mix       uint32
	marches   int
	pos, goal fixed.Vec2
	dice      fixed.Rand
	ids       orders.IDs

	stepped func(turn uint64)
}

func (b *brew) stir(n uint32) { b.mix = b.mix*31 + n }

func (b *brew) march(from warren.MemberID, m march) {
	b.stir(uint32(from))
	for _, id := range m.Squad {
		b.stir(uint32(id % 1009))
	}
	b.stir(uint32(b.ids.Next()))
	b.goal = m.To
	b.marches++
}

func (b *brew) Step(t orders.Turn) {
	b.stir(uint32(t.Number))
	for _, id := range append(t.Joined, t.Left...) {
		b.stir(uint32(id))
	}
	b.pos = b.pos.Toward(b.goal, fixed.One*3/10).Rotate(b.dice.Between(0, fixed.Pi/8))
	b.stir(uint32(b.pos.Len().Sqrt()))
	b.stepped(t.Number)
}

func (b *brew) WriteBits(w *bitpack.Writer) {
	w.Uint(uint64(b.mix), 32)
	w.Count(b.marches)
	b.pos.Pack(w)
	b.goal.Pack(w)
	b.dice.WriteBits(w)
	b.ids.WriteBits(w)
}

func (b *brew) ReadBits(r *bitpack.Reader) {
	b.mix, b.marches = uint32(r.Uint(32)), r.Count(100_000)
	b.pos.Unpack(r)
	b.goal.Unpack(r)
	b.dice.ReadBits(r)
	b.ids.ReadBits(r)
}

var (
	twins   = warren.NewGame("twins")
	things  = warren.DefineKind[everything](twins, "thing", warren.KindOptions{})
	parcels = warren.DefineEvent[everything](twins, "parcel", warren.EventOptions{})
	shelves = warren.DefineObjects[everything](twins, "shelf", warren.ObjectOptions{})
	wolves  = warren.DefineKind[wolf](twins, "wolf", warren.KindOptions{Control: warren.ZoneMaster, Unscoped: true, NoExtrapolation: true})
	chests  = warren.DefineEvent[twin.Chest](twins, "chest", warren.EventOptions{})
	cues    = warren.DefineEvent[cue](twins, "cue", warren.EventOptions{})
	_       = warren.DefineEvent[cue](twins, "late", warren.EventOptions{Timed: true})
	war     = orders.Define[*brew](twins, "war", orders.Options{Turn: 20 * time.Millisecond})
	marches = orders.DefineOrder(war, "march", (*brew).march)
)
