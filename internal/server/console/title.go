package console

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/warren/warren/internal/core/proto/wire"
)

// A title is how a room is named, found and ordered in a list.
type title struct {
	// Ref has the parameters that name it. Unlike a JSON string, they keep a name that is not UTF-8.
	Ref  string `json:"ref"`
	Game string `json:"game"` // as the game spells it, if the room is hosted
	Name string `json:"name"`

	order string
}

func titleOf(key string) title {
	game, room := wire.SplitKey(key)
	return title{url.Values{"game": {game}, "room": {room}}.Encode(), game, legible(room), natural(room) + "\x00" + natural(game)}
}

func (t title) path() string { return t.Game + "/" + t.Name }

func (t title) compare(other title) int {
	return cmp.Or(cmp.Compare(t.order, other.order), cmp.Compare(t.Ref, other.Ref))
}

var digits = regexp.MustCompile(`[0-9]+`)

// natural returns what to sort a name by, so that room-3 comes before Room-11: each number follows its length.
func natural(name string) string {
	return digits.ReplaceAllStringFunc(strings.ToLower(name), func(n string) string {
		n = strings.TrimLeft(n, "0")
		return fmt.Sprintf("%03d%s", len(n), n)
	})
}

// legible spells out the bytes that are not UTF-8, which JSON would make all alike.
func legible(name string) string {
	var text strings.Builder
	for i, r := range name {
		if r == utf8.RuneError && !strings.HasPrefix(name[i:], string(r)) {
			fmt.Fprintf(&text, `\x%02x`, name[i])
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}
