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

// saves is what a room knows of them.
type saves struct {
	departed []wire.MemberID        // who may have a mark and no seat
	outdated map[wire.MemberID]bool // who has both a mark and a save
	parking  []journal.Save         // in the batch under way
	expected identity               // of the visitor whose save is being read

	private object.Usage // of all that is in the table
}

// An identity is whom a joiner may turn out to be. Either part may be zero.
type identity struct {
	member  wire.MemberID
	subject admit.Subject
}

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

func privateScope(id wire.MemberID) object.Scope {
	return object.Standpoint{Member: id}.Scope(schema.Private)
}

// marshal returns a removal if there are no objects.
func (s *save) marshal() journal.Save {
	stored := journal.Save{Member: uint32(s.member), Subject: s.subject.Short()}
	if len(s.objects) > 0 {
		head := binary.BigEndian.AppendUint32([]byte{saveFormat}, stored.Member)
		stored.Data = slices.Concat(binary.BigEndian.AppendUint64(head, s.mark), s.subject[:], s.objects)
	}
	return stored
}

func (h *Host) parseSave(stored journal.Save) (*save, error) {
	id, data := wire.MemberID(stored.Member), stored.Data
	if len(data) <= saveSubjectEnd || data[0] != saveFormat {
		return nil, h.badSave(id, "it is damaged, or from a newer server")
	}
	s := &save{
		identity: identity{wire.MemberID(binary.BigEndian.Uint32(data[1:])), admit.Subject(data[saveMarkEnd:])},
		mark:     binary.BigEndian.Uint64(data[saveMemberEnd:]), objects: data[saveSubjectEnd:],
	}
	if s.member != id || s.subject.Short() != stored.Subject || !h.ledger.Proposed.Knows(id) {
		return nil, h.badSave(id, "it is not that member's")
	}
	return s, nil
}

func (h *Host) badSave(id wire.MemberID, why string) error {
	return wire.Errorf(ErrSave, "the save of member %d of room %q cannot be read: %s", id, h.Name, why)
}

// Expect returns the saves that must be read from the store for a visitor, each named by its
// member or its subject. Those that exist are to be added to v.Saves before Admit. They stay
// true until Expect is called again, which it must be, with nil, once that visitor is dealt with.
func (h *Host) Expect(v *Visitor) (wanted []journal.Save) {
	if h.expected = (identity{}); v == nil {
		return nil
	}
	id, _, _ := h.Key.Redeem(h.Name, v.Ticket) // Admit says what is wrong with it
	subject := h.subjectOf(v)
	if claim, known := h.subjects.Claim(subject); known {
		id = claim.Member
	} else if v.Subject != "" {
		wanted = append(wanted, journal.Save{Subject: subject.Short()})
	}
	if id != 0 && !h.marked(id) {
		wanted = append(wanted, journal.Save{Member: uint32(id)})
	}
	h.expected, v.Saves = identity{id, subject}, nil

	// The store may not have these yet.
	return slices.DeleteFunc(wanted, func(w journal.Save) bool {
		i := slices.IndexFunc(h.parking, func(s journal.Save) bool {
			return s.Member == w.Member || w.Member == 0 && s.Subject == w.Subject
		})
		if i >= 0 && len(h.parking[i].Data) > 0 {
			v.Saves = append(v.Saves, h.parking[i])
		}
		return i >= 0
	})
}

// saveOf returns the save of a joiner's subject, or failing that of its ticket, or nil.
func (h *Host) saveOf(j *joiner, found []journal.Save) (*save, error) {
	if !Serves || len(found) == 0 {
		return nil, nil
	}
	bySubject := slices.IndexFunc(found, func(s journal.Save) bool { return s.Subject == j.subject.Short() })
	return h.parseSave(found[max(bySubject, 0)])
}

func (h *Host) marked(id wire.MemberID) bool {
	_, ok := h.marks[id]
	return ok
}

// unpark brings back the private objects of a joiner who is about to be seated, unless they are here.
func (h *Host) unpark(j *joiner) error {
	s := j.save
	if !Serves || s == nil || h.marked(s.member) {
		return nil
	}
	err := h.unpack(s, func(u object.Usage) error {
		if !h.welcomes(u.Memory()) {
			return NoMemory(h.Name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	scope := privateScope(s.member)
	// Under other definitions than it was made with, a save may grow though nothing is committed.
	growth := len(h.objects.Pack(scope, h.Schema)) - len(s.objects)
	if err := j.conn.payer.pay(int64(growth)); err != nil {
		h.objects.Drop(scope)
		return err
	}
	h.private = h.private.Plus(h.objects.UsageOf(scope), 1)
	h.outdated[s.member] = true
	for _, entry := range h.objects.AppendStored([][]byte{outdatedEntry(s.member), scopeEntry(scope)}, scope) {
		h.save(entry)
	}
	h.bindSubject(s.subject, admit.Claim{Member: s.member, Mark: j.mark})
	return nil
}

func (h *Host) unpack(s *save, afford func(object.Usage) error) error {
	err := h.objects.Unpack(privateScope(s.member), h.Schema, s.objects, afford)
	if err != nil && !errors.Is(err, ErrMemory) {
		return h.badSave(s.member, wire.Text(err))
	}
	return err
}

// parkDeparted returns the saves for the next batch. A crowd that leaves at once takes several batches.
func (h *Host) parkDeparted() (parked []journal.Save) {
	size := 0
	h.departed = slices.DeleteFunc(h.departed, func(id wire.MemberID) (done bool) {
		switch {
		case !h.marked(id) || h.seats[id] != nil || h.ledger.Proposed.Member(id) != nil:
		case size >= maxUnsaved || h.atTheDoor(id):
			return false
		case h.objects.Has(privateScope(id)) || h.outdated[id]:
			s := h.park(id)
			parked, size = append(parked, s), size+len(s.Data)
		default:
			delete(h.marks, id)
		}
		return true
	})
	return parked
}

// atTheDoor reports whether a joiner may be this member. What was read for that joiner would be out of date if it were parked.
func (h *Host) atTheDoor(id wire.MemberID) bool {
	subject := h.subjects.Of(id)
	is := func(who identity) bool {
		return who.member == id || subject != admit.Subject{} && who.subject == subject
	}
	return is(h.expected) || slices.ContainsFunc(h.knocks, func(k *knock) bool { return is(identity{k.member.ID, k.subject}) })
}

func (h *Host) park(id wire.MemberID) journal.Save {
	scope := privateScope(id)
	s := save{identity{id, h.subjects.Of(id)}, h.marks[id], h.objects.Pack(scope, h.Schema)}
	h.private = h.private.Plus(h.objects.UsageOf(scope), -1)
	h.forget(id)
	h.save(wire.Numbered(entryParked, uint64(id)))
	// A subject alone makes no save, since a room with saves is kept for ever.
	if len(s.objects) == 0 {
		h.bindSubject(s.subject, admit.Claim{Member: id, Mark: s.mark})
	}
	return s.marshal()
}

// forget drops all that a member's save stands for.
func (h *Host) forget(id wire.MemberID) {
	h.objects.Drop(privateScope(id))
	h.subjects.Forget(id)
	delete(h.marks, id)
	delete(h.outdated, id)
}

// takeStock follows a change to the whole table. Whoever is in it and has no seat will be parked.
func (h *Host) takeStock() {
	h.private = object.Usage{}
	for _, scope := range h.objects.Scopes() {
		if id := wire.MemberID(scope.ID); scope.Reach == schema.Private {
			h.private = h.private.Plus(h.objects.UsageOf(scope), 1)
			if !h.marked(id) {
				h.marks[id] = anyMark
			}
		}
	}
	h.departed = slices.Sorted(maps.Keys(h.marks))
}

// inKnocks is the bytes of the saves that wait at the door with their members.
func (h *Host) inKnocks() (bytes int64) {
	for _, k := range h.knocks {
		if k.save != nil {
			bytes += int64(len(k.save.objects))
		}
	}
	return bytes
}
