package battle

import (
	"cmp"
	"slices"

	"github.com/warren/warren"
	"github.com/warren/warren/fixed"
	"github.com/warren/warren/orders"
)

const (
	// shipSpeed, in units a turn, reaches the next planet in about five seconds.
	shipSpeed = 6 * fixed.One
	// inertia is about how many turns a ship takes to change course.
	inertia = 4
	// fullHull is the hits that a ship takes. It leaves time to reinforce a fight or flee it.
	fullHull = 8
	// A ship that is within elbowRoom of a friend is shoved away, so that fleets do not heap up.
	elbowRoom, shove = 8 * fixed.One, 2 * fixed.One / 3
	// maxSpread keeps the largest fleet within a planet's reach.
	maxSpread = 56
)

// A Ship flies to its goal and circles it, shooting at whatever is in range.
type Ship struct {
	ID   orders.UnitID
	Side int
	Pos  fixed.Vec2
	Vel  fixed.Vec2 // units a turn

	goal   point
	orbit  int // its distance from the goal, once there
	post   int // the planet nearest the goal
	hull   int
	reload int // turns until it can fire
}

// A point is a place on the field in whole units.
type point struct{ x, y int }

func (p point) vec() fixed.Vec2 { return fixed.Vec2{X: fixed.Int(p.x), Y: fixed.Int(p.y)} }

// A Move sends ships to a point, or round the planet there. It is the game's only order.
type Move struct {
	Ships orders.Units
	X     int `warren:"min=0,max=1600"`
	Y     int `warren:"min=0,max=900"`
}

// Move applies a member's order.
func (b *Battle) Move(from warren.MemberID, m Move) { b.move(b.SideOf(from), m) }

func (b *Battle) move(side int, m Move) {
	goal, clearance := point{m.X, m.Y}, 0
	post := b.nearestPlanet(goal.vec())
	if p := b.Planets[post]; p.Covers(goal.vec()) {
		goal, clearance = p.centre, p.Radius
	}
	for _, id := range m.Ships {
		i, alive := slices.BinarySearchFunc(b.Ships, id, func(s Ship, id orders.UnitID) int { return cmp.Compare(s.ID, id) })
		// Anyone can name any ship, and one may have died while the order travelled.
		if alive && b.Ships[i].Side == side {
			s := &b.Ships[i]
			s.goal, s.post, s.orbit = goal, post, b.pickOrbit(clearance, len(m.Ships))
		}
	}
}

// launch adds a ship to the fleet round a planet. The pointer is good until the next launch.
func (b *Battle) launch(planet, fleet int) *Ship {
	p := b.Planets[planet]
	b.Ships = append(b.Ships, Ship{
		ID:    b.ids.Next(),
		Side:  p.Side,
		Pos:   p.Pos().Add(fixed.Polar(fixed.Int(p.Radius), b.dice.Between(0, 2*fixed.Pi))),
		goal:  p.centre,
		orbit: b.pickOrbit(p.Radius, fleet),
		post:  planet,
		hull:  fullHull,
	})
	return &b.Ships[len(b.Ships)-1]
}

// pickOrbit spreads a fleet over a ring that is wider the more ships it has.
func (b *Battle) pickOrbit(clearance, fleet int) int {
	return clearance + planetMargin + b.dice.IntN(min(20+fleet/3, maxSpread))
}

// fly steers towards the ship's orbit and along it.
func (s *Ship) fly() {
	speed := shipSpeed + fixed.Num(s.ID%8)*shipSpeed/32 // unequal, so that a fleet strings out
	if s.reload > 0 {
		speed = speed / 2 // a fleet cannot run through another unharmed
	}
	inward, orbit := s.goal.vec().Sub(s.Pos), fixed.Int(s.orbit)
	gap := inward.Len() - orbit
	if gap < orbit/2 {
		speed = speed * 2 / 3
	}
	along := orbit
	if s.Side%2 == 1 {
		along = -orbit
	}
	course := fixed.Vec2{X: 2*gap + orbit/4, Y: along} // as seen facing the goal
	want := course.Rotate(inward.Angle()).WithLen(speed)
	s.Vel = s.Vel.Add(want.Sub(s.Vel).Div(fixed.Int(inertia)))
	s.Pos = s.Pos.Add(s.Vel)
}

// jostle has each ship give way to the first friend that it finds too near.
func (b *Battle) jostle() {
	for i := range b.Ships {
		s := &b.Ships[i]
		for friend := range b.grid.within(s.Side, s.Pos, elbowRoom) {
			if friend != s {
				s.Vel = s.Vel.Add(s.Pos.Sub(friend.Pos).WithLen(shove))
				break
			}
		}
	}
}
