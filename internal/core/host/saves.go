package host

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/admit"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/object"
)

// A member's private objects are in one of two places. While the room has its mark, they are in
// the table and the journal. Once it has left they are parked: one batch stores them as its save, and
// drops them and the mark from the journal. The batch that seats it again puts them back.
//
// The old save stays in the store meanwhile, and counts for nothing until it is replaced.

// A save is a journal.Save that has been read.
type save struct {
	identity
	mark    uint64
	objects []byte // from Table.Pack
}

// A save's data is its format, these fields, and then the objects.
const (
	saveFormat     = 1
	saveMemberEnd  = 1 + 4
	saveMarkEnd    = saveMemberEnd + 8
	saveSubjectEnd = saveMarkEnd + len(admit.Subject{})
)

// ErrSave is the kind of refusal that says that a member's save is damaged.
var ErrSave = wire.Errorf(wire.ErrRefused, "a save cannot be read")

// marshal returns a removal if there are no objects.
func (s *save) marshal() journal.Save {
	stored := journal.Save{Member: uint32(s.member), Subject: s.subject.Short()}
	if len(s.objects) > 0 {
		head := binary.BigEndian.AppendUint32([]byte{saveFormat}, stored.Member)
		stored.Data = slices.Concat(binary.BigEndian.AppendUint64(head, s.mark), s.subject[:], s.objects)
	}
	return stored
}

func (d *door) parseSave(stored journal.Save) (*save, error) {
	id, data := wire.MemberID(stored.Member), stored.Data
	if len(data) <= saveSubjectEnd || data[0] != saveFormat {
		return nil, d.badSave(id, "it is damaged, or from a newer server")
	}
	s := &save{
		identity: identity{wire.MemberID(binary.BigEndian.Uint32(data[1:])), admit.Subject(data[saveMarkEnd:])},
		mark:     binary.BigEndian.Uint64(data[saveMemberEnd:]), objects: data[saveSubjectEnd:],
	}
	if s.member != id || s.subject.Short() != stored.Subject || !d.ledger.Proposed.Knows(id) {
		return nil, d.badSave(id, "it is not that member's")
	}
	return s, nil
}

func (d *door) badSave(id wire.MemberID, why string) error {
	return wire.Errorf(ErrSave, "the save of member %d of room %q cannot be read: %s", id, d.Name, why)
}

// Expect returns the saves that must be read from the store for a visitor, each named by its
// member or its subject. Those that exist are to be added to v.Saves before Admit. They stay
// true until Expect is called again, which it must be, with nil, once that visitor is dealt with.
func (h *Host) Expect(v *Visitor) (wanted []journal.Save) { return h.door.expect(v) }

func (d *door) expect(v *Visitor) (wanted []journal.Save) {
	d.expected = identity{}
	if v == nil {
		return nil
	}
	id, _, _ := d.Key.Redeem(d.Name, v.Ticket) // Admit says what is wrong with it
	subject := d.subjectOf(v)
	if claim, known := d.subjects.Claim(subject); known {
		id = claim.Member
	} else if v.Subject != "" {
		wanted = append(wanted, journal.Save{Subject: subject.Short()})
	}
	if id != 0 && !d.marked(id) {
		wanted = append(wanted, journal.Save{Member: uint32(id)})
	}
	d.expected, v.Saves = identity{id, subject}, nil

	// The store may not have these yet.
	return slices.DeleteFunc(wanted, func(w journal.Save) bool {
		i := slices.IndexFunc(d.parking, func(s journal.Save) bool {
			return s.Member == w.Member || w.Member == 0 && s.Subject == w.Subject
		})
		if i >= 0 && len(d.parking[i].Data) > 0 {
			v.Saves = append(v.Saves, d.parking[i])
		}
		return i >= 0
	})
}

// unpark brings back the private objects of a joiner who is about to be seated, unless they are here.
func (d *door) unpark(j *joiner) error {
	s := j.save
	if !Serves || s == nil || d.marked(s.member) {
		return nil
	}
	err := d.unpack(s, d.affordSave)
	if err != nil {
		return err
	}
	scope := privateScope(s.member)
	// Under other definitions than it was made with, a save may grow though nothing is committed.
	growth := len(d.objects.table.Pack(scope, d.Schema)) - len(s.objects)
	if err := j.conn.payer.pay(int64(growth)); err != nil {
		d.objects.table.Drop(scope)
		return err
	}
	d.objects.countPrivate(scope, 1)
	d.outdated[s.member] = true
	d.saver.save(d.objects.appendScope([][]byte{outdatedEntry(s.member)}, scope)...)
	d.bindSubject(s.subject, admit.Claim{Member: s.member, Mark: j.mark})
	return nil
}

func (d *door) unpack(s *save, afford func(object.Usage) error) error {
	err := d.objects.table.Unpack(privateScope(s.member), d.Schema, s.objects, afford)
	if err != nil && !errors.Is(err, ErrMemory) {
		return d.badSave(s.member, wire.Text(err))
	}
	return err
}

// parkDeparted makes the saves for the next batch. A crowd that leaves at once takes several batches.
func (d *door) parkDeparted() {
	size := 0
	d.departed = slices.DeleteFunc(d.departed, func(id wire.MemberID) (done bool) {
		switch back := d.seats[id] != nil || d.ledger.Proposed.Member(id) != nil; {
		case back || !d.marked(id):
		case size >= maxUnsaved || d.atTheDoor(id):
			return false
		case d.objects.table.Has(privateScope(id)) || d.outdated[id]:
			s := d.park(id)
			d.parking, size = append(d.parking, s), size+len(s.Data)
		default:
			delete(d.marks, id)
		}
		return true
	})
}

// atTheDoor reports whether a joiner may be this member. What was read for that joiner would be out of date if it were parked.
func (d *door) atTheDoor(id wire.MemberID) bool {
	subject := d.subjects.Of(id)
	is := func(who identity) bool {
		return who.member == id || subject != admit.Subject{} && who.subject == subject
	}
	return is(d.expected) || slices.ContainsFunc(d.knocks, func(k *knock) bool { return is(identity{k.member.ID, k.subject}) })
}

func (d *door) park(id wire.MemberID) journal.Save {
	scope := privateScope(id)
	s := save{identity{id, d.subjects.Of(id)}, d.marks[id], d.objects.table.Pack(scope, d.Schema)}
	d.objects.countPrivate(scope, -1)
	d.forget(id)
	d.saver.save(wire.Numbered(entryParked, uint64(id)))
	// A subject alone makes no save, since a room with saves is kept for ever.
	if len(s.objects) == 0 {
		d.bindSubject(s.subject, admit.Claim{Member: id, Mark: s.mark})
	}
	return s.marshal()
}

// forget drops all that a member's save stands for.
func (d *door) forget(id wire.MemberID) {
	d.objects.table.Drop(privateScope(id))
	d.subjects.Forget(id)
	delete(d.marks, id)
	delete(d.outdated, id)
}

// takeStock follows a change to the whole table. Whoever is in it and has no seat will be parked.
func (d *door) takeStock() {
	d.objects.private = object.Usage{}
	for _, scope := range d.objects.table.Scopes() {
		if id := wire.MemberID(scope.ID); scope.Reach == schema.Private {
			d.objects.countPrivate(scope, 1)
			if !d.marked(id) {
				d.marks[id] = anyMark
			}
		}
	}
	d.departed = slices.Sorted(maps.Keys(d.marks))
}
