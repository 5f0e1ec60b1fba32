package light

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestOnlyWhatChangedIsCastAgain(t *testing.T) {
	var s Scene
	var now time.Duration
	step := func(what string, want int, err error) {
		t.Helper()
		before := s.casts
		now += frame
		s.Update(now)
		if got := s.casts - before; err != nil || got != want {
			t.Errorf("%s: %d shadows were cast (error %v), want %d", what, got, err, want)
		}
	}
	west := must(s.AddLight(torch.at(-70, 0)))
	must(s.AddLight(torch.at(70, 0)))
	both, westOnly := must(s.AddCaster(goblin(0, 0))), must(s.AddCaster(goblin(-100, 0)))
	must(s.AddCaster(goblin(-100, 20)))
	unlit := must(s.AddCaster(goblin(900, 0)))

	step("the first frame", 4, nil)
	step("nothing", 0, nil)
	step("the same light", 0, s.SetLight(west, torch.at(-70, 0)))
	step("the same caster", 0, s.SetCaster(both, goblin(0, 0)))
	step("a step in the dark", 0, s.SetCaster(unlit, goblin(901, 0)))
	step("a step by one light", 1, s.SetCaster(westOnly, goblin(-101, 0)))
	step("a step by two lights", 2, s.SetCaster(both, goblin(1, 0)))
	l := torch.at(-71, 0)
	step("a light moves", 3, s.SetLight(west, l))
	l.Pos.X--
	step("a light and its caster move", 4, cmp.Or(s.SetLight(west, l), s.SetCaster(both, goblin(2, 0))))
	l.Color.G = 0.5
	step("a new colour", 0, s.SetLight(west, l))
	l.Off, l.Fade = true, 2*frame
	step("switching off", 0, s.SetLight(west, l))
	step("fading", 0, nil)
	step("going out", 0, nil)
	step("a step by a dead light", 0, s.SetCaster(westOnly, goblin(-102, 0)))
	l.Off, l.Fade, l.Flicker = false, 0, 0.3
	step("coming on", 3, s.SetLight(west, l))
	step("a flame sways", 3, nil)
	s.RemoveLight(west)
	s.RemoveCaster(both)
	step("removals", 0, nil)
}

func TestALightLooksOnlyAtNearbyCasters(t *testing.T) {
	for _, unit := range []float64{1e-3, 1, 1e4} {
		var s Scene
		for i := range 10_000 {
			must(s.AddCaster(goblin(float64(i%100)*unit, float64(i/100)*unit)))
		}
		s.Update(0)
		l := Light{Pos: Vec{50 * unit, 50 * unit}, Radius: 3 * unit}
		must(s.AddLight(l))
		s.Update(0)
		looked := 0
		s.bodyGrid.near(l.Pos, l.Radius, s.bodyLevel, func(*body) { looked++ })
		if looked < 25 || looked > 150 {
			t.Errorf("in units of %v a light over about 28 casters looks at %d of 10,000", unit, looked)
		}
	}
}

// A model is a scene without an index or a memory: it tries every light with every caster.
type model struct {
	lights  map[LightID]Light
	casters map[CasterID]Caster
}

func (m model) glows(now time.Duration) (all []Glow) {
	for _, id := range slices.Sorted(maps.Keys(m.lights)) {
		l := m.lights[id]
		if l.Off {
			continue
		}
		brightness, sway := flame(l.Seed, l.Flicker, now)
		g := Glow{Light: id, Pos: l.Pos.plus(sway.times(l.Radius)), Radius: l.Radius, Color: l.Color.times(brightness)}
		for _, id := range slices.Sorted(maps.Keys(m.casters)) {
			c := m.casters[id]
			if shadow, ok := shadowOf(c, l.Pos, g.Pos, l.Radius); ok && c.Pos.minus(l.Pos).squared() < l.Radius*l.Radius {
				shadow.Caster = id
				g.Shadows = append(g.Shadows, shadow)
			}
		}
		all = append(all, g)
	}
	return all
}

func pick[K cmp.Ordered, V any](t *rapid.T, m map[K]V) K {
	if len(m) == 0 {
		t.Skip("none yet")
	}
	return rapid.SampledFrom(slices.Sorted(maps.Keys(m))).Draw(t, "id")
}

func TestASceneAgreesWithBruteForce(t *testing.T) {
	place := rapid.Custom(func(t *rapid.T) Vec {
		return Vec{float64(rapid.IntRange(-200, 200).Draw(t, "x")) / 2, float64(rapid.IntRange(-200, 200).Draw(t, "y")) / 2}
	})
	lights := rapid.Custom(func(t *rapid.T) Light {
		return Light{
			Pos: place.Draw(t, "pos"), Color: white, Off: rapid.IntRange(0, 4).Draw(t, "off") == 4,
			Radius:  rapid.SampledFrom([]float64{15.9, 30, 64, 4, 0.01, 150, limit}).Draw(t, "radius"),
			Flicker: rapid.SampledFrom([]float64{0, 0, 1}).Draw(t, "flicker"),
		}
	})
	casters := rapid.Custom(func(t *rapid.T) Caster {
		return Caster{Pos: place.Draw(t, "pos"), Width: 2, Height: 5, Sprite: rapid.Bool().Draw(t, "sprite")}
	})

	rapid.Check(t, func(t *rapid.T) {
		var s Scene
		var now time.Duration
		m := model{map[LightID]Light{}, map[CasterID]Caster{}}
		update := func(t *rapid.T) {
			now += time.Duration(rapid.IntRange(-1, 3).Draw(t, "frames")) * frame
			s.Update(now)
			got, want := glows(&s), m.glows(now)
			for i := range got {
				got[i].Shadows = slices.SortedFunc(slices.Values(got[i].Shadows), func(a, b Shadow) int { return cmp.Compare(a.Caster, b.Caster) })
			}
			if !slices.EqualFunc(got, want, sameGlow) {
				t.Fatalf("got %v\nwant %v", got, want)
			}
			p, sum := place.Draw(t, "probe"), 0.0
			for _, g := range want {
				sum += g.Color.R * g.falloff(p)
			}
			if got := s.Ground(p).R; math.Abs(got-sum) > 1e-9 {
				t.Fatalf("the ground at %v has %v, want %v", p, got, sum)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"update":       update,
			"update again": update,
			"add light": func(t *rapid.T) {
				l := lights.Draw(t, "light")
				m.lights[must(s.AddLight(l))] = l
			},
			"add casters": func(t *rapid.T) {
				for _, c := range rapid.SliceOfN(casters, 1, 40).Draw(t, "casters") {
					m.casters[must(s.AddCaster(c))] = c
				}
			},
			"set light": func(t *rapid.T) {
				id := pick(t, m.lights)
				l := lights.Draw(t, "light")
				if rapid.Bool().Draw(t, "in place") {
					l.Pos = m.lights[id].Pos
				}
				m.lights[id] = must(l, s.SetLight(id, l))
			},
			"set caster": func(t *rapid.T) {
				id, c := pick(t, m.casters), casters.Draw(t, "caster")
				m.casters[id] = must(c, s.SetCaster(id, c))
			},
			"remove light": func(t *rapid.T) {
				id := pick(t, m.lights)
				s.RemoveLight(id)
				delete(m.lights, id)
			},
			"remove caster": func(t *rapid.T) {
				id := pick(t, m.casters)
				s.RemoveCaster(id)
				delete(m.casters, id)
			},
		})
		update(t)
	})
}

func sameGlow(a, b Glow) bool {
	return a.Light == b.Light && a.Pos == b.Pos && a.Radius == b.Radius && a.Color == b.Color && slices.Equal(a.Shadows, b.Shadows)
}

// lap is the number of frames after which everything in a crowd is back where it began.
const lap = 120

// crowd returns a function that plays one frame and counts its shadows. Flickering lights go round in
// circles, each over about 60 casters, and so do the casters if they walk. It has played one lap
// already, so that every light has room for its shadows.
func crowd(lights, casters int, walk bool) (play func() int) {
	s, random := new(Scene), rand.New(rand.NewPCG(1, 2))
	side := 28 * math.Sqrt(float64(casters))
	var moves []func(turn Vec)
	for i := range lights + casters {
		home := Vec{side * random.Float64(), side * random.Float64()}
		if i < lights {
			l := Light{Pos: home, Radius: 128, Color: white, Flicker: 0.3, Seed: uint64(i)}
			id := must(s.AddLight(l))
			moves = append(moves, func(turn Vec) { must(0, s.SetLight(id, l.at(home.X+turn.X, home.Y+turn.Y))) })
			continue
		}
		c := Caster{Pos: home, Width: 8, Height: 16, Sprite: &home}
		if id := must(s.AddCaster(c)); walk {
			moves = append(moves, func(turn Vec) {
				c.Pos = home.minus(turn)
				must(0, s.SetCaster(id, c))
			})
		}
	}
	n := 0
	play = func() (shadows int) {
		n++
		sin, cos := math.Sincos(2 * math.Pi * float64(n%lap) / lap)
		for _, move := range moves {
			move(Vec{40 * cos, 40 * sin})
		}
		s.Update(time.Duration(n) * frame)
		for g := range s.Glows(everywhere) {
			shadows += len(g.Shadows)
		}
		return shadows
	}
	for range lap {
		play()
	}
	return play
}

func TestFramesDoNotAllocate(t *testing.T) {
	play := crowd(50, 1000, true)
	if n := testing.AllocsPerRun(1, func() {
		for range lap {
			play()
		}
	}); n != 0 {
		t.Errorf("%v allocations in %d frames", n, lap)
	}
}

func BenchmarkFrame(b *testing.B) {
	for _, lights := range []int{50, 500} {
		for _, walk := range []bool{false, true} {
			b.Run(fmt.Sprintf("lights=%d/casters=%d/walking=%v", lights, 20*lights, walk), func(b *testing.B) {
				play, shadows := crowd(lights, 20*lights, walk), 0
				b.ReportAllocs()
				for b.Loop() {
					shadows += play()
				}
				b.ReportMetric(float64(shadows)/float64(b.N), "shadows/op")
			})
		}
	}
}
