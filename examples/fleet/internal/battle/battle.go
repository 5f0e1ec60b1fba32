// Package battle is the rules of Fleet: what orders do, and what happens in a turn.
//
// Every member runs it and must get the same bits, so it has no floats, maps or
// clock, and its dice are part of its state. It neither sends nor draws anything.
package battle

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/fixed"
	"github.com/warren/warren/orders"
)

const (
	// Width is the field's. Move's tags repeat it, and Height.
	Width = 1600
	// Height gives the field a screen's shape, so that all of it is in view.
	Height = 900

	// Sides is how many fleets fight. Further members watch.
	Sides = 4
	// Nobody is the side of a neutral planet, and of a member who watches.
	Nobody = -1

	// TurnLength is the time that one Step stands for.
	TurnLength = 100 * time.Millisecond
	second     = int(time.Second / TurnLength)

	// PlanetsToWin is more than half, so that nobody has to hunt down the last ship.
	PlanetsToWin = 10
	// roundTurns ends a stalemate in favour of the side with the most planets.
	roundTurns = 300 * second
	// restTurns is long enough to read who has won.
	restTurns = 8 * second

	// startShips makes a thousand in all.
	startShips = 250
)

// A Battle is the whole game. Outside this package it is only read.
type Battle struct {
	State

	// News is what happened in the last turn. It is only for drawing, so it is not in State.
	News []News
	// AfterTurn, if set, is called at the end of each Step.
	AfterTurn func()

	grid grid // rebuilt in each turn
}

// State is all that one turn leaves for the next, and so all that a snapshot holds.
type State struct {
	Turn   uint64
	Round  uint64 // from 1
	Clock  int    // turns left in the round, or once it is won, until the next
	Winner int

	Players  [Sides]warren.MemberID // 0 where the rules play the side
	watchers []warren.MemberID      // waiting for a side

	Planets [planetCount]Planet
	Ships   []Ship // in order of ID
	Shots   []Shot
	Tally   Tally

	ids  orders.IDs
	dice fixed.Rand
}

// A Tally counts over all rounds.
type Tally struct{ Shots, Hits, Kills, Captures uint64 }

// News is something worth a flash on the screen.
type News struct {
	Kind NewsKind
	Side int
	Pos  fixed.Vec2
}

// A NewsKind says what has happened.
type NewsKind int

// The kinds of news.
const (
	Hit NewsKind = iota
	Kill
	Capture
)

// New returns a battle at the start of its first round.
func New(seed uint64) *Battle {
	b := &Battle{State: State{dice: fixed.NewRand(seed)}}
	b.startRound()
	return b
}

func (b *Battle) startRound() {
	b.Round++
	b.Clock, b.Winner = roundTurns, Nobody
	b.Ships, b.Shots = nil, nil
	b.placePlanets()
	for side := range Sides {
		for range startShips {
			s := b.launch(side, startShips) // a side's home has the side's number
			s.Pos = s.goal.vec().Add(fixed.Polar(fixed.Int(s.orbit), b.dice.Between(0, 2*fixed.Pi)))
		}
	}
}

// Step runs one turn, after that turn's orders.
func (b *Battle) Step(t orders.Turn) {
	b.Turn, b.News = t.Number, b.News[:0]
	b.seat(t.Joined, t.Left)
	b.playEmptySides()

	for i := range b.Ships {
		b.Ships[i].fly()
	}
	b.grid.fill(b.Ships)
	b.jostle()
	b.flyShots()
	if b.Winner == Nobody {
		b.fire()
		b.besiege()
	}
	b.Ships = slices.DeleteFunc(b.Ships, func(s Ship) bool { return s.hull == 0 })
	b.build()
	b.judge()

	if b.AfterTurn != nil {
		b.AfterTurn()
	}
}

// seat gives each newcomer the strongest side that has no player.
func (b *Battle) seat(joined, left []warren.MemberID) {
	b.watchers = append(b.watchers, joined...)
	for _, m := range left {
		if side := b.SideOf(m); side != Nobody {
			b.Players[side] = 0
		}
		b.watchers = slices.DeleteFunc(b.watchers, func(w warren.MemberID) bool { return w == m })
	}
	for _, side := range b.ranking() {
		if b.Players[side] == 0 && len(b.watchers) > 0 {
			b.Players[side], b.watchers = b.watchers[0], b.watchers[1:]
		}
	}
}

// judge ends the round when it is won, and starts the next after a rest.
func (b *Battle) judge() {
	b.Clock = max(b.Clock-1, 0)
	if b.Winner != Nobody {
		if b.Clock == 0 {
			b.startRound()
		}
		return
	}
	if leader := b.ranking()[0]; b.Clock == 0 || b.Forces()[leader].Planets >= PlanetsToWin {
		b.Clock, b.Winner = restTurns, leader
	}
}

// SideOf is the side that a member plays, or Nobody.
func (s *State) SideOf(m warren.MemberID) int { return slices.Index(s.Players[:], m) }

// A Force is what one side has.
type Force struct{ Planets, Ships int }

// Forces counts each side's planets and ships.
func (s *State) Forces() (f [Sides]Force) {
	for i := range s.Ships {
		f[s.Ships[i].Side].Ships++
	}
	for _, p := range s.Planets {
		if p.Side != Nobody {
			f[p.Side].Planets++
		}
	}
	return f
}

// ranking is the sides, strongest first. The sort is stable, so that ties fall alike for all.
func (s *State) ranking() [Sides]int {
	f, sides := s.Forces(), [Sides]int{0, 1, 2, 3}
	slices.SortStableFunc(sides[:], func(a, b int) int {
		return cmp.Or(f[b].Planets-f[a].Planets, f[b].Ships-f[a].Ships)
	})
	return sides
}
