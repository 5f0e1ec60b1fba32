package ebitenlight

import (
	"github.com/hajimehoshi/ebiten/v2"

	"github.com/warren/warren/light"
)

// stripWidth is the most pixels of a sprite between two samples of the light along its base. Light
// changes too slowly for the straight line between them to show.
const stripWidth = 8

// DrawTall draws img as dst.DrawImage would, lit as something that stands at base in the world. Each
// column of pixels has the light at its foot all the way up, so the tiles of a wall join without a
// seam, and it is darker when it stands in front of a light.
//
// Of op, which may be nil, it uses GeoM, ColorScale and Blend. GeoM leads to dst's pixels, so it
// includes the camera. Calls batch as those of DrawImage do.
func (r *Renderer) DrawTall(dst, img *ebiten.Image, base light.Vec, op *ebiten.DrawImageOptions) {
	if op == nil {
		op = &ebiten.DrawImageOptions{}
	}
	src := img.Bounds()
	if src.Empty() {
		return
	}
	toWorld, placed := r.toWorld()

	// edge returns the ends of the upright line at x in the sprite.
	edge := func(x float64) (top, foot ebiten.Vertex) {
		head := apply(op.GeoM, light.Vec{X: x})
		ground := apply(op.GeoM, light.Vec{X: x, Y: float64(src.Dy())})
		lit := r.scene.Ambient
		if placed {
			lit = r.scene.Tall(light.Vec{X: apply(toWorld, ground).X, Y: base.Y})
		}
		top = ebiten.Vertex{
			DstX: float32(head.X), DstY: float32(head.Y),
			SrcX: float32(x + float64(src.Min.X)), SrcY: float32(src.Min.Y),
			ColorR: op.ColorScale.R(), ColorG: op.ColorScale.G(), ColorB: op.ColorScale.B(), ColorA: op.ColorScale.A(),
			Custom0: exposure(lit.R), Custom1: exposure(lit.G), Custom2: exposure(lit.B),
		}
		foot = top
		foot.DstX, foot.DstY, foot.SrcY = float32(ground.X), float32(ground.Y), float32(src.Max.Y)
		return top, foot
	}

	leftTop, leftFoot := edge(0)
	for x := 0; x < src.Dx(); x += stripWidth {
		top, foot := edge(float64(min(x+stripWidth, src.Dx())))
		r.strips.add([4]ebiten.Vertex{leftTop, top, foot, leftFoot})
		leftTop, leftFoot = top, foot
	}
	r.strips.draw(dst, img, r.tallShader, op.Blend)
}
