package view

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/art"
	"github.com/warren/warren/examples/dungeon/internal/netcode"
	"github.com/warren/warren/examples/dungeon/internal/rules"
	"github.com/warren/warren/examples/dungeon/internal/show"
	"github.com/warren/warren/light"
)

// A figure is something that stands on the floor.
type figure struct {
	img           *ebiten.Image
	base          rules.Vec
	lift          float64 // in pixels
	flip, flashes bool
}

var (
	ambient = light.Color{R: 0.17, G: 0.19, B: 0.33}
	lantern = light.Light{Radius: 4.5, Color: light.Color{R: 0.3, G: 0.24, B: 0.14}}
	lamps   = map[rules.Sort]light.Light{
		rules.Campfire: {Radius: 9, Color: light.Color{R: 2.2, G: 1.25, B: 0.35}, Flicker: 0.3},
		rules.Torch:    {Radius: 6, Color: light.Color{R: 1.5, G: 0.85, B: 0.35}, Flicker: 0.35},
		rules.Crystal:  {Radius: 4.5, Color: light.Color{R: 0.2, G: 0.85, B: 1.2}},
		rules.Stairs:   {Radius: 3.5, Color: light.Color{R: 0.7, G: 0.3, B: 1.2}, Flicker: 0.1},
	}
)

func (g *game) drawWorld() {
	if g.level != g.player.Level {
		g.level, g.scene = g.player.Level, light.Scene{Ambient: ambient}
		g.lamps, g.casters, g.shown = map[any]light.LightID{}, map[any]light.CasterID{}, map[any]bool{}
	}
	g.figures = g.figures[:0]
	g.world.Fill(night)
	g.layTiles()
	g.placeProps()
	g.placeCreatures()
	sweep(g.lamps, g.shown, g.scene.RemoveLight)
	sweep(g.casters, g.shown, g.scene.RemoveCaster)
	clear(g.shown)

	g.scene.Update(g.player.Room.Now())
	g.renderer.Camera.Reset()
	g.renderer.Camera.Scale(art.Tile, art.Tile)
	g.renderer.Camera.Translate(g.pixelAt(rules.Vec{}))
	g.renderer.LightGround(g.world)
	slices.SortStableFunc(g.figures, func(a, b figure) int { return cmp.Compare(a.base.Y, b.base.Y) })
	for _, f := range g.figures {
		op := g.pose(f)
		if g.renderer.DrawTall(g.world, f.img, light.Vec(f.base), op); f.flashes {
			op.Blend = ebiten.BlendLighter
			g.world.DrawImage(f.img, op)
		}
	}
	g.drawEffects()
}

func sweep[ID any](ids map[any]ID, shown map[any]bool, remove func(ID)) {
	for key, id := range ids {
		if !shown[key] {
			remove(id)
			delete(ids, key)
		}
	}
}

// pose puts the middle of a figure's bottom edge on its base.
func (g *game) pose(f figure) *ebiten.DrawImageOptions {
	op, size := new(ebiten.DrawImageOptions), f.img.Bounds().Size()
	op.GeoM.Translate(float64(-size.X/2), float64(-size.Y)-math.Round(f.lift))
	if f.flip {
		op.GeoM.Scale(-1, 1)
	}
	op.GeoM.Translate(g.pixelAt(f.base))
	return op
}

// lamp keeps a light in the scene for this frame. The scene refuses only what is not finite, and positions are ranged.
func (g *game) lamp(key any, l light.Light, at rules.Vec) {
	l.Pos, g.shown[key] = light.Vec(at), true
	if g.scene.SetLight(g.lamps[key], l) != nil {
		g.lamps[key], _ = g.scene.AddLight(l)
	}
}

// stand shows a figure, with its shadows, for this frame.
func (g *game) stand(key any, f figure) {
	size := f.img.Bounds().Size()
	c := light.Caster{Pos: light.Vec(f.base), Width: float64(size.X) / art.Tile, Height: float64(size.Y) / art.Tile, Sprite: f.img}
	g.figures, g.shown[key] = append(g.figures, f), true
	if g.scene.SetCaster(g.casters[key], c) != nil {
		g.casters[key], _ = g.scene.AddCaster(c)
	}
}

func (g *game) layTiles() {
	floor := func(x, y int) bool { return g.level.Floor(image.Pt(x, y)) && g.level.Seen(image.Pt(x, y)) }
	corner := g.camera.Div(art.Tile)
	for y := corner.Y - 1; y < corner.Y+worldH/art.Tile+3; y++ {
		for x := corner.X - 1; x < corner.X+worldW/art.Tile+2; x++ {
			variant := (uint32(x*73856093^y*19349663) >> 4) % variants
			f := figure{base: rules.Vec{X: float64(x) + 0.5, Y: float64(y + 1)}}
			switch {
			case floor(x, y):
				f.img = g.floors[variant]
			case g.level.Floor(image.Pt(x, y)): // in the fog
				continue
			case floor(x, y+1):
				f.img = g.walls[variant]
				g.figures = append(g.figures, f)
				continue
			case floor(x-1, y) || floor(x+1, y) || floor(x, y-1) || floor(x-1, y-1) || floor(x+1, y-1) || floor(x-1, y+1) || floor(x+1, y+1):
				f.img = g.copings[variant]
			default:
				continue
			}
			g.world.DrawImage(f.img, g.pose(f))
		}
	}
}

// doorShows reports whether a door is shut, and has been seen from either side.
func (g *game) doorShows(p rules.Prop) bool {
	return !p.Used && (g.visible(rules.Vec{X: p.Pos.X - 1, Y: p.Pos.Y - 1}, 4) || g.visible(rules.Vec{X: p.Pos.X + 1, Y: p.Pos.Y + 1}, 4))
}

func (g *game) placeProps() {
	for i, p := range g.level.Props {
		f := figure{img: g.props[p.Sort], base: rules.Vec{X: p.Pos.X, Y: p.Pos.Y + 0.3}}
		if p.Sort == rules.Door && g.doorShows(p) {
			for _, t := range p.Tiles {
				f.base = rules.Vec{X: float64(t.X) + 0.5, Y: float64(t.Y + 1)}
				g.figures = append(g.figures, f)
			}
			g.lamp(i, light.Light{Radius: 3.5, Color: light.Color{R: 0.5, G: 0.55, B: 0.8}}, rules.Vec{X: p.Pos.X, Y: p.Pos.Y + 1})
		}
		if p.Sort == rules.Door || !g.visible(p.Pos, 9) {
			continue
		}
		if l, ok := lamps[p.Sort]; ok {
			l.Seed = uint64(i)
			g.lamp(i, l, f.base)
		}
		switch {
		case p.Used && p.Sort == rules.Crate:
			f.img = g.splinters
			g.world.DrawImage(f.img, g.pose(f))
		case p.Used:
		case p.Sort == rules.Stairs || p.Sort == rules.Campfire:
			f.lift = -4
			g.world.DrawImage(f.img, g.pose(f))
		case p.Sort == rules.Torch:
			f.lift = 17
			g.figures = append(g.figures, f)
		case p.Sort.IsWare():
			f.lift = 3 + 1.5*math.Sin(3*g.now+float64(i))
			g.stand(i, f)
		default:
			g.stand(i, f)
		}
	}
}

// seat is a member's place among the colours.
func (g *game) seat(id warren.MemberID) int { return g.member(id).Seat % len(seatColors) }

func (g *game) member(id warren.MemberID) warren.Member {
	for _, m := range g.player.Room.Members() {
		if m.ID == id {
			return m
		}
	}
	return warren.Member{}
}

// riderLift is the height of a goblin's shoulders, in pixels.
const riderLift = 11

func (g *game) placeCreatures() {
	room := g.player.Room
	for e := range netcode.Goblins.All(room) {
		v := e.Smooth()
		stride := int(v.Pos.X*1.7+v.Pos.Y*1.1) % 2
		f := figure{
			img: g.goblins[g.seat(e.Owner())][stride], base: v.Pos, lift: float64(stride),
			flip: math.Cos(v.Aim) < 0, flashes: g.flashing(e.ID()),
		}
		if v.Mount != 0 {
			f.lift, f.base.Y = riderLift, f.base.Y+0.01
		}
		g.stand(e.ID(), f)
		g.lamp(e.ID(), lantern, f.base)
	}
	for e := range netcode.Pets.All(room) {
		g.stand(e.ID(), figure{img: g.props[rules.PetWare], base: show.Wisp(e), lift: 7 + 2*math.Sin(4*g.now+float64(e.ID()%16))})
	}
	for e := range netcode.Monsters.All(room) {
		if m := e.Smooth(); g.visible(m.Pos, 3) {
			frame := int(g.now*5+float64(e.ID()%8)/4) % 2
			g.stand(e.ID(), figure{img: g.monsters[m.Breed][frame], base: m.Pos, flashes: g.flashing(e.ID())})
		}
	}
}
