package ebitenlight

import (
	"image"
	"image/color"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/warren/warren/light"
)

// pageSide is the least size of the page of masks: 64 torches on a screen of pixel art, in 16 MiB.
const pageSide = 2048

var (
	// blendScreen leaves 1 − (1−a)(1−b). On exposures that is exactly the sum of the lights, in any
	// order, and it cannot overflow eight bits.
	blendScreen = ebiten.Blend{
		BlendFactorSourceRGB:        ebiten.BlendFactorOne,
		BlendFactorDestinationRGB:   ebiten.BlendFactorOneMinusSourceColor,
		BlendFactorSourceAlpha:      ebiten.BlendFactorZero,
		BlendFactorDestinationAlpha: ebiten.BlendFactorOne,
	}
	// blendTwice leaves 2ab, and the destination's alpha.
	blendTwice = ebiten.Blend{
		BlendFactorSourceRGB:        ebiten.BlendFactorDestinationColor,
		BlendFactorDestinationRGB:   ebiten.BlendFactorSourceColor,
		BlendFactorSourceAlpha:      ebiten.BlendFactorZero,
		BlendFactorDestinationAlpha: ebiten.BlendFactorOne,
	}
)

// LightGround lights what has been drawn on dst so far, pixel by pixel, and lays the shadows on it. A
// shadow keeps off its own light only, so that other lights fill it in with their colours.
func (r *Renderer) LightGround(dst *ebiten.Image) {
	screen := dst.Bounds()
	if screen.Empty() {
		return
	}
	r.lightmap = atLeast(r.lightmap, screen.Size())
	r.masks = atLeast(r.masks, image.Pt(max(screen.Dx(), pageSide), max(screen.Dy(), pageSide)))
	r.shelves = shelves{page: r.masks.Bounds().Size()}

	ambient := r.scene.Ambient
	channel := func(amount float64) uint16 { return uint16(exposure(amount) * 0xffff) }
	r.lightmap.Fill(color.RGBA64{R: channel(ambient.R), G: channel(ambient.G), B: channel(ambient.B), A: 0xffff})

	if toWorld, ok := r.toWorld(); ok {
		for g := range r.scene.Glows(bounds(toWorld, corners(screen))) {
			r.addGlow(g, screen, toWorld)
		}
		r.flush()
	}

	op := ebiten.DrawImageOptions{Blend: blendTwice}
	op.GeoM.Translate(float64(screen.Min.X), float64(screen.Min.Y))
	dst.DrawImage(r.lightmap, &op)
}

// addGlow queues the part of a glow that is on screen, and its shadows in a tile of the same size.
func (r *Renderer) addGlow(g light.Glow, screen image.Rectangle, toWorld ebiten.GeoM) {
	var fromUnit ebiten.GeoM
	fromUnit.Scale(g.Radius, g.Radius)
	fromUnit.Translate(g.Pos.X, g.Pos.Y)
	fromUnit.Concat(r.Camera)
	area := pixels(bounds(fromUnit, corners(image.Rect(-1, -1, 1, 1))), screen)
	if area.Empty() {
		return
	}

	var tile image.Rectangle
	var shadowed float32
	if len(g.Shadows) > 0 {
		tile, shadowed = r.takeTile(area.Size()), 1
		for i := range g.Shadows {
			r.addShadow(&g.Shadows[i], area, tile)
		}
	}

	var quad [4]ebiten.Vertex
	mask := corners(tile)
	for i, p := range corners(area) {
		world := apply(toWorld, p)
		quad[i] = ebiten.Vertex{
			DstX: float32(p.X) - float32(screen.Min.X), DstY: float32(p.Y) - float32(screen.Min.Y),
			SrcX: float32(mask[i].X), SrcY: float32(mask[i].Y),
			ColorR: float32(g.Color.R), ColorG: float32(g.Color.G), ColorB: float32(g.Color.B), ColorA: shadowed,
			Custom0: float32((world.X - g.Pos.X) / g.Radius), Custom1: float32((world.Y - g.Pos.Y) / g.Radius),
		}
	}
	r.glows.add(quad)
}

// takeTile draws what is queued if the page is full. An empty page has room for the whole screen.
func (r *Renderer) takeTile(size image.Point) image.Rectangle {
	tile, ok := r.shelves.take(size)
	if !ok {
		r.flush()
		tile, _ = r.shelves.take(size)
	}
	return tile
}

// flush draws the queued shadows into their tiles, and the queued glows through them.
func (r *Renderer) flush() {
	if used := (image.Rectangle{Max: r.shelves.used}); !used.Empty() {
		part := r.masks.RecyclableSubImage(used)
		part.Clear()
		part.Recycle()
	}
	r.shadows.draw(r.masks, r.shadowShader)
	r.glows.draw(r.lightmap, r.masks, r.glowShader, blendScreen)
	r.shelves = shelves{page: r.shelves.page}
}

// atLeast returns img, or a larger image in its place. It never shrinks, so that views of different
// sizes can share a renderer.
func atLeast(img *ebiten.Image, size image.Point) *ebiten.Image {
	if img != nil {
		has := img.Bounds().Size()
		if has.X >= size.X && has.Y >= size.Y {
			return img
		}
		size = image.Pt(max(size.X, has.X), max(size.Y, has.Y))
		img.Deallocate()
	}
	// It is redrawn every frame, so a place on Ebitengine's atlas would only cost copies.
	return ebiten.NewImageWithOptions(image.Rectangle{Max: size}, &ebiten.NewImageOptions{Unmanaged: true})
}
