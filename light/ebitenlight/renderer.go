// Package ebitenlight draws a light.Scene in Ebitengine.
//
// A frame draws the ground and what lies flat on it, calls LightGround, and then DrawTall for each thing
// that stands, from back to front. What glows by itself is drawn plainly.
//
// Light L multiplies a picture's colours by 2 − 2^(1−L). So 0 is black and 1 is the picture as drawn,
// and however many lights meet they level off softly at twice that.
package ebitenlight

import (
	"embed"
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/warren/warren/light"
)

//go:embed *.kage
var shaders embed.FS

// A Renderer draws one scene. It is not safe for concurrent use.
//
// A caster's Sprite is an upright *ebiten.Image, with its feet on the bottom edge, of which only the
// alpha counts. Anything else, nil included, gives a soft rounded shadow.
type Renderer struct {
	// Camera takes the world to the pixels of the image being drawn. While it has no inverse, only the
	// ambient light shows.
	Camera ebiten.GeoM

	scene *light.Scene

	glowShader, shadowShader, tallShader *ebiten.Shader

	rounded  *ebiten.Image // the default shadow
	lightmap *ebiten.Image // half of what the ground is multiplied by
	masks    *ebiten.Image // a tile for each glow, holding its shadows

	shelves shelves
	glows   mesh
	shadows batches
	strips  mesh
}

// New returns a renderer for scene. It may be called before the game runs.
func New(scene *light.Scene) (*Renderer, error) {
	if scene == nil {
		return nil, errors.New("ebitenlight: the scene is nil")
	}
	r := &Renderer{scene: scene, rounded: ebiten.NewImageFromImage(roundedShadow())}
	r.shadows.index = map[*ebiten.Image]int{}
	for name, shader := range map[string]**ebiten.Shader{
		"glow.kage": &r.glowShader, "shadow.kage": &r.shadowShader, "tall.kage": &r.tallShader,
	} {
		source, err := shaders.ReadFile(name)
		if err == nil {
			*shader, err = ebiten.NewShader(source)
		}
		if err != nil {
			return nil, fmt.Errorf("ebitenlight: compiling %s: %w", name, err)
		}
	}
	return r, nil
}

// toWorld returns the camera's inverse, and false if it has none.
func (r *Renderer) toWorld() (ebiten.GeoM, bool) {
	g := r.Camera
	if !g.IsInvertible() {
		return g, false
	}
	g.Invert()
	x, y := g.Apply(1, 1)
	return g, !math.IsNaN(x+y) && !math.IsInf(x+y, 0)
}

// exposure is half of what light multiplies a colour by, as glow.kage has it. Ambient is unchecked, so
// NaN and less than nothing count as dark.
func exposure(amount float64) float32 {
	if amount > 0 {
		return float32(1 - math.Exp2(-amount))
	}
	return 0
}

func apply(g ebiten.GeoM, p light.Vec) light.Vec {
	x, y := g.Apply(p.X, p.Y)
	return light.Vec{X: x, Y: y}
}

// corners goes round r from its top left, clockwise.
func corners(r image.Rectangle) [4]light.Vec {
	x0, y0, x1, y1 := float64(r.Min.X), float64(r.Min.Y), float64(r.Max.X), float64(r.Max.Y)
	return [4]light.Vec{{X: x0, Y: y0}, {X: x1, Y: y0}, {X: x1, Y: y1}, {X: x0, Y: y1}}
}

// bounds returns the upright rectangle round four points after g.
func bounds(g ebiten.GeoM, points [4]light.Vec) light.Rect {
	first := apply(g, points[0])
	b := light.Rect{Min: first, Max: first}
	for _, p := range points[1:] {
		p = apply(g, p)
		b.Min = light.Vec{X: min(b.Min.X, p.X), Y: min(b.Min.Y, p.Y)}
		b.Max = light.Vec{X: max(b.Max.X, p.X), Y: max(b.Max.Y, p.Y)}
	}
	return b
}

// pixels returns the pixels of clip that b touches. It clips first, as b may not fit an int.
func pixels(b light.Rect, clip image.Rectangle) image.Rectangle {
	x := func(v float64) int { return int(min(max(v, float64(clip.Min.X)), float64(clip.Max.X))) }
	y := func(v float64) int { return int(min(max(v, float64(clip.Min.Y)), float64(clip.Max.Y))) }
	return image.Rect(x(math.Floor(b.Min.X)), y(math.Floor(b.Min.Y)), x(math.Ceil(b.Max.X)), y(math.Ceil(b.Max.Y)))
}
