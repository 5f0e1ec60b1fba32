package host

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/admit"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/player"
)

// A member who comes back is known by its ticket, or by the subject that the server vouches for.
//
// Each member has a mark, a random number that the room keeps while it has a seat and until it is parked. Its ticket
// and secrets depend on the mark, so they are no use to whoever gets the same ID after a backup is restored.

// anyMark is the mark of a member who had no objects, and was given some while it was absent. Any ticket to its ID fits.
const anyMark = 0

// An identity is whom a joiner may turn out to be. Either part may be zero.
type identity struct {
	member  wire.MemberID
	subject admit.Subject
}

func (d *door) marked(id wire.MemberID) bool {
	_, ok := d.marks[id]
	return ok
}

func (d *door) subjectOf(v *Visitor) admit.Subject {
	if v.Subject == "" {
		return admit.Subject{}
	}
	return d.Key.Subject(v.Subject)
}

// identify gives a joiner its subject, its save, and the ID and mark of its ticket, as far as it has those.
func (d *door) identify(j *joiner, v *Visitor) (err error) {
	j.subject, j.name = d.subjectOf(v), player.Shorten(v.Subject)
	if v.Ticket != "" {
		if j.member.ID, j.mark, err = d.Key.Redeem(d.Name, v.Ticket); err != nil {
			return err
		}
	}
	if Serves && len(v.Saves) > 0 { // its subject's comes before its ticket's
		bySubject := slices.IndexFunc(v.Saves, func(s journal.Save) bool { return s.Subject == j.subject.Short() })
		j.save, err = d.parseSave(v.Saves[max(bySubject, 0)])
	}
	return err
}

// recognise makes a joiner the member that its subject has been, and keeps out those who are not welcome.
func (d *door) recognise(now time.Duration, j *joiner) error {
	id, saved := j.member.ID, j.save
	mark, owner := d.marks[id], d.subjects.Of(id)
	if saved != nil && saved.member == id && !d.marked(id) {
		mark, owner = saved.mark, saved.subject
	}
	if fits := mark == anyMark || mark == j.mark; id != 0 && (!fits || !d.ledger.Proposed.Knows(id)) {
		return wire.Errorf(wire.ErrRefused, "the ticket is newer than room %q, which must have been restored from a backup; join without it", d.Name)
	}
	if none := (admit.Subject{}); j.subject != none {
		claim, known := d.subjects.Claim(j.subject)
		if !known && saved != nil && saved.subject == j.subject {
			claim, known = admit.Claim{Member: saved.member, Mark: saved.mark}, true
		}
		switch {
		case known && (id == 0 || id == claim.Member):
			j.member.ID, j.mark = claim.Member, claim.Mark
		case known || owner != none:
			return wire.Errorf(wire.ErrRefused, "the ticket and the subject of JoinOptions.Auth or Guest are of different members of room %q; join without the ticket", d.Name)
		}
	}
	switch until, kicked := d.kicked[j.member.ID]; {
	case d.closed && j.member.ID == 0:
		return wire.Errorf(wire.ErrRefused, "room %q is closed to newcomers", d.Name)
	case now < until:
		return wire.Errorf(ErrKeptOut, "this member was kicked from room %q, and may not join it for another %v", d.Name, (until - now).Round(time.Second))
	case kicked && d.closed:
		return wire.Errorf(ErrKeptOut, "this member was kicked from room %q, and may not join it while it is closed", d.Name)
	}
	return nil
}

// bindSubject remembers a member's subject, unless that is zero or it has one.
func (d *door) bindSubject(subject admit.Subject, claim admit.Claim) {
	if none := (admit.Subject{}); subject == none || d.subjects.Of(claim.Member) != none {
		return
	}
	d.subjects.Prune(func(id wire.MemberID) bool { return d.marked(id) || d.kicked[id] != 0 })
	d.subjects.Bind(subject, claim)
	d.saver.save(subjectEntry(subject, claim))
}

// memory counts what is remembered of people, and the saves that wait with their knocks.
func (d *door) memory() int64 {
	bytes := (len(d.marks) + len(d.kicked) + 2*d.subjects.Len()) * itemMemory
	for _, k := range d.knocks {
		if k.save != nil {
			bytes += len(k.save.objects)
		}
		bytes += len(k.record.Data)
	}
	return int64(bytes) + d.players.memory()
}

func (d *door) appendSnapshot(entries [][]byte) [][]byte {
	for _, id := range slices.Sorted(maps.Keys(d.marks)) {
		entries = append(entries, numbersEntry(entryMark, id, d.marks[id]))
		if d.outdated[id] {
			entries = append(entries, outdatedEntry(id))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(d.kicked)) {
		entries = append(entries, numbersEntry(entryKicked, id, uint64(d.kicked[id])))
	}
	for subject, claim := range d.subjects.All() {
		entries = append(entries, subjectEntry(subject, claim))
	}
	if d.closed {
		entries = append(entries, openEntry(false))
	}
	return d.players.appendSnapshot(entries)
}

// replay reads one of the door's own entries.
func (d *door) replay(entry []byte) error {
	first, second := wire.Numbers(entry)
	switch id := wire.MemberID(first); entry[0] {
	case entryMark:
		d.marks[id] = second
	case entryKicked:
		d.kicked.set(id, time.Duration(second))
	case entryParked:
		d.forget(id)
	case entryOutdated:
		d.outdated[id] = true
	case entryOpen:
		d.closed = first == 0
	case entrySubject:
		subject, claim, err := parseSubject(entry)
		d.subjects.Bind(subject, claim)
		return err
	}
	return nil
}
