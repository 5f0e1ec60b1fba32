package battle

import "github.com/warren/warren/fixed"

const (
	planetCount = 17
	// planetMargin keeps orbits clear of a planet, and forgives a click that just misses it.
	planetMargin = 16
	// reach is how far from its surface ships count towards taking a planet.
	reach = planetMargin + maxSpread + 10

	// FullClaim takes a planet. Each ship adds 1 a turn, up to maxClaimants: five seconds at best.
	FullClaim    = 5 * second * maxClaimants
	maxClaimants = 40

	// buildWork is divided by a planet's radius to give the turns that a ship takes.
	buildWork = 200
	// homeYards multiply a home planet's output, which keeps a small side in the game.
	homeYards = 4
	// A side stops building at baseSupply ships and planetSupply for each planet.
	// The base is large, so that a side that is losing can come back.
	baseSupply, planetSupply = 220, 25
)

// A Planet builds ships for its side, the faster the larger it is.
type Planet struct {
	Radius   int
	Side     int
	Claimant int // who is taking it, if Claim is above 0
	Claim    int

	centre point
}

// Pos is the planet's centre.
func (p Planet) Pos() fixed.Vec2 { return p.centre.vec() }

// Covers reports whether an order to go to v means this planet.
func (p Planet) Covers(v fixed.Vec2) bool { return p.Pos().Within(v, fixed.Int(p.Radius+planetMargin)) }

// Reach is how far from its centre a ship counts as being at the planet.
func (p Planet) Reach() fixed.Num { return fixed.Int(p.Radius + reach) }

// sites are the planets in the top left quarter, home first. The rest are their mirror images.
var sites = []struct{ x, y, radius int }{
	{175, 185, 40}, {500, 150, 24}, {455, 345, 29},
	{Width / 2, 175, 34}, {150, Height / 2, 26}, {Width / 2, Height / 2, 56},
}

// placePlanets lays out a fair map, and nudges each planet so that no two rounds are alike.
func (b *Battle) placePlanets() {
	const nudge = 22
	planets := b.Planets[:0]
	for _, s := range sites {
		for corner, at := range []point{{s.x, s.y}, {Width - s.x, s.y}, {Width - s.x, Height - s.y}, {s.x, Height - s.y}} {
			if s.x == Width/2 && corner%3 == 0 || s.y == Height/2 && corner >= 2 {
				continue // on an axis, a site is its own image
			}
			at.x += b.dice.IntN(2*nudge) - nudge
			at.y += b.dice.IntN(2*nudge) - nudge
			planets = append(planets, Planet{Radius: s.radius, Side: Nobody, centre: at})
		}
	}
	for side := range Sides {
		b.Planets[side].Side = side
	}
}

func (s *State) nearestPlanet(to fixed.Vec2) (nearest int) {
	for i, p := range s.Planets {
		if p.Pos().Dist(to) < s.Planets[nearest].Pos().Dist(to) {
			nearest = i
		}
	}
	return nearest
}

// besiege moves each planet towards the side that has more ships there than all the others together.
func (b *Battle) besiege() {
	for i := range b.Planets {
		p := &b.Planets[i]
		side, lead := b.strongestAt(p)
		lead = min(lead, maxClaimants)
		switch {
		case lead <= 0: // contested, or deserted
		case side == p.Side || side != p.Claimant && p.Claim > 0:
			p.Claim = max(p.Claim-lead, 0)
		case p.Claim+lead < FullClaim:
			p.Claimant, p.Claim = side, p.Claim+lead
		default:
			p.Side, p.Claim = side, 0
			b.Tally.Captures++
			b.News = append(b.News, News{Capture, side, p.Pos()})
		}
	}
}

// strongestAt returns the side with the most ships at a planet, and its lead over the rest.
func (b *Battle) strongestAt(p *Planet) (strongest, lead int) {
	most, all := 0, 0
	for side := range Sides {
		n := 0
		for range b.grid.within(side, p.Pos(), p.Reach()) {
			n++
		}
		if all += n; n > most {
			strongest, most = side, n
		}
	}
	return strongest, most - (all - most)
}

func (b *Battle) build() {
	forces := b.Forces()
	for i, p := range b.Planets {
		if p.Side == Nobody || (b.Clock+i)%(buildWork/p.Radius) != 0 {
			continue
		}
		f, yards := &forces[p.Side], 1
		if i == p.Side {
			yards = homeYards
		}
		for range min(yards, baseSupply+planetSupply*f.Planets-f.Ships) {
			b.launch(i, maxClaimants)
			f.Ships++
		}
	}
}
