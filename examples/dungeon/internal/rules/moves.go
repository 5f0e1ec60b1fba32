package rules

import (
	"image"
	"math"
	"math/rand/v2"
)

// Paces, in seconds, and ranges, in tiles.
const (
	GoblinReload = 0.28
	PetReload    = 1.1
	PetDamage    = 5
	Sight        = 7.5
	goblinSpeed  = 5.5
	girth        = 0.3
)

// slide moves a body, which slips along the walls that it meets.
func (l *Level) slide(p Vec, angle, distance float64) Vec {
	to := Step(p, angle, distance)
	fits := func(x, y float64) bool {
		return l.Open(Tile(Vec{X: x - girth, Y: y - girth})) && l.Open(Tile(Vec{X: x + girth, Y: y - girth})) &&
			l.Open(Tile(Vec{X: x - girth, Y: y + girth})) && l.Open(Tile(Vec{X: x + girth, Y: y + girth}))
	}
	wedged := !fits(p.X, p.Y) && l.Open(Tile(to)) // as rounding may leave a body that was handed over
	if wedged || fits(to.X, p.Y) {
		p.X = to.X
	}
	if wedged || fits(p.X, to.Y) {
		p.Y = to.Y
	}
	return p
}

// Sees reports whether b is within Sight of a, with nothing between.
func (l *Level) Sees(a, b Vec) bool {
	d := Dist(a, b)
	if d > Sight {
		return false
	}
	for s, angle := 0.4, Angle(a, b); s < d; s += 0.4 {
		if !l.Open(Tile(Step(a, angle, s))) {
			return false
		}
	}
	return true
}

// Target is the nearest of the points that can be seen.
func (l *Level) Target(from Vec, points []Vec) (best Vec, ok bool) {
	for _, p := range points {
		if (!ok || Dist(from, p) < Dist(from, best)) && l.Sees(from, p) {
			best, ok = p, true
		}
	}
	return best, ok
}

// Usable is the index of the nearest prop that a goblin at p can use, or -1.
func (l *Level) Usable(p Vec) int {
	best, least := -1, Reach
	for i, prop := range l.Props {
		if d := Dist(p, prop.Pos); d < least && !prop.Used && prop.Sort <= TotemWare {
			best, least = i, d
		}
	}
	return best
}

// Walk moves a goblin as its player asks.
func (g *Goblin) Walk(l *Level, in Input, dt float64) {
	g.Aim = in.Aim
	if in.Move != (Vec{}) || in.Fire || in.Stack {
		g.Resting = false
	}
	if in.Move != (Vec{}) && g.Mount == 0 {
		g.Pos = l.slide(g.Pos, Angle(Vec{}, in.Move), goblinSpeed*dt)
	}
}

// Think wanders or chases for one frame. It reports whether the monster attacks, and where.
func (m *Monster) Think(l *Level, foes []Vec, dice *rand.Rand, dt float64) (at Vec, attacks bool) {
	breed := Breeds[m.Breed]
	m.Reload = max(m.Reload-dt, 0)
	if at, m.Chasing = l.Target(m.Pos, foes); !m.Chasing {
		if m.Goal == (Vec{}) || dice.Float64() < dt/3 { // zero at first, and after a lost owner
			m.Goal = Step(m.Pos, dice.Float64()*2*math.Pi, 3)
		}
		if Dist(m.Pos, m.Goal) > 0.2 {
			m.Pos = l.slide(m.Pos, Angle(m.Pos, m.Goal), breed.Speed*dt/3)
		}
		return at, false
	}
	if breed.Speed > 0 && Dist(m.Pos, at) > breed.Radius+0.4 {
		flank := 0.7 * math.Sin(m.Goal.X*9) // each its own, so that a pack fans out
		m.Pos = l.slide(m.Pos, Angle(m.Pos, at)+flank, breed.Speed*dt)
		return at, false
	}
	if m.Reload > 0 {
		return at, false
	}
	m.Reload = 1.2
	return at, true
}

// Fly moves a missile, and reports whether it is still in the air. Hostile ones are slow enough to dodge.
func (m *Missile) Fly(l *Level, dt float64) bool {
	speed := 12.0
	if m.Hostile {
		speed = 5
	}
	m.Pos, m.Age = Step(m.Pos, m.Aim, speed*dt), m.Age+dt
	return m.Age*speed < Sight+1 && l.Open(Tile(m.Pos))
}

// Route is the middle of the first tile on the shortest walk to a tile that is wanted.
func (l *Level) Route(from Vec, wanted func(image.Point) bool) (Vec, bool) {
	start := Tile(from)
	first := map[image.Point]image.Point{start: start}
	for queue := []image.Point{start}; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		for _, d := range []image.Point{{X: 1}, {X: -1}, {Y: 1}, {Y: -1}} {
			next := t.Add(d)
			if _, known := first[next]; known {
				continue
			}
			if first[next] = first[t]; t == start {
				first[next] = next
			}
			if wanted(next) {
				return Centre(first[next]), true
			}
			if l.Open(next) {
				queue = append(queue, next)
			}
		}
	}
	return from, false
}
