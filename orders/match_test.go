package orders_test

import (
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/fixed"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/orders"
	"github.com/warren/warren/orders/internal/skirmish"
	"github.com/warren/warren/warrentest"
)

func TestEveryoneRunsTheSameTurnsUnderLoss(t *testing.T) {
	inBothShapes(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy, di := s.join(), s.join(), s.join(), s.join()
		turn, fraction := uint64(0), 0.0
		s.OnFrame(func() {
			if f := bo.Fraction(); f < 0 || f >= 1 || bo.Turn() == turn && f < fraction {
				t.Fatalf("in turn %d the fraction went from %v to %v", turn, fraction, f)
			}
			turn, fraction = bo.Turn(), bo.Fraction()
		})
		s.Run(2 * time.Second)
		before := ada.Turn()
		s.Run(30 * time.Second)
		if n := ada.Turn() - before; n < 285 || n > 315 {
			t.Fatalf("30 s brought %d turns", n)
		}
		s.finish(ada, bo, cy, di)
		wantNoDesync(t, ada, bo, cy, di)
	})
}

func TestOneOfSimultaneousStartsWins(t *testing.T) {
	s := newScene(t, warren.Mesh, rough)
	a, b := s.Join(skirmish.Game, s.options), s.Join(skirmish.Game, s.options)
	fields := []*skirmish.Field{{Luck: fixed.NewRand(1)}, {Luck: fixed.NewRand(2)}}
	_, err := skirmish.Rules.Start(a, fields[0])
	must(t, err)
	m, err := skirmish.Rules.Start(b, fields[1])
	must(t, err)
	s.Run(3 * time.Second)
	must(t, m.SetPaused(true))
	s.Settle()
	if hash(t, fields[0]) != hash(t, fields[1]) || len(fields[0].Units) != 2*skirmish.Squad {
		t.Fatalf("the members have %+v and %+v", fields[0], fields[1])
	}
}

func TestAPlayerJoinsTenMinutesIn(t *testing.T) {
	inBothShapes(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.join(), s.join()
		s.Run(10*time.Minute + 15*time.Second)
		room := s.Join(skirmish.Game, s.options)
		s.Run(5 * time.Second)
		from, cy := len(ada.turns), s.start(room)
		s.Run(5 * time.Second)

		for i, turn := range ada.turns[from:] {
			if gap := turn.at - ada.turns[from+i-1].at; gap > 150*ms || turn.catchingUp {
				t.Fatalf("a player waited %v for turn %d", gap, turn.Number)
			}
		}
		if first, last := cy.turns[0], cy.turns[len(cy.turns)-1]; len(cy.turns) > 300 || !first.catchingUp || last.catchingUp {
			t.Fatalf("the joiner ran %d turns, from %+v to %+v", len(cy.turns), first, last)
		}
		s.finish(ada, bo, cy)
		wantNoDesync(t, ada, bo, cy)
	})
}

func TestNobodyWaitsForAPlayerWhoseHashesComeLate(t *testing.T) {
	inBothShapes(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.join(), s.join()
		for i := range 12 {
			slow, other := s.players[i%2], s.players[1-i%2]
			before, d := other.Turn(), time.Duration(i+2)*700*ms
			end := s.Freeze
			if i%3 == 0 {
				end = func(r *warren.Room) func() { return s.Cut(r, nil) }
			}
			heal := end(slow.room)
			s.Run(d)
			if heal(); time.Duration(other.Turn()-before+8)*100*ms < d {
				t.Fatalf("%v without the other player brought %d turns", d, other.Turn()-before)
			}
			s.Run(6 * time.Second)
		}
		s.finish(ada, bo)
		wantNoDesync(t, ada, bo)
	})
}

func TestAPlayerWhoWasGoneForAMinuteJumpsAhead(t *testing.T) {
	inBothShapes(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.join(), s.join()
		s.Run(3 * time.Second)
		heal := s.Cut(bo.room, nil)
		s.Run(time.Minute)
		heal()
		s.Run(15 * time.Second)
		if s.finish(ada, bo); len(bo.turns) > len(ada.turns)-300 {
			t.Fatalf("it ran %d of %d turns", len(bo.turns), len(ada.turns))
		}
		wantNoDesync(t, ada, bo)
	})
}

func TestAMatchOutlivesItsServer(t *testing.T) {
	inBothShapes(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.join(), s.join()
		for i := range 8 {
			s.Run(time.Duration(9000+137*i) * ms)
			restart := s.StopServer()
			s.Run(time.Duration(i) * 600 * ms)
			restart()
		}
		s.Run(5 * time.Second)
		cy := s.join()
		s.Run(3 * time.Second)
		if s.finish(ada, bo, cy); len(ada.field.Units) != 3*skirmish.Squad {
			t.Fatalf("3 players were given %d units", len(ada.field.Units))
		}
		wantNoDesync(t, ada, bo, cy)
	})
}

func TestTheStoreHoldsNoMoreOfALongMatchThanOfAShortOne(t *testing.T) {
	s := newScene(t, warren.Hub, wired)
	ada := s.join()
	ada.playing = false
	text, most := make([]byte, 500), 0
	s.OnFrame(func() {
		most = max(most, int((*virtual.Network)(s.Network).Server().Store.Size()))
		if ada.Turn() < 6000 {
			must(t, skirmish.Shouts.Issue(ada.Match, skirmish.Shout{N: ada.shouted, Text: text}))
			ada.shouted++
		}
	})
	s.Run(601 * time.Second)
	if s.finish(ada); most == 0 || most > ada.shouted*len(text)/4 {
		t.Fatalf("the store held up to %d bytes, of %d in all orders", most, ada.shouted*len(text))
	}
}

func TestATicketKeepsThePlayerAndItsIDsApart(t *testing.T) {
	inBothShapes(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.join(), s.join()
		recruit := func(p *player) {
			for range 400 {
				id := p.NewID()
				must(t, skirmish.Recruits.Issue(p.Match, skirmish.Recruit{ID: id}))
				must(t, skirmish.Marches.Issue(p.Match, skirmish.March{Units: orders.Units{id}, X: 7, Y: 7}))
			}
		}
		ada.playing, bo.playing = false, false
		recruit(ada)
		recruit(bo)
		s.Settle()
		s.options.Ticket = bo.room.Ticket()
		s.Crash(bo.room)
		s.Run(5 * time.Second)
		again := s.join()
		again.playing = false
		recruit(again)
		s.finish(ada, again)

		marching := 0
		for _, u := range ada.field.Units {
			if u.Goal.X == fixed.Int(7) {
				marching++
			}
		}
		if marching != 1200 || len(ada.field.Units) != 1200+2*skirmish.Squad {
			t.Fatalf("%d of %d units are marching", marching, len(ada.field.Units))
		}
	})
}

func TestDeparturesAreInTheTurns(t *testing.T) {
	inBothShapes(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy, di := s.join(), s.join(), s.join(), s.join()
		s.Run(2 * time.Second)
		bo.playing, cy.playing, di.playing = false, false, false
		last := bo.NewID()
		must(t, skirmish.Recruits.Issue(bo.Match, skirmish.Recruit{ID: last}))
		must(t, bo.room.Leave())
		must(t, cy.room.Enter(5))
		s.Crash(di.room)
		s.Run(time.Minute)

		wantError(t, skirmish.Shouts.Issue(bo.Match, skirmish.Shout{}), warren.ErrClosed, "")
		wantError(t, cy.SetPaused(true), warren.ErrGone, "zone")
		if _, ran := ada.field.Find(last); !ran || len(ada.field.Players) != 2 {
			t.Fatalf("players: %v; the last order of one who left ran: %v", ada.field.Players, ran)
		}
		must(t, cy.room.Enter(0))
		s.Run(70 * time.Second)
		cy = s.start(cy.room)
		s.Run(time.Second)
		s.finish(ada, cy)
	})
}

func TestEachZoneHasItsOwnMatchUntilItEmpties(t *testing.T) {
	s := newScene(t, warren.Hub, rough)
	room := s.Join(skirmish.Game, s.options)
	var matches []*orders.Match
	room.OnEnter(func(warren.ZoneID) {
		m, err := skirmish.Rules.Start(room, new(skirmish.Field))
		must(t, err)
		matches = append(matches, m)
	})
	for _, zone := range []warren.ZoneID{1, 0, 1} {
		s.Run(5 * time.Second)
		must(t, room.Enter(zone))
	}
	s.Run(5 * time.Second)
	for i, m := range matches {
		if m.Turn() < 30 || m.Turn() > 60 || (m.Err() == nil) != (i == 3) {
			t.Fatalf("match %d is at turn %d, with error %v", i, m.Turn(), m.Err())
		}
	}
}

func TestPauseStopsEveryoneOnOneTurn(t *testing.T) {
	inBothShapes(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.join(), s.join()
		s.Run(3 * time.Second)
		must(t, ada.SetPaused(true))
		s.Run(2 * time.Second)
		at := ada.Turn()
		s.StopServer()()
		s.Run(5 * time.Second)
		cy := s.join()
		s.Run(5 * time.Second)
		for _, p := range s.players {
			if p.Turn() != at || !p.Paused() {
				t.Fatalf("member %d is at turn %d, and the match was paused at %d", p.room.Me(), p.Turn(), at)
			}
		}
		must(t, cy.SetPaused(false))
		s.Run(2 * time.Second)
		s.finish(ada, bo, cy)
	})
}

func TestAThousandOrdersOfOneFrameRunInOneTurn(t *testing.T) {
	inBothShapes(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.join(), s.join()
		ada.playing = false
		s.Run(2 * time.Second)
		for range 1000 {
			ada.shout()
		}
		s.OnFrame(func() {
			if n := bo.field.Player(ada.room.Me()).Shouts; n != 0 && n != 1000 {
				t.Fatalf("%d had run by turn %d", n, bo.Turn())
			}
		})
		s.finish(ada, bo)
	})
}

func TestABurstIsRefusedAtTheCallAndTheRestRuns(t *testing.T) {
	s := newScene(t, warren.Hub, wired)
	ada, bo := s.join(), s.join()
	ada.playing = false
	wantError(t, skirmish.Shouts.Issue(ada.Match, skirmish.Shout{N: -1}), warren.ErrRange, "shout.N")
	wantError(t, skirmish.Shouts.Issue(ada.Match, skirmish.Shout{Text: make([]byte, 4<<20+1)}), warren.ErrTooLarge, "4 MiB")
	var err error
	for ; err == nil; ada.shouted++ {
		err = skirmish.Shouts.Issue(ada.Match, skirmish.Shout{N: ada.shouted, Text: make([]byte, 100_000)})
	}
	ada.shouted--
	wantError(t, err, warren.ErrBacklog, "8 MiB")
	s.Run(time.Second)
	s.finish(ada, bo)
}

func TestAWrongSimulationIsCaughtAndRepaired(t *testing.T) {
	inBothShapes(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy := s.join(), s.join(), s.join()
		ada.wrongAt = 43
		bo.OnDesync(func(orders.Desync) { t.Error("a handler ran after it was removed") })()
		s.Run(10 * time.Second)
		s.finish(ada, bo, cy)

		for _, p := range s.players {
			if len(p.desyncs) != 1 {
				t.Fatalf("member %d was told of %d desyncs", p.room.Me(), len(p.desyncs))
			}
			d := p.desyncs[0]
			var good, bad skirmish.Field
			must(t, bitpack.Unmarshal(d.Good, &good))
			must(t, bitpack.Unmarshal(d.Bad, &bad))
			if d.Turn != 50 || !slices.Equal(d.Members, []warren.MemberID{ada.room.Me()}) || hash(t, &good) != s.hashes[50] || good.Luck == bad.Luck || !slices.Equal(good.Players, bad.Players) {
				t.Fatalf("member %d was told of turn %d and members %v, with %+v and %+v", p.room.Me(), d.Turn, d.Members, good, bad)
			}
		}
	})
}

func TestLongerTurnsAreASetting(t *testing.T) {
	game := warren.NewGame("clash")
	rules := orders.Define[*skirmish.Field](game, "clash", orders.Options{Turn: 300 * ms})
	net := warrentest.New(t, wired)
	m, err := rules.Start(net.Join(game, warren.JoinOptions{Room: "planets"}), new(skirmish.Field))
	must(t, err)
	if net.Run(30 * time.Second); m.Turn() < 98 || m.Turn() > 100 {
		t.Fatalf("30 s brought turn %d", m.Turn())
	}
}
