// Package player defines what a store keeps of a player apart from any room: its save, and its bans.
//
// It has their keys and their formats, which every later release must read. Who may write them is left to packages host and hosting.
package player

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/warren/warren/internal/core/proto/wire"
)

// The keys of records begin with one of these, and go on with a wire.Key:
// save/GAME/SUBJECT, ban/game/GAME/SUBJECT and ban/room/GAME/ROOM/MEMBER.
const (
	savePrefix    = "save/"
	BanPrefix     = "ban/"
	gameBanPrefix = BanPrefix + "game/"
	roomBanPrefix = BanPrefix + "room/"
)

// format is the first byte of a save and of a ban.
const format = 1

// MaxSubject bounds a subject as it is shown and stored.
const MaxSubject = 256

// Guest returns the subject of a guest's secret, from which that cannot be worked out.
func Guest(secret string) string { return "guest:" + digest("warren guest "+secret) }

// Shorten returns a subject that fits MaxSubject, and is as unique as the one given.
func Shorten(subject string) string {
	if len(subject) <= MaxSubject {
		return subject
	}
	return strings.ToValidUTF8(subject[:MaxSubject/2], "") + "#" + digest(subject)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func errFormat(what string, data []byte) error {
	if len(data) > 0 && data[0] > format {
		return fmt.Errorf("%s has format %d, and this server reads format %d; upgrade the server", what, data[0], format)
	}
	return fmt.Errorf("%s is %w", what, wire.ErrMalformed)
}
