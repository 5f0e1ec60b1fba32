package main

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/warren/warren"
)

// Goods are what a character has, or gives. Their ranges hold on the wire, so no negative amount can be sent.
type Goods struct {
	Gold    int `warren:"min=0,max=1000000000"`
	Potions int `warren:"min=0,max=1000000000"` // of vanishing
}

// A Hero is a player's body in one zone. The master moves it, so that its place can be trusted.
type Hero struct {
	Pos    warren.Vec2 `warren:"position,min=0,max=64,step=1/32"`
	Goal   warren.Vec2 `warren:"min=0,max=64,step=1/32"`
	Player warren.MemberID
	Ready  bool // it waits at the gate for its party
}

// An Ogre guards a dungeon.
type Ogre struct {
	Pos warren.Vec2 `warren:"position,min=0,max=64,step=1/32"`
	HP  float64     `warren:"min=0,max=100,step=1"`
}

// A Deal is the terms of a trade, as one side sees them.
type Deal struct {
	With       warren.MemberID
	Give, Take Goods
}

type (
	// A Walk is to a point in the zone.
	Walk struct {
		To warren.Vec2 `warren:"min=0,max=64,step=1/32"`
	}
	// An Order is for potions, to buy or to sell.
	Order struct{ Potions int }
	// A Spell hides a hero until a time on the room's clock.
	Spell struct{ Until time.Duration }
	// A Share is one player's part of a dungeon's treasure.
	Share struct{ Taken bool }
	// None is a question or an answer with nothing to say.
	None struct{}
)

const gameName = "town"

// Players own nothing and write nothing. They can only ask.
var (
	game   = warren.NewGame(gameName)
	heroes = warren.DefineKind[Hero](game, "hero", warren.KindOptions{Control: warren.ZoneMaster, Local: true})
	ogres  = warren.DefineKind[Ogre](game, "ogre", warren.KindOptions{Control: warren.ZoneMaster})

	bags   = warren.DefineObjects[Goods](game, "bag", warren.ObjectOptions{Reach: warren.PerPlayer, MasterOnly: true})
	offers = warren.DefineObjects[Deal](game, "offer", warren.ObjectOptions{Reach: warren.Private, MasterOnly: true})
	spells = warren.DefineObjects[Spell](game, "spell", warren.ObjectOptions{Reach: warren.Private, MasterOnly: true})
	shares = warren.DefineObjects[Share](game, "share", warren.ObjectOptions{Reach: warren.PerZone, MasterOnly: true}) // by MemberID

	walk   = warren.DefineRequest[Walk, None](game, "walk")
	buy    = warren.DefineRequest[Order, None](game, "buy")
	sell   = warren.DefineRequest[Order, None](game, "sell")
	offer  = warren.DefineRequest[Deal, None](game, "make offer") // the zero Deal withdraws it
	accept = warren.DefineRequest[Deal, None](game, "accept")
	drink  = warren.DefineRequest[None, None](game, "drink")
	delve  = warren.DefineRequest[None, None](game, "delve")

	offered = warren.DefineEvent[Deal](game, "offered", warren.EventOptions{MasterOnly: true})
)

const (
	town warren.ZoneID = 0 // every other zone is a dungeon

	speed, reach, sight = 24, 3, 8 // in units a second, and units
	damage              = 40       // by each hero in reach, in a second
	treasure            = 30       // for each of a party
	buyAt, sellAt       = 10, 5
	largestOrder        = 99
	largestParty        = 4
	vanishFor           = 3 * time.Second
)

// Heroes arrive at the square, which is within reach of the shop. The gate is out of sight from there.
var (
	square = warren.Vec2{X: 8, Y: 8}
	shop   = warren.Vec2{X: 10, Y: 8}
	gate   = warren.Vec2{X: 40, Y: 8}
	lair   = warren.Vec2{X: 16, Y: 8}
)

func (g Goods) String() string { return fmt.Sprintf("[gold %d, potions %d]", g.Gold, g.Potions) }

// mirror is the same deal as the other side sees it.
func (d Deal) mirror(from warren.MemberID) Deal { return Deal{With: from, Give: d.Take, Take: d.Give} }

// exchange is an edit to a player's bag, which fails the whole commit unless the bag has what it gives.
func exchange(player warren.MemberID, give, take Goods) warren.Edit {
	return bags.Of(player).Change(0, func(bag *Goods) error {
		if bag.Gold < give.Gold || bag.Potions < give.Potions {
			return errors.New("there is not that much in the bag")
		}
		bag.Gold += take.Gold - give.Gold
		bag.Potions += take.Potions - give.Potions
		return nil
	})
}

// heroOf returns a player's hero, or nil if this member cannot see one.
func heroOf(r *warren.Room, player warren.MemberID) *warren.Entity[Hero] {
	for e := range heroes.All(r) {
		if e.Value().Player == player {
			return e
		}
	}
	return nil
}

func distance(a, b warren.Vec2) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }

// toward is a step from one point to another.
func toward(from, to warren.Vec2, step float64) warren.Vec2 {
	d := distance(from, to)
	if d <= step {
		return to
	}
	return warren.Vec2{X: from.X + (to.X-from.X)*step/d, Y: from.Y + (to.Y-from.Y)*step/d}
}
