package admit

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/proto/wire"
)

// manySubjects are remembered whatever their members have left behind. They take 2 MiB of a snapshot.
const manySubjects = 1 << 16

// A Subject is all that a room keeps of a player's account: it cannot be read back, or matched with another room's.
type Subject [16]byte

// Subject returns the digest of a JWT's subject.
func (k *Key) Subject(name string) Subject {
	h := hmac.New(sha256.New, k[:])
	h.Write(append([]byte{'u'}, name...))
	return Subject(h.Sum(nil))
}

// Short is what a store finds a subject's save by. It is 0 only for the zero Subject.
func (s Subject) Short() uint64 {
	if s == (Subject{}) {
		return 0
	}
	return max(binary.BigEndian.Uint64(s[:]), 1)
}

// A Claim is what a ticket says.
type Claim struct {
	Member wire.MemberID
	Mark   uint64
}

// Subjects are the tickets that a room keeps for those of its players who have no save. The zero Subjects has none.
type Subjects struct {
	claims   map[Subject]Claim
	byMember map[wire.MemberID]Subject
	spared   int // by the last pruning
}

// Len is how many there are.
func (ss *Subjects) Len() int { return len(ss.claims) }

// Claim returns a subject's ticket.
func (ss *Subjects) Claim(s Subject) (c Claim, ok bool) {
	c, ok = ss.claims[s]
	return c, ok
}

// Of returns a member's subject, or the zero one.
func (ss *Subjects) Of(id wire.MemberID) Subject { return ss.byMember[id] }

// Forget forgets a member's subject, if it has one.
func (ss *Subjects) Forget(id wire.MemberID) {
	delete(ss.claims, ss.byMember[id])
	delete(ss.byMember, id)
}

// Bind gives a subject a ticket, in place of any that it had.
func (ss *Subjects) Bind(s Subject, c Claim) {
	if ss.claims == nil {
		ss.claims, ss.byMember = map[Subject]Claim{}, map[wire.MemberID]Subject{}
	}
	delete(ss.byMember, ss.claims[s].Member)
	ss.claims[s], ss.byMember[c.Member] = c, s
}

// Prune does nothing until there are many, and then forgets the older half of the members that need not be kept.
func (ss *Subjects) Prune(keep func(wire.MemberID) bool) {
	if len(ss.claims) < max(manySubjects, 2*ss.spared) {
		return
	}
	idle := slices.DeleteFunc(slices.Sorted(maps.Keys(ss.byMember)), keep)
	for _, id := range idle[:len(idle)/2] {
		ss.Forget(id)
	}
	ss.spared = len(ss.claims) - (len(idle)+1)/2
}

// All yields them in order of member.
func (ss *Subjects) All() iter.Seq2[Subject, Claim] {
	return func(yield func(Subject, Claim) bool) {
		for _, id := range slices.Sorted(maps.Keys(ss.byMember)) {
			if s := ss.byMember[id]; !yield(s, ss.claims[s]) {
				return
			}
		}
	}
}
