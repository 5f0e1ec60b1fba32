package world

import (
	"math"

	"github.com/warren/warren/internal/core/proto/wire"
)

// A grid is a hash table of square cells. Games measure in anything from
// pixels to kilometres, so the cells take their size from the views asked about.
type grid struct {
	buckets []*Entity // chains; the length is a power of two
	count   int
	scale   float64 // cells to a unit; zero, which makes one cell, until there has been a view

	asked    int
	askedLog float64 // the sum of the views' sizes, as powers of two
}

// place is an entity's link in its bucket's chain.
type place struct {
	cell       cell
	prev, next *Entity
}

type cell struct{ x, y int32 }

// cellsAcross a view balances the cells visited against the entities rejected.
const cellsAcross = 3

func (g *grid) cellOf(x, y float64) cell {
	index := func(v float64) int32 {
		if v = math.Floor(v * g.scale); math.IsNaN(v) {
			return 0
		}
		return int32(max(-1<<30, min(v, 1<<30)))
	}
	return cell{index(x), index(y)}
}

func (g *grid) bucket(c cell) **Entity {
	h := (uint64(uint32(c.x))<<32 | uint64(uint32(c.y))) * 0x9e3779b97f4a7c15
	return &g.buckets[int(h>>40)&(len(g.buckets)-1)]
}

func (g *grid) add(e *Entity) {
	if g.count++; g.count > len(g.buckets) {
		g.rebuild(max(16, 4*len(g.buckets)))
	}
	g.link(e)
}

func (g *grid) remove(e *Entity) {
	g.count--
	g.unlink(e)
}

func (g *grid) move(e *Entity) {
	if g.cellOf(e.X, e.Y) != e.place.cell {
		g.unlink(e)
		g.link(e)
	}
}

func (g *grid) link(e *Entity) {
	c := g.cellOf(e.X, e.Y)
	head := g.bucket(c)
	e.place = place{cell: c, next: *head}
	if *head != nil {
		(*head).place.prev = e
	}
	*head = e
}

func (g *grid) unlink(e *Entity) {
	p := e.place
	if p.prev != nil {
		p.prev.place.next = p.next
	} else {
		*g.bucket(p.cell) = p.next
	}
	if p.next != nil {
		p.next.place.prev = p.prev
	}
	e.place = place{}
}

func (g *grid) rebuild(buckets int) {
	old := g.buckets
	g.buckets = make([]*Entity, buckets)
	for _, e := range old {
		for e != nil {
			next := e.place.next
			g.link(e)
			e = next
		}
	}
}

func (g *grid) within(found []*Entity, r wire.Rect) []*Entity {
	_, power := math.Frexp(r.Size())
	g.asked++
	g.askedLog += float64(power)

	lo, hi := g.cellOf(r.MinX, r.MinY), g.cellOf(r.MaxX, r.MaxY)
	if (float64(hi.x)-float64(lo.x)+1)*(float64(hi.y)-float64(lo.y)+1) > float64(len(g.buckets)) {
		for _, e := range g.buckets {
			for ; e != nil; e = e.place.next {
				if r.Holds(e.X, e.Y) {
					found = append(found, e)
				}
			}
		}
		return found
	}
	for y := lo.y; y <= hi.y; y++ {
		for x := lo.x; x <= hi.x; x++ {
			c := cell{x, y}
			for e := *g.bucket(c); e != nil; e = e.place.next {
				if e.place.cell == c && r.Holds(e.X, e.Y) {
					found = append(found, e)
				}
			}
		}
	}
	return found
}

// tune resizes the cells once they are off by more than a factor of two for the tick's typical view.
func (g *grid) tune() {
	if g.asked == 0 {
		return
	}
	scale := cellsAcross / math.Exp2(g.askedLog/float64(g.asked)-0.5)
	g.asked, g.askedLog = 0, 0
	if scale > 2.5*g.scale || scale < g.scale/2.5 {
		g.scale = scale
		g.rebuild(len(g.buckets))
	}
}
