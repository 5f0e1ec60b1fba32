package turn

import (
	"testing"
	"time"
)

// unevenTurns counts the turns of m's that came more than two frames off their beat.
func unevenTurns(ran []ranTurn) (n int) {
	for i := 1; i < len(ran); i++ {
		if gap := ran[i].at - ran[i-1].at; (gap - 100*time.Millisecond).Abs() > 2*frame+time.Millisecond {
			n++
		}
	}
	return n
}

func TestTheBufferFollowsTheJitter(t *testing.T) {
	tb := newTable(t)
	ada := tb.join(1)
	turn, fraction := uint64(0), 0.0
	forwards := func() {
		if f := ada.Fraction(); f < 0 || f >= 1 || ada.Turn() == turn && f < fraction {
			t.Fatalf("in turn %d the fraction went from %v to %v", turn, fraction, f)
		}
		turn, fraction = ada.Turn(), ada.Fraction()
	}
	tb.jitter = 250 * time.Millisecond
	tb.run(time.Minute, forwards)
	if n := unevenTurns(ada.ran[50:]); n > 10 {
		t.Errorf("%d of %d turns were uneven", n, len(ada.ran)-50)
	}

	tb.jitter = 0
	from := len(ada.ran)
	tb.run(15*time.Second, forwards)
	last := ada.ran[len(ada.ran)-1]
	if delay := last.at - time.Duration(last.number)*100*time.Millisecond; unevenTurns(ada.ran[from:]) > 0 || delay > ada.lag+3*frame || ada.waiting.Len() > 0 {
		t.Errorf("on a calm network a turn runs %v after its number's time, and %d were uneven", delay, unevenTurns(ada.ran[from:]))
	}
}

func TestAJoinerCatchesUpAtABoundedPace(t *testing.T) {
	tb := newTable(t)
	tb.join(1)
	tb.run(59 * time.Second)
	bo := tb.join(2)
	ran := 0
	tb.run(time.Second, func() {
		if len(bo.ran)-ran > burstTurns {
			t.Fatalf("%d turns ran in one frame", len(bo.ran)-ran)
		}
		ran = len(bo.ran)
	})
	tb.wantCurrent()
	if first, last := bo.ran[0], bo.ran[ran-1]; first.number != 401 || !first.catchingUp || last.catchingUp || bo.catchingUp {
		t.Fatalf("the first turn is %+v and the last %+v", first, last)
	}
}

func TestAMemberFarBehindJumps(t *testing.T) {
	for _, noticed := range []bool{true, false} {
		tb := newTable(t)
		tb.join(1)
		bo := tb.join(2)
		tb.run(time.Second)
		must(t, bo.count(0))
		tb.run(frame)
		if bo.frozen = true; noticed {
			bo.freeze(true)
		}
		sent := bo.bytesDown
		if tb.run(5 * time.Minute); noticed && bo.bytesDown > sent {
			t.Fatalf("%d bytes piled up for a member that is not running", bo.bytesDown-sent)
		}
		bo.freeze(false)
		tb.run(time.Second)
		if tb.wantCurrent(); bo.loaded != 2 || len(bo.ran) > 300 {
			t.Fatalf("it read %d snapshots and ran %d turns", bo.loaded, len(bo.ran))
		}
	}
}
