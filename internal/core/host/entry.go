package host

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/admit"
	"github.com/warren/warren/internal/core/room/object"
	"github.com/warren/warren/internal/core/room/player"
)

// format is the version of a journal's entries. docs/internals/journal.md says how they are used.
// Format 1 has no saves, and no Keep in its charter.
const format = 2

// An entry's first byte is its type. MsgLedger, MsgRecord, MsgRulings, MsgReigns and MsgPage are entries too.
const (
	entryCharter  = 128 + iota // the first of a snapshot
	entryClock                 // a number: the room's time
	entryScope                 // whose the pages that follow are
	entryEdits                 // a commit's
	entryTally                 // a seat's
	entryTurn                  // one of package turn's
	entryMark                  // two numbers: a member and its mark
	entrySubject               // which member a subject is
	entryOpen                  // a number: 0 if the room is closed to newcomers
	entryKicked                // two numbers: a member, and the room's time until which it is kept out; 0 once it is back
	_                          // object.EntryKept
	entryParked                // a number: a member whose objects, mark and subject are now in its save alone
	entryOutdated              // a number: a member whose objects are back in the journal
	entryPlayer                // a member's subject, and the number of the lease on its save
)

func turnEntry(entry []byte) []byte { return append([]byte{entryTurn}, entry...) }

func outdatedEntry(id wire.MemberID) []byte { return wire.Numbered(entryOutdated, uint64(id)) }

func numbersEntry(kind byte, id wire.MemberID, n uint64) []byte {
	return binary.AppendUvarint(wire.Numbered(kind, uint64(id)), n)
}

func (c *Charter) charterEntry() []byte {
	w := wire.Begin(entryCharter)
	w.Uint(format, 8)
	w.Raw(c.Key[:])
	w.Uint(uint64(c.Created.UnixNano()), 64)
	w.Bytes(c.Schema.Marshal())
	c.Settings.Write(w)
	c.Passphrase.Write(w)
	c.Labels.Write(w)
	w.Uint(uint64(c.Keep), 64)
	return w.Data()
}

func parseCharter(entry []byte, define func([]byte) (*schema.Schema, error)) (c Charter, err error) {
	r := wire.Open(entry, entryCharter)
	version := r.Uint(8)
	if r.Err() == nil && (version < 1 || version > format) {
		return c, fmt.Errorf("it has format %d, and this server reads formats up to %d; upgrade the server", version, format)
	}
	r.Raw(c.Key[:0], len(c.Key))
	c.Created = time.Unix(0, int64(r.Uint(64)))
	definitions := r.Bytes(schema.MaxEncoded)
	c.Settings.Read(r)
	c.Passphrase.Read(r)
	c.Labels.Read(r)
	if version > 1 {
		c.Keep = time.Duration(r.Uint(64))
	}
	if whole, err := c.Settings.Complete(); err != nil || whole != c.Settings || c.Keep < 0 {
		r.Fail(wire.ErrMalformed)
	}
	if r.Err() != nil {
		return c, r.Err()
	}
	c.Schema, err = define(definitions)
	return c, err
}

func scopeEntry(s object.Scope) []byte {
	w := wire.Begin(entryScope)
	w.Golomb(uint64(s.Reach), 1)
	w.Golomb(uint64(s.ID), 2)
	return w.Data()
}

func parseScope(entry []byte) (object.Scope, error) {
	r := wire.Open(entry, entryScope)
	s := object.Scope{Reach: schema.Reach(r.Golomb(1)), ID: wire.Read32(r, 2)}
	return s, r.Err()
}

func editsEntry(from object.Standpoint, edits []object.Edit) []byte {
	w := wire.Begin(entryEdits)
	w.Golomb(uint64(from.Member), 2)
	w.Golomb(uint64(from.Zone), 0)
	object.WriteEdits(w, edits)
	return w.Data()
}

func parseEdits(entry []byte, s *schema.Schema) (object.Standpoint, []object.Edit, error) {
	r := wire.Open(entry, entryEdits)
	from := object.Standpoint{Member: wire.MemberID(wire.Read32(r, 2)), Zone: wire.ZoneID(wire.Read32(r, 0))}
	edits := object.ReadEdits(r, s)
	return from, edits, r.Err()
}

func (s *seat) tallyEntry() []byte {
	w := wire.Begin(entryTally)
	for _, n := range [...]uint64{uint64(s.member.Holder()), s.tally.commits, s.tally.done, uint64(len(s.tally.invited))} {
		w.Golomb(n, 2)
	}
	for _, id := range s.tally.invited {
		w.Golomb(uint64(id), 2)
	}
	return w.Data()
}

func parseTally(entry []byte) (wire.Holder, tally, error) {
	r := wire.Open(entry, entryTally)
	holder, t := wire.Holder(wire.Read32(r, 2)), tally{commits: r.Golomb(2), done: r.Golomb(2)}
	for n := r.Golomb(2); n > 0 && r.Err() == nil; n-- {
		t.invited = append(t.invited, wire.MemberID(wire.Read32(r, 2)))
	}
	return holder, t, r.Err()
}

func openEntry(open bool) []byte {
	if open {
		return wire.Numbered(entryOpen, 1)
	}
	return wire.Numbered(entryOpen, 0)
}

func subjectEntry(subject admit.Subject, c admit.Claim) []byte {
	w := wire.Begin(entrySubject)
	w.Raw(subject[:])
	w.Uint(c.Mark, 64)
	w.Golomb(uint64(c.Member), 2)
	return w.Data()
}

func parseSubject(entry []byte) (subject admit.Subject, c admit.Claim, err error) {
	r := wire.Open(entry, entrySubject)
	r.Raw(subject[:0], len(subject))
	c.Mark, c.Member = r.Uint(64), wire.MemberID(wire.Read32(r, 2))
	return subject, c, r.Err()
}

func playerEntry(id wire.MemberID, lease uint64, subject string) []byte {
	w := wire.Begin(entryPlayer)
	w.Uint(lease, 64)
	w.String(subject)
	w.Golomb(uint64(id), 2)
	return w.Data()
}

func parsePlayer(entry []byte) (id wire.MemberID, lease uint64, subject string, err error) {
	r := wire.Open(entry, entryPlayer)
	lease, subject, id = r.Uint(64), r.String(player.MaxSubject), wire.MemberID(wire.Read32(r, 2))
	return id, lease, subject, r.Err()
}
