package turn

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

func TestOneOfSimultaneousStartsWins(t *testing.T) {
	tb := newTable(t)
	ada, bo := tb.join(1), tb.join(2)
	must(t, bo.count(0))
	tb.run(2 * time.Second)

	tb.wantCurrent()
	if first := ada.ran[0]; first.number != 1 || !slices.Equal(first.joined, []wire.MemberID{1, 2}) || len(first.orders) > 0 || first.catchingUp {
		t.Fatalf("the first turn is %+v, want both arrivals and no orders yet", first)
	}
	wantSequence(t, ada.ordersFrom(2), 1)
	if bo.saved != 1 && bo.saved != 2 {
		t.Fatalf("the simulation was written %d times in 2 s", bo.saved)
	}
}

func TestZonesHaveTheirOwnMatchesAndRules(t *testing.T) {
	tb := newTable(t)
	tb.truth = nil
	ada, bo, cy := tb.join(1), tb.start(2, 0, "peace"), tb.start(3, 7, "peace")
	for range 500 {
		must(t, cy.Issue(cy.rules.Orders[0], schema.Part{}))
	}
	tb.run(3200 * time.Millisecond)

	if err := bo.Err(); !errors.Is(err, wire.ErrRefused) || !strings.Contains(err.Error(), `"war"`) {
		t.Fatalf("starting other rules: %v", err)
	}
	if ada.Turn() != 31 || cy.Turn() != 10 || len(cy.ordersFrom(3)) != 500 || len(ada.ordersFrom(3)) != 0 {
		t.Fatalf("ada is at turn %d and cy at %d, with %d orders", ada.Turn(), cy.Turn(), len(cy.ordersFrom(3)))
	}
	tb.server.Forget(7)
	cy.loseStream()
	tb.run(time.Second)
	if !errors.Is(cy.Err(), wire.ErrClosed) {
		t.Fatalf("asking again for a match that has ended: %v", cy.Err())
	}
}

func TestAStartMeantForAnEarlierZoneIsIgnored(t *testing.T) {
	tb := newTable(t)
	tb.join(1).Epoch++
	tb.run(time.Second)
	if tb.match() != nil || tb.server.Deadline() != wire.Forever {
		t.Fatal("a match began in the zone that the member was moved to")
	}
}

func TestABurstIsSpreadAndStarvesNobody(t *testing.T) {
	tb := newTable(t)
	ada, bo, cy := tb.join(1), tb.join(2), tb.join(3)
	tb.run(time.Second)
	issued := 0
	for text := strings.Repeat("x", 1000); ada.heavy(issued, text) == nil; issued++ {
		must(t, bo.heavy(issued, text[:100]))
	}
	if err := ada.heavy(issued, strings.Repeat("x", 1000)); !errors.Is(err, wire.ErrBacklog) || issued < 8000 {
		t.Fatalf("after %d orders of 1 kB: %v", issued, err)
	}
	for i := range 5 {
		must(t, cy.count(i))
		tb.run(400 * time.Millisecond)
		wantSequence(t, cy.ordersFrom(3), i+1)
	}
	tb.run(20 * time.Second)

	tb.wantCurrent()
	wantSequence(t, cy.ordersFrom(1), issued)
	wantSequence(t, cy.ordersFrom(2), issued)
	for _, turn := range cy.ran {
		if len(turn.orders) > 2*share/100 {
			t.Fatalf("turn %d has %d orders", turn.number, len(turn.orders))
		}
	}
}

func TestTheLargestOrderPasses(t *testing.T) {
	tb := newTable(t)
	ada, bo := tb.join(1), tb.join(2)
	for i := range 3 {
		must(t, ada.heavy(i, strings.Repeat("x", 4<<20-3)))
		tb.run(time.Second)
	}
	tb.wantCurrent()
	wantSequence(t, bo.ordersFrom(1), 3)
}

func TestAFullLinkOnlyDelays(t *testing.T) {
	tb := newTable(t)
	ada := tb.join(1)
	ada.full = true
	issued := 0
	tb.run(100*time.Second, func() { must(t, ada.count(issued)); issued++ })
	if ada.unsent.Len() > maxUnsent {
		t.Fatalf("%d messages are waiting", ada.unsent.Len())
	}
	ada.full = false
	tb.run(2 * time.Second)
	tb.wantCurrent()
	wantSequence(t, ada.ordersFrom(1), issued)
}

func TestAPlayerWhoLeavesAndComesBack(t *testing.T) {
	tb := newTable(t)
	ada, bo := tb.join(1), tb.join(2)
	tb.run(time.Second)
	must(t, ada.SetPaused(true))
	tb.run(time.Second)
	must(t, bo.count(0))
	tb.run(time.Second)
	tb.server.Leave(2)
	bo.End(wire.ErrGone)
	bo.follow("war")
	must(t, bo.count(1))
	tb.run(time.Second)
	from := len(ada.ran)
	must(t, ada.SetPaused(false))
	tb.run(150 * time.Millisecond)
	bo.loseStream() // it must not have taken its earlier visit's order for this one's
	tb.run(time.Second)

	tb.wantCurrent()
	wantSequence(t, ada.ordersFrom(2), 2)
	if left, back := ada.ran[from], ada.ran[from+1]; len(left.left) != 1 || len(left.orders) != 1 || len(left.joined) != 0 || len(back.joined) != 1 || len(back.orders) != 0 {
		t.Fatalf("after the pause came %+v and %+v", left, back)
	}
}

func TestKeptOrdersRunOnceWhateverBecomesOfTheServer(t *testing.T) {
	for _, c := range []struct{ compact, leaves bool }{{false, false}, {false, true}, {true, false}, {true, true}} {
		tb := newTable(t)
		ada, bo := tb.join(1), tb.join(2)
		tb.run(time.Second)
		must(t, ada.SetPaused(true))
		tb.run(time.Second)
		for n := range 3 {
			must(t, bo.count(n))
			kept, entries := bo.Keep(), len(tb.journal)
			if tb.run(time.Second); !kept() || len(tb.journal) != entries+1 {
				t.Fatalf("%+v: order %d is kept: %v, in %d entries", c, n, kept(), len(tb.journal)-entries)
			}
		}
		if c.leaves {
			tb.server.Leave(2)
			tb.drop(2)
		}
		for range 2 { // the second time, the orders are in a turn as well
			tb.kill(c.compact)
			tb.revive()
			must(t, ada.SetPaused(false))
			tb.run(time.Second)
		}
		tb.wantCurrent()
		wantSequence(t, ada.ordersFrom(2), 3)
	}
}

func TestPauseOutlastsTheServer(t *testing.T) {
	for _, compact := range []bool{false, true} {
		tb := newTable(t)
		ada, bo := tb.join(1), tb.join(2)
		tb.run(time.Second)
		must(t, bo.SetPaused(true))
		tb.run(frame)
		bo.loseStream()
		tb.run(time.Second)
		must(t, ada.count(0))
		tb.run(time.Second)
		at := ada.Turn()
		if tb.wantCurrent(); tb.server.Deadline() != wire.Forever {
			t.Fatal("a paused match keeps waking the server")
		}
		tb.kill(compact)
		tb.revive()
		tb.run(5 * time.Second)
		if !ada.Paused() || ada.Turn() != at || bo.Turn() != at || len(bo.ordersFrom(1)) > 0 {
			t.Fatalf("paused at turn %d, and now at %d and %d", at, ada.Turn(), bo.Turn())
		}
		must(t, ada.SetPaused(false))
		tb.run(time.Second)
		if wantSequence(t, bo.ordersFrom(1), 1); bo.Paused() || bo.Turn() > at+10 {
			t.Fatalf("a second after turn %d it is turn %d", at, bo.Turn())
		}
	}
}

// Members that are correct agree on every turn, which the table checks as they run.
func TestEachOrderRunsOnceWhateverBreaks(t *testing.T) {
	for seed := range uint64(40) {
		tb := newTable(t)
		tb.random, tb.jitter = rand.New(rand.NewPCG(seed, 0)), 150*time.Millisecond
		witness := tb.join(1)
		players := []*member{witness, tb.join(2), tb.join(3)}
		issued := make([]int, len(players))
		tb.run(time.Second)
		for range 60 {
			m := players[1+tb.random.IntN(2)]
			switch fault := tb.random.IntN(7); {
			case tb.server == nil:
				tb.revive()
			case fault < 2:
				tb.kill(fault == 0)
			case fault == 2:
				tb.server.Unfollow(m.ID)
				m.loseStream()
			case fault == 3:
				m.freeze(!m.frozen)
			case fault == 4:
				must(t, m.SetPaused(tb.random.IntN(3) == 0))
			}
			tb.run(time.Duration(tb.random.IntN(2000))*time.Millisecond, func() {
				if i := tb.random.IntN(2 * len(players)); i < len(players) {
					must(t, players[i].count(issued[i]))
					issued[i]++
				}
			})
		}
		if tb.server == nil {
			tb.revive()
		}
		for _, m := range players {
			m.freeze(false)
		}
		tb.run(2 * time.Second)
		must(t, witness.SetPaused(false))
		tb.run(5 * time.Second)

		tb.wantCurrent()
		for i, m := range players {
			if wantSequence(t, witness.ordersFrom(m.ID), issued[i]); len(m.told) > 0 {
				t.Fatalf("seed %d: a desync was reported: %+v", seed, m.told[0])
			}
		}
	}
}

func TestANewProcessKeepsThePlayersPlace(t *testing.T) {
	tb := newTable(t)
	ada, bo := tb.join(1), tb.join(2)
	must(t, bo.count(0))
	tb.run(time.Second)
	bo = tb.join(2)
	must(t, bo.count(1))
	tb.run(time.Second)
	tb.kill(false)
	must(t, bo.count(2))
	tb.revive()
	tb.run(time.Second)

	tb.wantCurrent()
	wantSequence(t, ada.ordersFrom(2), 3)
	for _, turn := range ada.ran[1:] {
		if len(turn.joined)+len(turn.left) > 0 {
			t.Fatalf("turn %d has an arrival or a departure: %+v", turn.number, turn)
		}
	}
}

func TestWhatTheLedgerStoredBeforeACrashCounts(t *testing.T) {
	tb := newTable(t)
	tb.truth = nil
	ada := tb.join(1)
	tb.join(2)
	tb.join(3)
	tb.start(4, 7, "war")
	tb.run(time.Second)
	tb.server.Leave(3)
	tb.kill(true)
	for id := range wire.MemberID(3) {
		tb.drop(id + 2)
	}
	tb.revive(2, 4)
	tb.run(time.Second)

	var left []wire.MemberID
	for _, turn := range ada.ran {
		left = append(left, turn.left...)
	}
	if slices.Sort(left); !slices.Equal(left, []wire.MemberID{2, 3}) || len(tb.server.matches) != 1 {
		t.Fatalf("%v left, and there are %d matches", left, len(tb.server.matches))
	}
}

func TestAMatchEndsWhenItsRulesGainAnOrder(t *testing.T) {
	tb := newTable(t)
	tb.join(1)
	tb.run(time.Second)
	tb.kill(false)
	tb.schema = testGame(t, schema.EventDef{Name: "attack"})
	if tb.revive(); tb.match() != nil {
		t.Fatal("turns are kept that the new rules would misread")
	}
}

func TestALongMatchStaysBounded(t *testing.T) {
	tb := newTable(t)
	ada, bo := tb.join(1), tb.join(2)
	tb.run(10*time.Minute, func() {
		must(t, ada.count(0))
		if m := tb.match(); m != nil && (m.log.Len() > snapshotTurns+20 || len(m.checks) > keptChecks+25) || len(bo.kept) > keptChecks {
			t.Fatalf("at %v the server holds %d turns and %d checks", tb.now, m.log.Len(), len(m.checks))
		}
	})
	if want := 600; ada.saved > want || ada.loaded != 1 {
		t.Fatalf("the simulation was written %d times and read %d", ada.saved, ada.loaded)
	}
}

func TestAMatchWaitsWhenNobodySuppliesASnapshot(t *testing.T) {
	forged := func(msg []byte) []byte {
		if msg[0] == msgSnapshot {
			msg[len(msg)-1]++
		}
		return msg
	}
	withheld := func(msg []byte) []byte {
		if msg[0] == msgSnapshot {
			return nil
		}
		return msg
	}
	for _, tamper := range []func([]byte) []byte{forged, withheld} {
		tb := newTable(t)
		ada := tb.join(1)
		ada.tamper = tamper
		tb.run(5 * time.Minute)
		if m := tb.match(); m.base.turn != 0 || m.log.Len() > missedSnapshots*snapshotTurns+1 {
			t.Fatalf("the server holds turn %d and %d more", m.base.turn, m.log.Len())
		}
		stalled := ada.Turn()
		tb.kill(false)
		tb.revive()
		ada.tamper = nil
		tb.run(5 * time.Second)
		if tb.wantCurrent(); ada.Turn() < stalled+10 {
			t.Fatalf("stalled at turn %d, and still at %d with a snapshot to be had", stalled, ada.Turn())
		}
	}
}
