package ebitenlight

import (
	"image"
	"image/color"
	"math"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/warren/warren/light"
)

// margin widens a shadow's quadrilateral on each side, as a share of its width, to hold its blurred
// edge. It is shadow.kage's greatest blur.
const margin = 0.07

// addShadow queues the shadow of a glow that covers area of the screen, for that glow's tile.
func (r *Renderer) addShadow(s *light.Shadow, area, tile image.Rectangle) {
	c := s.Corners
	for i, p := range s.Corners {
		across := s.Corners[i^1]
		c[i] = light.Vec{X: p.X + (p.X-across.X)*margin, Y: p.Y + (p.Y-across.Y)*margin}
	}
	if pixels(bounds(r.Camera, c), area).Empty() {
		return
	}
	width := func(a, b light.Vec) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }
	flare := float32(width(c[2], c[3]) / width(c[0], c[1]))
	shift := tile.Min.Sub(area.Min)

	var quad [4]ebiten.Vertex
	for i, corner := range [4]struct{ side, along, width float32 }{{-1, 0, 1}, {1, 0, 1}, {1, 1, flare}, {-1, 1, flare}} {
		p := apply(r.Camera, c[i])
		x, y := float32(p.X+float64(shift.X)), float32(p.Y+float64(shift.Y))
		quad[i] = ebiten.Vertex{
			DstX: x, DstY: y,
			ColorR: corner.side * (0.5 + margin) * corner.width, ColorG: corner.width,
			ColorB: corner.along, ColorA: float32(s.Opacity),
			Custom0: x - float32(tile.Min.X), Custom1: y - float32(tile.Min.Y),
			Custom2: float32(tile.Max.X) - x, Custom3: float32(tile.Max.Y) - y,
		}
	}
	sprite, _ := s.Sprite.(*ebiten.Image)
	if sprite == nil {
		sprite = r.rounded
	}
	r.shadows.of(sprite).add(quad)
}

// batches keeps a mesh for each sprite, in the order of first use.
type batches struct {
	index   map[*ebiten.Image]int
	sprites []*ebiten.Image
	meshes  []mesh // those beyond sprites are spare
}

func (b *batches) of(sprite *ebiten.Image) *mesh {
	i, ok := b.index[sprite]
	if !ok {
		i = len(b.sprites)
		b.index[sprite] = i
		b.sprites = append(b.sprites, sprite)
		if i == len(b.meshes) {
			b.meshes = append(b.meshes, mesh{})
		}
	}
	return &b.meshes[i]
}

// draw makes one call for each sprite, and lets go of them.
func (b *batches) draw(dst *ebiten.Image, shader *ebiten.Shader) {
	for i, sprite := range b.sprites {
		b.meshes[i].draw(dst, sprite, shader, ebiten.BlendSourceOver)
	}
	clear(b.index)
	clear(b.sprites)
	b.sprites = b.sprites[:0]
}

// roundedShadow is an upright pill.
func roundedShadow() image.Image {
	const radius, height = 16, 64
	img := image.NewAlpha(image.Rect(0, 0, 2*radius, height))
	for y := range height {
		for x := range 2 * radius {
			px, py := float64(x)+0.5, float64(y)+0.5
			// The foot is blunter than the head, so that it meets the caster along its width.
			beyond := max(radius-py, 3*(py-height)+radius, 0)
			inside := (radius - math.Hypot(px-radius, beyond)) / 4
			img.SetAlpha(x, y, color.Alpha{A: uint8(255 * min(max(inside, 0), 1))})
		}
	}
	return img
}
