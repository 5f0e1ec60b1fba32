package view

import (
	"math"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/warren/warren/examples/fleet/internal/battle"
)

// ringGap is from a planet's surface to the ring that shows whose it is.
const ringGap = 7

// A climate colours a planet from its lowlands to its peaks.
type climate struct {
	low, middle, high tint
	banding           float64 // stretches the land into a gas giant's belts
	cloud             float64
}

var climates = []climate{
	{tint{0.05, 0.2, 0.5, 1}, tint{0.12, 0.45, 0.6, 1}, tint{0.45, 0.6, 0.3, 1}, 1, 0.9},    // ocean
	{tint{0.42, 0.24, 0.16, 1}, tint{0.82, 0.6, 0.4, 1}, tint{0.98, 0.9, 0.75, 1}, 6, 0},    // brown giant
	{tint{0.2, 0.3, 0.5, 1}, tint{0.55, 0.7, 0.85, 1}, tint{0.95, 0.98, 1, 1}, 1, 0.2},      // ice
	{tint{0.3, 0.12, 0.1, 1}, tint{0.68, 0.33, 0.2, 1}, tint{0.9, 0.65, 0.42, 1}, 1.3, 0.1}, // desert
	{tint{0.2, 0.14, 0.45, 1}, tint{0.5, 0.38, 0.78, 1}, tint{0.88, 0.75, 0.95, 1}, 5, 0},   // violet giant
}

// planets keeps a picture of each planet, painted when it is first seen.
type planets struct {
	round  uint64
	globes []*ebiten.Image
}

func (ps *planets) draw(screen *ebiten.Image, c *canvas, b *battle.Battle) {
	if ps.round != b.Round || ps.globes == nil {
		ps.round, ps.globes = b.Round, nil
		for i, p := range b.Planets {
			ps.globes = append(ps.globes, paintGlobe(p, climates[i%len(climates)]))
		}
	}
	for _, p := range b.Planets {
		if p.Side != battle.Nobody {
			c.stamp(glow, toVec(p.Pos()), complex(float64(p.Radius)*2+50, 0), sideTint(p.Side).light(0.6))
		}
	}
	c.flush(screen)
	for i, p := range b.Planets {
		at, radius := toVec(p.Pos()), float64(p.Radius)
		var place ebiten.DrawImageOptions
		place.GeoM.Translate(real(at)-radius, imag(at)-radius)
		screen.DrawImage(ps.globes[i], &place)

		if p.Side == battle.Nobody {
			c.arc(at, radius+ringGap, 2, 1, slate.fade(0.5))
		} else {
			c.arc(at, radius+ringGap, 3, 1, sideTint(p.Side).fade(1.2))
		}
		claimed := float64(p.Claim) / float64(battle.FullClaim)
		c.arc(at, radius+ringGap, 6, claimed, sideTint(p.Claimant).fade(1.5))
	}
}

// paintGlobe shades a sphere that is lit from the upper left.
func paintGlobe(p battle.Planet, cl climate) *ebiten.Image {
	radius := float64(p.Radius)
	seedX, seedY := p.Pos().Float()
	return ebiten.NewImageFromImage(paint(2*p.Radius, 2*p.Radius, func(x, y float64) tint {
		x, y = x/radius-1, y/radius-1
		z := math.Sqrt(clamp(1 - x*x - y*y))
		u, v := (x+0.3*y)*3/(1+z), (y-0.3*x)*3/(1+z) // tilted, and foreshortened at the rim

		height := (clouds(seedX+u/cl.banding, seedY+v*math.Sqrt(cl.banding)) - 0.48) * 5
		ground := cl.middle.mix(cl.low, clamp(-height)).mix(cl.high, clamp(height))
		ground = ground.mix(white, cl.cloud*clamp(clouds(seedY+u, seedX+2*v)*5-2.6))

		sun := clamp(-0.55*x - 0.5*y + 0.62*z + 0.1)
		haze := cl.middle.mix(white, 0.4).light(math.Pow(1-z, 2.8) * (0.15 + sun))
		lit := ground.light(0.07 + 1.05*sun).plus(haze).plus(tint{a: 1})
		return lit.fade(clamp((1 - math.Hypot(x, y)) * radius))
	}))
}
