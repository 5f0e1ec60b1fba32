// Package skirmish is the game that package orders is tested with.
//
// It uses most of package fixed, so that one hash speaks for a platform. The
// recording in testdata was made with it, so what it computes must never change.
package skirmish

import (
	"cmp"
	"slices"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/fixed"
	"github.com/warren/warren/orders"
)

// The orders' values.
type (
	// Recruit creates a unit.
	Recruit struct{ ID orders.UnitID }
	// March sends those of the units that are the issuer's to a place.
	March struct {
		Units orders.Units
		X, Y  int `warren:"min=0,max=255"`
	}
	// Shout is counted, if it comes in sequence.
	Shout struct {
		N    int `warren:"min=0,max=999999"`
		Text []byte
	}
)

// The game and its definitions.
var (
	Game     = warren.NewGame("skirmish")
	Rules    = orders.Define[*Field](Game, "skirmish", orders.Options{})
	Recruits = orders.DefineOrder(Rules, "recruit", (*Field).recruit)
	Marches  = orders.DefineOrder(Rules, "march", (*Field).march)
	Shouts   = orders.DefineOrder(Rules, "shout", (*Field).shout)
)

const (
	// Squad is how many units a player is given on joining.
	Squad = 3

	maxCount = 1 << 16
)

// A Field is the simulation.
type Field struct {
	Players []Player
	Units   []Unit // by ID
	Luck    fixed.Rand
	IDs     orders.IDs

	// AfterStep, if set, is no part of the state.
	AfterStep func(orders.Turn)
}

// A Player has shouted 0, 1, 2 and so on below Shouts, and anything else Strays times.
type Player struct {
	ID             warren.MemberID
	Shouts, Strays int
}

// A Unit staggers towards its goal.
type Unit struct {
	ID        orders.UnitID
	Owner     warren.MemberID
	Pos, Goal fixed.Vec2
}

// Player returns the player with an ID, or nil.
func (f *Field) Player(id warren.MemberID) *Player {
	if i := slices.IndexFunc(f.Players, func(p Player) bool { return p.ID == id }); i >= 0 {
		return &f.Players[i]
	}
	return nil
}

// Find returns where a unit is in Units, or would be.
func (f *Field) Find(id orders.UnitID) (index int, found bool) {
	return slices.BinarySearchFunc(f.Units, id, func(u Unit, id orders.UnitID) int { return cmp.Compare(u.ID, id) })
}

func (f *Field) recruit(from warren.MemberID, r Recruit) {
	if i, found := f.Find(r.ID); !found && len(f.Units) < maxCount {
		at := fixed.Polar(fixed.Int(f.Luck.IntN(9000)).Sqrt(), f.Luck.Between(-fixed.Pi, fixed.Pi))
		f.Units = slices.Insert(f.Units, i, Unit{r.ID, from, at, at})
	}
}

func (f *Field) march(from warren.MemberID, m March) {
	for _, id := range m.Units {
		if i, found := f.Find(id); found && f.Units[i].Owner == from {
			f.Units[i].Goal = fixed.Vec2{X: fixed.Int(m.X), Y: fixed.Int(m.Y)}
		}
	}
}

func (f *Field) shout(from warren.MemberID, s Shout) {
	if p := f.Player(from); s.N == p.Shouts {
		p.Shouts++
	} else {
		p.Strays++
	}
}

// Step implements orders.Simulation.
func (f *Field) Step(t orders.Turn) {
	for _, id := range t.Joined {
		f.Players = append(f.Players, Player{ID: id})
		for range Squad {
			f.recruit(id, Recruit{f.IDs.Next()})
		}
	}
	f.Players = slices.DeleteFunc(f.Players, func(p Player) bool { return slices.Contains(t.Left, p.ID) })
	for i := range f.Units {
		u := &f.Units[i]
		way := u.Goal.Sub(u.Pos)
		stagger := fixed.Sin(f.Luck.Between(0, fixed.Int(100))).Div(fixed.Int(2))
		u.Pos = u.Pos.Add(fixed.Polar(min(way.Len(), fixed.Ratio(3, 10)), way.Angle()+stagger))
	}
	if f.AfterStep != nil {
		f.AfterStep(t)
	}
}

// WriteBits implements orders.Simulation.
func (f *Field) WriteBits(w *bitpack.Writer) {
	f.Luck.WriteBits(w)
	f.IDs.WriteBits(w)
	w.Count(len(f.Players))
	for _, p := range f.Players {
		w.Uvarint(uint64(p.ID))
		w.Uvarint(uint64(p.Shouts))
		w.Uvarint(uint64(p.Strays))
	}
	w.Count(len(f.Units))
	for _, u := range f.Units {
		u.ID.WriteBits(w)
		w.Uvarint(uint64(u.Owner))
		u.Pos.Pack(w)
		u.Goal.Pack(w)
	}
}

// ReadBits implements orders.Simulation.
func (f *Field) ReadBits(r *bitpack.Reader) {
	f.Luck.ReadBits(r)
	f.IDs.ReadBits(r)
	f.Players = make([]Player, r.Count(maxCount))
	for i := range f.Players {
		f.Players[i] = Player{warren.MemberID(r.Uvarint()), int(r.Uvarint()), int(r.Uvarint())}
	}
	f.Units = make([]Unit, r.Count(maxCount))
	for i := range f.Units {
		u := &f.Units[i]
		u.ID.ReadBits(r)
		u.Owner = warren.MemberID(r.Uvarint())
		u.Pos.Unpack(r)
		u.Goal.Unpack(r)
	}
}
