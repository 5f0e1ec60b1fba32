package view

import (
	"fmt"
	"image"
	"image/color"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/text/v2"

	"github.com/warren/warren"
	"github.com/warren/warren/examples/dungeon/internal/netcode"
	"github.com/warren/warren/examples/dungeon/internal/rules"
)

const keys = "WASD move   ·   Space or click fire   ·   E use   ·   Q eat   ·   F stack   ·   T totem   ·   N netcode"

// nameWidth is the room that a name has, in pixels.
const nameWidth = 112

var prompts = map[rules.Sort]string{
	rules.Crate: "smash", rules.Mushroom: "pick", rules.Door: "open", rules.Stairs: "descend",
	rules.PetWare: "a wisp to follow you", rules.PowerWare: "hotter fire", rules.TotemWare: "a totem to build",
}

func (g *game) screenAt(p rules.Vec) (x, y float64) {
	x, y = g.pixelAt(p)
	return x * zoom, y * zoom
}

func (g *game) bar(dst *ebiten.Image, x, y, w, h, share float64, c color.RGBA) {
	g.box(dst, x-1, y-1, w+2, h+2, color.RGBA{40, 34, 54, 255})
	g.box(dst, x, y, w*min(share, 1), h, c)
}

func (g *game) drawHUD(dst *ebiten.Image) {
	p, row := g.player, 0.0
	for e := range netcode.Goblins.All(p.Room) {
		if row == rules.Players { // the camp may hold hundreds
			break
		}
		seat, m, y := g.seat(e.Owner()), g.member(e.Owner()), 10+row*38
		g.box(dst, 10, y, 160, 36, shade)
		g.icon(dst, g.goblins[seat][0], 30, y+18)
		g.label(dst, g.fit(m.Name, 12, nameWidth), 53, y+5, 12, cream, text.AlignStart)
		if m.Away {
			g.label(dst, "away", 53, y+20, 11, grey, text.AlignStart)
		} else {
			g.bar(dst, 52, y+23, 110, 6, 1-float64(e.Smooth().Wounds)/rules.Health, seatColors[seat])
		}
		row++
	}
	for e := range netcode.Monsters.All(p.Room) {
		m := e.Smooth()
		if full := rules.FullHP(m.Breed, g.level.Depth); m.HP < full && m.Breed != rules.Totem && g.visible(m.Pos, 0) {
			x, y := g.screenAt(m.Pos)
			g.bar(dst, x-12, y+4, 24, 2, float64(m.HP)/float64(full), blood)
		}
	}
	for _, m := range g.marks {
		x, y := g.screenAt(m.at)
		g.label(dst, m.text, x, y-50-24*(g.now-m.born), 13, m.color, text.AlignCenter)
	}

	title, goal := "The camp", "Take the stairs to join a band"
	if g.level.Depth > 0 {
		title = fmt.Sprintf("Band %d · floor %d", g.session.Band, g.level.Depth)
		goal = fmt.Sprintf("%d monsters · find the ogre's stairs", len(p.Foes()))
		g.drawBag(dst)
	}
	g.label(dst, title, screenW-14, 10, 20, gold, text.AlignEnd)
	g.label(dst, goal, screenW-14, 36, 12, cream, text.AlignEnd)
	g.box(dst, 0, screenH-22, screenW, 22, shade)
	g.label(dst, keys, screenW/2, screenH-17, 11, grey, text.AlignCenter)
	if i := g.level.Usable(p.Goblin.Value().Pos); i >= 0 {
		prop := g.level.Props[i]
		prompt := "[E] " + prompts[prop.Sort]
		if prop.Sort.IsWare() {
			prompt += fmt.Sprintf(", %d gold", p.Bag().Price(prop.Sort))
		}
		x, y := g.screenAt(prop.Pos)
		g.label(dst, prompt, x, y-48, 13, gold, text.AlignCenter)
	}
}

func (g *game) icon(dst, img *ebiten.Image, x, y float64) {
	var op ebiten.DrawImageOptions
	op.GeoM.Scale(zoom, zoom)
	op.GeoM.Translate(x-float64(img.Bounds().Dx()), y-float64(img.Bounds().Dy()))
	dst.DrawImage(img, &op)
}

func (g *game) drawBag(dst *ebiten.Image) {
	const y = screenH - 70
	bag := g.player.Bag()
	g.box(dst, 10, y, 330, 40, shade)
	g.label(dst, fmt.Sprint(bag.Gold, " gold"), 22, y+12, 15, gold, text.AlignStart)
	counts := []uint32{bag.Mushrooms, bag.Totems, bag.Pets + 1, bag.Power + 1}
	for i, sort := range []rules.Sort{rules.Mushroom, rules.TotemWare, rules.PetWare, rules.PowerWare} {
		x := 124 + 57*float64(i)
		g.icon(dst, g.props[sort], x, y+20)
		g.label(dst, fmt.Sprint(counts[i]), x+17, y+12, 15, cream, text.AlignStart)
	}
}

func (g *game) outline(dst *ebiten.Image, x, y, w, h float64, c color.RGBA) {
	g.box(dst, x, y, w, 1, c)
	g.box(dst, x, y+h, w+1, 1, c)
	g.box(dst, x, y, 1, h, c)
	g.box(dst, x+w, y, 1, h, c)
}

// drawNetcode shows who runs each monster, a map with everyone's view, and the links.
func (g *game) drawNetcode(dst *ebiten.Image) {
	const scale, w = 3, 3 * rules.Width
	const left, top = screenW - 10 - w, 60
	room := g.player.Room
	stats, members := room.Stats(), room.Members()
	members = members[:min(len(members), rules.Players)]
	g.box(dst, left, top, w, scale*rules.Height+float64(34*len(members)+12), shade)
	chart := dst.SubImage(image.Rect(left, top, left+w, top+scale*rules.Height)).(*ebiten.Image)
	runs := map[warren.MemberID]int{}
	for e := range netcode.Monsters.All(room) {
		at, c := e.Smooth().Pos, seatColors[g.seat(e.Owner())]
		runs[e.Owner()]++
		g.box(dst, left+scale*at.X, top+scale*at.Y, 2, 2, c)
		if x, y := g.screenAt(at); g.visible(at, 0) {
			g.outline(dst, x-16, y-30, 32, 32, c)
		}
	}
	for e := range netcode.Goblins.All(room) {
		v := netcode.View(e.Smooth().Pos)
		g.outline(chart, left+scale*v.Min.X, top+scale*v.Min.Y, scale*(v.Max.X-v.Min.X), scale*(v.Max.Y-v.Min.Y), seatColors[g.seat(e.Owner())])
	}
	for i, m := range members {
		link, linked := stats.Peers[m.ID]
		way := "relayed"
		if m.ID == room.Me() {
			link, linked, way = stats.Server, true, "you; server by "+stats.Server.Path
		} else if m.Direct {
			way = "direct"
		}
		y := top + scale*rules.Height + 8 + 34*float64(i)
		g.label(dst, fmt.Sprintf("%s · %s", g.fit(m.Name, 12, nameWidth), way), left+10, y, 12, seatColors[m.Seat%len(seatColors)], text.AlignStart)
		detail := fmt.Sprintf("runs %d", runs[m.ID])
		if linked {
			detail += fmt.Sprintf(" · %d ms · %d kB in · %d kB out", link.RTT.Milliseconds(), link.BytesIn/1000, link.BytesOut/1000)
		}
		g.label(dst, detail, left+10, y+15, 11, cream, text.AlignStart)
	}
}
