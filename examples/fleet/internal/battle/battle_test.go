package battle

import (
	"reflect"
	"testing"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/fixed"
	"github.com/warren/warren/orders"
)

func (b *Battle) run(turns int) {
	for range turns {
		b.Step(orders.Turn{Number: b.Turn + 1})
	}
}

// manned is a battle in which members 1 to 4 play sides 0 to 3, so that no bot moves.
func manned() *Battle {
	b := New(1)
	b.seat([]warren.MemberID{1, 2, 3, 4}, nil)
	return b
}

func (b *Battle) everyShipTo(planet int) Move {
	m := Move{X: b.Planets[planet].centre.x, Y: b.Planets[planet].centre.y}
	for _, s := range b.Ships {
		m.Ships = append(m.Ships, s.ID)
	}
	return m
}

func snapshot(t *testing.T, b *Battle) []byte {
	t.Helper()
	data, err := bitpack.Marshal(b)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAFleetTakesAPlanetWhichThenBuilds(t *testing.T) {
	const neutral = Sides // the nearest to side 0
	b := manned()
	b.Move(1, b.everyShipTo(neutral))
	b.run(15 * second)
	if b.Planets[neutral].Side != 0 || b.Tally.Captures != 1 {
		t.Fatalf("after %d captures the planet is %+v, want it side 0's", b.Tally.Captures, b.Planets[neutral])
	}
	b.Ships = nil
	b.run(buildWork / b.Planets[neutral].Radius)
	for _, s := range b.Ships {
		if s.post == neutral && s.Side == 0 {
			return
		}
	}
	t.Error("the planet built nothing")
}

func TestOrdersMoveOnlyTheirSendersShips(t *testing.T) {
	const centre, watcher = planetCount - 1, 9
	b := manned()
	m := b.everyShipTo(centre)
	m.Ships = append(m.Ships, 1<<40)
	b.Move(2, m)
	b.Move(watcher, m)
	for _, s := range b.Ships {
		if moved := s.post == centre; moved != (s.Side == 1) {
			t.Fatalf("ship %d of side %d: moved is %v", s.ID, s.Side, moved)
		}
	}
}

func TestAWatcherTakesOverFromAPlayerWhoLeaves(t *testing.T) {
	b := manned()
	b.Step(orders.Turn{Number: 1, Joined: []warren.MemberID{5, 6}})
	b.Step(orders.Turn{Number: 2, Left: []warren.MemberID{5, 2, 4}})
	if want := [Sides]warren.MemberID{1, 6, 3, 0}; b.Players != want {
		t.Errorf("the players are %v, want %v", b.Players, want)
	}
}

func TestBotsFightARoundToItsEnd(t *testing.T) {
	b := New(1)
	for b.Winner == Nobody && b.Turn <= uint64(roundTurns) {
		b.run(1)
	}
	if b.Winner == Nobody || b.Tally.Kills < 1000 || b.Tally.Captures < planetCount || b.Tally.Hits >= b.Tally.Shots {
		t.Fatalf("turn %d: the winner is %d after %+v", b.Turn, b.Winner, b.Tally)
	}
	if b.run(restTurns); b.Round != 2 || b.Winner != Nobody || len(b.Ships) != Sides*startShips {
		t.Errorf("after the rest: round %d, winner %d, %d ships", b.Round, b.Winner, len(b.Ships))
	}
}

func TestASnapshotReplacesEverything(t *testing.T) {
	b, used := New(1), New(2)
	b.run(30 * second)
	b.seat([]warren.MemberID{1, 2, 3, 4, 5}, nil)
	used.run(40 * second)
	if err := bitpack.Unmarshal(snapshot(t, b), used); err != nil || len(b.Shots) == 0 {
		t.Fatalf("reading a snapshot with %d shots: %v", len(b.Shots), err)
	}
	for turn := range 5 * second {
		if !reflect.DeepEqual(b.State, used.State) {
			t.Fatalf("the copy differs after %d turns", turn)
		}
		b.run(1)
		used.run(1)
	}
}

func TestADamagedSnapshotIsRefusedOrPlayable(t *testing.T) {
	b := New(1)
	b.run(30 * second)
	b.Ships = b.Ships[:20] // so that the damage often falls on other things
	dice, refused := fixed.NewRand(1), 0
	for range 200 {
		data, damaged := snapshot(t, b), new(Battle)
		data[dice.IntN(len(data)/4)] = byte(dice.Uint64())
		if bitpack.Unmarshal(data, damaged) != nil {
			refused++
			continue
		}
		damaged.run(thinkTurns)
		snapshot(t, damaged)
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func TestTheGridFindsWhatAFullSearchDoes(t *testing.T) {
	b, dice := New(1), fixed.NewRand(1)
	anywhere := func() fixed.Vec2 { return point{dice.IntN(Width+400) - 200, dice.IntN(Height+400) - 200}.vec() }
	for i := range b.Ships {
		b.Ships[i].Pos = anywhere()
	}
	b.grid.fill(b.Ships)
	for range 500 {
		from, want, got := anywhere(), fixed.Max, fixed.Max
		for _, s := range b.Ships {
			if s.Side != 0 && s.Pos.Within(from, gunRange) {
				want = min(want, s.Pos.Dist(from))
			}
		}
		if s := b.grid.nearestEnemy(0, from, gunRange); s != nil {
			got = s.Pos.Dist(from)
		}
		if got != want {
			t.Fatalf("the nearest enemy to %v is %v away, want %v", from, got, want)
		}
	}
}

// BenchmarkTurn plays whole rounds between bots.
func BenchmarkTurn(b *testing.B) {
	battle, ships := New(1), 0
	for b.Loop() {
		battle.run(1)
		ships += len(battle.Ships)
	}
	b.ReportMetric(float64(ships)/float64(b.N), "ships")
}
