package player

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
)

// A Ban keeps a subject out of a game, or one of a room's members out of that room.
type Ban struct {
	Game string // folded
	// Room and Member say where it was made, and whom it hit. Created tells that room from a later one of its name.
	Room    string
	Member  wire.MemberID
	Created time.Time
	// GameWide bans have a Subject. Others may.
	GameWide      bool
	Subject, Name string
	Reason        string
	Since, Until  time.Time
}

// GameBanKey names the ban of a subject, which has been through Shorten.
func GameBanKey(game, subject string) string { return gameBanPrefix + wire.Key(game, subject) }

// RoomBanKey names the ban of a room's member.
func RoomBanKey(game, room string, id wire.MemberID) string {
	return roomBanPrefix + wire.Key(game, room) + "/" + strconv.FormatUint(uint64(id), 10)
}

// Key names its record.
func (b *Ban) Key() string {
	if b.GameWide {
		return GameBanKey(b.Game, b.Subject)
	}
	return RoomBanKey(b.Game, b.Room, b.Member)
}

// Marshal returns a record's data. Times are kept to the millisecond.
func (b *Ban) Marshal() []byte {
	w := wire.Begin(format)
	for _, text := range [...]string{b.Game, b.Room, b.Subject, b.Name, b.Reason} {
		w.String(text)
	}
	w.Golomb(uint64(b.Member), 2)
	w.Bool(b.GameWide)
	for _, t := range [...]time.Time{b.Created, b.Since, b.Until} {
		w.Uint(uint64(t.UnixMilli()), 64)
	}
	return w.Data()
}

// ParseBan reads a record's data.
func ParseBan(data []byte) (b Ban, err error) {
	r := wire.Open(data, format)
	for _, text := range [...]*string{&b.Game, &b.Room, &b.Subject, &b.Name, &b.Reason} {
		*text = r.String(len(data))
	}
	b.Member, b.GameWide = wire.MemberID(wire.Read32(r, 2)), r.Bool()
	for _, t := range [...]*time.Time{&b.Created, &b.Since, &b.Until} {
		*t = time.UnixMilli(int64(r.Uint(64)))
	}
	if r.Err() != nil {
		return Ban{}, errFormat("the ban", data)
	}
	return b, nil
}

// Bans returns those that are in force at a time, in order of key. The error tells of any that cannot be read.
func Bans(store journal.Records, now time.Time) (bans []Ban, err error) {
	for record, failed := range store.ListRecords(BanPrefix) {
		var b Ban
		if failed == nil {
			b, failed = ParseBan(record.Data)
		}
		if err = errors.Join(err, failed); b.Until.After(now) {
			bans = append(bans, b)
		}
	}
	return bans, err
}

// Expired reports whether a record is a ban that has ended, which a store may then remove.
func Expired(r journal.Record, now time.Time) bool {
	if !strings.HasPrefix(r.Key, BanPrefix) {
		return false
	}
	b, err := ParseBan(r.Data)
	return err == nil && !b.Until.After(now)
}

// Lift ends the ban that a key names, on every node at once.
func Lift(store journal.Records, key string) error {
	return store.Swap(journal.Swap{Record: journal.Record{Key: key}, From: journal.AnyStamp})
}
