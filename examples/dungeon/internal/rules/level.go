package rules

import (
	"image"
	"math/rand/v2"
)

// A floor is a grid of cells, each with one chamber. A cell lies in fog until one of its doors is opened.
const (
	CellW         = 19
	CellH         = 15
	columns, rows = 5, 4
	Width         = columns * CellW
	Height        = rows * CellH
)

// A Sort is a sort of prop.
type Sort int

// The sorts of prop.
const (
	Crate Sort = iota
	Mushroom
	Door
	Stairs
	PetWare
	PowerWare
	TotemWare
	Keeper
	Torch
	Campfire
	Pillar
	Barrel
	Crystal
	Tent
)

// IsWare reports whether the sort is sold in the shop.
func (s Sort) IsWare() bool { return s >= PetWare && s <= TotemWare }

// A Prop stands where the seed put it. Used is all that ever changes.
type Prop struct {
	Sort  Sort
	Pos   Vec
	Used  bool          // smashed, picked or opened
	Tiles []image.Point // what a door blocks
	cells [2]int        // what a door joins
}

// A Level is one floor. Depth 0 is the camp.
type Level struct {
	Depth    int
	Start    Vec
	Props    []Prop
	Monsters []Monster
	floor    [Width][Height]bool
	blocked  [Width][Height]bool
	seen     [columns * rows]bool
}

// Tile is the tile that a point is on.
func Tile(p Vec) image.Point { return image.Pt(int(p.X), int(p.Y)) }

// Centre is the middle of a tile.
func Centre(t image.Point) Vec { return Vec{X: float64(t.X) + 0.5, Y: float64(t.Y) + 0.5} }

func cell(t image.Point) int { return t.Y/CellH*columns + t.X/CellW }

func middle(c int) image.Point {
	return image.Pt(c%columns*CellW+CellW/2, c/columns*CellH+CellH/2)
}

var bounds = image.Rect(0, 0, Width, Height)

// Floor reports whether a tile is not rock.
func (l *Level) Floor(t image.Point) bool { return t.In(bounds) && l.floor[t.X][t.Y] }

// Open reports whether a tile can be walked on.
func (l *Level) Open(t image.Point) bool { return l.Floor(t) && !l.blocked[t.X][t.Y] }

// Seen reports whether the fog has lifted from a tile.
func (l *Level) Seen(t image.Point) bool { return t.In(bounds) && l.seen[cell(t)] }

// Use marks a prop as used. An index that names none is ignored.
func (l *Level) Use(index int) {
	if index >= len(l.Props) {
		return
	}
	p := &l.Props[index]
	p.Used = true
	for _, t := range p.Tiles {
		l.blocked[t.X][t.Y] = false
		l.seen[p.cells[0]], l.seen[p.cells[1]] = true, true
	}
}

// NewLevel builds the same floor for everyone who has the same seed.
func NewLevel(seed uint64, depth int) *Level {
	const first = columns + 2 // a cell with neighbours on every side
	l := &Level{Depth: depth, Start: Centre(middle(first).Add(image.Pt(-1, 2)))}
	l.seen[first] = true
	at := func(s Sort, x, y int) { l.put(s, middle(first).Add(image.Pt(x, y))) }
	l.carve(first, 8, 5)
	at(Campfire, 0, 0)
	for _, x := range []int{-1, 1} {
		at(Pillar, 3*x, 2)
		at(Barrel, 7*x, 3)
		at(Crystal, 7*x, -3)
	}
	if depth == 0 {
		at(Stairs, 4, -2)
		at(Tent, -4, -2)
		at(Tent, -1, -3)
		return l
	}
	at(Keeper, -4, -4)
	at(PetWare, -6, -2)
	at(PowerWare, -4, -2)
	at(TotemWare, -2, -2)
	at(Crate, 4, -3)
	at(Crate, 5, -3)
	at(Mushroom, 5, 3)

	dice := rand.New(rand.NewPCG(seed, uint64(depth)))
	reached := []int{first}
	for joined := (map[int]bool{first: true}); len(reached) < columns*rows; {
		a := reached[dice.IntN(len(reached))]
		t := middle(a).Add([]image.Point{{X: CellW}, {X: -CellW}, {Y: CellH}, {Y: -CellH}}[dice.IntN(4)])
		if b := cell(t); t.In(bounds) && !joined[b] {
			joined[b], reached = true, append(reached, b)
			l.furnish(b, dice, len(reached) == columns*rows)
			l.join(min(a, b), max(a, b))
		}
	}
	return l
}

func (l *Level) put(s Sort, t image.Point) {
	l.Props = append(l.Props, Prop{Sort: s, Pos: Centre(t)})
	l.blocked[t.X][t.Y] = s == Pillar || s == Campfire || s == Barrel || s == Tent
}

// carve digs a chamber that reaches w and h tiles from its middle, and hangs its torches.
func (l *Level) carve(c, w, h int) {
	m := middle(c)
	for x := -w; x <= w; x++ {
		for y := -h; y <= h; y++ {
			l.floor[m.X+x][m.Y+y] = x*x < w*w || y*y < (h-1)*(h-1)
		}
	}
	l.put(Torch, m.Add(image.Pt(-w+2, -h)))
	l.put(Torch, m.Add(image.Pt(w-2, -h)))
}

// join digs a passage, three tiles wide, to the cell on the right or below, and shuts it with a door.
func (l *Level) join(a, b int) {
	along, across, length := image.Pt(1, 0), image.Pt(0, 1), CellW
	if b-a == columns {
		along, across, length = across, along, CellH
	}
	door := Prop{Sort: Door, Pos: Centre(middle(a).Add(along.Mul(length / 2))), cells: [2]int{a, b}}
	for i := range length {
		for side := -1; side <= 1; side++ {
			t := middle(a).Add(along.Mul(i)).Add(across.Mul(side))
			l.floor[t.X][t.Y] = true
			if i == length/2 {
				l.blocked[t.X][t.Y], door.Tiles = true, append(door.Tiles, t)
			}
		}
	}
	l.Props = append(l.Props, door)
}

// furnish makes a chamber, with its props and monsters. The last has the stairs, and their ogre.
func (l *Level) furnish(c int, dice *rand.Rand, last bool) {
	w, h, m := 6+dice.IntN(3), 4+dice.IntN(2), middle(c)
	l.carve(c, w, h)
	taken := map[image.Point]bool{m: true}
	for _, d := range []image.Point{{X: -3, Y: -2}, {X: 3, Y: -2}, {X: -3, Y: 2}, {X: 3, Y: 2}} {
		l.put(Pillar, m.Add(d))
		taken[m.Add(d)] = true
	}
	free := func() image.Point {
		for {
			if t := m.Add(image.Pt(dice.IntN(2*w-1)-w+1, dice.IntN(2*h-1)-h+1)); !taken[t] {
				taken[t] = true
				return t
			}
		}
	}
	breed := func(b Breed) {
		l.Monsters = append(l.Monsters, Monster{Pos: Centre(free()), Index: len(l.Monsters), Breed: b, HP: FullHP(b, l.Depth)})
	}
	if last {
		l.put(Stairs, m)
		breed(Ogre)
	} else {
		l.put(Campfire, m)
	}
	for _, s := range []Sort{Crate, Crate, Crate, Mushroom, Crystal, Mushroom, Crate}[:5+dice.IntN(3)] {
		l.put(s, free())
	}
	for range 11 + min(l.Depth, 10) {
		breed(Breed(dice.IntN(3)))
	}
	for range dice.IntN(3) {
		breed(Tower)
	}
}
