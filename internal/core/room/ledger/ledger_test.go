package ledger

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/warren/warren/internal/core/proto/wire"
)

// announce applies the records that are stored, and returns their epochs.
func announce(t *testing.T, l *Ledger) (epochs []wire.Epoch) {
	for r, ok := l.TakeStored(); ok; r, ok = l.TakeStored() {
		if _, err := l.Announced.Apply(r); err != nil {
			t.Fatal(err)
		}
		epochs = append(epochs, r.Epoch)
	}
	return epochs
}

func TestOnlyWhatWasInTheBatchIsAnnounced(t *testing.T) {
	var l Ledger
	ada := l.Seat(Member{Name: "ada"}, 8).ID
	if got := announce(t, &l); got != nil {
		t.Fatalf("announced %v with nothing stored", got)
	}
	journal := l.AppendBatch(nil)
	l.Propose(Away, ada)
	l.Propose(Left, ada)
	l.Propose(Back, ada) // she has gone
	if got := announce(t, &l); !reflect.DeepEqual(got, []wire.Epoch{1}) || l.Announced.Member(ada).Away || !l.Unbatched() {
		t.Fatalf("announced %v, want only the join", got)
	}
	journal = l.AppendBatch(journal)
	if got := announce(t, &l); !reflect.DeepEqual(got, []wire.Epoch{2, 3}) || l.Unbatched() {
		t.Fatalf("announced %v, want the rest", got)
	}

	var again Ledger
	for _, entry := range journal {
		if err := again.Replay(entry); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(again.Proposed.Marshal(), l.Announced.Marshal()) {
		t.Errorf("the journal replays to %+v, want %+v", again.Proposed, l.Announced)
	}
}

func TestATicketKeepsTheSeatOrTheIDButNeverTheBlock(t *testing.T) {
	l := seated(cave, cave)
	l.Propose(Away, ada)
	if m := l.Seat(Member{ID: ada, Zone: town, Former: []uint32{0}}, 2); m.Zone != cave || m.Away || m.Block != 2 || m.Since != 1 || !m.Leased(wire.SpawnedID(0, 5)) {
		t.Errorf("in her kept seat ada is %+v", m)
	}
	l.Seat(Member{ID: bo}, 2)
	if z, _ := l.Proposed.Zone(cave); z.Master != bo || z.Since != l.Proposed.Epoch() {
		t.Errorf("the master's new holder has the old reign: %+v", z)
	}
	l.Propose(Left, ada)
	if m := l.Seat(Member{ID: ada, Zone: town}, 2); m.Zone != town || m.Block != 4 || m.Leased(wire.SpawnedID(0, 5)) {
		t.Errorf("in a new seat ada is %+v", m)
	}
	if members := l.Proposed.Members(); Moderator(members) != bo || InOrderOfJoining(members)[0].ID != bo {
		t.Error("ada kept her standing though she had left")
	}
}

func TestSeatsRunOutAndAreUsedAgainButIDsAreNot(t *testing.T) {
	for _, seats := range []int{1, wire.MaxMeshSeats, wire.MaxHubSeats} {
		var l Ledger
		for i := range seats {
			if !l.HasSeat(0, seats) || l.Seat(Member{}, seats).Seat != i {
				t.Fatalf("member %d of %d did not get that seat", i, seats)
			}
		}
		if l.HasSeat(0, seats) {
			t.Fatalf("one more than %d was seated", seats)
		}
		leaver := *l.Proposed.Members()[seats/2]
		l.Propose(Left, leaver.ID)
		id := l.Seat(Member{}, seats).ID
		if m := l.Proposed.Member(id); m.Seat != leaver.Seat || int(id) != seats+1 || m.Block != uint32(seats) {
			t.Errorf("%+v took over from %+v", m, leaver)
		}
		if s, err := ParseState(l.Proposed.Marshal()); err != nil || len(s.Members()) != seats {
			t.Errorf("a full room reads back as %d members, %v", len(s.Members()), err)
		}
	}
}

func TestARoomSeatsNobodyOnceItsBlocksOfIDsAreSpent(t *testing.T) {
	l := Ledger{Proposed: State{blocks: wire.MaxBlock - 1}}
	last := l.HasSeat(0, 8)
	l.Seat(Member{}, 8)
	if past := l.HasSeat(0, 8); !last || past {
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

func TestARecordLeavesAKeptMemberAsItWas(t *testing.T) {
	var l Ledger
	bo := l.Seat(Member{}, 8).ID
	kept := l.Proposed.Member(bo)
	l.Propose(Away, bo)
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
		"seat":  func(r *Record) { r.Member.Seat = noSeat + 1 },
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
	ada := party.Seat(Member{Zone: 7}, 8).ID
	bo := party.Seat(Member{Zone: 7}, 8).ID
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
