package view

import (
	"math"
	"math/rand/v2"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/warren/warren/examples/fleet/internal/battle"
)

// paintSky makes the backdrop: a nebula, dim enough to fight in front of, and stars.
func paintSky() *ebiten.Image {
	const coarse = 4 // a nebula has no fine detail, so it is painted small and stretched
	nebula := paint(battle.Width/coarse+2, battle.Height/coarse+2, func(x, y float64) tint {
		x, y = x/90, y/90
		swirl := clouds(x+9, y+4)
		violet := clamp(clouds(x+swirl, y-swirl)*2.4 - 0.9)
		teal := clamp(clouds(x*0.8+30-swirl, y*0.8+17)*2.4 - 1)
		return tint{0.016, 0.02, 0.05, 1}.plus(tint{r: 0.2, g: 0.06, b: 0.3}.light(violet * violet)).plus(tint{g: 0.14, b: 0.22}.light(teal * teal))
	})
	sky := ebiten.NewImage(battle.Width, battle.Height)
	stretch := &ebiten.DrawImageOptions{Filter: ebiten.FilterLinear}
	stretch.GeoM.Translate(-1, -1) // its edge fades, so that goes off the screen
	stretch.GeoM.Scale(coarse, coarse)
	sky.DrawImage(ebiten.NewImageFromImage(nebula), stretch)

	c, dice := newCanvas(), rand.New(rand.NewPCG(1, 1))
	for range 900 {
		at, size := complex(dice.Float64()*battle.Width, dice.Float64()*battle.Height), math.Pow(dice.Float64(), 6)
		shine := tint{0.7, 0.8, 1, 1}.mix(tint{1, 0.85, 0.7, 1}, dice.Float64()).light(0.5 + size)
		c.stamp(glow, at, complex(1.6+2*size, 0), shine)
	}
	c.flush(sky)
	return sky
}

// clouds is smooth noise with detail at five scales, from 0 to 1.
func clouds(x, y float64) (sum float64) {
	for weight := 0.5; weight > 0.03; weight /= 2 {
		sum += weight * noise(x, y)
		x, y = 1.6*x+1.2*y, 1.6*y-1.2*x // doubled and turned, which hides the lattice
	}
	return sum
}

// noise blends between random heights at whole coordinates.
func noise(x, y float64) float64 {
	left, top := math.Floor(x), math.Floor(y)
	height := func(x, y float64) float64 {
		return float64(rand.NewPCG(uint64(int64(x)), uint64(int64(y))).Uint64()>>11) / (1 << 53)
	}
	blend := func(a, b, t float64) float64 { return a + (b-a)*t*t*(3-2*t) }
	return blend(
		blend(height(left, top), height(left+1, top), x-left),
		blend(height(left, top+1), height(left+1, top+1), x-left),
		y-top)
}
