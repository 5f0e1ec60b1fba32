package battle

import "github.com/warren/warren/fixed"

const (
	// gunRange lets fleets open fire well before they meet.
	gunRange = 100 * fixed.One
	// reloadTurns is the least between shots. Up to as many again are added, to break up volleys.
	reloadTurns = 12
	// scatter, in radians to either side, makes far shots miss.
	scatter = fixed.One / 8

	// shotSpeed, in units a turn, is slow enough to watch.
	shotSpeed = 16 * fixed.One
	// shotTurns carries a shot a little beyond gunRange.
	shotTurns = 8
	// A shot looks for a ship at so many points in a turn, so that it cannot jump over one.
	shotChecks = 2
	hitRadius  = shotSpeed / shotChecks / 2
)

// A Shot flies straight, and hits the first enemy in its way.
type Shot struct {
	Side int
	Pos  fixed.Vec2
	Vel  fixed.Vec2

	turns int // left to fly
}

// fire has each loaded ship shoot at where its nearest enemy is going to be.
func (b *Battle) fire() {
	for i := range b.Ships {
		s := &b.Ships[i]
		if s.reload = max(s.reload-1, 0); s.reload > 0 || s.hull == 0 {
			continue
		}
		enemy := b.grid.nearestEnemy(s.Side, s.Pos, gunRange)
		if enemy == nil {
			continue
		}
		flight := s.Pos.Dist(enemy.Pos).Div(shotSpeed)
		aim := enemy.Pos.Add(enemy.Vel.Scale(flight)).Sub(s.Pos).Angle() + b.dice.Between(-scatter, scatter)
		b.Shots = append(b.Shots, Shot{Side: s.Side, Pos: s.Pos, Vel: fixed.Polar(shotSpeed, aim), turns: shotTurns})
		s.reload = reloadTurns + b.dice.IntN(reloadTurns)
		b.Tally.Shots++
	}
}

func (b *Battle) flyShots() {
	flying := b.Shots[:0]
	for _, shot := range b.Shots {
		if shot.turns--; !b.strike(&shot) && shot.turns > 0 {
			flying = append(flying, shot)
		}
	}
	b.Shots = flying
}

// strike moves a shot on by a turn, and reports whether it has hit.
func (b *Battle) strike(shot *Shot) bool {
	for range shotChecks {
		shot.Pos = shot.Pos.Add(shot.Vel.Div(fixed.Int(shotChecks)))
		victim := b.grid.nearestEnemy(shot.Side, shot.Pos, hitRadius)
		if victim == nil {
			continue
		}
		news := News{Hit, victim.Side, victim.Pos}
		b.Tally.Hits++
		if victim.hull--; victim.hull == 0 {
			news.Kind = Kill
			b.Tally.Kills++
		}
		b.News = append(b.News, news)
		return true
	}
	return false
}

// Fresh reports whether the shot was fired at the end of the last turn, and has yet to move.
func (s Shot) Fresh() bool { return s.turns == shotTurns }
