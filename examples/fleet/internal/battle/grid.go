package battle

import (
	"iter"

	"github.com/warren/warren/fixed"
)

const (
	// cellSize is about half a gun's range: few cells to visit, and few ships in each.
	cellSize      = 50
	columns, rows = Width / cellSize, Height / cellSize
)

// A grid finds the ships near a point without looking at the rest. It keeps the sides
// apart, so that a ship among a thousand friends has nothing to look at. Its order
// depends only on the order of the ships, and is thus the same for every member.
type grid [Sides][rows][columns][]*Ship

// cell is where a point belongs. The outermost cells take what is off the field.
func cell(x, y fixed.Num) (column, row int) {
	return min(max(x.Floor()/cellSize, 0), columns-1), min(max(y.Floor()/cellSize, 0), rows-1)
}

// fill makes the grid good until ships are moved, added or removed.
func (g *grid) fill(ships []Ship) {
	for side := range g {
		for row := range rows {
			for column := range columns {
				g[side][row][column] = g[side][row][column][:0]
			}
		}
	}
	for i := range ships {
		s := &ships[i]
		column, row := cell(s.Pos.X, s.Pos.Y)
		g[s.Side][row][column] = append(g[s.Side][row][column], s)
	}
}

// within ranges over a side's live ships in a circle.
func (g *grid) within(side int, centre fixed.Vec2, radius fixed.Num) iter.Seq[*Ship] {
	return func(yield func(*Ship) bool) {
		left, top := cell(centre.X-radius, centre.Y-radius)
		right, bottom := cell(centre.X+radius, centre.Y+radius)
		for row := top; row <= bottom; row++ {
			for column := left; column <= right; column++ {
				for _, s := range g[side][row][column] {
					if s.hull > 0 && s.Pos.Within(centre, radius) && !yield(s) {
						return
					}
				}
			}
		}
	}
}

// nearestEnemy is nil if there is none within the radius.
func (g *grid) nearestEnemy(side int, to fixed.Vec2, radius fixed.Num) (nearest *Ship) {
	for enemy := range Sides {
		if enemy == side {
			continue
		}
		for s := range g.within(enemy, to, radius) {
			if s.Pos.Within(to, radius) {
				nearest, radius = s, s.Pos.Dist(to)
			}
		}
	}
	return nearest
}
