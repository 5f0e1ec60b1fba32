package orders_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/orders/internal/skirmish"
)

// rest stops the random orders, since none can be issued once a match is over.
func (s *scene) rest() {
	for _, p := range s.players {
		p.playing = false
	}
}

// wantEnded fails unless the players have all stopped after the last turn that anyone has run.
func (s *scene) wantEnded(players ...*player) {
	s.t.Helper()
	for _, p := range players {
		wantError(s.t, p.Err(), warren.ErrClosed, "has ended the match")
		if last := uint64(len(s.hashes)); p.Turn() != last || hash(s.t, p.field) != s.hashes[last] {
			s.t.Fatalf("member %d stopped at turn %d of %d", p.room.Me(), p.Turn(), last)
		}
	}
}

// next returns a scene for the next match in the same room, whose turns have hashes of their own.
func (s *scene) next() *scene {
	next := *s
	next.players, next.hashes = nil, map[uint64][32]byte{}
	return &next
}

func TestARematch(t *testing.T) {
	inBothShapes(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.join(), s.join()
		var file bytes.Buffer
		must(t, bo.Record(&file))
		s.Run(3 * time.Second)
		s.rest()
		ada.shout()
		must(t, ada.End())
		s.Settle()
		s.wantEnded(ada, bo)
		if got := bo.field.Player(ada.room.Me()).Shouts; got != ada.shouted {
			t.Fatalf("%d of the %d shouts before End ran", got, ada.shouted)
		}
		s.wantReplay(&file, none)
		wantError(t, skirmish.Shouts.Issue(bo.Match, skirmish.Shout{}), warren.ErrClosed, "member 1 has ended")

		again := s.next()
		first, second := again.start(bo.room), again.start(ada.room)
		wantError(t, ada.End(), warren.ErrClosed, "has ended") // the old match's End does not reach the new one
		s.Run(time.Second)
		again.finish(first, second)
		if first.Turn() > ada.Turn() || first.turns[0].Number != 1 {
			t.Fatalf("the rematch began at turn %d, and is at %d", first.turns[0].Number, first.Turn())
		}
	})
}

func TestTwoWhoEndAndStartAtOnceShareOneRematch(t *testing.T) {
	inBothShapes(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy := s.join(), s.join(), s.join()
		s.Run(2 * time.Second)
		s.rest()
		heal := s.Cut(bo.room, nil) // so bo's End comes when the next match is under way
		again := s.next()
		var players []*player
		for _, p := range []*player{ada, bo} {
			must(t, p.End())
			players = append(players, again.start(p.room))
			wantError(t, p.Err(), warren.ErrClosed, "has ended")
		}
		s.Run(1500 * ms)
		heal()
		s.Settle()
		s.wantEnded(cy)
		again.finish(append(players, again.start(cy.room))...)
	})
}

func TestAPausedMatchEndsWhereItStopped(t *testing.T) {
	s := newScene(t, warren.Hub, wired)
	ada, bo := s.join(), s.join()
	s.Run(time.Second)
	s.finish(ada, bo)
	late, stopped := s.join(), ada.Turn()
	late.playing = false
	s.Settle()
	bo.shout()
	must(t, bo.End())
	s.Settle()
	if s.wantEnded(ada, bo, late); ada.Turn() != stopped {
		t.Fatalf("it was paused at turn %d, and ended at %d", stopped, ada.Turn())
	}
}

func TestAnEndIsNotLostByLeavingOrMoving(t *testing.T) {
	for name, part := range map[string]func(*warren.Room) error{
		"leaving": (*warren.Room).Leave,
		"moving":  func(r *warren.Room) error { return r.Enter(5) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, warren.Hub, wired)
			ada, bo := s.join(), s.join()
			s.Run(time.Second)
			s.rest()
			s.Settle()
			must(t, ada.End())
			must(t, part(ada.room))
			s.Settle()
			s.wantEnded(bo)
		})
	}
}

// One player is out of reach from before the end until well into the rematch, and the server dies at some moment around the end.
func TestEveryoneReachesTheLastTurnThroughFaults(t *testing.T) {
	for i := range uint64(*seedCount) {
		o := rough
		o.Seed = *storySeed + i
		t.Run(fmt.Sprint("seed=", o.Seed), func(t *testing.T) {
			t.Parallel()
			s := newScene(t, []warren.Mode{warren.Mesh, warren.Hub}[o.Seed%2], o)
			ada, bo, cy := s.join(), s.join(), s.join()
			s.Run(2 * time.Second)
			s.rest()
			m := (*virtual.Network)(s.Network).Member(cy.room)
			comeBack := []func() func(){m.Isolate, m.Freeze}[s.dice.IntN(2)]()
			s.Run(s.upTo(4 * time.Second))
			must(t, ada.End())
			must(t, bo.End())
			s.Run(s.upTo(300 * ms))
			s.StopServer()()
			s.Run(8 * time.Second)
			s.wantEnded(ada, bo)

			again := s.next()
			first, second := again.start(ada.room), again.start(bo.room)
			s.Run(time.Second)
			s.StopServer()()
			comeBack()
			s.Run(8 * time.Second)
			s.wantEnded(cy)
			again.finish(first, second, again.start(cy.room))
			wantNoDesync(t, append(s.players, again.players...)...)
		})
	}
}
