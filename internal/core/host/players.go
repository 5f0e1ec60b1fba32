package host

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/core/room/player"
)

// A player's PerPlayer objects are in its save, which is no part of any journal. A room takes that on
// lease before it seats the player, keeps it in its table, and writes it in the batch of each commit to it.
//
// Another room that wants it has this one Revoke the lease first. The record's stamp is only the last
// defence, for a room that cannot be asked: that room's next batch then fails whole, and it is loaded again.

// players owns the members' subjects, and the leases on their saves.
type players struct {
	*room
	saver   *saver
	objects *objects

	subjects map[wire.MemberID]string // of those who have seats or have been banned, as player.Shorten has them
	leases   map[wire.MemberID]*lease
	changed  []wire.MemberID // whose saves have, or who have left
}

// A lease is the right to write a member's save.
type lease struct {
	number  uint64
	key     string
	stamp   int64
	trusted bool // see player.Save
	revoked bool
	dirty   bool
	batch   uint64 // the last to have written it
	// A small commit writes the whole save, so a player is held to its limit of bytes for that too.
	written guard.Allowance
}

// A Needs is Admit's error when it cannot decide until the visitor has more from the store. It may then be called again.
type Needs struct {
	// Bans are the keys of records to add to Visitor.Bans.
	Bans []string
	// Save, if set, is the key of one to take on lease for this room, and to put in Visitor.Save.
	Save string
}

func (*Needs) Error() string { return "the visitor's records have not been read" }

func playerScope(id wire.MemberID) object.Scope {
	return object.Standpoint{Member: id}.Scope(schema.PerPlayer)
}

// wants returns the key of a joiner's save, unless it has none or the room has that already.
func (ps *players) wants(j *joiner) string {
	l, seated := ps.leases[j.member.ID], ps.ledger.Proposed.Member(j.member.ID) != nil
	if j.name == "" || !object.Uses(ps.Schema, schema.PerPlayer) || seated && l != nil && !l.revoked {
		return ""
	}
	return player.SaveKey(ps.Schema.Name, j.name)
}

// load puts a save in the table. It is on lease if it has the number.
func (ps *players) load(id wire.MemberID, record journal.Record, number uint64, afford func(object.Usage) error) error {
	save, err := player.ParseSave(record.Data)
	if err == nil {
		ps.objects.countPrivate(playerScope(id), -1)
		err = ps.objects.table.Unpack(playerScope(id), ps.Schema, save.Objects, afford)
		ps.objects.countPrivate(playerScope(id), 1)
	}
	switch {
	case errors.Is(err, ErrMemory):
		return err
	case err != nil:
		return wire.Errorf(ErrSave, "the player's save, %q, cannot be read: %s", record.Key, wire.Text(err))
	}
	ps.leases[id] = &lease{number: number, key: record.Key, stamp: record.Stamp, trusted: save.Trusted, revoked: save.Lease != number}
	return nil
}

// note stores a member's subject, and the number of its lease.
func (ps *players) note(id wire.MemberID, subject string) {
	if subject == "" && ps.subjects[id] == "" {
		return
	}
	if l := ps.leases[id]; l != nil && subject == "" { // it has left, and come back by its ticket alone
		l.revoked = true
	}
	ps.subjects[id] = subject
	ps.saver.save(ps.entry(id))
}

func (ps *players) entry(id wire.MemberID) []byte {
	var number uint64
	if l := ps.leases[id]; l != nil {
		number = l.number
	}
	return playerEntry(id, number, ps.subjects[id])
}

// mayUse says why a commit may not read a member's save, or edit it.
func (ps *players) mayUse(id wire.MemberID, edits bool) error {
	switch l := ps.leases[id]; {
	case l == nil:
		return wire.Errorf(wire.ErrRefused, "member %d has no PerPlayer objects, since it joined with neither JoinOptions.Guest nor a JWT that has a subject", id)
	case l.revoked:
		return wire.Errorf(wire.ErrGone, "the PerPlayer objects of member %d have gone with it to another room; it gets them back by joining this one again", id)
	case edits && l.trusted && !ps.trusted():
		return wire.Errorf(wire.ErrRefused, "the PerPlayer objects of member %d belong to trusted masters, and this room has none", id)
	}
	return nil
}

// mayWriteNow reports whether a player's commit to its save is within its rate.
func (ps *players) mayWriteNow(now time.Duration, id wire.MemberID) bool {
	l, rate := ps.leases[id], ps.Limits.MemberBytes
	return l.dirty || l.written.Spend(now, int(min(ps.objects.table.UsageOf(playerScope(id)).Stored(), int64(rate))), rate, burst)
}

// edited follows a commit to a member's save.
func (ps *players) edited(id wire.MemberID) {
	if l := ps.leases[id]; !l.dirty {
		l.dirty, ps.changed = true, append(ps.changed, id)
	}
}

// swaps writes the saves that have changed into the next batch, and lets go of those whose members have left.
func (ps *players) swaps(banned kicked) {
	ps.changed = slices.DeleteFunc(ps.changed, func(id wire.MemberID) (done bool) {
		l, left := ps.leases[id], ps.seats[id] == nil && ps.ledger.Proposed.Member(id) == nil
		if l != nil && l.batch > ps.saver.taken {
			return !left // it is listed twice
		}
		if l != nil {
			ps.swap(id, l, left)
		}
		if !left || l != nil && l.batch > ps.saver.safe {
			return !left
		}
		if delete(ps.leases, id); banned[id] == 0 {
			delete(ps.subjects, id)
		}
		return true
	})
}

func (ps *players) swap(id wire.MemberID, l *lease, left bool) {
	table, scope := &ps.objects.table, playerScope(id)
	removes := left && !l.revoked && !table.Has(scope) && !l.trusted // a lease alone is not worth keeping
	if l.dirty || removes {
		s := journal.Swap{Record: journal.Record{Key: l.key, Stamp: l.stamp + 1}, From: l.stamp}
		if l.trusted = l.trusted || ps.trusted(); !removes {
			s.Data = (&player.Save{Room: ps.Name, Lease: l.number, Trusted: l.trusted, Objects: table.Pack(scope, ps.Schema)}).Marshal()
		}
		l.stamp, l.dirty, l.batch = s.Stamp, false, ps.saver.swap(s)
	}
	if left {
		l.revoked = true
		ps.objects.countPrivate(scope, -1)
		table.Drop(scope)
	}
}

// Revoke ends a lease, if the room has it, and reports whether all that was committed under it is safe yet.
func (h *Host) Revoke(number uint64) (safe bool) {
	h.door.knocks = slices.DeleteFunc(h.door.knocks, func(k *knock) bool {
		if k.lease == number {
			k.conn.end(wire.Errorf(wire.ErrClosed, "this player has asked for a seat again, while it was waiting for one in room %q", h.Name))
		}
		return k.lease == number
	})
	for _, l := range h.players.leases {
		if l.number == number {
			l.revoked = true
			return !l.dirty && l.batch <= h.saver.safe
		}
	}
	return true
}

// LoadSaves gives a restored room its members' saves. One that cannot be read is passed to
// spoilt, and stays out of reach, unless the error is one that will pass.
func (h *Host) LoadSaves(read func(key string) (journal.Record, error), spoilt func(error)) error {
	ps := &h.players
	for _, id := range slices.Sorted(maps.Keys(ps.leases)) {
		record, err := read(player.SaveKey(h.Schema.Name, ps.subjects[id]))
		if err == nil {
			err = ps.load(id, record, ps.leases[id].number, func(u object.Usage) error {
				return h.needMemory(h.Account.Stretch(h.accounts.memory() + u.Memory()))
			})
		}
		if errors.Is(err, journal.ErrUnavailable) || errors.Is(err, ErrMemory) {
			return err
		} else if err != nil {
			spoilt(err)
		}
	}
	return nil
}

func (ps *players) appendSnapshot(entries [][]byte) [][]byte {
	for _, id := range slices.Sorted(maps.Keys(ps.subjects)) {
		entries = append(entries, ps.entry(id))
	}
	return entries
}

func (ps *players) replay(entry []byte) error {
	id, number, subject, err := parsePlayer(entry)
	if ps.subjects[id], ps.leases[id] = subject, (&lease{number: number, revoked: true}); number == 0 {
		delete(ps.leases, id)
	}
	return err
}

// dropAbsent follows the replay of a journal, which does not say when these end.
func (ps *players) dropAbsent(banned kicked) {
	absent := func(id wire.MemberID) bool { return ps.ledger.Proposed.Member(id) == nil }
	maps.DeleteFunc(ps.leases, func(id wire.MemberID, _ *lease) bool { return absent(id) })
	maps.DeleteFunc(ps.subjects, func(id wire.MemberID, _ string) bool { return absent(id) && banned[id] == 0 })
}

func (ps *players) memory() int64 {
	return int64(len(ps.subjects)+len(ps.leases)) * (itemMemory + player.MaxSubject/2)
}
