package hosting

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/player"
)

// A room takes a player's save, and seats the player, under its door. A lease is revoked under that door
// too. So a lease that has been revoked is never used again, and one that has not is never taken.

// leaseCost is what a player pays for the record that holds only a lease.
const leaseCost = 256

// A leased is the error for a save that a room may still be writing.
type leased struct{ player.Save }

func (l *leased) Error() string { return fmt.Sprintf("room %q has the save", l.Room) }

// fetch gives a visitor what its host needs. A save is taken only if it is free, or has the lease that has been revoked. The caller holds the door.
func (r *room) fetch(v *host.Visitor, needs *host.Needs, revoked uint64) error {
	store := r.rooms.config.Store
	for _, key := range needs.Bans {
		record, err := store.ReadRecord(key)
		if err != nil {
			return r.rooms.unreadableRecord(key, err)
		}
		v.Bans = append(v.Bans, record)
	}
	if needs.Save == "" {
		return nil
	}
	record, save, err := r.rooms.readSave(needs.Save)
	switch {
	case err != nil:
		return err
	case save.Lease != 0 && save.Lease != revoked:
		return &leased{save}
	case record.Stamp == 0 && v.Payer != nil:
		if err := v.Payer(leaseCost); err != nil {
			return err
		}
	}
	var random [8]byte
	if err := r.rooms.random(random[:]); err != nil {
		return err
	}
	save.Room, save.Lease = r.name, binary.BigEndian.Uint64(random[:])|1
	if v.Save, err = r.rooms.writeSave(record, &save, int64(save.Lease>>2)+1); err == nil {
		v.Lease = save.Lease
	}
	return err
}

func (rs *Rooms) readSave(key string) (record journal.Record, save player.Save, err error) {
	if record, err = rs.config.Store.ReadRecord(key); err == nil {
		save, err = player.ParseSave(record.Data)
	}
	if err != nil {
		err = rs.unreadableRecord(key, err)
	}
	return record, save, err
}

var errSaveMoving = wire.Errorf(journal.ErrUnavailable, "this player's save is on its way from another room; try again")

// writeSave replaces a record, unless that has changed. Each lease counts its stamps from a number of its own.
func (rs *Rooms) writeSave(old journal.Record, save *player.Save, stamp int64) (journal.Record, error) {
	record := journal.Record{Key: old.Key, Stamp: stamp, Data: save.Marshal()}
	switch err := rs.config.Store.Swap(journal.Swap{Record: record, From: old.Stamp}); {
	case errors.Is(err, journal.ErrChanged), errors.Is(err, journal.ErrUnavailable):
		return record, errSaveMoving
	case err != nil:
		rs.config.Logger.Error("a player is refused: its save cannot be stored", "record", old.Key, "error", err)
		return record, wire.Errorf(wire.ErrRefused, "the server cannot store this player's save: %s", journal.Explain(err))
	}
	return record, nil
}

func (rs *Rooms) unreadableRecord(key string, err error) error {
	if errors.Is(err, journal.ErrUnavailable) {
		return wire.Errorf(journal.ErrUnavailable, "the server's store is out of reach just now; try again")
	}
	rs.config.Logger.Error("a player is refused: its record cannot be read", "record", key, "error", err)
	return wire.Errorf(wire.ErrRefused, "the server cannot read %q: %s", key, journal.Explain(err))
}

// revoke returns once no room will write a save under its lease. If another node has that room, the visitor is sent to fetch the save from there.
func (rs *Rooms) revoke(v *host.Visitor, save player.Save) error {
	key := wire.Key(v.Game, save.Room)
	if rs.lookUp(key) == nil && rs.config.Store.Peek(key) != journal.Unsure {
		return nil // nobody has a seat there
	}
	var other *journal.Elsewhere
	err := rs.locate(key, &host.Visitor{Hello: wire.Hello{Redirected: true}})
	if err == nil {
		err = rs.revokeHere(key, save.Lease)
	}
	if !errors.As(err, &other) {
		return err
	}
	d := redirectTo(other, v)
	d.Fetching = true
	return d
}

func (rs *Rooms) revokeHere(key string, lease uint64) error {
	r, err := rs.enter(key, rs.config.Limits.Rooms)
	if err != nil {
		return err
	}
	_, err = r.open(&host.Visitor{Hello: wire.Hello{Existing: true}})
	r.door.Lock()
	defer r.door.Unlock()
	r.do(func(time.Duration) {
		if r.visitors--; err == nil && (r.stage != running || !r.host.Revoke(lease)) {
			err = errSaveMoving
		}
	})
	var other *journal.Elsewhere
	if errors.Is(err, journal.ErrUnavailable) || errors.As(err, &other) {
		return err
	}
	return nil // a room that cannot be opened writes nothing, and the stamp sees to it if it ever can
}

// giveBack frees the save of a visitor who has been sent to fetch it.
func (rs *Rooms) giveBack(v *host.Visitor) error {
	key := player.SaveKey(v.Game, player.Shorten(v.Subject))
	_, was, err := rs.readSave(key)
	if err != nil || was.Lease == 0 {
		return err
	}
	if err := rs.revoke(v, was); err != nil {
		return err
	}
	record, save, err := rs.readSave(key)
	if err == nil && save.Lease == was.Lease {
		save.Room, save.Lease = "", 0
		_, err = rs.writeSave(record, &save, record.Stamp+1)
	}
	return err
}
