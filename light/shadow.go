package light

import "math"

// A Shadow is a caster's sprite laid on the ground, pointing away from one light.
type Shadow struct {
	Caster CasterID
	Sprite any

	// Corners are where the sprite's bottom left, bottom right, top right and top left fall. The
	// bottom edge is centred on the caster, and the top edge is parallel to it and wider.
	Corners [4]Vec

	// Opacity is the share of its light that it keeps from the ground, above 0 and below 1.
	Opacity float64
}

// These were chosen by eye: there is no third dimension to take them from.
const (
	darkest     = 0.95 // opacity beside the light; some light always gets round
	shortest    = 1.6  // length beside the light, in heights of the caster
	longest     = 2.3  // length at the rim, where the light comes in low
	widestFlare = 1.4  // widths of the caster that the far end gains beside the light
)

// shadowOf lays out the shadow of a caster within radius of a light. It turns with the swaying flame,
// but takes its size and opacity from where the light rests, so that it never blinks.
func shadowOf(c Caster, light, flame Vec, radius float64) (Shadow, bool) {
	distance := math.Sqrt(c.Pos.minus(light).squared())
	far := distance / radius
	// A light over the caster's own base, such as the torch in its hand, gives the shadow no direction.
	// The shadow fades in as the light goes from halfway out to the edge.
	outside := ease(4*distance/c.Width - 1)
	opacity := darkest * outside * (1 - far*far*far)

	away := c.Pos.minus(flame)
	if opacity <= 0 || away.squared() == 0 {
		return Shadow{}, false
	}
	away = away.times(1 / math.Sqrt(away.squared()))

	tip := c.Pos.plus(away.times(c.Height * (shortest + (longest-shortest)*far)))
	right := Vec{-away.Y, away.X}.times(c.Width / 2)
	flared := right.times(1 + widestFlare*(1-far)*(1-far))
	return Shadow{
		Sprite:  c.Sprite,
		Corners: [4]Vec{c.Pos.minus(right), c.Pos.plus(right), tip.plus(flared), tip.minus(flared)},
		Opacity: opacity,
	}, true
}
