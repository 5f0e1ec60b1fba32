// Package light works out the lights and shadows of a 2D world that is seen from above and in front.
//
// A Scene holds lights, and casters that throw one shadow for each light that reaches them. It draws
// nothing and reads no clock: the same calls with the same times give the same flames for every player.
// Package ebitenlight draws a Scene in Ebitengine.
//
// Lengths are in the game's own unit, pixels or tiles. Every position is a point on the ground, and Y
// grows towards the viewer, down the screen.
package light

import (
	"errors"
	"fmt"
	"time"
)

// Errors for errors.Is, each wrapped with the particulars. A call that returns one changes nothing.
var (
	ErrRange = errors.New("out of range")
	ErrGone  = errors.New("not in the scene")
)

// limit bounds every number, so that squares stay finite and cells of the index fit an int64.
const limit = 1e9

// A Vec is a point on the ground.
type Vec struct{ X, Y float64 }

// A Rect is an area of ground.
type Rect struct{ Min, Max Vec }

// A Color is an amount of light. At 1 it shows a picture as it was drawn, and it may be more.
type Color struct{ R, G, B float64 }

// A Light is a torch, a camp fire, a spell or an explosion.
type Light struct {
	Pos     Vec
	Radius  float64 // where it has fallen to nothing; above 0
	Color   Color   // at its centre
	Flicker float64 // how much the flame dims and sways, from 0 to 1
	Seed    uint64  // flames with the same seed flicker in step
	Off     bool
	Fade    time.Duration // how long it takes to come on or go out
}

// A Caster is something that stands on the ground and throws shadows.
type Caster struct {
	Pos           Vec     // the middle of its base
	Width, Height float64 // as it is drawn; above 0

	// Sprite is the shape of its shadows, in whatever form the renderer takes; nil is the renderer's
	// default. It must be comparable with ==, as a pointer or a number is.
	Sprite any
}

// A LightID names a light in a Scene. It is never 0, and the Scene never uses it again.
type LightID uint64 //nolint:revive // a plain ID would not say which of the two it is

// A CasterID names a caster in a Scene. It is never 0, and the Scene never uses it again.
type CasterID uint64

func (v Vec) plus(w Vec) Vec      { return Vec{v.X + w.X, v.Y + w.Y} }
func (v Vec) minus(w Vec) Vec     { return Vec{v.X - w.X, v.Y - w.Y} }
func (v Vec) times(k float64) Vec { return Vec{v.X * k, v.Y * k} }
func (v Vec) squared() float64    { return v.X*v.X + v.Y*v.Y }
func (v Vec) inWorld() bool       { return between(v.X, -limit, limit) && between(v.Y, -limit, limit) }

func (c Color) plus(d Color) Color    { return Color{c.R + d.R, c.G + d.G, c.B + d.B} }
func (c Color) times(k float64) Color { return Color{c.R * k, c.G * k, c.B * k} }

// between is false for NaN.
func between(v, lo, hi float64) bool { return v >= lo && v <= hi }

func isLength(v float64) bool { return v > 0 && v <= limit }

func outOfRange(field string, value any, want string) error {
	return fmt.Errorf("light: %s = %v is %w: want %s", field, value, ErrRange, want)
}

func (l Light) check() error {
	switch {
	case !l.Pos.inWorld():
		return outOfRange("Light.Pos", l.Pos, "-1e9 to 1e9")
	case !isLength(l.Radius):
		return outOfRange("Light.Radius", l.Radius, "above 0, up to 1e9")
	case !between(l.Color.R, 0, limit) || !between(l.Color.G, 0, limit) || !between(l.Color.B, 0, limit):
		return outOfRange("Light.Color", l.Color, "0 to 1e9")
	case !between(l.Flicker, 0, 1):
		return outOfRange("Light.Flicker", l.Flicker, "0 to 1")
	case l.Fade < 0:
		return outOfRange("Light.Fade", l.Fade, "0 or more")
	}
	return nil
}

func (c Caster) check() error {
	switch {
	case !c.Pos.inWorld():
		return outOfRange("Caster.Pos", c.Pos, "-1e9 to 1e9")
	case !isLength(c.Width):
		return outOfRange("Caster.Width", c.Width, "above 0, up to 1e9")
	case !isLength(c.Height):
		return outOfRange("Caster.Height", c.Height, "above 0, up to 1e9")
	case !canCompare(c.Sprite):
		return outOfRange("Caster.Sprite", fmt.Sprintf("a %T", c.Sprite), "a comparable value, such as a pointer")
	}
	return nil
}

// canCompare tries ==, since reflect's Value.Comparable allocates.
func canCompare(v any) (ok bool) {
	defer func() { _ = recover() }()
	same := v
	return v == same
}
