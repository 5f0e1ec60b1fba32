// Package admit proves who may take a seat: by ticket, by a seat's secret, or by passphrase.
//
// Tickets and secrets are worked out from a room's key, so a room need keep
// nothing for a member who has left, and they outlast a restart.
package admit

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"strings"

	"github.com/warren/warren/internal/core/proto/wire"
)

// A ticket is a prefix and, in base64, these fields. The two tags only serve to
// explain a refusal: the proof covers the member and its mark, and is made with the room's key.
const (
	ticketPrefix = "wt1_"
	nameTagEnd   = 4
	roomTagEnd   = nameTagEnd + 6
	memberEnd    = roomTagEnd + 4
	markEnd      = memberEnd + 8
	ticketEnd    = markEnd + 16
)

// A Key is a room's. It never leaves the server.
type Key [32]byte

func (k *Key) mac(purpose byte, n uint32, mark uint64) []byte {
	h := hmac.New(sha256.New, k[:])
	h.Write(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32([]byte{purpose}, n), mark))
	return h.Sum(nil)
}

// Secret is what lets a seat's holder connect again.
func (k *Key) Secret(h wire.Holder, mark uint64) wire.Secret {
	return wire.Secret(k.mac('s', uint32(h), mark))
}

// Resumes reports whether a secret is a holder's.
func (k *Key) Resumes(h wire.Holder, mark uint64, secret wire.Secret) bool {
	want := k.Secret(h, mark)
	return hmac.Equal(want[:], secret[:])
}

// Ticket is what lets any process be a member again.
func (k *Key) Ticket(room string, id wire.MemberID, mark uint64) string {
	t := append(nameTag(room), k.mac('r', 0, 0)[:roomTagEnd-nameTagEnd]...)
	t = append(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(t, uint32(id)), mark), k.mac('t', uint32(id), mark)...)
	return ticketPrefix + base64.RawURLEncoding.EncodeToString(t[:ticketEnd])
}

// Redeem returns the member whose ticket it is. White space around it, as from a file, is ignored.
func (k *Key) Redeem(room, ticket string) (id wire.MemberID, mark uint64, err error) {
	t, err := decode(room, ticket)
	if err != nil {
		return 0, 0, err
	}
	if !bytes.HasPrefix(k.mac('r', 0, 0), t[nameTagEnd:roomTagEnd]) {
		return 0, 0, wire.Errorf(wire.ErrRefused, "the ticket is from another room that was also called %q; join without it", room)
	}
	id, mark = wire.MemberID(binary.BigEndian.Uint32(t[roomTagEnd:])), binary.BigEndian.Uint64(t[memberEnd:])
	if !hmac.Equal([]byte(strings.TrimSpace(ticket)), []byte(k.Ticket(room, id, mark))) {
		return 0, 0, wire.Errorf(wire.ErrRefused, "room %q did not issue this ticket: it is damaged or forged", room)
	}
	return id, mark, nil
}

// CheckTicket says what can be told to be wrong with a ticket without its room.
func CheckTicket(room, ticket string) error {
	_, err := decode(room, ticket)
	return err
}

func decode(room, ticket string) ([]byte, error) {
	text, ok := strings.CutPrefix(strings.TrimSpace(ticket), ticketPrefix)
	t, err := base64.RawURLEncoding.DecodeString(text)
	switch {
	case !ok || err != nil || len(t) != ticketEnd:
		return nil, wire.Errorf(wire.ErrRefused, "JoinOptions.Ticket is not a ticket; give it what Room.Ticket returned")
	case !bytes.HasPrefix(t, nameTag(room)):
		return nil, wire.Errorf(wire.ErrRefused, "the ticket is from another room than %q", room)
	}
	return t, nil
}

func nameTag(room string) []byte {
	sum := sha256.Sum256([]byte(room))
	return sum[:nameTagEnd]
}
