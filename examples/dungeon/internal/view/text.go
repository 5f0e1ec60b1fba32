package view

import (
	"image/color"
	"math"
	"strings"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/text/v2"

	"github.com/warren/warren/examples/dungeon/internal/art"
	"github.com/warren/warren/examples/dungeon/internal/session"
)

func (g *game) face(size float64) text.Face { return &text.GoTextFace{Source: g.font, Size: size} }

func (g *game) width(s string, size float64) float64 { return text.AdvanceAt(s, len(s), g.face(size)) }

func (g *game) label(dst *ebiten.Image, s string, x, y, size float64, c color.RGBA, align text.Align) {
	for i, ink := range []color.RGBA{night, c} {
		var op text.DrawOptions
		op.PrimaryAlign = align
		op.GeoM.Translate(x-float64(i), y-float64(i))
		op.ColorScale.ScaleWithColor(ink)
		text.Draw(dst, s, g.face(size), &op)
	}
}

// fit makes one line of text that came from outside, such as a name, no wider than width.
func (g *game) fit(s string, size, width float64) string {
	s = art.Legible(s)
	for letters := []rune(s); g.width(s, size) > width; s = string(letters) + "…" {
		letters = letters[:min(len(letters)-1, int(width/4))] // a letter is seldom narrower
	}
	return s
}

// wrap breaks text into lines that fit.
func (g *game) wrap(s string, size, width float64) (lines []string) {
	for word := range strings.FieldsSeq(s) {
		word = g.fit(word, size, width)
		if last := len(lines) - 1; last >= 0 && g.width(lines[last]+" "+word, size) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// drawMessage draws a panel over everything else: at the top during play, and otherwise in the middle.
func (g *game) drawMessage(dst *ebiten.Image, m session.Message) {
	const widest, margin, leading = 480, 12, 1.5
	type line struct {
		text    string
		y, size float64
		color   color.RGBA
	}
	var lines []line
	var w, h float64
	for _, part := range []line{{text: m.Title, size: 18, color: gold}, {text: m.Advice, size: 14, color: cream}, {text: m.Cause, size: 12, color: grey}} {
		for _, s := range g.wrap(part.text, part.size, widest) {
			lines = append(lines, line{s, h, part.size, part.color})
			w, h = max(w, g.width(s, part.size)), h+leading*part.size
		}
	}
	if len(lines) == 0 {
		return
	}
	top := math.Round(max(screenH-h, 0)/2) - margin
	if g.player != nil {
		top = 10
	}
	w, h = math.Ceil(w)+2*margin, h+2*margin
	left := math.Round((screenW - w) / 2)
	g.box(dst, left, top, w, h, night)
	g.outline(dst, left, top, w, h, gold)
	for _, l := range lines {
		g.label(dst, l.text, screenW/2, top+margin+l.y+4, l.size, l.color, text.AlignCenter)
	}
}
