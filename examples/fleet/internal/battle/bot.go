package battle

const (
	// thinkTurns between a bot's orders is about a person's pace.
	thinkTurns = 2 * second
	// headStart lets a person find their fleet before the bots move.
	headStart = 3 * second

	// A bot leaves a garrison on each planet, and sends no fewer ships than a squad.
	garrison, squad = 8, 25
	// enemyDetour is how many units further a bot will fly to meet one enemy fewer.
	enemyDetour = 2
	// envy is how much further it will fly for each planet that an enemy is ahead, so that bots turn on the leader.
	envy = 50
)

// playEmptySides is the bots that are part of the rules. They cost no bandwidth.
func (b *Battle) playEmptySides() {
	for side, player := range b.Players {
		if player != 0 {
			continue
		}
		if m, ok := b.Plan(side); ok {
			b.move(side, m)
		}
	}
}

// Plan is the order that a bot would give for a side in this turn, if any. It changes
// nothing, not even the dice, so one member may call it alone and issue the result.
func (s *State) Plan(side int) (m Move, ok bool) {
	if s.Winner != Nobody || s.Clock > roundTurns-headStart || s.Clock%thinkTurns != side*thinkTurns/Sides {
		return Move{}, false
	}
	c := census{State: s, side: side}
	for i := range s.Ships {
		if ship := &s.Ships[i]; ship.Side == side {
			c.friends[ship.post]++
		} else {
			c.enemies[ship.post]++
		}
	}
	from := 0
	for i := range s.Planets {
		if c.spare(i) > c.spare(from) {
			from = i
		}
	}
	to, ok := c.target(from)
	if !ok || c.spare(from) < squad {
		return Move{}, false
	}
	m.X, m.Y = s.Planets[to].centre.x, s.Planets[to].centre.y
	send := min(c.spare(from), 2*c.need(to))
	for i := range s.Ships {
		if ship := &s.Ships[i]; ship.Side == side && ship.post == from && len(m.Ships) < send {
			m.Ships = append(m.Ships, ship.ID)
		}
	}
	return m, true
}

// A census counts the ships that are at each planet or bound for it, as one side sees them.
type census struct {
	*State
	side             int
	friends, enemies [planetCount]int
}

// spare is how many ships a planet can do without.
func (c *census) spare(planet int) int {
	switch friends, enemies := c.friends[planet], c.enemies[planet]; {
	case enemies > 3*friends:
		return friends // a lost cause
	case c.Planets[planet].Side == c.side:
		return friends - enemies - garrison
	default:
		return friends - 2*c.need(planet) - 2*enemies - 2*maxClaimants
	}
}

// need is how many more ships it would take to win a planet, or to keep it.
func (c *census) need(planet int) int {
	need := c.enemies[planet]*3/2 - c.friends[planet]
	if c.Planets[planet].Side != c.side {
		need += maxClaimants
	}
	return max(need, 0)
}

// target is the planet in need that is cheapest to go for. A large one is worth a longer flight.
func (c *census) target(from int) (best int, ok bool) {
	least, forces := 0, c.Forces()
	for i, p := range c.Planets {
		if i == from || c.need(i) == 0 {
			continue
		}
		cost := p.Pos().Dist(c.Planets[from].Pos()).Round() + enemyDetour*c.enemies[i] - c.friends[i] - 4*p.Radius
		if p.Side != Nobody && p.Side != c.side {
			cost -= envy * (forces[p.Side].Planets - forces[c.side].Planets)
		}
		if !ok || cost < least {
			best, least, ok = i, cost, true
		}
	}
	return best, ok
}
