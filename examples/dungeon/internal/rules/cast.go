// Package rules is the dungeon as a game: who is in it, how its floors are laid out, and
// what each creature does in a frame. It sends nothing and draws nothing. Units are tiles and seconds.
package rules

import (
	"errors"
	"math"

	"github.com/warren/warren"
)

// A Vec is a point on the floor.
type Vec = warren.Vec2

// A Goblin is a player's avatar.
type Goblin struct {
	Pos     Vec             `warren:"position,min=0,max=128,step=1/32"`
	Aim     float64         `warren:"motion,angle,bits=8"`
	Wounds  int             `warren:"min=0,max=100"`
	Mount   warren.EntityID // the goblin on whose shoulders it stands, or 0
	Falls   uint8           // counts its deaths, and wraps round
	Resting bool            // it has fallen, and is left in peace until its player stirs
}

// A Pet walks in its goblin's trail, and spits sparks.
type Pet struct {
	Pos    Vec     `warren:"position,min=0,max=128,step=1/32"`
	Reload float64 `warren:"-"`
}

// A Monster is run by the nearest player.
type Monster struct {
	Pos     Vec   `warren:"position,min=0,max=128,step=1/32,speed=6"`
	Index   int   `warren:"min=0,max=1023"` // in its level's Monsters
	Breed   Breed `warren:"min=0,max=7"`
	HP      int   `warren:"min=0,max=4095"`
	Chasing bool
	Goal    Vec     `warren:"handover"`
	Reload  float64 `warren:"handover"`
}

// A Missile is flown by whoever fired it.
type Missile struct {
	Pos     Vec     `warren:"position,min=0,max=128,step=1/32"`
	Aim     float64 `warren:"angle,bits=8"`
	Hostile bool
	From    warren.EntityID // who fired it
	Spent   bool            // it has flown its course
	Struck  warren.EntityID // what ended that, or 0 for a wall or its range
	Damage  int             `warren:"-"`
	Age     float64         `warren:"-"`
}

// A Bag is a player's inventory.
type Bag struct{ Gold, Mushrooms, Totems, Pets, Power uint32 }

// Input is what a person or a bot wants in one frame.
type Input struct {
	Move                         Vec
	Aim                          float64
	Fire, Use, Eat, Stack, Build bool
}

// A Breed is a sort of monster.
type Breed int

// The breeds. A Tower shoots goblins, and a Totem is a tower on their side.
const (
	Slime Breed = iota
	Bat
	Skeleton
	Ogre
	Tower
	Totem
)

// Breeds are the breeds' strengths on the first floor.
var Breeds = [8]struct {
	HP, Damage    int
	Gold          uint32
	Speed, Radius float64
}{
	Slime:    {20, 5, 1, 1.6, 0.5},
	Bat:      {10, 3, 1, 3.6, 0.5},
	Skeleton: {40, 8, 3, 2.5, 0.5},
	Ogre:     {600, 22, 50, 2.2, 0.9},
	Tower:    {90, 9, 8, 0, 0.6},
	Totem:    {100, 14, 0, 0, 0.6},
}

// FullHP is the health of an unhurt monster at a depth.
func FullHP(b Breed, depth int) int { return min(Breeds[b].HP*(2+depth)/3, 4095) }

// Limits of a goblin and its band.
const (
	Health       = 100
	Players      = 5
	MaxPets      = 4
	MaxPower     = 50
	MaxTotems    = 64  // on a floor
	Reach        = 1.7 // how near a thing must be to be used
	Heal         = 40  // what a mushroom mends
	GoblinRadius = 0.4 // how near a missile must come to hit
)

// Why something could not be done. The player is shown these.
var (
	ErrTaken   = errors.New("someone got there first")
	ErrPoor    = errors.New("not enough gold")
	ErrEmpty   = errors.New("none in your bag")
	ErrCrowd   = errors.New("no more wisps will follow you")
	ErrHottest = errors.New("your fire can get no hotter")
	ErrTotems  = errors.New("this floor has room for no more totems")
	ErrUnhurt  = errors.New("you are not hurt, so you keep the mushroom")
	ErrNoMount = errors.New("no goblin within reach can carry you")
	ErrGuarded = errors.New("the ogre still guards these stairs")
)

// Price is what a ware costs the owner of the bag.
func (b Bag) Price(ware Sort) uint32 {
	switch ware {
	case PetWare:
		return 25 * (b.Pets + 1)
	case PowerWare:
		return 30 * (b.Power + 1)
	}
	return 15
}

// Gain pays for a ware, or takes what a crate or a mushroom gives.
func (b *Bag) Gain(s Sort) error {
	if s.IsWare() {
		if b.Gold < b.Price(s) {
			return ErrPoor
		}
		if s == PetWare && b.Pets+1 >= MaxPets {
			return ErrCrowd
		}
		if s == PowerWare && b.Power >= MaxPower {
			return ErrHottest
		}
		b.Gold -= b.Price(s)
	}
	switch s {
	case Crate:
		b.Gold += 5
	case Mushroom:
		b.Mushrooms++
	case PetWare:
		b.Pets++
	case PowerWare:
		b.Power++
	case TotemWare:
		b.Totems++
	}
	return nil
}

// Spend takes one from a count in a bag.
func Spend(count *uint32) error {
	if *count == 0 {
		return ErrEmpty
	}
	*count--
	return nil
}

// Damage is what a goblin's missile does. Stacked goblins hit twice as hard.
func (b Bag) Damage(stacked bool) int {
	damage := 10 + 4*int(min(b.Power, MaxPower))
	if stacked {
		return 2 * damage
	}
	return damage
}

// Dist is the distance between two points.
func Dist(a, b Vec) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }

// Angle is the direction from a to b.
func Angle(a, b Vec) float64 { return math.Atan2(b.Y-a.Y, b.X-a.X) }

// Step is the point at a distance from p, in a direction.
func Step(p Vec, angle, distance float64) Vec {
	return Vec{X: p.X + math.Cos(angle)*distance, Y: p.Y + math.Sin(angle)*distance}
}
