package ebitenlight_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"testing"

	"github.com/warren/warren/internal/lab/browser"
	"github.com/warren/warren/light"
)

func TestMain(m *testing.M) { browser.Main(m) }

// A picture is a scene for testdata/stage to draw. Its images are PNG files.
type picture struct {
	Ground  []byte // covers the screen
	Inset   int    // pixels round the edge that are left out of the drawing
	Zoom    float64
	Pan     light.Vec
	Ambient light.Color
	Lights  []light.Light
	Casters []caster
	Tall    []tall
}

type caster struct {
	light.Caster
	Shape []byte
}

type tall struct {
	Base   light.Vec
	Sprite []byte
}

// A painter draws a picture with the real shaders.
type painter func(*testing.T, picture) image.Image

func openStage(t *testing.T) painter {
	url := browser.Serve(t, browser.Build(t, "./testdata/stage"))
	page := browser.Start(t).Open(url)
	page.Wait(`!!globalThis.draw`)
	// The pictures are drawn off screen, and a large canvas only slows software GL.
	page.Eval(`document.body.style.width = document.body.style.height = "16px"`, nil)
	return func(t *testing.T, p picture) image.Image {
		t.Helper()
		text, err := json.Marshal(p)
		if err != nil {
			t.Fatal(err)
		}
		var file []byte
		page.Eval(fmt.Sprintf("draw(%q)", text), &file)
		img, err := png.Decode(bytes.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		return img
	}
}

// grey is the colour of the ground and of sprites. Twice as bright still fits a byte.
const grey = 120

// block returns a PNG of w by h, grey within part and clear elsewhere.
func block(w, h int, part image.Rectangle) []byte {
	img := image.NewRGBA(image.Rect(0, 0, w, h))
	draw.Draw(img, part, image.NewUniform(color.Gray{Y: grey}), image.Point{}, draw.Src)
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func solid(w, h int) []byte { return block(w, h, image.Rect(0, 0, w, h)) }

func rgb(img image.Image, x, y int) [3]float64 {
	r, g, b, _ := img.At(x, y).RGBA()
	return [3]float64{float64(r >> 8), float64(g >> 8), float64(b >> 8)}
}

func red(img image.Image, x, y int) float64 { return rgb(img, x, y)[0] }
