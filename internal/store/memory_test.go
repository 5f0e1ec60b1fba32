package store

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/warren/warren/internal/ledger"
	"github.com/warren/warren/internal/wire"
)

func TestTheStoreAndEveryMemberAgreeThroughCompactions(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	var m Memory
	var l ledger.Ledger
	var member ledger.State
	var slow []ledger.Batch // taken and not yet stored
	snapshots := 0
	for l.Proposed.Epoch() < 5000 {
		if members := l.Proposed.Members(); len(members) == 0 || rng.IntN(3) == 0 {
			l.Seat(ledger.Member{Name: "ada", Zone: wire.ZoneID(rng.IntN(9)), Token: []byte{1}}, 8)
		} else {
			l.Propose(ledger.Away+ledger.Op(rng.IntN(3)), members[rng.IntN(len(members))].ID)
		}
		if rng.IntN(4) == 0 {
			if b, ok := l.TakeBatch(); ok {
				slow = append(slow, b)
			}
		}
		if len(slow) == 0 || rng.IntN(3) > 0 {
			continue
		}

		b := slow[0]
		if slow = slow[1:]; b.Snapshot != nil {
			snapshots++
		}
		m.Append("cave", b, func(err error) {
			if err == nil {
				l.Stored(b.Last)
			}
		})
		for r, _, ok := l.Announce(); ok; r, _, ok = l.Announce() {
			heard, err := ledger.ParseRecord(r.Marshal())
			if err == nil {
				_, err = member.Apply(heard)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		stored, err := m.Load("cave")
		if want := l.Announced.Marshal(); err != nil || member.Epoch() != b.Last || !bytes.Equal(stored.Marshal(), want) || !bytes.Equal(member.Marshal(), want) {
			t.Fatalf("at epoch %d, the store is at %d and the member at %d, or they differ: %v", b.Last, stored.Epoch(), member.Epoch(), err)
		}
	}
	if kept := len(m.rooms["cave"].Records); snapshots != 4 || kept > 1024 {
		t.Errorf("%d snapshots and %d records kept, want one snapshot for each 1,024", snapshots, kept)
	}
}

func TestRoomsAreKeptApartAndDamageIsReported(t *testing.T) {
	var m Memory
	var l ledger.Ledger
	l.Seat(ledger.Member{}, 8)
	joined, _ := l.TakeBatch()
	for room, b := range map[string]ledger.Batch{
		"kept": joined, "deleted": joined,
		"bad snapshot": {Snapshot: []byte{0xff}},
		"bad record":   {Records: [][]byte{{}}},
		"doubled":      {Records: [][]byte{joined.Records[0], joined.Records[0]}},
	} {
		m.Append(room, b, func(error) {})
	}
	m.Delete("deleted")
	for room, want := range map[string]wire.Epoch{"kept": 1, "deleted": 0, "new": 0} {
		if s, err := m.Load(room); err != nil || s.Epoch() != want {
			t.Errorf("%q is at epoch %d, %v; want %d", room, s.Epoch(), err, want)
		}
	}
	for _, room := range []string{"bad snapshot", "bad record", "doubled"} {
		if _, err := m.Load(room); err == nil {
			t.Errorf("%q was loaded", room)
		}
	}
}
