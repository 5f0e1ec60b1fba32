// Package art makes the dungeon's pictures, from grids of letters and a little arithmetic.
package art

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"strings"
)

// Tile is the side of a tile, in pixels.
const Tile = 16

// RGB is an opaque colour, from 0xRRGGBB.
func RGB(v uint32) color.RGBA { return color.RGBA{uint8(v >> 16), uint8(v >> 8), uint8(v), 255} }

// In the palette, a capital is the lighter shade.
var palette = map[rune]uint32{
	'k': 0x1a1423, 'w': 0xb8b09c, 'W': 0xf4eeda, 'g': 0x3f8a45, 'G': 0x7fcf55, 'b': 0x5c3a28, 'B': 0x9a6638,
	's': 0x565a70, 'S': 0x8b8fa3, 'r': 0x962c3c, 'R': 0xe8504a, 'y': 0xe08e2b, 'Y': 0xffdf6b,
	'p': 0x563a82, 'P': 0x9c6bd0, 't': 0x2a8c9e, 'T': 0x84ecec,
}

// Sprite paints a grid of words, one for each row, and outlines it. A dot is clear, and c is cloth.
func Sprite(grid string, cloth color.RGBA) *image.RGBA {
	rows := strings.Fields(grid)
	img := image.NewRGBA(image.Rect(0, 0, len(rows[0])+2, len(rows)+2))
	for y, row := range rows {
		for x, letter := range row {
			if letter == '.' {
				continue
			}
			for _, d := range []image.Point{{X: 1}, {Y: 1}, {X: 2, Y: 1}, {X: 1, Y: 2}} {
				if img.RGBAAt(x+d.X, y+d.Y).A == 0 {
					img.SetRGBA(x+d.X, y+d.Y, RGB(palette['k']))
				}
			}
			if img.SetRGBA(x+1, y+1, RGB(palette[letter])); letter == 'c' {
				img.SetRGBA(x+1, y+1, cloth)
			}
		}
	}
	return img
}

func paint(w, h int, at func(x, y int) color.RGBA) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, w, h))
	for i := range w * h {
		img.SetRGBA(i%w, i/w, at(i%w, i/w))
	}
	return img
}

func shade(c color.RGBA, by float64) color.RGBA {
	f := func(v uint8) uint8 { return uint8(min(float64(v)*by, 255)) }
	return color.RGBA{f(c.R), f(c.G), f(c.B), c.A}
}

// masonry is bevelled stones of w by h pixels, in staggered courses. A few variants are mossy.
func masonry(variant, w, h, height int, stone color.RGBA) *image.RGBA {
	dice := rand.New(rand.NewPCG(uint64(variant), uint64(h)))
	var tones [32]float64
	for i := range tones {
		tones[i] = 0.86 + 0.2*dice.Float64()
	}
	return paint(Tile, height, func(x, y int) color.RGBA {
		u := (x + y/h%2*w/2) % Tile
		tone := tones[y/h*4+u/w] + 0.06*dice.Float64()
		switch {
		case u%w == 0 || y%h == h-1:
			tone = 0.62
		case y%h == 0 || u%w == 1:
			tone *= 1.1
		case variant%14 == 3 && x == 4+y/2+y%3/2: // a crack
			tone *= 0.7
		}
		if variant%15 == 0 && math.Hypot(float64(x-8), float64(y-9)) < 1+7*dice.Float64() {
			return shade(RGB(0x5d7d52), tone)
		}
		return shade(stone, tone)
	})
}

// Floor is one of many flagstones.
func Floor(variant int) *image.RGBA {
	side := []int{16, 16, 8}[variant%3]
	return masonry(variant, side, side, Tile, RGB(0x746e72))
}

// Wall is the face of a wall, a tile and a half high, under a pale coping.
func Wall(variant int) *image.RGBA {
	face := masonry(variant, 8, 4, Tile*3/2, RGB(0x78687a))
	return paint(Tile, Tile*3/2, func(x, y int) color.RGBA {
		if y < 3 {
			return shade(RGB(0x9d94a6), 1-0.15*float64(y))
		}
		return shade(face.RGBAAt(x, y), 1.05-float64(y)/70)
	})
}

// Coping is the top of a wall.
func Coping(variant int) *image.RGBA { return masonry(variant*5+1, 8, 8, Tile, RGB(0x3c384e)) }

// Glow is a soft white disc.
func Glow() *image.RGBA {
	return paint(32, 32, func(x, y int) color.RGBA {
		d := max(1-math.Hypot(float64(x)-15.5, float64(y)-15.5)/16, 0)
		v := uint8(255 * d * d)
		return color.RGBA{v, v, v, v}
	})
}

// Tent is striped canvas with a dark doorway.
func Tent() *image.RGBA {
	return paint(36, 28, func(x, y int) color.RGBA {
		off := math.Abs(float64(x)-17.5) / float64(y+1)
		switch {
		case off > 0.64:
			return color.RGBA{}
		case math.Abs(float64(x)-17.5) < float64(y-12)/3:
			return RGB(palette['k'])
		}
		return shade(RGB(palette[rune("wr"[int(off*8)%2])]), 1.1-float64(x)/90)
	})
}
