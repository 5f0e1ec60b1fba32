package view

import (
	"math/cmplx"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/warren/warren/examples/fleet/internal/battle"
	"github.com/warren/warren/fixed"
	"github.com/warren/warren/orders"
)

const (
	// clickSlop is how far a hand may slip in a click before it is a drag.
	clickSlop = 6
	// clickReach is how far round a click in open space ships are selected.
	clickReach = 60 * fixed.One
	// markTime covers the wait for an order's turn, so that a click is answered at once.
	markTime = 600 * time.Millisecond
)

// A pointer is the player's mouse and selection. Nobody else hears of either.
type pointer struct {
	at, dragFrom vec
	dragging     bool
	selected     map[orders.UnitID]bool

	mark   vec // where the last order was to
	marked time.Time
}

func (p *pointer) update(b *battle.Battle, m Match, s Status) error {
	x, y := ebiten.CursorPosition()
	x, y = min(max(x, 0), battle.Width), min(max(y, 0), battle.Height)
	p.at = complex(float64(x), float64(y))

	if inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonLeft) {
		p.dragFrom, p.dragging = p.at, true
	}
	if p.dragging && !ebiten.IsMouseButtonPressed(ebiten.MouseButtonLeft) {
		p.dragging = false
		p.choose(b, s.Side, p.area(b))
	}
	if inpututil.IsKeyJustPressed(ebiten.KeyA) {
		p.choose(b, s.Side, func(fixed.Vec2) bool { return true })
	}
	if inpututil.IsKeyJustPressed(ebiten.KeySpace) {
		if err := m.SetPaused(!s.Paused); err != nil {
			return err
		}
	}
	if inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonRight) {
		if ships := p.detach(b, ebiten.IsKeyPressed(ebiten.KeyShift)); len(ships) > 0 {
			p.mark, p.marked = p.at, time.Now()
			return m.Send(battle.Move{Ships: ships, X: x, Y: y})
		}
	}
	return nil
}

// area is the box that was dragged, or the surroundings of a click.
func (p *pointer) area(b *battle.Battle) (contains func(fixed.Vec2) bool) {
	if cmplx.Abs(p.at-p.dragFrom) > clickSlop {
		return func(v fixed.Vec2) bool {
			from, to := toVec(v)-p.dragFrom, toVec(v)-p.at
			return real(from)*real(to) <= 0 && imag(from)*imag(to) <= 0
		}
	}
	centre, radius := p.onField(), clickReach
	if planet, ok := p.planet(b); ok {
		centre, radius = planet.Pos(), planet.Reach()
	}
	return func(v fixed.Vec2) bool { return v.Within(centre, radius) }
}

func (p *pointer) onField() fixed.Vec2 {
	return fixed.Vec2{X: fixed.FromFloat(real(p.at)), Y: fixed.FromFloat(imag(p.at))}
}

// planet is the one under the pointer.
func (p *pointer) planet(b *battle.Battle) (battle.Planet, bool) {
	for _, planet := range b.Planets {
		if planet.Covers(p.onField()) {
			return planet, true
		}
	}
	return battle.Planet{}, false
}

func (p *pointer) choose(b *battle.Battle, side int, contains func(fixed.Vec2) bool) {
	p.selected = map[orders.UnitID]bool{}
	for _, s := range b.Ships {
		if s.Side == side && contains(s.Pos) {
			p.selected[s.ID] = true
		}
	}
}

// detach returns the selected ships that are alive, or half of them, leaving the other half selected.
func (p *pointer) detach(b *battle.Battle, half bool) (ships orders.Units) {
	for _, s := range b.Ships {
		if p.selected[s.ID] {
			ships = append(ships, s.ID)
		}
	}
	if half {
		ships = ships[:(len(ships)+1)/2]
		for _, id := range ships {
			delete(p.selected, id)
		}
	}
	return ships
}

func (p *pointer) draw(c *canvas, b *battle.Battle, side int) {
	colour := sideTint(side).mix(white, 0.5)
	if p.dragging {
		c.box(p.dragFrom, p.at, colour.fade(0.08))
		corners := [...]vec{p.dragFrom, complex(real(p.at), imag(p.dragFrom)), p.at, complex(real(p.dragFrom), imag(p.at))}
		for i, corner := range corners {
			c.line(corner, corners[(i+1)%len(corners)], 2, colour, colour)
		}
	} else if planet, ok := p.planet(b); ok {
		c.arc(toVec(planet.Pos()), float64(planet.Radius)+2*ringGap, 2, 1, white.fade(0.7))
	}
	if left := 1 - float64(time.Since(p.marked))/float64(markTime); left > 0 {
		c.arc(p.mark, 6+26*left, 3, 1, colour.light(1.5*left))
	}
}
