package view

import (
	"image"
	"image/color"
	"math"
	"math/cmplx"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/warren/warren/examples/fleet/internal/battle"
	"github.com/warren/warren/fixed"
)

// A vec is a point on the screen. As a complex number it adds with +, and turns with *.
type vec = complex128

func toVec(v fixed.Vec2) vec { return complex(v.Float()) }

func scale(v vec, by float64) vec { return v * complex(by, 0) }

func lerp(a, b vec, t float64) vec { return a + scale(b-a, t) }

// unit is v's direction, or to the right if it has none.
func unit(v vec) vec {
	if v == 0 {
		return 1
	}
	return scale(v, 1/cmplx.Abs(v))
}

func clamp(x float64) float64 { return min(max(x, 0), 1) }

// A tint is a colour with premultiplied alpha. With no alpha it adds light to what is beneath.
type tint struct{ r, g, b, a float64 }

var (
	white = tint{1, 1, 1, 1}
	ember = tint{1, 0.62, 0.25, 1}
	slate = tint{0.56, 0.62, 0.74, 1}

	sides = [battle.Sides]struct {
		name string
		tint tint
	}{
		{"Azure", tint{0.2, 0.72, 1, 1}},
		{"Coral", tint{1, 0.3, 0.38, 1}},
		{"Gold", tint{1, 0.78, 0.2, 1}},
		{"Jade", tint{0.3, 0.95, 0.55, 1}},
	}
)

func sideTint(side int) tint {
	if side == battle.Nobody {
		return slate
	}
	return sides[side].tint
}

func (t tint) fade(by float64) tint { return tint{t.r * by, t.g * by, t.b * by, t.a * by} }

func (t tint) light(by float64) tint { return tint{t.r * by, t.g * by, t.b * by, 0} }

func (t tint) plus(u tint) tint { return tint{t.r + u.r, t.g + u.g, t.b + u.b, t.a + u.a} }

func (t tint) mix(u tint, by float64) tint { return t.fade(1 - by).plus(u.fade(by)) }

func (t tint) color() color.RGBA {
	channel := func(x float64) uint8 { return uint8(clamp(x)*255 + 0.5) }
	return color.RGBA{channel(t.r), channel(t.g), channel(t.b), channel(t.a)}
}

// paint makes an image from a function of each pixel's centre.
func paint(width, height int, shade func(x, y float64) tint) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			img.SetRGBA(x, y, shade(float64(x)+0.5, float64(y)+0.5).color())
		}
	}
	return img
}

// A sprite is a square of the canvas's sheet.
type sprite int

const (
	glow sprite = iota
	dart
	solid
	sprites

	// spriteSize is near the size at which a ship is drawn, so that it needs no mipmaps.
	spriteSize = 24
)

// shade gives a sprite's pixels, with x and y from -1 to 1.
func (s sprite) shade(x, y float64) tint {
	switch s {
	case glow:
		return white.fade(math.Pow(clamp(1-math.Hypot(x, y)), 2))
	case dart: // it points to the right, and one wing is in shadow
		nose, tail := (0.9-x)*0.36-math.Abs(y), x+0.4+0.7*math.Abs(y)
		lit := 0.85 - 0.15*max(min(y*12, 1), -1)
		return tint{lit, lit, lit, 1}.fade(clamp(min(nose, tail)*7 + 0.5))
	default:
		return white
	}
}

// A canvas gathers a frame's shapes, to draw them all in one call.
type canvas struct {
	sheet    *ebiten.Image
	vertices []ebiten.Vertex
	indices  []uint32
}

func newCanvas() *canvas {
	return &canvas{sheet: ebiten.NewImageFromImage(paint(int(sprites)*spriteSize, spriteSize, func(x, y float64) tint {
		return sprite(x/spriteSize).shade(math.Mod(x, spriteSize)*2/spriteSize-1, y*2/spriteSize-1)
	}))}
}

// band adds a quad from one end to another. Each end reaches across to either side of
// its centre, and shows one column of the sheet.
func (c *canvas) band(from, to end) {
	n := uint32(len(c.vertices))
	c.indices = append(c.indices, n, n+1, n+2, n+1, n+2, n+3)
	for _, e := range [...]end{from, to} {
		for row, at := range [...]vec{e.centre - e.across, e.centre + e.across} {
			c.vertices = append(c.vertices, ebiten.Vertex{
				DstX: float32(real(at)), DstY: float32(imag(at)),
				SrcX: float32(e.column * spriteSize), SrcY: 0.5 + float32(row)*(spriteSize-1),
				ColorR: float32(e.tint.r), ColorG: float32(e.tint.g), ColorB: float32(e.tint.b), ColorA: float32(e.tint.a),
			})
		}
	}
}

type end struct {
	centre, across vec
	column         float64 // in sprites
	tint           tint
}

// stamp draws a sprite whose right edge is at centre + ahead.
func (c *canvas) stamp(s sprite, centre, ahead vec, t tint) {
	const inset = 0.5 / spriteSize // keeps the next sprite from bleeding in
	c.band(end{centre - ahead, ahead * 1i, float64(s) + inset, t}, end{centre + ahead, ahead * 1i, float64(s) + 1 - inset, t})
}

// softEdges is the middle of the glow, which makes a smooth line when it is drawn out.
const softEdges = float64(glow) + 0.5

func (c *canvas) line(from, to vec, width float64, fromTint, toTint tint) {
	across := scale(unit(to-from)*1i, width)
	c.band(end{from, across, softEdges, fromTint}, end{to, across, softEdges, toTint})
}

// arc draws a share of a circle, clockwise from the top.
func (c *canvas) arc(centre vec, radius, width, share float64, t tint) {
	steps := math.Ceil(share * (12 + radius/1.5))
	at := func(step float64) end {
		out := cmplx.Rect(1, 2*math.Pi*share*step/steps-math.Pi/2)
		return end{centre + scale(out, radius), scale(out, width), softEdges, t}
	}
	for step := 0.0; step < steps; step++ {
		c.band(at(step), at(step+1))
	}
}

// box fills the rectangle between two corners.
func (c *canvas) box(a, b vec, t tint) {
	across, middle := complex(0, imag(b-a)/2), float64(solid)+0.5
	c.band(end{a + across, across, middle, t}, end{b - across, across, middle, t})
}

func (c *canvas) flush(screen *ebiten.Image) {
	screen.DrawTriangles32(c.vertices, c.indices, c.sheet, &ebiten.DrawTrianglesOptions{
		ColorScaleMode: ebiten.ColorScaleModePremultipliedAlpha,
		Filter:         ebiten.FilterLinear,
		DisableMipmaps: true,
	})
	c.vertices, c.indices = c.vertices[:0], c.indices[:0]
}
