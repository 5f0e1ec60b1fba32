package turn

import (
	"errors"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

func TestAnEndedMatchIsStoredUntilItsLastPlayerHasItsTurns(t *testing.T) {
	for _, compact := range []bool{false, true} {
		tb := newTable(t)
		tb.truth = nil
		ada, bo := tb.join(1), tb.join(2)
		tb.run(time.Second)
		bo.freeze(true)
		tb.run(time.Second)
		must(t, ada.Finish())
		tb.run(time.Second)
		last, digest := ada.Turn(), ada.digest
		ada.follow("peace")
		tb.run(time.Second)

		tb.kill(compact)
		tb.revive()
		bo.freeze(false)
		tb.run(3 * time.Second)
		if !errors.Is(bo.Err(), wire.ErrClosed) || bo.Turn() != last || bo.digest != digest || ada.Err() != nil {
			t.Fatalf("bo stopped at turn %d of %d with %v, and ada's next match has %v", bo.Turn(), last, bo.Err(), ada.Err())
		}
		tb.kill(compact)
		if tb.revive(); len(tb.server.matches) != 1 {
			t.Fatalf("%d matches are kept, want only the one that is being played", len(tb.server.matches))
		}
	}
}

func TestAnEndThatARestartLosesComesWithTheNextStart(t *testing.T) {
	tb := newTable(t)
	tb.truth = nil
	ada := tb.join(1)
	tb.run(time.Second)
	must(t, ada.SetPaused(true))
	tb.run(time.Second)
	bo := tb.join(2)
	tb.run(time.Second)
	tb.kill(false)
	must(t, bo.Finish())
	bo.follow("war")
	bo.up = nil
	tb.revive()
	if tb.run(5 * time.Second); !errors.Is(ada.Err(), wire.ErrClosed) || bo.Err() != nil || bo.Paused() {
		t.Fatalf("ada has %v, and bo %v at turn %d", ada.Err(), bo.Err(), bo.Turn())
	}
}

func TestOneWhoWasInNoTurnDoesNotStrayIntoTheNextMatch(t *testing.T) {
	tb := newTable(t)
	tb.truth = nil
	ada := tb.join(1)
	tb.run(time.Second)
	must(t, ada.SetPaused(true))
	tb.run(time.Second)
	bo := tb.join(2) // in a pause, so nothing is stored of it
	tb.run(time.Second)
	tb.kill(false)
	bo.full = true
	tb.revive()
	must(t, ada.Finish())
	ada.follow("war")
	tb.run(5 * time.Second)
	bo.full = false
	if tb.run(time.Second); !errors.Is(bo.Err(), wire.ErrClosed) || ada.Err() != nil || ada.Paused() {
		t.Fatalf("bo has %v at turn %d, and ada %v", bo.Err(), bo.Turn(), ada.Err())
	}
}
