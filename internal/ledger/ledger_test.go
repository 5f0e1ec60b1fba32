package ledger

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/warren/warren/internal/wire"
)

// announce returns the epochs that are ready.
func announce(l *Ledger) (epochs []wire.Epoch) {
	for r, _, ok := l.Announce(); ok; r, _, ok = l.Announce() {
		epochs = append(epochs, r.Epoch)
	}
	return epochs
}

func TestNothingIsAnnouncedBeforeItIsStored(t *testing.T) {
	var l Ledger
	ada, _ := l.Seat(Member{Name: "ada"}, 8)
	first, _ := l.TakeBatch()
	l.Propose(Away, ada)
	l.Propose(Left, ada)
	l.Propose(Back, ada) // she has gone
	if got := announce(&l); got != nil || l.Announced.Member(ada) != nil {
		t.Fatalf("announced %v with nothing stored", got)
	}

	l.Stored(first.Last + 100) // a store cannot vouch for what it was not given
	if got := announce(&l); !reflect.DeepEqual(got, []wire.Epoch{1}) || l.Announced.Member(ada).Away {
		t.Fatalf("announced %v, want only the join", got)
	}
	second, _ := l.TakeBatch()
	if _, more := l.TakeBatch(); len(second.Records) != 2 || more {
		t.Fatalf("the second batch has %d records, and a third follows: %v", len(second.Records), more)
	}
	l.Stored(second.Last)
	l.Stored(first.Last)
	if got := announce(&l); !reflect.DeepEqual(got, []wire.Epoch{2, 3}) || len(l.Announced.Members()) != 0 {
		t.Fatalf("announced %v, want the rest", got)
	}
}

func TestSeatsRunOutAndAreUsedAgainButIDsAreNot(t *testing.T) {
	for _, seats := range []int{1, wire.MaxMeshSeats, wire.MaxHubSeats} {
		var l Ledger
		for i := range seats {
			if id, ok := l.Seat(Member{}, seats); !ok || l.Proposed.Member(id).Seat != i {
				t.Fatalf("member %d of %d did not get that seat", i, seats)
			}
		}
		if _, ok := l.Seat(Member{}, seats); ok {
			t.Fatalf("one more than %d was seated", seats)
		}
		leaver := *l.Proposed.Members()[seats/2]
		l.Propose(Left, leaver.ID)
		id, _ := l.Seat(Member{}, seats)
		if m := l.Proposed.Member(id); m.Seat != leaver.Seat || int(id) != seats+1 || m.Block != uint32(seats) {
			t.Errorf("%+v took over from %+v", m, leaver)
		}
		if s, err := ParseState(l.Proposed.Marshal()); err != nil || len(s.Members()) != seats {
			t.Errorf("a full room reads back as %d members, %v", len(s.Members()), err)
		}
	}
}

func TestARoomSeatsNobodyOnceItsBlocksOfIDsAreSpent(t *testing.T) {
	l := Ledger{Proposed: State{lastID: wire.MaxBlock - 1}}
	_, last := l.Seat(Member{}, 8)
	if _, past := l.Seat(Member{}, 8); !last || past {
		t.Errorf("the last block: %v; the one after: %v", last, past)
	}
}

func TestARecordThatDoesNotFollowChangesNothing(t *testing.T) {
	var l Ledger
	l.Seat(Member{}, 8)
	s, before := &l.Proposed, l.Proposed.Marshal()
	for name, r := range map[string]Record{
		"repeated":                {Epoch: 1, Op: Away, Member: Member{ID: 1}},
		"early":                   {Epoch: 3, Op: Away, Member: Member{ID: 1}},
		"a stranger":              {Epoch: 2, Op: Left, Member: Member{ID: 2}},
		"a used ID":               {Epoch: 2, Op: Joined, Member: Member{ID: 1}},
		"a party with a stranger": {Epoch: 2, Op: Partied, Member: Member{ID: 1}, With: 2},
		"a party with itself":     {Epoch: 2, Op: Partied, Member: Member{ID: 1}, With: 1},
		"no ID":                   {Epoch: 2, Op: Joined, Member: Member{}},
	} {
		if _, err := s.Apply(r); err == nil || !bytes.Equal(s.Marshal(), before) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWritesAreJudgedByEpoch(t *testing.T) {
	var l Ledger
	ada, _ := l.Seat(Member{}, 8)
	bo, _ := l.Seat(Member{}, 8)
	kept := l.Proposed.Member(bo)
	l.Propose(Left, ada)
	l.Propose(Away, bo)
	for _, c := range []struct {
		id    wire.MemberID
		epoch wire.Epoch
		want  Verdict
	}{{bo, 2, Current}, {bo, 4, Current}, {bo, 1, Stale}, {ada, 1, Stale}, {bo, 5, Early}, {3, 5, Early}, {1<<32 - 1, 1, Stale}} {
		if got := l.Proposed.Judge(c.id, c.epoch); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	if kept.Away {
		t.Error("a record changed a Member that was being kept")
	}
}

func TestAMemberIsReadAtItsLimitsAndNotPastThem(t *testing.T) {
	largest := Member{
		ID: 1<<32 - 1, Seat: wire.MaxHubSeats - 1, Zone: 1<<32 - 1, Block: wire.MaxBlock, RelayOnly: true,
		Name: strings.Repeat("n", wire.MaxName), Token: make([]byte, wire.MaxJoinToken),
	}
	r := Record{Epoch: 1 << 40, Member: largest}
	if got, err := ParseRecord(r.Marshal()); err != nil || !reflect.DeepEqual(got, r) {
		t.Errorf("the largest record: %v", err)
	}
	for name, spoil := range map[string]func(*Record){
		"op":    func(r *Record) { r.Op = ops },
		"seat":  func(r *Record) { r.Member.Seat++ },
		"block": func(r *Record) { r.Member.Block++ },
		"name":  func(r *Record) { r.Member.Name += "n" },
		"token": func(r *Record) { r.Member.Token = make([]byte, wire.MaxJoinToken+1) },
	} {
		past := r
		spoil(&past)
		if _, err := ParseRecord(past.Marshal()); err == nil {
			t.Errorf("%s past its limit was read", name)
		}
	}
}

// FuzzParse applies whatever reads as a record to whatever reads as a state. The outcome must read back.
func FuzzParse(f *testing.F) {
	var l Ledger
	l.Seat(Member{Name: "ada", Token: []byte{1}}, 8)
	var party Ledger
	ada, _ := party.Seat(Member{Zone: 7}, 8)
	bo, _ := party.Seat(Member{Zone: 7}, 8)
	party.Party(bo, ada)
	party.Move(ada, party.FreshEncounter())
	for op := range ops {
		f.Add(party.Proposed.Marshal(), (&Record{Epoch: 5, Op: op, Member: Member{ID: ada, Zone: 7}, With: bo}).Marshal())
		f.Add(l.Proposed.Marshal(), (&Record{Epoch: 2, Op: op, Member: Member{ID: 1}}).Marshal())
		f.Add(l.Proposed.Marshal(), (&Record{Epoch: 2, Op: op, Member: Member{ID: 2, Seat: 1, Name: "bo"}}).Marshal())
	}
	f.Fuzz(func(t *testing.T, state, record []byte) {
		s, err := ParseState(state)
		if err != nil {
			s = State{}
		}
		if r, err := ParseRecord(record); err == nil {
			if again, err := ParseRecord(r.Marshal()); err != nil || !reflect.DeepEqual(again, r) {
				t.Fatalf("%+v reads back as %+v, %v", r, again, err)
			}
			_, _ = s.Apply(r)
		}
		if again, err := ParseState(s.Marshal()); err != nil || !bytes.Equal(again.Marshal(), s.Marshal()) {
			t.Fatalf("%+v reads back as %+v, %v", s, again, err)
		}
	})
}
