package stories_test

import (
	"bytes"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/entity/guard"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/lab/virtual"
)

// A knight or an ogre goes 10 units a second, and a twentieth more is tolerated.
const topSpeed = 10.5

// watchWalk runs until a viewer has an entity at x, and returns how long that
// took. It fails if the entity ever goes back, or gets more than lead ahead of its speed.
func (s *scene) watchWalk(where func() float64, x, lead float64) time.Duration {
	s.t.Helper()
	from, start := where(), s.lab.Now()
	last := from
	s.within(30*time.Second, "it has arrived", func() bool {
		now, since := where(), s.lab.Now()-start
		if now < last || now > from+lead+topSpeed*since.Seconds() {
			s.t.Fatalf("%v after it was at %v, it goes from %v to %v", since, from, last, now)
		}
		last = now
		return now == x
	})
	return s.lab.Now() - start
}

func knightX(e *warren.Entity[TourneyKnight]) func() float64 {
	return func() float64 { return e.Value().Pos.X }
}

func TestALeapIsShownAsAWalk(t *testing.T) {
	for name, c := range map[string]virtual.Conditions{"wired": wired, "rough": rough} {
		t.Run(name, func(t *testing.T) {
			inEveryTourney(t, c, func(t *testing.T, s *scene) {
				var log bytes.Buffer
				o := s.options("bo")
				o.Logger = slog.New(slog.NewTextHandler(&log, nil))
				ada, bo := s.join("ada"), s.Join(tourney, o)
				knight := spawn(t, tourneyKnights, bo, TourneyKnight{Pos: at(100, 100)})
				s.Run(3 * time.Second)
				reports, shown := guardReports(ada), seen(t, tourneyKnights, ada, knight)

				for _, x := range []float64{200, 300} {
					must(t, knight.Set(TourneyKnight{Pos: at(x, 100)}))
					wantAbout(t, "ticks to walk 100 units", int(s.watchWalk(knightX(shown), x, 3)/tick), 95, 6)
					s.Settle()
					want(t, "where ada draws it", shown.Smooth().Pos, at(x, 100))
					must(t, knight.Set(TourneyKnight{Pos: at(x, 101)})) // so that it has not rested for long
					s.Settle()
				}
				report := warren.Violation{Member: bo.Me(), Entity: knight.ID(), Reason: guard.TooFast}
				wantList(t, "the reports", *reports, report, report)
				want(t, "ada has counted them", ada.Stats().Dropped["speed"] >= 2, true)
				want(t, "bo has counted them", bo.Stats().Dropped["speed"] >= 2, true)
				if text := log.String(); strings.Count(text, "\n") != 1 || !strings.Contains(text, "use Teleport") || !strings.Contains(text, "kind=knight") {
					t.Errorf("bo's log is %q, want one line on Teleport and knights", text)
				}
			})
		})
	}
}

// leap has bo's knight leap from 100 to 200, and returns it as ada has it.
func (s *scene) leap(ada, bo *warren.Room) (knight, shown *warren.Entity[TourneyKnight]) {
	knight = spawn(s.t, tourneyKnights, bo, TourneyKnight{Pos: at(100, 100)})
	s.Settle()
	must(s.t, knight.Set(TourneyKnight{Pos: at(200, 100)}))
	return knight, seen(s.t, tourneyKnights, ada, knight)
}

func TestALeapIsDrawnEvenly(t *testing.T) {
	inEveryTourney(t, wired, func(t *testing.T, s *scene) {
		_, shown := s.leap(s.pair())
		s.Run(time.Second)
		last := shown.Smooth().Pos.X
		s.during(8*time.Second, func(time.Duration) {
			x := shown.Smooth().Pos.X
			wantAbout(t, "the speed drawn, in percent", int(100*(x-last)/frame.Seconds()/topSpeed), 100, 10)
			last = x
		})
	})
}

func TestAJoinerSeesTheRestOfTheWalk(t *testing.T) {
	inEveryTourney(t, rough, func(t *testing.T, s *scene) {
		knight, _ := s.leap(s.pair())
		s.Run(4 * time.Second)
		cy := s.join("cy")
		reports, shown := guardReports(cy), seen(t, tourneyKnights, cy, knight)
		s.watchWalk(knightX(shown), 200, 12) // its first copy may be a second old
		wantList(t, "the reports, of what was before its time", *reports)
	})
}

func TestALeapOutOfViewLeavesNoGhost(t *testing.T) {
	for name, every := range map[string]int{"by default": 0, "never": warren.Never} {
		t.Run(name, func(t *testing.T) {
			inEveryTourney(t, rough, func(t *testing.T, s *scene) {
				s.settings.FarEvery = every
				ada, bo := s.pair()
				ada.SetView(warren.Rect{Min: at(80, 80), Max: at(120, 120)})
				_, shown := s.leap(ada, bo)
				s.Run(15 * time.Second)
				if x := shown.Smooth().Pos.X; x <= 120 || every != warren.Never && x != 200 {
					t.Fatalf("ada draws it at %v", x)
				}
				ada.SetView(viewAround(at(200, 100)))
				s.Settle()
				want(t, "where ada draws it once she looks", shown.Smooth().Pos, at(200, 100))
			})
		})
	}
}

func TestAWalkGoesOnThroughAHandover(t *testing.T) {
	for name, pass := range map[string]func(s *scene, owner, heir *warren.Room){
		"held": func(s *scene, _, heir *warren.Room) {
			must(s.t, s.tourneyOgre(heir).Hold(func(err error) { must(s.t, err) }))
		},
		"left":    func(s *scene, owner, _ *warren.Room) { must(s.t, owner.Leave()) },
		"crashed": func(s *scene, owner, _ *warren.Room) { s.Crash(owner) },
	} {
		t.Run(name, func(t *testing.T) {
			inEveryTourney(t, rough, func(t *testing.T, s *scene) {
				ada, bo, cy := s.trio()
				ogre := spawn(t, tourneyOgres, ada, TourneyOgre{Pos: at(100, 100)})
				s.Settle()
				reports, shown := guardReports(cy), s.tourneyOgre(cy)
				must(t, ogre.Set(TourneyOgre{Pos: at(200, 100)}))
				s.Run(3 * time.Second)

				pass(s, ada, bo)
				s.Run(frame) // nobody plays while Leave waits
				s.watchWalk(func() float64 { return shown.Value().Pos.X }, 200, 6)
				want(t, "its owner", shown.Owner(), bo.Me())
				want(t, "where its heir has it", s.tourneyOgre(bo).Value().Pos, at(200, 100))
				wantList(t, "the reports", *reports, warren.Violation{Member: ada.Me(), Entity: ogre.ID(), Reason: guard.TooFast})
			})
		})
	}
}

func TestAnOwnerWhoWalksOnAfterALeapIsCaughtUpWith(t *testing.T) {
	inEveryTourney(t, virtual.Conditions{Lag: 200 * ms, Jitter: 100 * ms, Loss: 0.1}, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		knight, shown := s.leap(ada, bo)
		reports := guardReports(ada)
		s.during(20*time.Second, func(time.Duration) {
			change(t, knight, func(k *TourneyKnight) { k.Pos.X += 4 * frame.Seconds() })
		})
		wantAbout(t, "how far ada has it behind", int(knight.Value().Pos.X-shown.Value().Pos.X), 2, 2)
		want(t, "reports", len(*reports), 1)
	})
}

func TestATeleportEndsAWalk(t *testing.T) {
	inEveryTourney(t, wired, func(t *testing.T, s *scene) {
		knight, shown := s.leap(s.pair())
		s.Run(2 * time.Second)
		must(t, knight.Teleport(TourneyKnight{Pos: at(700, 700)}))
		s.Run(5 * tick)
		want(t, "where ada draws it", shown.Smooth().Pos, at(700, 700))
	})
}

// An owner whose clock is wrong sends such a sample, and so does any owner as a viewer whose machine has slept sees it.
func TestASampleFromTheFutureIsReachedByAWalk(t *testing.T) {
	inEveryTourney(t, wired, func(t *testing.T, s *scene) {
		ada, _ := s.pair()
		l, reports := s.newLiar(ada), guardReports(ada)
		l.spawnA("knight", func(*world.Identity, *schema.Value) {})
		knight := l.zone.Slots()[0]
		restAt := func(x float64, when time.Duration) {
			motion := knight.Kind.New().Motion
			knight.Kind.Round([]float64{x, 0}, motion.Codes)
			l.zone.Move(knight, world.Mark{Tick: wire.Tick(when / tick), Rest: true}, motion)
		}
		restAt(0, s.lab.Now())
		s.Run(time.Second)
		restAt(50, time.Hour)
		s.watchWalk(knightX(slices.Collect(tourneyKnights.All(ada))[0]), 50, 3)
		wantList(t, "the reports", *reports)
	})
}
