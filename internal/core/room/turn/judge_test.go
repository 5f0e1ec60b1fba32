package turn

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// wantDesync fails unless m was told once of a desync, with the right snapshot of that turn and a wrong one.
func wantDesync(t *testing.T, m *member, turn uint64, culprits ...wire.MemberID) {
	t.Helper()
	if len(m.told) != 1 {
		t.Fatalf("member %d was told of %d desyncs, want 1: %+v", m.ID, len(m.told), m.told)
	}
	d := m.told[0]
	if d.Turn != turn || !slices.Equal(d.Members, culprits) || binary.BigEndian.Uint64(d.Good) != m.tb.truth[turn] || len(d.Bad) != 8 || slices.Equal(d.Bad, d.Good) {
		t.Fatalf("member %d was told %+v, want turn %d, members %v and state %x", m.ID, d, turn, culprits, m.tb.truth[turn])
	}
}

func TestTheMinorityIsRepaired(t *testing.T) {
	tb := newTable(t)
	ada, bo, cy := tb.join(1), tb.join(2), tb.join(3)
	ada.wrongAt = 23
	issued := 0
	tb.run(6*time.Second, func() { must(t, ada.count(issued)); issued++ })
	tb.run(time.Second)

	tb.wantCurrent()
	for _, m := range tb.members {
		wantDesync(t, m, 30, 1)
	}
	if wantSequence(t, bo.ordersFrom(1), issued); ada.loaded != 2 || bo.loaded != 1 || cy.loaded != 1 {
		t.Fatalf("snapshots read: %d, %d and %d", ada.loaded, bo.loaded, cy.loaded)
	}
}

func TestTwoWhoGoWrongEachSeeTheirOwnSnapshot(t *testing.T) {
	tb := newTable(t)
	for id := range wire.MemberID(5) {
		tb.join(id + 1)
	}
	bo, cy := tb.members[1], tb.members[2]
	bo.wrongAt, cy.wrongAt = 11, 12
	tb.run(5 * time.Second)

	tb.wantCurrent()
	wantDesync(t, bo, 20, 2, 3)
	if wantDesync(t, cy, 20, 2, 3); slices.Equal(bo.told[0].Bad, cy.told[0].Bad) {
		t.Fatal("both were given the same bad snapshot")
	}
}

func TestTheLongestStandingPlayerWinsATie(t *testing.T) {
	tb := newTable(t)
	ada := tb.join(9)
	ada.lag = 400 * time.Millisecond
	tb.run(time.Second)
	tb.join(2).wrongAt = 15
	tb.run(8 * time.Second)
	if wantDesync(t, ada, 20, 2); tb.members[1].wrong || ada.loaded != 1 {
		t.Fatal("the newcomer was not the one repaired")
	}
}

func TestAWrongHashDoesNotWinByComingFirstAfterARestart(t *testing.T) {
	tb := newTable(t)
	ada, bo, cy := tb.join(1), tb.join(2), tb.join(3)
	tb.run(time.Second)
	cy.wrongAt = 15
	for cy.Turn() < 20 {
		tb.run(frame)
	}
	tb.kill(false)
	ada.lag, bo.lag = 300*time.Millisecond, 300*time.Millisecond
	tb.revive()
	tb.run(6 * time.Second)
	wantDesync(t, ada, 20, 3)
}

func TestALateHashIsStillJudged(t *testing.T) {
	tb := newTable(t)
	ada, _, cy := tb.join(1), tb.join(2), tb.join(3)
	tb.run(time.Second)
	cy.wrongAt, cy.frozen = 15, true
	tb.run(12 * time.Second)
	cy.frozen = false
	tb.run(3 * time.Second)

	tb.wantCurrent()
	wantDesync(t, ada, 20, 3)
}

func TestHashesLateAndOutOfOrderRaiseNoAlarm(t *testing.T) {
	tb := newTable(t)
	ada, bo := tb.join(1), tb.join(2)
	var held [][]byte
	bo.tamper = func(msg []byte) []byte {
		if msg[0] != msgHash {
			return msg
		}
		if held = append(held, msg); len(held) == 7 {
			for _, i := range tb.random.Perm(len(held)) {
				tb.post(&bo.up, held[i], 0)
			}
			held = nil
		}
		return nil
	}
	tb.run(2 * time.Minute)

	if tb.wantCurrent(); len(ada.told)+len(bo.told) > 0 || ada.loaded+bo.loaded != 2 || tb.match().base.turn < 900 {
		t.Fatalf("desyncs: %v and %v; snapshots read: %d; the server's is of turn %d", ada.told, bo.told, ada.loaded+bo.loaded, tb.match().base.turn)
	}
}

func TestAnotherMemberIsAskedWhenOneDoesNotAnswer(t *testing.T) {
	for silent := range 3 {
		tb := newTable(t)
		tb.join(1)
		tb.join(2)
		cy := tb.join(3)
		cy.wrongAt = 5
		tb.members[silent].tamper = func(msg []byte) []byte {
			if msg[0] == msgSnapshot {
				return nil
			}
			return msg
		}
		tb.run(6 * time.Second)
		tb.wantCurrent()
		wantDesync(t, cy, 10, 3)
	}
}

func TestOneWhoKeepsGoingWrongCostsTheOthersLittle(t *testing.T) {
	tb := newTable(t)
	ada, bo := tb.join(1), tb.join(2)
	tb.run(30*time.Second, func() { bo.wrongAt = (bo.Turn()/10+1)*10 - 1 })
	if len(ada.told) != 3 || len(bo.told) < 20 || ada.loaded != 1 {
		t.Fatalf("the healthy member was told %d times, and the other %d", len(ada.told), len(bo.told))
	}
}
