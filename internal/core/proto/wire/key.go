package wire

import "strings"

// Fold returns the form in which the names in definitions are compared: lower case, with no underscores.
func Fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// Key names a room among those of all games. Folding leaves the underscore free to stand for a slash in a game's name.
func Key(game, room string) string {
	return strings.ReplaceAll(Fold(game), "/", "_") + "/" + room
}

// SplitKey returns the game, folded, and the room of a key.
func SplitKey(key string) (game, room string) {
	game, room, _ = strings.Cut(key, "/")
	return strings.ReplaceAll(game, "_", "/"), room
}
