package light

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	everywhere = Rect{Vec{-2 * limit, -2 * limit}, Vec{2 * limit, 2 * limit}}
	white      = Color{1, 1, 1}
	torch      = Light{Radius: 100, Color: white}
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func goblin(x, y float64) Caster { return Caster{Pos: Vec{x, y}, Width: 8, Height: 16} }

func (l Light) at(x, y float64) Light {
	l.Pos = Vec{x, y}
	return l
}

func glows(s *Scene) []Glow { return slices.Collect(s.Glows(everywhere)) }

func TestBadValuesAreRefusedByName(t *testing.T) {
	var s Scene
	lamp, body := must(s.AddLight(torch)), must(s.AddCaster(goblin(20, 0)))
	refused := func(field string, errs ...error) {
		t.Helper()
		for _, err := range errs {
			if !errors.Is(err, ErrRange) || !strings.Contains(err.Error(), field) {
				t.Errorf("bad %s: got %v, want ErrRange naming it", field, err)
			}
		}
	}
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 2e9, -2e9} {
		for field, l := range map[string]Light{
			"Pos": torch.at(0, bad), "Radius": {Radius: bad}, "Light.Radius = 0": {},
			"Color": {Radius: 1, Color: Color{B: bad}}, "Flicker": {Radius: 1, Flicker: bad}, "Fade": {Radius: 1, Fade: -1},
		} {
			_, err := s.AddLight(l)
			refused(field, err, s.SetLight(lamp, l))
		}
		for field, c := range map[string]Caster{
			"Pos": goblin(bad, 0), "Width": {Width: bad, Height: 1}, "Height": {Width: 1, Height: bad},
			"Sprite": {Width: 1, Height: 1, Sprite: []byte{1}},
		} {
			_, err := s.AddCaster(c)
			refused(field, err, s.SetCaster(body, c))
		}
		s.Update(0)
		if got := s.Tall(Vec{bad, 0}); got != s.Ambient {
			t.Errorf("the light at x = %v is %v, want the ambient", bad, got)
		}
	}
	l, _ := s.Light(lamp)
	c, _ := s.Caster(body)
	if g := glows(&s); l != torch || c != goblin(20, 0) || len(g) != 1 || len(g[0].Shadows) != 1 {
		t.Errorf("refused calls left %v, %v and %v", l, c, g)
	}
}

func TestRemovedIDsStayGone(t *testing.T) {
	var s Scene
	lamp, body := must(s.AddLight(torch)), must(s.AddCaster(goblin(20, 0)))
	for range 2 {
		s.RemoveLight(lamp)
		s.RemoveCaster(body)
		must(s.AddLight(torch))
		must(s.AddCaster(goblin(20, 0)))
		s.Update(0)
	}
	for _, err := range []error{s.SetLight(lamp, torch), s.SetLight(0, torch), s.SetCaster(body, goblin(0, 0))} {
		if !errors.Is(err, ErrGone) {
			t.Errorf("got %v, want ErrGone", err)
		}
	}
	_, hasLamp := s.Light(lamp)
	_, hasBody := s.Caster(body)
	if g := glows(&s); hasLamp || hasBody || len(g) != 2 || len(g[0].Shadows) != 2 {
		t.Errorf("light found: %v, caster found: %v, glows: %v; want only the later two of each", hasLamp, hasBody, g)
	}
}

func TestTheLargestAndSmallestLightsWork(t *testing.T) {
	var s Scene
	must(s.AddLight(Light{Radius: limit, Color: white, Flicker: 1}))
	for range 50 {
		must(s.AddLight(Light{Pos: Vec{limit, -limit}, Radius: math.SmallestNonzeroFloat64, Color: white}))
	}
	must(s.AddCaster(goblin(limit/2, 0)))
	must(s.AddCaster(goblin(limit, -limit)))
	s.Update(math.MinInt64)
	s.Update(math.MaxInt64)
	if g, c := glows(&s), s.Tall(Vec{limit, -limit}); len(g[0].Shadows) != 1 || c != (Color{}) {
		t.Errorf("got %v and %v in the corner, want one shadow and darkness", g, c)
	}
}

func TestShadowsPointAwayAndFadeAndFlare(t *testing.T) {
	for angle := 0.0; angle < 2*math.Pi; angle += 0.3 {
		away := Vec{math.Cos(angle), math.Sin(angle)}
		lastOpacity, lastWidth := 1.0, math.Inf(1)
		for distance := 5.0; distance < 100; distance += 10 {
			var s Scene
			foot := away.times(distance)
			c := goblin(foot.X, foot.Y)
			c.Sprite = "goblin"
			must(s.AddLight(torch))
			id := must(s.AddCaster(c))
			s.Update(0)

			shadow := glows(&s)[0].Shadows[0]
			k := shadow.Corners
			base, axis := k[0].plus(k[1]).times(0.5), k[2].plus(k[3]).minus(k[0].plus(k[1]))
			width := math.Sqrt(k[2].minus(k[3]).squared())
			switch {
			case shadow.Caster != id || shadow.Sprite != "goblin" || base.minus(foot).squared() > 1e-12:
				t.Fatalf("%+v does not belong to %+v", shadow, c)
			case axis.times(1/math.Sqrt(axis.squared())).minus(away).squared() > 1e-12:
				t.Fatalf("at %v the shadow points along %v", foot, axis)
			case shadow.Opacity >= lastOpacity || width >= lastWidth || width <= c.Width:
				t.Fatalf("at %v: opacity %v after %v, far end %v wide after %v", distance, shadow.Opacity, lastOpacity, width, lastWidth)
			}
			lastOpacity, lastWidth = shadow.Opacity, width
		}
	}
}

func TestATorchThrowsNoShadowOfItsBearer(t *testing.T) {
	var s Scene
	must(s.AddLight(Light{Radius: 100, Color: white, Flicker: 1}))
	must(s.AddCaster(goblin(0, 0)))
	for now := range 100 {
		s.Update(time.Duration(now) * frame)
		if got := glows(&s)[0].Shadows; len(got) > 0 {
			t.Fatalf("frame %d has %v", now, got)
		}
	}
}

func TestTallThingsAreDarkerInFrontOfALight(t *testing.T) {
	var s Scene
	must(s.AddLight(torch))
	s.Update(0)
	for _, p := range []Vec{{}, {0, -30}, {30, 0}} {
		if s.Tall(p) != s.Ground(p) {
			t.Errorf("at %v a face has %v and the ground %v, want the same", p, s.Tall(p), s.Ground(p))
		}
	}
	if face, ground := s.Tall(Vec{0, 30}).R, s.Ground(Vec{0, 30}).R; face <= 0 || face > ground/3 {
		t.Errorf("in front, a face has %v and the ground %v", face, ground)
	}
	for y := -10.0; y < 100; y++ {
		if step := s.Tall(Vec{0, y}).R - s.Tall(Vec{0, y + 1}).R; math.Abs(step) > 0.1 {
			t.Errorf("walking through the light, a face jumps by %v at y = %v", step, y)
		}
	}
}

func TestGlowsOutOfViewAreLeftOut(t *testing.T) {
	var s Scene
	must(s.AddLight(torch.at(-80, -80)))
	reaching := must(s.AddLight(torch.at(-90, 20)))
	s.Update(0)
	if got := slices.Collect(s.Glows(Rect{Max: Vec{50, 50}})); len(got) != 1 || got[0].Light != reaching {
		t.Errorf("got %v, want only the light that reaches the view", got)
	}
}
