package art

import (
	"strings"
	"unicode"

	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/sfnt"
)

// Font is the game's one font, as a TrueType file. It has Latin, Greek and Cyrillic letters.
var Font = gobold.TTF

var glyphs, _ = sfnt.Parse(Font) // a file that is built in

// Legible returns s with a question mark for each character that Font cannot draw.
func Legible(s string) string {
	var scratch sfnt.Buffer
	return strings.Map(func(r rune) rune {
		if glyph, _ := glyphs.GlyphIndex(&scratch, r); glyph == 0 || !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, s)
}
