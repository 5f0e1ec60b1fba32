package workload

import (
	"slices"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/fixed"
	"github.com/warren/warren/orders"
)

const (
	// fieldSide is the world's, and goalSteps of a unit are what an order can name.
	fieldSide = 256
	goalSteps = 64

	// A soldier shoots at the nearest enemy in its square of the field, every reloadTurns.
	squareSide  = 8
	squares     = fieldSide / squareSide
	reloadTurns = 2 * rate

	soldierHP   = 10
	maxSoldiers = 100_000 // whose snapshot still fits in 4 MiB
)

// The distances covered in a turn.
var (
	soldierStride = fixed.Ratio(3, rate)
	shotStride    = fixed.Ratio(12, rate)
)

// A move is the one order of a Battle.
type move struct {
	Units orders.Units
	X, Y  int `warren:"min=0,max=16383"`
}

// armies is the simulation of a Battle. Soldier i has the ID i+1, and fights for side i modulo the number of sides.
type armies struct {
	sides    int
	players  []warren.MemberID // by side
	soldiers []soldier
	shots    []shot
	hits     uint64
	luck     fixed.Rand

	// These are no part of the state.
	ordered func(from warren.MemberID)
	stepped func(turn uint64)
	grid    [squares * squares][]int
}

type soldier struct {
	pos          fixed.Vec2
	goalX, goalY int
	hp           int
}

type shot struct {
	pos    fixed.Vec2
	target int
}

func (s *soldier) goal() fixed.Vec2 {
	return fixed.Vec2{X: fixed.Ratio(s.goalX, goalSteps), Y: fixed.Ratio(s.goalY, goalSteps)}
}

func (s *soldier) square() int {
	return s.pos.Y.Floor()/squareSide*squares + s.pos.X.Floor()/squareSide
}

func newArmies(sides, soldiers int, seed uint64) *armies {
	a := &armies{sides: sides, luck: fixed.NewRand(seed)}
	for range soldiers {
		a.soldiers = append(a.soldiers, a.recruit())
	}
	return a
}

func (a *armies) recruit() soldier {
	s := soldier{goalX: a.luck.IntN(fieldSide * goalSteps), goalY: a.luck.IntN(fieldSide * goalSteps), hp: soldierHP}
	s.pos = s.goal()
	return s
}

func (a *armies) move(from warren.MemberID, m move) {
	for _, id := range m.Units {
		if i := int(id - 1); id-1 < orders.UnitID(len(a.soldiers)) && i%a.sides == slices.Index(a.players, from) {
			a.soldiers[i].goalX, a.soldiers[i].goalY = m.X, m.Y
		}
	}
	a.ordered(from)
}

func (a *armies) Step(t orders.Turn) {
	a.players = append(a.players, t.Joined...)
	for i := range a.grid {
		a.grid[i] = a.grid[i][:0]
	}
	for i := range a.soldiers {
		s := &a.soldiers[i]
		s.pos = s.pos.Toward(s.goal(), soldierStride)
		a.grid[s.square()] = append(a.grid[s.square()], i)
	}
	for i := int(t.Number % reloadTurns); i < len(a.soldiers); i += reloadTurns {
		a.shoot(i)
	}
	flying := a.shots[:0]
	for _, s := range a.shots {
		target := &a.soldiers[s.target]
		if s.pos = s.pos.Toward(target.pos, shotStride); s.pos == target.pos {
			a.hit(target)
		} else if s.pos.Within(target.pos, fixed.Int(2*squareSide)) {
			flying = append(flying, s)
		}
	}
	a.shots = flying
	a.stepped(t.Number)
}

func (a *armies) shoot(i int) {
	from, target, nearest := &a.soldiers[i], -1, fixed.Max
	for _, j := range a.grid[from.square()] {
		if way := a.soldiers[j].pos.Sub(from.pos); j%a.sides != i%a.sides && way.Dot(way) < nearest {
			target, nearest = j, way.Dot(way)
		}
	}
	if target >= 0 {
		a.shots = append(a.shots, shot{from.pos, target})
	}
}

// hit replaces a soldier who falls, so that the armies keep their size.
func (a *armies) hit(s *soldier) {
	a.hits++
	if s.hp--; s.hp == 0 {
		*s = a.recruit()
	}
}

func (a *armies) WriteBits(w *bitpack.Writer) {
	a.luck.WriteBits(w)
	w.Uvarint(a.hits)
	w.Count(len(a.players))
	for _, id := range a.players {
		w.Uvarint(uint64(id))
	}
	for _, s := range a.soldiers {
		s.pos.Pack(w)
		w.Int(int64(s.goalX), 0, fieldSide*goalSteps-1)
		w.Int(int64(s.goalY), 0, fieldSide*goalSteps-1)
		w.Int(int64(s.hp), 1, soldierHP)
	}
	w.Count(len(a.shots))
	for _, s := range a.shots {
		s.pos.Pack(w)
		w.Int(int64(s.target), 0, int64(len(a.soldiers)-1))
	}
}

// ReadBits keeps the numbers of sides and soldiers, which are the same for every bot.
func (a *armies) ReadBits(r *bitpack.Reader) {
	a.luck.ReadBits(r)
	a.hits = r.Uvarint()
	a.players = make([]warren.MemberID, r.Count(a.sides))
	for i := range a.players {
		a.players[i] = warren.MemberID(r.Uvarint())
	}
	for i := range a.soldiers {
		s := &a.soldiers[i]
		s.pos.Unpack(r)
		s.goalX, s.goalY = int(r.Int(0, fieldSide*goalSteps-1)), int(r.Int(0, fieldSide*goalSteps-1))
		s.hp = int(r.Int(1, soldierHP))
	}
	a.shots = make([]shot, r.Count(2*len(a.soldiers)))
	for i := range a.shots {
		a.shots[i].pos.Unpack(r)
		a.shots[i].target = int(r.Int(0, int64(len(a.soldiers)-1)))
	}
}
