package light

import (
	"math"
	"reflect"
	"testing"
	"time"
)

const frame = time.Second / 60

func wantBrightness(t *testing.T, s *Scene, ms time.Duration, want float64) {
	t.Helper()
	s.Update(ms * time.Millisecond)
	if got := s.Ground(Vec{}).R; math.Abs(got-want) > 1e-9 {
		t.Fatalf("at %d ms the light is %v, want %v", ms, got, want)
	}
}

func TestALightFadesOutAndBackFromWhereItWas(t *testing.T) {
	var s Scene
	l := Light{Radius: 10, Color: white, Fade: time.Second}
	id := must(s.AddLight(l))
	flip := func() {
		l.Off = !l.Off
		must(0, s.SetLight(id, l))
	}
	wantBrightness(t, &s, 5000, 1)
	flip()
	wantBrightness(t, &s, 9000, 1)
	wantBrightness(t, &s, 9750, 0.25)
	flip()
	wantBrightness(t, &s, 9750, 0.25)
	wantBrightness(t, &s, 10_000, 0.5)
	wantBrightness(t, &s, 100, 0.5) // the clock of another room
	wantBrightness(t, &s, 200, 0.6)
	wantBrightness(t, &s, 9000, 1)
	l.Fade = 0
	flip()
	wantBrightness(t, &s, 9000, 0)
}

func TestAFlashFadesAndIsForgotten(t *testing.T) {
	var s Scene
	s.RemoveLight(must(s.AddLight(Light{Radius: 10, Color: white, Fade: 200 * time.Millisecond})))
	wantBrightness(t, &s, 1000, 1)
	wantBrightness(t, &s, 1100, 0.5)
	wantBrightness(t, &s, 1200, 0)
	if len(s.lamps) != 0 || s.lampGrid.len != 0 {
		t.Errorf("%d lamps are left, %d in the index", len(s.lamps), s.lampGrid.len)
	}
}

func TestEveryPlayerSeesTheSameFlame(t *testing.T) {
	fire := Light{Radius: 100, Color: white, Flicker: 0.5, Seed: 7}
	var early, late, other Scene
	for _, s := range []*Scene{&early, &late, &other} {
		if s == &other {
			fire.Seed++
		}
		must(s.AddLight(fire))
		must(s.AddCaster(goblin(20, 5)))
	}
	for now := time.Duration(0); now < time.Second; now += frame {
		early.Update(now)
	}
	for _, s := range []*Scene{&early, &late, &other} {
		s.Update(time.Second)
	}
	if a, b := glows(&early), glows(&late); !reflect.DeepEqual(a, b) {
		t.Errorf("one player sees %v and a later one %v", a, b)
	}
	if a, b := glows(&late)[0], glows(&other)[0]; a.Color == b.Color || a.Pos == b.Pos {
		t.Errorf("two seeds give %v and %v", a, b)
	}
}

func TestAFlameIsLivelyButSmoothAtAnyAge(t *testing.T) {
	for _, start := range []time.Duration{-5 * time.Second, 10 * 365 * 24 * time.Hour} {
		lowest, highest := 1.0, 0.0
		last, _ := flame(3, 0.5, start)
		for now := start; now < start+10*time.Second; now += frame {
			b, sway := flame(3, 0.5, now)
			if !between(b, 0.5, 1) || math.Abs(b-last) > 0.08 || max(math.Abs(sway.X), math.Abs(sway.Y)) > maxSway/2 {
				t.Fatalf("at %v: brightness %v after %v, sway %v", now, b, last, sway)
			}
			lowest, highest, last = min(lowest, b), max(highest, b), b
		}
		if highest-lowest < 0.25 {
			t.Errorf("from %v the flame stays between %v and %v", start, lowest, highest)
		}
	}
}
