package circus_test

import (
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/fixed"
	"github.com/warren/warren/orders"
	"github.com/warren/warren/sdk/internal/twin"
	"github.com/warren/warren/sdk/internal/twin/circus"
)

// This file is the game as a person would write it, with every feature that definitions have. circus.json is saved from it.

type clown struct {
	Pos    warren.Vec3 `warren:"position,plane=xy,speed=12.5,min=0,max=256,step=1/64"`
	Facing float64     `warren:"motion,angle,bits=8"`
	Arms   [2]float32  `warren:"motion,min=-1,max=1"`
	Health int         `warren:"name=HP,min=0,max=1023"`
	Name   string      `warren:"max=16"`
	Pies   uint8       `warren:"private"`
	Plan   struct {
		Target warren.EntityID
		Path   []warren.Vec2 `warren:"max=4,step=0.01"`
	} `warren:"handover"`
	Sprite *int `warren:"-"`
}

type pie struct {
	Pos warren.Vec2 `warren:"position"`
}

type pad struct {
	Walk  float64 `warren:"min=-1,max=1,step=1/8"`
	Throw bool    `warren:"press"`
	Horns [2]bool `warren:"press"`
}

type trunk struct {
	Hops   uint8
	Yes    bool
	I8     int8
	I16    int16 `warren:"min=-300"`
	I32    int32
	I64    int64
	U16    uint16 `warren:"max=999"`
	U32    uint32
	U64    uint64 `warren:"min=1"`
	Int    int
	Small  uint    `warren:"max=100"`
	Vast   int     `warren:"min=-9007199254740993,max=9007199254740993"`
	F32    float32 `warren:"min=0,max=0.1"`
	F64    float64 `warren:"max=1e20"`
	Whole  float64 `warren:"step=5"`
	Angle  float32 `warren:"angle"`
	Turn   warren.Quat
	Box    warren.Rect `warren:"min=0,max=64,step=0.5"`
	Text   string
	Data   []byte `warren:"max=8"`
	Hash   [3]byte
	Dice   []uint8     `warren:"max=5,each,min=1,max=6"`
	Words  []string    `warren:"each,max=8"`
	Grid   [2][3]int8  `warren:"min=-1,max=1"`
	Rows   [2][]int16  `warren:"each,max=3,each,min=0"`
	Items  []twin.Item `warren:"max=4"`
	Best   twin.Item
	Ticket circus.Ticket
	Member warren.MemberID
	Zone   warren.ZoneID
	Unit   orders.UnitID
	Troupe orders.Units
	Weight fixed.Num
	Spot   fixed.Vec2
}

type text struct{ Text string }

func source() *warren.Game {
	g := warren.NewGame("circus")
	clowns := warren.DefineKind[clown](g, "clown", warren.KindOptions{Unscoped: true})
	pies := warren.DefineKind[pie](g, "pie", warren.KindOptions{Control: warren.Nearest, Local: true, NoExtrapolation: true})
	warren.DefineKind[struct{}](g, "ring_master", warren.KindOptions{Control: warren.ZoneMaster})
	warren.DefineInput(clowns, "pad", warren.InputOptions{Rate: 30, MaxRewind: 400 * time.Millisecond}, func(*clown, pad, *warren.Step) {})
	warren.DefineStep(pies, func(*pie, *warren.Step) {})

	warren.DefineEvent[trunk](g, "trunk", warren.EventOptions{})
	warren.DefineEvent[circus.Ticket](g, "honk", warren.EventOptions{Unreliable: true, MasterOnly: true, Timed: true})
	warren.DefineRequest[struct{}, text](g, "save")

	warren.DefineObjects[twin.Item](g, "item", warren.ObjectOptions{})
	warren.DefineObjects[text](g, "poster", warren.ObjectOptions{Reach: warren.PerZone, MasterOnly: true})
	warren.DefineObjects[text](g, "diary", warren.ObjectOptions{Reach: warren.Private})
	warren.DefineObjects[struct{ Ticket circus.Ticket }](g, "wallet", warren.ObjectOptions{Reach: warren.PerPlayer})

	parade := orders.Define[*circus.ParadeSimulation](g, "parade", orders.Options{Turn: 50 * time.Millisecond})
	orders.DefineOrder(parade, "march", func(*circus.ParadeSimulation, warren.MemberID, struct{ Troupe orders.Units }) {})
	return g
}
