package view

import (
	"image/color"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/warren/warren/examples/dungeon/internal/art"
	"github.com/warren/warren/examples/dungeon/internal/rules"
	"github.com/warren/warren/examples/dungeon/internal/session"
)

// variants is how many different tiles there are of each sort.
const variants = 29

var (
	seatColors = [session.Seats]color.RGBA{
		art.RGB(0xff5a4d), art.RGB(0x4da6ff), art.RGB(0xffd23f), art.RGB(0xd07bff), art.RGB(0x4dffc3), art.RGB(0xff9ec7), art.RGB(0xf0f0f0),
	}

	cream, gold, grey = art.RGB(0xf4eeda), art.RGB(0xffd76b), art.RGB(0xa09cb4)
	blood, ember, ice = art.RGB(0xe8504a), art.RGB(0xff8a2b), art.RGB(0x84ecec)
	night             = art.RGB(0x08070f)
	shade             = color.RGBA{8, 7, 15, 205}
)

type sprites struct {
	floors, walls, copings [variants]*ebiten.Image
	goblins                [len(seatColors)][2]*ebiten.Image
	monsters               [len(rules.Breeds)][2]*ebiten.Image
	props                  map[rules.Sort]*ebiten.Image
	splinters, glow, pixel *ebiten.Image
}

func newSprites() *sprites {
	upload := ebiten.NewImageFromImage
	plain := func(grid string) *ebiten.Image { return upload(art.Sprite(grid, ice)) }
	s := &sprites{
		splinters: plain(art.Splinters), glow: upload(art.Glow()), pixel: ebiten.NewImage(1, 1),
		props: map[rules.Sort]*ebiten.Image{
			rules.Crate: plain(art.Crate), rules.Mushroom: plain(art.Mushroom), rules.Door: plain(art.Door),
			rules.Stairs: plain(art.Stairs), rules.PetWare: plain(art.Pet), rules.PowerWare: plain(art.Power),
			rules.TotemWare: plain(art.Monsters[rules.Totem][0]), rules.Keeper: plain(art.Keeper),
			rules.Torch: plain(art.Torch), rules.Campfire: plain(art.Campfire), rules.Pillar: plain(art.Pillar),
			rules.Barrel: plain(art.Barrel), rules.Crystal: plain(art.Crystal), rules.Tent: upload(art.Tent()),
		},
	}
	s.pixel.Fill(color.White)
	for i := range variants {
		s.floors[i], s.walls[i], s.copings[i] = upload(art.Floor(i)), upload(art.Wall(i)), upload(art.Coping(i))
	}
	for frame := range 2 {
		for seat, cloth := range seatColors {
			s.goblins[seat][frame] = upload(art.Sprite(art.Goblin[frame], cloth))
		}
		for breed := range s.monsters {
			gem := blood
			if rules.Breed(breed) == rules.Totem {
				gem = ice
			}
			s.monsters[breed][frame] = upload(art.Sprite(art.Monsters[breed%len(art.Monsters)][frame], gem))
		}
	}
	return s
}

// box fills a rectangle.
func (s *sprites) box(dst *ebiten.Image, x, y, w, h float64, c color.RGBA) {
	var op ebiten.DrawImageOptions
	op.GeoM.Scale(w, h)
	op.GeoM.Translate(x, y)
	op.ColorScale.ScaleWithColor(c)
	dst.DrawImage(s.pixel, &op)
}

// shine adds a soft disc of light.
func (s *sprites) shine(dst *ebiten.Image, x, y, radius float64, c color.RGBA, strength float32) {
	op := ebiten.DrawImageOptions{Blend: ebiten.BlendLighter}
	op.GeoM.Scale(radius/16, radius/16)
	op.GeoM.Translate(x-radius, y-radius)
	op.ColorScale.ScaleWithColor(c)
	op.ColorScale.ScaleAlpha(strength)
	dst.DrawImage(s.glow, &op)
}
