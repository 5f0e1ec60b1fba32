//go:build js

// Stage draws the pictures that the tests describe. In the page, draw(json) promises a PNG in base64.
package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"image"
	"image/png"
	"log"
	"syscall/js"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/warren/warren/light"
	"github.com/warren/warren/light/ebitenlight"
)

// picture is the tests' type of the same name.
type picture struct {
	Ground  []byte
	Inset   int
	Zoom    float64
	Pan     light.Vec
	Ambient light.Color
	Lights  []light.Light
	Casters []struct {
		light.Caster
		Shape []byte
	}
	Tall []struct {
		Base   light.Vec
		Sprite []byte
	}
}

// A stage keeps one renderer for all pictures, so that anything left over from a frame shows.
type stage struct {
	scene    light.Scene
	renderer *ebitenlight.Renderer
	jobs     chan func()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// load returns a PNG as part of a sheet that is otherwise solid, so that sampling beyond it shows.
func load(data []byte) *ebiten.Image {
	src := must(png.Decode(bytes.NewReader(data)))
	place := src.Bounds().Add(image.Pt(7, 5))
	sheet := ebiten.NewImage(place.Max.X+7, place.Max.Y+5)
	sheet.Fill(image.White)
	op := ebiten.DrawImageOptions{Blend: ebiten.BlendCopy}
	op.GeoM.Translate(7, 5)
	sheet.DrawImage(ebiten.NewImageFromImage(src), &op)
	return sheet.SubImage(place).(*ebiten.Image)
}

func (s *stage) draw(p picture) image.Image {
	s.scene = light.Scene{Ambient: p.Ambient}
	for _, l := range p.Lights {
		must(s.scene.AddLight(l))
	}
	for _, c := range p.Casters {
		if c.Shape != nil {
			c.Sprite = load(c.Shape)
		}
		must(s.scene.AddCaster(c.Caster))
	}
	s.scene.Update(0)

	var camera ebiten.GeoM
	camera.Translate(-p.Pan.X, -p.Pan.Y)
	camera.Scale(p.Zoom, p.Zoom)
	s.renderer.Camera = camera

	whole := ebiten.NewImageFromImage(must(png.Decode(bytes.NewReader(p.Ground))))
	screen := whole.SubImage(whole.Bounds().Inset(p.Inset)).(*ebiten.Image)
	s.renderer.LightGround(screen)
	for _, t := range p.Tall {
		sprite := load(t.Sprite)
		size := sprite.Bounds().Size()
		var op ebiten.DrawImageOptions
		op.GeoM.Translate(t.Base.X-float64(size.X)/2, t.Base.Y-float64(size.Y))
		op.GeoM.Concat(camera)
		s.renderer.DrawTall(screen, sprite, t.Base, &op)
	}

	out := image.NewRGBA(whole.Bounds())
	whole.ReadPixels(out.Pix)
	return out
}

func (s *stage) Update() error {
	select {
	case job := <-s.jobs:
		job()
	default:
	}
	return nil
}

func (*stage) Draw(*ebiten.Image)         {}
func (*stage) Layout(int, int) (int, int) { return 16, 16 }

func main() {
	s := &stage{jobs: make(chan func(), 1)}
	s.renderer = must(ebitenlight.New(&s.scene))
	js.Global().Set("draw", js.FuncOf(func(_ js.Value, args []js.Value) any {
		var p picture
		must(0, json.Unmarshal([]byte(args[0].String()), &p))
		promise := js.Global().Get("Promise").Call("withResolvers")
		s.jobs <- func() {
			var file bytes.Buffer
			must(0, png.Encode(&file, s.draw(p)))
			promise.Call("resolve", base64.StdEncoding.EncodeToString(file.Bytes()))
		}
		return promise.Get("promise")
	}))
	log.Fatal(ebiten.RunGame(s))
}
