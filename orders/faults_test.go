package orders_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/orders/internal/skirmish"
)

var seedCount = flag.Int("seeds", 12, "how many matches to play under random faults")

// The scene checks every turn's hash as it runs, and at the end that each order ran once and in order.
func TestAMatchHoldsUnderRandomFaults(t *testing.T) {
	for i := range uint64(*seedCount) {
		o := rough
		o.Seed = *storySeed + i
		t.Run(fmt.Sprint("seed=", o.Seed), func(t *testing.T) {
			t.Parallel()
			s := newScene(t, []warren.Mode{warren.Mesh, warren.Hub}[o.Seed%2], o)
			players := []*player{s.join(), s.join(), s.join()}
			for range 20 {
				first, second := s.trouble(players), s.trouble(players)
				s.Run(s.upTo(8 * time.Second))
				first()
				s.Run(s.upTo(time.Second))
				second()
				s.Run(s.upTo(4 * time.Second))
				if i := s.dice.IntN(4 * len(players)); i < len(players) {
					players[i] = s.replace(players[i])
				}
			}
			s.Run(10 * time.Second)
			must(t, players[0].SetPaused(false))
			s.Run(5 * time.Second)
			s.finish(players...)
			wantNoDesync(t, s.players...)
		})
	}
}

func (s *scene) upTo(d time.Duration) time.Duration { return time.Duration(s.dice.Int64N(int64(d))) }

// trouble begins a fault.
func (s *scene) trouble(players []*player) (end func()) {
	lab, p := (*virtual.Network)(s.Network), players[s.dice.IntN(len(players))]
	m := lab.Member(p.room)
	switch s.dice.IntN(8) {
	case 0:
		return lab.Server().Stop()
	case 1:
		return lab.Server().Suspend()
	case 2:
		return m.Isolate()
	case 3:
		return m.Freeze()
	case 4:
		m.Loading = true
		return func() { m.Loading = false }
	case 5:
		return m.BreakStream
	case 6:
		return m.ChangeAddress
	default:
		must(s.t, p.SetPaused(s.dice.IntN(3) == 0))
		return func() {}
	}
}

// replace crashes a player's process, and seats a new one by ticket. That one's
// shouts go on from the last that ran, since the rest are lost.
func (s *scene) replace(p *player) *player {
	options := s.options
	options.Ticket = p.room.Ticket()
	s.Crash(p.room)
	s.players = slices.DeleteFunc(s.players, func(other *player) bool { return other == p })
	heir := s.start(s.Join(skirmish.Game, options))
	heir.playing = false
	must(s.t, heir.SetPaused(false))
	s.Run(10 * time.Second)
	must(s.t, heir.SetPaused(false))
	s.Run(5 * time.Second)
	heir.shouted, heir.playing = heir.field.Player(heir.room.Me()).Shouts, true
	return heir
}
