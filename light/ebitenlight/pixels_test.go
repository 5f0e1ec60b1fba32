package ebitenlight_test

import (
	"image"
	"math"
	"testing"

	"github.com/warren/warren/light"
)

func TestPixels(t *testing.T) {
	paint := openStage(t)
	for _, check := range []struct {
		name string
		run  func(*testing.T, painter)
	}{
		{"a shadow falls away from its light", shadowFallsAway},
		{"a shadow widens and fades", shadowWidensAndFades},
		{"a shadow has its sprite's shape", shadowHasItsShape},
		{"a shadow keeps off its own light only", shadowKeepsOffItsOwnLight},
		{"a tall sprite is lit evenly", tallIsLitEvenly},
		{"a tall sprite is darker in front of a light", tallIsDarkerInFront},
		{"the tiles of a wall join", wallHasNoSeam},
		{"the ground is as Scene.Ground says", groundMatchesTheScene},
		{"shadows stay with their light on full pages", manyLightsKeepTheirShadows},
		{"a camera without an inverse shows the ambient light", flatCamera},
	} {
		t.Run(check.name, func(t *testing.T) { check.run(t, paint) })
	}
}

const side, middle = 240, 120

func at(x, y int) light.Vec { return light.Vec{X: float64(x), Y: float64(y)} }

func white(amount float64) light.Color { return light.Color{R: amount, G: amount, B: amount} }

// room has one white light in its middle.
func room() picture {
	return picture{
		Ground: solid(side, side), Zoom: 1, Ambient: white(0.1),
		Lights: []light.Light{{Pos: at(middle, middle), Radius: 150, Color: white(1.5)}},
	}
}

func post(x, y int) caster {
	return caster{Caster: light.Caster{Pos: at(x, y), Width: 12, Height: 32}}
}

// shade returns a function that says by what share p's casters darken a pixel.
func shade(t *testing.T, paint painter, p picture) func(x, y int) float64 {
	with := paint(t, p)
	p.Casters = nil
	without := paint(t, p)
	return func(x, y int) float64 { return 1 - red(with, x, y)/red(without, x, y) }
}

func shadowFallsAway(t *testing.T, paint painter) {
	for _, d := range []image.Point{{3, 0}, {2, 2}, {0, 3}, {-2, 2}, {-3, 0}, {-2, -2}, {0, -3}, {2, -2}} {
		p, foot := room(), image.Pt(middle, middle).Add(d.Mul(12))
		p.Casters = []caster{post(foot.X, foot.Y)}
		darker := shade(t, paint, p)
		if beyond := foot.Add(d.Mul(4)); darker(beyond.X, beyond.Y) < 0.4 {
			t.Errorf("towards %v: the ground beyond the caster is %.2f darker, want a shadow", d, darker(beyond.X, beyond.Y))
		}
		for y := range side {
			for x := range side {
				if lightward := (x-foot.X)*d.X+(y-foot.Y)*d.Y < -4; lightward && darker(x, y) != 0 {
					t.Fatalf("towards %v: (%d, %d) is shaded, on the light's side of the caster", d, x, y)
				}
			}
		}
	}
}

func shadowWidensAndFades(t *testing.T, paint painter) {
	// measure returns the shadow's width 3 and 45 pixels from the foot, and its darkness.
	measure := func(distance int) (foot, tip int, dark float64) {
		p, x := room(), middle+distance
		p.Casters = []caster{{post(x, middle).Caster, solid(12, 32)}}
		darker := shade(t, paint, p)
		width := func(x int) (n int) {
			for y := range side {
				if darker(x, y) > darker(x, middle)/2 {
					n++
				}
			}
			return n
		}
		return width(x + 3), width(x + 45), darker(x+10, middle)
	}
	nearFoot, nearTip, nearDark := measure(15)
	_, farTip, farDark := measure(70)
	if nearTip < nearFoot*3/2 || nearTip < farTip+5 {
		t.Errorf("near the light it goes from %d to %d wide, and far from it ends %d wide", nearFoot, nearTip, farTip)
	}
	if farDark <= 0 || farDark > nearDark-0.1 {
		t.Errorf("it darkens by %.2f near the light and %.2f far from it", nearDark, farDark)
	}
}

func shadowHasItsShape(t *testing.T, paint painter) {
	p := room()
	topLeft := block(12, 32, image.Rect(0, 0, 6, 16))
	p.Casters = []caster{{post(middle, 90).Caster, topLeft}}
	darker := shade(t, paint, p)
	if got := darker(middle-5, 50); got < 0.3 {
		t.Errorf("under the sprite's solid quarter the ground is %.2f darker, want a shadow", got)
	}
	for _, clear := range []image.Point{{middle + 5, 50}, {middle + 11, 50}, {middle - 4, 82}, {middle + 4, 89}} {
		if got := darker(clear.X, clear.Y); got != 0 {
			t.Errorf("at %v, where the sprite is clear, the ground is %.2f darker", clear, got)
		}
	}
}

func shadowKeepsOffItsOwnLight(t *testing.T, paint painter) {
	p := room()
	p.Lights = []light.Light{
		{Pos: at(80, middle), Radius: 150, Color: light.Color{R: 1.5}},
		{Pos: at(160, middle), Radius: 150, Color: light.Color{B: 1.5}},
	}
	without := paint(t, p)
	p.Casters = []caster{post(middle, middle), post(middle, middle), post(middle, middle)}
	with := paint(t, p)
	for x, lost := range map[int]int{middle + 12: 0, middle - 12: 2} {
		got, open := rgb(with, x, middle), rgb(without, x, middle)
		if kept := 2 - lost; got[lost] > open[lost]/2 || got[lost] < open[1] || got[kept] != open[kept] {
			t.Errorf("at x = %d the shadows turn %v into %v, want only channel %d to fall, as far as the ambient", x, open, got, lost)
		}
	}
}

func tallIsLitEvenly(t *testing.T, paint painter) {
	p := room()
	ground := paint(t, p)
	const x, base, height = middle + 20, 100, 90
	p.Tall = []tall{{at(x, base), solid(16, height)}}
	img := paint(t, p)
	if top, foot := red(ground, x, base-height), red(ground, x, base-1); top > foot/2 {
		t.Fatalf("the ground behind it goes only from %v to %v, which proves nothing", foot, top)
	}
	for column := x - 8; column < x+8; column++ {
		want := red(ground, column, base)
		for y := base - height; y < base; y++ {
			if got := red(img, column, y); got != red(img, column, base-1) || math.Abs(got-want) > 2 {
				t.Fatalf("(%d, %d) is %v, want %v all the way up, as on the ground at its foot", column, y, got, want)
			}
		}
	}
}

func tallIsDarkerInFront(t *testing.T, paint painter) {
	p := room()
	p.Tall = []tall{{at(middle, middle-40), solid(16, 30)}, {at(middle, middle+40), solid(16, 30)}}
	img := paint(t, p)
	behind, inFront := red(img, middle, middle-50), red(img, middle, middle+30)
	if inFront > behind/2 || inFront <= shown(p.Ambient.R) {
		t.Errorf("it is %v behind the light and %v in front, want under half as bright but above the ambient", behind, inFront)
	}
}

func wallHasNoSeam(t *testing.T, paint painter) {
	p := room()
	for x := 10; x < side; x += 20 {
		p.Tall = append(p.Tall, tall{at(x, 80), solid(20, 30)})
	}
	img := paint(t, p)
	for x := 1; x < side; x++ {
		if a, b := red(img, x-1, 60), red(img, x, 60); math.Abs(a-b) > 3 {
			t.Fatalf("the wall steps from %v to %v at x = %d", a, b, x)
		}
	}
}

// shown is what grey becomes under an amount of light.
func shown(amount float64) float64 { return grey * (2 - math.Exp2(1-amount)) }

func groundMatchesTheScene(t *testing.T, paint painter) {
	p := room()
	p.Inset, p.Zoom, p.Pan = 9, 16, light.Vec{X: 1e6, Y: -40}
	p.Lights = []light.Light{
		{Pos: light.Vec{X: 1e6 + 5, Y: -35}, Radius: 6, Color: light.Color{R: 4, G: 1, B: 0.2}, Flicker: 1},
		{Pos: light.Vec{X: 1e6 + 17, Y: -30}, Radius: 12, Color: light.Color{R: 0.5, G: 1, B: 2}},
		{Radius: 1e9, Color: light.Color{G: 0.2}},
	}
	scene := light.Scene{Ambient: p.Ambient}
	for _, l := range p.Lights {
		if _, err := scene.AddLight(l); err != nil {
			t.Fatal(err)
		}
	}
	scene.Update(0)
	img := paint(t, p)
	for y := range side {
		for x := range side {
			c := scene.Ground(light.Vec{X: p.Pan.X + (float64(x)+0.5)/p.Zoom, Y: p.Pan.Y + (float64(y)+0.5)/p.Zoom})
			if !image.Pt(x, y).In(img.Bounds().Inset(p.Inset)) {
				c = white(1)
			}
			for i, amount := range []float64{c.R, c.G, c.B} {
				if got := rgb(img, x, y)[i]; math.Abs(got-shown(amount)) > 2.5 {
					t.Fatalf("channel %d of (%d, %d) is %v, want %.1f", i, x, y, got, shown(amount))
				}
			}
		}
	}
}

// Black lights add nothing, but their tiles surround that of the one white light, and fill two pages.
// Their shadows are long enough to cross into it.
func manyLightsKeepTheirShadows(t *testing.T, paint painter) {
	p := room()
	p.Casters = []caster{post(middle+30, middle), {Caster: light.Caster{Pos: at(middle, 60), Width: 12, Height: 400}}}
	want := paint(t, p)

	lit := p.Lights[0]
	p.Lights = nil
	for i := range 150 {
		p.Lights = append(p.Lights, light.Light{Pos: at(45+i, 20+i%3*70), Radius: 300})
	}
	p.Lights[90] = lit
	got := paint(t, p)
	for y := range side {
		for x := range side {
			if a, b := red(got, x, y), red(want, x, y); math.Abs(a-b) > 4 {
				t.Fatalf("(%d, %d) is %v among the black lights and %v without them", x, y, a, b)
			}
		}
	}
}

func flatCamera(t *testing.T, paint painter) {
	p := room()
	p.Zoom = 0
	p.Tall = []tall{{at(middle, middle), solid(16, 30)}}
	if got, want := red(paint(t, p), middle, middle), shown(p.Ambient.R); math.Abs(got-want) > 1.5 {
		t.Errorf("the middle is %v, want %.1f", got, want)
	}
}
