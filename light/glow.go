package light

import (
	"iter"
	"math"
	"slices"
)

// A Glow is a light as it shines now, for a renderer to draw.
//
// At distance d from Pos it adds Color × (1 − d²/Radius²)³ to the ground, less what its shadows keep off.
type Glow struct {
	Light   LightID
	Pos     Vec // with the flame's sway
	Radius  float64
	Color   Color    // with flicker and fade
	Shadows []Shadow // the scene's own: only read them, and only until the next Update
}

const (
	// backlit is the share of a light straight behind a tall thing that still shows on its face.
	backlit = 0.15
	// wrap is how far light bends round a tall thing, as a share of its radius. Without it a face
	// would snap from bright to dark as it walked through a light.
	wrap = 0.08
)

// Glows yields the lights that shine into view, oldest first.
func (s *Scene) Glows(view Rect) iter.Seq[Glow] {
	return func(yield func(Glow) bool) {
		for _, l := range s.lamps {
			g := l.glow
			nearest := Vec{min(max(g.Pos.X, view.Min.X), view.Max.X), min(max(g.Pos.Y, view.Min.Y), view.Max.Y)}
			g.Shadows = slices.Clip(g.Shadows)
			if l.on > 0 && g.falloff(nearest) > 0 && !yield(g) {
				return
			}
		}
	}
}

// Ground returns the light on the ground at p, shadows aside.
func (s *Scene) Ground(p Vec) Color {
	return s.gather(p, func(g *Glow) float64 { return g.falloff(p) })
}

// Tall returns the light on the face of something that stands at base, at any height. A light beside it
// or nearer the viewer counts as it does on the ground. One behind it mostly falls on its back.
func (s *Scene) Tall(base Vec) Color {
	return s.gather(base, func(g *Glow) float64 {
		share, away := g.falloff(base), base.minus(g.Pos)
		if share == 0 || away.Y <= 0 {
			return share
		}
		behind := away.Y / (math.Sqrt(away.squared()) + wrap*g.Radius)
		return share * (1 - (1-backlit)*ease(behind))
	})
}

func (s *Scene) gather(p Vec, share func(*Glow) float64) Color {
	sum := s.Ambient
	if p.inWorld() {
		s.lampGrid.around(p, func(l *lamp) { sum = sum.plus(l.glow.Color.times(share(&l.glow))) })
	}
	return sum
}

// falloff is level at the centre and at the rim, so that neither shows.
func (g *Glow) falloff(p Vec) float64 {
	if k := 1 - p.minus(g.Pos).squared()/(g.Radius*g.Radius); k > 0 {
		return k * k * k
	}
	return 0
}
