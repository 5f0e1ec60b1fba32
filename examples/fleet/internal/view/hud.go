package view

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/text/v2"
	"golang.org/x/image/font/gofont/gomedium"

	"github.com/warren/warren/examples/fleet/internal/battle"
)

const (
	barHeight, margin = 44, 20
	// sideWidth holds a side's name and counts.
	sideWidth = 330
	// maxName is how many letters of a player's name fit in that.
	maxName = 8
	// greetTurns is long enough to read which side is the player's.
	greetTurns = 25

	help = "Drag or click to select    A selects all    Right-click to send, with Shift half    Space pauses"
)

var shade = tint{0.01, 0.015, 0.04, 0.75}

// A hud is the scores along the top, the network's figures along the bottom, and the banner.
type hud struct {
	font  *text.GoTextFaceSource
	hash  string
	meter meter

	seated uint64 // the last turn in which the player had no side
}

func newHUD() (*hud, error) {
	font, err := text.NewGoTextFaceSource(bytes.NewReader(gomedium.TTF))
	return &hud{font: font}, err
}

func (h *hud) afterTurn(b *battle.Battle) {
	if b.Turn%battle.HashTurns != 0 {
		return
	}
	if hash, err := b.Hash(); err == nil { // an error here also ends the match, which reports it
		h.hash = fmt.Sprintf("hash %08x at %d", hash, b.Turn)
	}
}

func (h *hud) update(b *battle.Battle, s Status) {
	h.meter.update(s)
	if s.Side == battle.Nobody {
		h.seated = b.Turn
	}
}

func (h *hud) draw(screen *ebiten.Image, c *canvas, b *battle.Battle, s Status) {
	const top, bottom, right = barHeight / 2 * 1i, (battle.Height - margin) * 1i, battle.Width - margin
	forces, banner := b.Forces(), h.banner(b, s)

	c.box(0, battle.Width+barHeight*1i, shade)
	c.box(bottom-margin*1i, battle.Width+battle.Height*1i, shade)
	if banner != "" {
		c.box((battle.Height/2-50)*1i, battle.Width+(battle.Height/2+50)*1i, shade)
	}
	for side, f := range forces {
		left := complex(float64(margin+side*sideWidth), 0)
		c.stamp(dart, left+8+top, -11i, sideTint(side))
		for i := range battle.PlanetsToWin { // a pip for each planet that it takes to win
			const pip = (sideWidth - 2*margin) / battle.PlanetsToWin
			colour, at := sideTint(side), left+complex(float64(i*pip), barHeight-5)
			if i >= f.Planets {
				colour = colour.fade(0.18)
			}
			c.box(at, at+pip-3+4i, colour)
		}
	}
	c.flush(screen)

	for side, f := range forces {
		left := complex(float64(margin+side*sideWidth), -2)
		h.write(screen, left+26+top, 18, text.AlignStart, sideTint(side), playerName(b, s, side))
		h.write(screen, left+sideWidth-2*margin-3+top, 18, text.AlignEnd, white, fmt.Sprint(f.Ships, " ships"))
	}
	if b.Winner == battle.Nobody {
		left := int((time.Duration(b.Clock) * battle.TurnLength).Seconds())
		h.write(screen, right+top, 18, text.AlignEnd, slate, fmt.Sprintf("Hold %d planets    %d:%02d", battle.PlanetsToWin, left/60, left%60))
	}
	hint := help
	if s.Side == battle.Nobody {
		hint = "Watching    Space pauses"
	}
	h.write(screen, margin+bottom, 16, text.AlignStart, slate, hint)
	h.write(screen, right+bottom, 16, text.AlignEnd, white.mix(slate, 0.4), fmt.Sprintf(
		"turn %d      %d ships      %s      %.0f B/s in, %.0f out", b.Turn, len(b.Ships), h.hash, h.meter.in, h.meter.out))
	h.write(screen, battle.Width/2+battle.Height/2*1i, 40, text.AlignCenter, white, banner)
}

func (h *hud) write(screen *ebiten.Image, at vec, size float64, align text.Align, t tint, s string) {
	o := &text.DrawOptions{LayoutOptions: text.LayoutOptions{PrimaryAlign: align, SecondaryAlign: text.AlignCenter}}
	o.GeoM.Translate(real(at), imag(at))
	o.ColorScale.ScaleWithColor(t.color())
	text.Draw(screen, s, &text.GoTextFace{Source: h.font, Size: size}, o)
}

func playerName(b *battle.Battle, s Status, side int) string {
	switch name := sides[side].name; {
	case side == s.Side:
		return name + " (you)"
	case b.Players[side] == 0:
		return name + " (bot)"
	case s.Names[side] != "":
		return fmt.Sprintf("%s (%.*s)", name, maxName, strings.Join(strings.Fields(s.Names[side]), " ")) // on one line
	default:
		return name
	}
}

func (h *hud) banner(b *battle.Battle, s Status) string {
	switch {
	case s.Notice != "":
		return s.Notice
	case s.Paused:
		return "Paused"
	case b.Turn == 0:
		return "Joining the battle"
	case b.Winner != battle.Nobody:
		return fmt.Sprintf("%s wins round %d", playerName(b, s, b.Winner), b.Round)
	case s.Side == battle.Nobody:
		return ""
	case b.Turn < h.seated+greetTurns:
		return fmt.Sprintf("You are %s. Hold %d planets to win", sides[s.Side].name, battle.PlanetsToWin)
	case b.Forces()[s.Side] == battle.Force{}:
		return "Your fleet is lost until the next round"
	}
	return ""
}

// A meter turns counts of bytes into bytes a second.
type meter struct {
	in, out float64
	since   time.Time
	from    Status
}

func (m *meter) update(s Status) {
	const period = 2 * time.Second // steady enough to read
	if passed := time.Since(m.since); passed >= period {
		m.in = float64(s.BytesIn-m.from.BytesIn) / passed.Seconds()
		m.out = float64(s.BytesOut-m.from.BytesOut) / passed.Seconds()
		m.since, m.from = time.Now(), s
	}
}
