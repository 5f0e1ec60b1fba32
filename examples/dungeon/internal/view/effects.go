package view

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/netcode"
	"github.com/warren/warren/examples/dungeon/internal/rules"
	"github.com/warren/warren/examples/dungeon/internal/show"
	"github.com/warren/warren/light"
)

// effects are what the view remembers of the last moments.
type effects struct {
	missiles *show.Missiles
	bursts   []burst
	marks    []mark
	struck   map[warren.EntityID]float64
}

// A mark is rising text, or with none a burst of sparks.
type mark struct {
	at    rules.Vec
	text  string
	color color.RGBA
	born  float64
}

// A burst is the end of a missile.
type burst struct {
	at    rules.Vec
	color color.RGBA
	born  float64
}

const markLife, burstLife, flashLife = 1.2, 0.2, 0.1 // seconds

func missileColor(m rules.Missile) color.RGBA {
	if m.Hostile {
		return color.RGBA{255, 60, 150, 255}
	}
	return ember
}

func (g *game) float(at rules.Vec, text string, c color.RGBA) {
	if !g.player.Room.CatchingUp() {
		g.marks = append(g.marks, mark{at, text, c, g.now})
	}
}

func (g *game) flashing(id warren.EntityID) bool {
	if g.now-g.struck[id] > flashLife {
		delete(g.struck, id)
	}
	return g.struck[id] != 0
}

// watch turns a room's news into effects, each at the moment that is drawn.
func (g *game) watch(p *netcode.Player) {
	g.player, g.effects = p, effects{struck: map[warren.EntityID]float64{}}
	g.missiles = show.Watch(p.Room, func(e *warren.Entity[rules.Missile], at rules.Vec) {
		g.bursts = append(g.bursts, burst{at, missileColor(e.Smooth()), g.now})
	})
	netcode.Monsters.OnShow(p.Room, func(e *warren.Entity[rules.Monster], old rules.Monster) {
		if e.Smooth().HP < old.HP {
			g.struck[e.ID()] = g.now
		}
	})
	netcode.Monsters.OnDespawn(p.Room, func(e *warren.Entity[rules.Monster]) {
		delete(g.struck, e.ID())
		g.float(e.Smooth().Pos, "", ice)
	})
	netcode.Goblins.OnShow(p.Room, func(e *warren.Entity[rules.Goblin], old rules.Goblin) {
		switch now := e.Smooth(); {
		case now.Falls != old.Falls:
			g.float(old.Pos, "", blood)
			if !e.Mine() { // whose person is told in full
				g.float(old.Pos, g.fit(g.member(e.Owner()).Name, 13, nameWidth)+" fell", blood)
			}
			g.float(now.Pos, "", cream)
		case now.Wounds > old.Wounds:
			g.struck[e.ID()] = g.now
			g.float(now.Pos, fmt.Sprint(old.Wounds-now.Wounds), blood)
		}
	})
	netcode.Props.OnChange(p.Room, func(i int, _, now netcode.Prop) {
		if now.Used && p.Level != nil && i < len(p.Level.Props) {
			g.float(p.Level.Props[i].Pos, "", gold)
		}
	})
	netcode.Bags.OnChange(p.Room, func(_ int, old, now rules.Bag) {
		if now.Gold != old.Gold {
			g.float(p.Goblin.Value().Pos, fmt.Sprintf("%+d", int(now.Gold)-int(old.Gold)), gold)
		}
	})
}

// drawEffects draws what gives light, and so is not lit.
func (g *game) drawEffects() {
	for i, p := range g.level.Props {
		x, y := g.pixelAt(p.Pos)
		switch {
		case p.Sort == rules.Door && g.doorShows(p):
			for puff := range 12 {
				x, y := g.pixelAt(rules.Centre(p.Tiles[puff%len(p.Tiles)]))
				turn := g.now*0.6 + float64(puff)*2.4
				g.shine(g.world, x+9*math.Cos(turn), y+7*math.Sin(1.3*turn), 22, color.RGBA{170, 185, 230, 255}, 0.2)
			}
		case !g.visible(p.Pos, 3):
		case p.Sort == rules.Campfire:
			g.flame(x, y+4, 1, i)
		case p.Sort == rules.Torch:
			g.flame(x, y-20, 0.5, i)
		case p.Sort == rules.Crystal:
			g.shine(g.world, x, y, 16, ice, 0.45)
		}
	}
	for e := range netcode.Missiles.All(g.player.Room) {
		m := g.missiles.Drawn(e)
		for i := range 5 {
			x, y := g.pixelAt(rules.Step(m.Pos, m.Aim, -0.16*float64(i)))
			g.shine(g.world, x, y-6, float64(8-i), missileColor(m), 0.9)
		}
		x, y := g.pixelAt(m.Pos)
		g.box(g.world, x-1, y-7, 2, 2, cream)
		// A light that is removed at once fades out, which leaves a glow along the missile's way.
		id, _ := g.scene.AddLight(light.Light{
			Pos: light.Vec(m.Pos), Radius: 2, Color: light.Color{R: 0.3, G: 0.15, B: 0.06}, Fade: 60 * time.Millisecond,
		})
		g.scene.RemoveLight(id)
	}
	g.bursts = slices.DeleteFunc(g.bursts, func(b burst) bool { return g.now-b.born > burstLife })
	for _, b := range g.bursts {
		age := (g.now - b.born) / burstLife
		x, y := g.pixelAt(b.at)
		g.shine(g.world, x, y-6, 14, b.color, float32(1-age))
		for i := range 8 {
			x, y := g.pixelAt(rules.Step(b.at, float64(i)*math.Pi/4, 0.15+0.4*age))
			g.box(g.world, x, y-6, 1, 1, cream)
		}
	}
	g.marks = slices.DeleteFunc(g.marks, func(m mark) bool { return g.now-m.born > markLife })
	for _, m := range g.marks {
		if age := (g.now - m.born) * 2.5; m.text == "" && age < 1 {
			for i := range 12 {
				x, y := g.pixelAt(rules.Step(m.at, float64(i)*2.4, age*(0.5+float64(i%3)/3)))
				g.box(g.world, x, y-4-math.Round(8*math.Sin(age*math.Pi)), 2, 2, m.color)
			}
		}
	}
}

// flame is motes that rise, shrink and cool. It follows the room's clock, so it is the same for everyone.
func (g *game) flame(x, y, size float64, seed int) {
	g.shine(g.world, x, y-6*size, 34*size, ember, 0.5)
	const motes = 22
	for layer, c := range []color.RGBA{blood, ember, gold, cream} {
		scale := size * (1 - 0.23*float64(layer))
		for i := range motes {
			_, age := math.Modf(g.now*1.3 + float64(i)/motes + float64(seed)*0.37)
			side := math.Ceil(5.5 * scale * (1 - age))
			sway := math.Sin(float64(i)*2.4+age*3) * 5 * scale * (1 - 0.6*age)
			g.box(g.world, math.Round(x+sway-side/2), math.Round(y-age*18*scale-side), side, side, c)
		}
	}
}
