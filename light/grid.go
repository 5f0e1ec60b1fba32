package light

import "math"

// A level is a size of cell. Each is twice as wide as the one before.
type level int

const (
	// finest is the exponent of level 0's width: a millionth of a unit, so that limit is under 2^50 cells.
	finest = -20
	// levels is enough for one cell to span a light with a radius of limit.
	levels = 54
)

// levelFor returns the finest level whose cells are wider than width.
func levelFor(width float64) level {
	_, exp := math.Frexp(width)
	return level(max(exp-finest, 0))
}

func (l level) width() float64 { return float64(uint64(1)<<l) / (1 << -finest) }

type cell struct {
	x, y  int64
	level level
}

func cellAt(p Vec, l level) cell {
	w := l.width()
	return cell{int64(math.Floor(p.X / w)), int64(math.Floor(p.Y / w)), l}
}

// An entry is an item's place in a grid. It lives inside the item, so that moving allocates nothing.
type entry[T any] struct {
	item T
	pos  Vec
	cell cell
	next *entry[T]
	link **entry[T] // what points to it; nil outside the grid
}

// A grid finds points by place. Its cells are hashed, so it takes memory for its entries and none for
// the space between them.
type grid[T any] struct {
	buckets []*entry[T] // a power of two of them, and more than there are entries
	len     int
	atLevel [levels]int
}

// put adds or moves an entry.
func (g *grid[T]) put(e *entry[T], p Vec, l level) {
	e.pos = p
	c := cellAt(p, l)
	if e.link != nil && e.cell == c {
		return
	}
	g.remove(e)
	if g.len == len(g.buckets) {
		g.rebuild(max(2*g.len, 1), func(*entry[T]) {})
	}
	e.cell = c
	g.insert(e)
}

func (g *grid[T]) insert(e *entry[T]) {
	e.link = g.bucket(e.cell)
	e.next, *e.link = *e.link, e
	if e.next != nil {
		e.next.link = &e.next
	}
	g.len++
	g.atLevel[e.cell.level]++
}

// remove takes an entry out, if it is in.
func (g *grid[T]) remove(e *entry[T]) {
	if e.link == nil {
		return
	}
	*e.link = e.next
	if e.next != nil {
		e.next.link = e.link
	}
	e.next, e.link = nil, nil
	g.len--
	g.atLevel[e.cell.level]--
}

func (g *grid[T]) bucket(c cell) **entry[T] {
	hash := mix(mix(uint64(c.x)*levels+uint64(c.level)) + uint64(c.y))
	return &g.buckets[hash&uint64(len(g.buckets)-1)]
}

// relevel moves every entry to one level.
func (g *grid[T]) relevel(l level) {
	g.rebuild(len(g.buckets), func(e *entry[T]) { e.cell = cellAt(e.pos, l) })
}

func (g *grid[T]) rebuild(buckets int, change func(*entry[T])) {
	old := g.buckets
	*g = grid[T]{buckets: make([]*entry[T], buckets)}
	for _, e := range old {
		for e != nil {
			next := e.next
			change(e)
			g.insert(e)
			e = next
		}
	}
}

// near visits once each item at level l that is within reach of p, and some that are a little further.
// Where there are more cells in reach than buckets, it visits the whole level instead.
func (g *grid[T]) near(p Vec, reach float64, l level, visit func(T)) {
	lo, hi := cellAt(p.minus(Vec{reach, reach}), l), cellAt(p.plus(Vec{reach, reach}), l)
	if float64(hi.x-lo.x+1)*float64(hi.y-lo.y+1) > float64(len(g.buckets)) {
		for _, e := range g.buckets {
			for ; e != nil; e = e.next {
				if e.cell.level == l {
					visit(e.item)
				}
			}
		}
		return
	}
	for c := lo; c.y <= hi.y; c.y++ {
		for c.x = lo.x; c.x <= hi.x; c.x++ {
			for e := *g.bucket(c); e != nil; e = e.next {
				if e.cell == c {
					visit(e.item)
				}
			}
		}
	}
}

// around visits each item that could cover p, given that none is wider than the cells of its level.
func (g *grid[T]) around(p Vec, visit func(T)) {
	for l, left := level(0), g.len; left > 0; l++ {
		if n := g.atLevel[l]; n > 0 {
			g.near(p, l.width()/2, l, visit)
			left -= n
		}
	}
}

// meanLevel is the mean of the entries' levels. The grid must not be empty.
func (g *grid[T]) meanLevel() level {
	sum := 0
	for l, n := range g.atLevel {
		sum += l * n
	}
	return level(sum / g.len)
}
