package view

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/warren/warren/examples/fleet/internal/battle"
)

// lifetimes are in turns, so that effects stop with a pause, and pass at once while catching up.
var lifetimes = [...]float64{battle.Hit: 2, battle.Kill: 7, battle.Capture: 14}

type effect struct {
	battle.News
	turn uint64
}

// age runs from 0 to 1 while the effect lasts.
func (e effect) age(now float64) float64 { return (now - float64(e.turn)) / lifetimes[e.Kind] }

// effects are the sparks, explosions and ripples that show the battle's news.
type effects []effect

func (es *effects) afterTurn(b *battle.Battle) {
	*es = slices.DeleteFunc(*es, func(e effect) bool { return e.turn >= b.Turn || e.age(float64(b.Turn)) >= 1 })
	for _, n := range b.News {
		*es = append(*es, effect{n, b.Turn})
	}
}

func (es effects) draw(c *canvas, now float64) {
	for _, e := range es {
		at, colour := toVec(e.Pos), sideTint(e.Side)
		left := 1 - clamp(e.age(now))
		spread := 1 - left*left // quick at first
		switch e.Kind {
		case battle.Hit:
			c.stamp(glow, at, 7, white.light(0.7*left))
		case battle.Kill:
			c.stamp(glow, at, complex(14+20*spread, 0), ember.light(left))
			c.stamp(glow, at, complex(13*left, 0), white.light(1.4*left))
			c.arc(at, 3+17*spread, 2, 1, colour.mix(ember, 0.5).light(0.6*left*left))
			for i := range 7 {
				chance := noise(math.Floor(real(at)), float64(i))
				out := cmplx.Rect((12+22*chance)*spread, float64(i)+imag(at)+chance)
				c.line(at+out*0.7, at+out, 1.8, tint{}, ember.mix(white, 0.4).light(1.5*left))
			}
		case battle.Capture:
			c.stamp(glow, at, 130, colour.light(left*left))
			c.arc(at, 30+130*spread, 3+8*left, 1, colour.light(left))
		}
	}
}
