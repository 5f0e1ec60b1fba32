package ledger

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/internal/core/proto/wire"
)

// The members that seated returns, who joined in the epochs of the same numbers.
const (
	ada wire.MemberID = iota + 1
	bo
	cy
	di
)

const cave, town wire.ZoneID = 7, 8

// seated returns a ledger with a member in each of some zones.
func seated(zones ...wire.ZoneID) *Ledger {
	l := new(Ledger)
	for _, zone := range zones {
		l.Seat(Member{Zone: zone}, 8)
	}
	return l
}

func TestTheMasterIsKeptWhileActiveAndThenReplacedByWhoeverCameFirst(t *testing.T) {
	l := seated(cave, town, cave, cave)
	last, _ := l.Proposed.Zone(cave)
	for _, step := range []struct {
		what string
		do   func()
		want wire.MemberID
	}{
		{"bo walks in", func() { l.Move(bo, cave) }, ada},
		{"ada goes away", func() { l.Propose(Away, ada) }, cy},
		{"ada is back", func() { l.Propose(Back, ada) }, cy},
		{"cy stops updating", func() { l.Propose(Idle, cy) }, ada},
		{"ada walks out", func() { l.Move(ada, town) }, di},
		{"di leaves", func() { l.Propose(Left, di) }, bo},
		{"bo goes away, and nobody is active", func() { l.Propose(Away, bo) }, bo},
		{"bo leaves", func() { l.Propose(Left, bo) }, cy},
		{"ada walks in", func() { l.Move(ada, cave) }, ada},
	} {
		step.do()
		if step.want != last.Master {
			last.Master, last.Since = step.want, l.Proposed.Epoch()
		}
		if z, _ := l.Proposed.Zone(cave); z.Master != last.Master || z.Since != last.Since || z.Epoch != 1 {
			t.Fatalf("%s: %+v, want master %d since %d", step.what, z, last.Master, last.Since)
		}
	}
}

func TestAnEncounterKeepsItsHomeOccupied(t *testing.T) {
	l := seated(cave)
	s, fight := &l.Proposed, l.FreshEncounter()
	l.Move(ada, fight)
	if z, ok := s.Zone(cave); !ok || z.Master != 0 || s.Member(ada).Home != cave {
		t.Fatalf("during the fight the cave is %+v, %v; want it occupied with no master", z, ok)
	}
	if other := l.FreshEncounter(); other == fight || other < wire.FirstEncounter {
		t.Errorf("the next encounter is zone %d, and this one %d", other, fight)
	}
	l.Move(ada, cave)
	if z, _ := s.Zone(cave); z.Epoch != 1 || z.Master != ada || len(s.zones) != 1 {
		t.Fatalf("after the fight the zones are %+v, want only the same cave", s.zones)
	}
	l.Move(ada, town)
	l.Move(ada, cave)
	if z, _ := s.Zone(cave); z.Epoch != s.Epoch() {
		t.Errorf("a cave that had emptied is %+v, want a new one", z)
	}
}

func TestAPartyIsLedByItsOldestMemberAndEndsWithItsLastButOne(t *testing.T) {
	l := seated(cave, cave, town, town)
	for _, step := range []struct {
		what string
		do   func()
		want []wire.MemberID
	}{
		{"bo joins cy", func() { l.Party(bo, cy) }, []wire.MemberID{cy, bo}},
		{"di joins bo", func() { l.Party(di, bo) }, []wire.MemberID{cy, bo, di}},
		{"ada joins di", func() { l.Party(ada, di) }, []wire.MemberID{cy, bo, di, ada}},
		{"cy leaves the party", func() { l.Party(cy, 0) }, []wire.MemberID{bo, di, ada}},
		{"di goes over to cy", func() { l.Party(di, cy) }, []wire.MemberID{bo, ada}},
		{"ada leaves the room", func() { l.Propose(Left, ada) }, nil},
	} {
		step.do()
		var got []wire.MemberID
		for _, m := range Party(l.Proposed.Members(), l.Proposed.Member(bo).Party) {
			got = append(got, m.ID)
		}
		if !slices.Equal(got, step.want) {
			t.Fatalf("%s: bo's party is %v, want %v", step.what, got, step.want)
		}
	}
}

func TestTheModeratorIsTheOldestMemberInReach(t *testing.T) {
	l := seated(cave, town)
	for _, want := range []wire.MemberID{ada, bo, 0} {
		if got := Moderator(l.Proposed.Members()); got != want {
			t.Fatalf("the moderator is %d, want %d", got, want)
		}
		l.Propose(Away, want)
	}
}

func TestAReplacedMasterCountsForAWhileInAZoneThatStaysOccupied(t *testing.T) {
	s := &seated(cave, cave).Proposed
	var reigns Reigns
	apply := func(op Op, id wire.MemberID, zone wire.ZoneID) {
		r := Record{Epoch: s.Epoch() + 1, Op: op, Member: Member{ID: id, Zone: zone}}
		reigns.Watch(time.Minute, s, r, func() {
			if _, err := s.Apply(r); err != nil {
				t.Fatal(err)
			}
		})
	}
	apply(Moved, ada, town) // bo is master since epoch 3
	apply(Idle, ada, 0)
	for name, c := range map[string]struct {
		after  time.Duration
		member wire.MemberID
		since  wire.Epoch
		want   Verdict
	}{
		"the master":                  {time.Hour, bo, 3, Current},
		"the last master":             {reignGrace, ada, 1, Current},
		"the last master, too late":   {reignGrace + 1, ada, 1, Stale},
		"another in this reign":       {0, ada, 3, Forged},
		"another in the last reign":   {0, bo, 1, Forged},
		"a reign that never began":    {0, bo, 4, Forged},
		"a reign that is yet to come": {0, ada, 5, Early},
	} {
		if got := reigns.Judge(time.Minute+c.after, s, cave, c.member, c.since); got != c.want {
			t.Errorf("%s: verdict %d, want %d", name, got, c.want)
		}
	}
	for _, to := range []wire.ZoneID{town, cave} {
		apply(Moved, bo, to)
		if got := reigns.Judge(time.Minute, s, cave, bo, 3); got != Stale {
			t.Errorf("once the cave has emptied, with bo in zone %d: verdict %d, want Stale", to, got)
		}
	}
}

// checkZones holds a state's zones to a count of its members, and to the zones before the last record.
func checkZones(t *rapid.T, s *State, before map[wire.ZoneID]Zone) {
	there := map[wire.ZoneID][]*Member{}
	for _, m := range s.Members() {
		if there[m.Zone] = append(there[m.Zone], m); m.Zone >= wire.FirstEncounter {
			there[m.Home] = slices.Clip(there[m.Home]) // occupied, if only from afar
		}
	}
	if len(there) != len(s.zones) {
		t.Fatalf("the zones are %+v, want %d", s.zones, len(there))
	}
	for id, members := range there {
		z, ok := s.Zone(id)
		master, old := s.Member(z.Master), before[id]
		// A reign begins with a new master, or a new holder of its seat.
		reigns := z.Master != old.Master || master != nil && master.Epoch == s.Epoch() && master.Block+1 == s.blocks && z.Since == s.Epoch()
		switch kept := s.Member(old.Master); {
		case !ok || old.Epoch != 0 && z.Epoch != old.Epoch:
			t.Fatalf("zone %d went from %+v to %+v", id, old, z)
		case len(members) == 0 && z.Master != 0, len(members) > 0 && !slices.Contains(members, master):
			t.Fatalf("zone %d has %d members and master %d", id, len(members), z.Master)
		case slices.ContainsFunc(members, (*Member).Active) && !master.Active():
			t.Fatalf("zone %d has an active member, and master %+v", id, master)
		case slices.Contains(members, kept) && kept.Active() && master != kept:
			t.Fatalf("zone %d lost its active master %d", id, kept.ID)
		case !reigns && z.Since != old.Since, reigns && z.Since != s.Epoch():
			t.Fatalf("in epoch %d, zone %d went from %+v to %+v", s.Epoch(), id, old, z)
		}
	}
}

func checkParties(t *rapid.T, s *State) {
	for _, m := range s.Members() {
		party := Party(s.Members(), m.Party)
		if len(party) == 1 || len(party) > 1 && party[0].PartySince == party[1].PartySince {
			t.Fatalf("member %d is in a party of %d with no one leader", m.ID, len(party))
		}
	}
}

func TestTheRulesHoldAfterAnyRecordsAndAJoinerFollowsFromAnySnapshot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var l Ledger
		var joiner State
		s := &l.Proposed
		zones := rapid.SampledFrom([]wire.ZoneID{0, cave, town, wire.FirstEncounter, wire.FirstEncounter + 1})
		someone := func(t *rapid.T) wire.MemberID {
			if len(s.Members()) == 0 {
				t.Skip()
			}
			return rapid.SampledFrom(s.Members()).Draw(t, "member").ID
		}
		t.Repeat(map[string]func(*rapid.T){
			"join": func(t *rapid.T) {
				if id := wire.MemberID(rapid.IntRange(0, int(s.lastID)).Draw(t, "ticket")); l.HasSeat(id, 6) {
					l.Seat(Member{ID: id, Zone: zones.Draw(t, "zone") &^ wire.FirstEncounter, RelayOnly: rapid.Bool().Draw(t, "relay")}, 6)
				}
			},
			"presence": func(t *rapid.T) {
				l.Propose(rapid.SampledFrom([]Op{Away, Idle, Back, Active, Left}).Draw(t, "op"), someone(t))
			},
			"move":  func(t *rapid.T) { l.Move(someone(t), zones.Draw(t, "zone")) },
			"party": func(t *rapid.T) { l.Party(someone(t), someone(t)) },
			"part":  func(t *rapid.T) { l.Party(someone(t), 0) },
			"snapshot": func(t *rapid.T) {
				var err error
				if joiner, err = ParseState(s.Marshal()); err != nil {
					t.Fatal(err)
				}
			},
			"": func(t *rapid.T) {
				before := maps.Clone(l.Announced.zones)
				l.AppendBatch(nil)
				if r, ok := l.TakeStored(); ok {
					_, _ = l.Announced.Apply(r)
					heard, err := ParseRecord(r.Marshal())
					if err == nil {
						_, err = joiner.Apply(heard)
					}
					if err != nil {
						t.Fatal(err)
					}
					checkZones(t, s, before)
					checkParties(t, s)
				}
				same := func(a, b *Member) bool { return reflect.DeepEqual(a, b) }
				if !slices.EqualFunc(joiner.members, s.members, same) || !maps.Equal(joiner.zones, s.zones) || !bytes.Equal(joiner.Marshal(), s.Marshal()) {
					t.Fatalf("the joiner has %+v, and the host %+v", joiner, *s)
				}
			},
		})
	})
}
