package stories_test

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/warren/warren"
)

// marshDraw makes one member's view the nearest to the west of the marsh.
func marshDraw(near *warren.Room, far ...*warren.Room) {
	near.SetView(viewAround(marshWest))
	for _, r := range far {
		r.SetView(viewAround(marshEast))
	}
}

// marshRun is the game's AI: in every frame until stop, whoever owns a mob thinks for it.
func (s *scene) marshRun(k *warren.Kind[marshMob], think func(*marshMob), rooms ...*warren.Room) (stop func()) {
	running := true
	s.OnFrame(func() {
		writers := map[warren.EntityID]warren.MemberID{}
		for _, r := range rooms {
			if !running || s.lab.Member(r).Err() != nil {
				continue
			}
			for e := range k.Owned(r) {
				want(s.t, "a mob's other writer in this frame", writers[e.ID()], 0)
				writers[e.ID()] = r.Me()
				change(s.t, e, think)
			}
		}
	})
	return func() { running = false }
}

// marshHold asks for an entity, and collects the answers.
func marshHold(t *testing.T, e *warren.Entity[marshMob]) *[]error {
	t.Helper()
	answers := new([]error)
	must(t, e.Hold(func(err error) {
		if *answers = append(*answers, err); err == nil {
			want(t, "Mine when a hold is granted", e.Mine(), true)
		}
	}))
	return answers
}

func marshAnswer(t *testing.T, answers *[]error) error {
	t.Helper()
	want(t, "answers to a hold", len(*answers), 1)
	return (*answers)[0]
}

func TestToadGoesToTheNearestAndWispToTheMaster(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		marshDraw(bo, ada, cy)
		toad := spawn(t, marshToads, cy, marshMob{Pos: marshWest, HP: 1, Plan: 11})
		wisp := spawn(t, marshWisps, cy, marshMob{Pos: marshWest, HP: 2, Plan: 22})
		hero := spawn(t, marshHeroes, cy, marshMob{Pos: marshWest})
		want(t, "the spawner may write at once", toad.Mine() && wisp.Mine(), true)
		var told []warren.MemberID
		marshToads.OnOwner(cy, func(e *warren.Entity[marshMob]) { told = append(told, e.Owner()) })
		s.Run(3 * time.Second)

		marshOwnedBy(t, marshToads, toad, bo, ada, cy)
		marshOwnedBy(t, marshWisps, wisp, ada, bo, cy)
		marshOwnedBy(t, marshHeroes, hero, cy, ada, bo)
		wantList(t, "the owners that cy was told of", told, bo.Me())
		want(t, "the toad, to its heir", seen(t, marshToads, bo, toad).Value(), marshMob{Pos: marshWest, HP: 1, Plan: 11})
		want(t, "the wisp, to its heir", seen(t, marshWisps, ada, wisp).Value(), marshMob{Pos: marshWest, HP: 2, Plan: 22})
		want(t, "the toad, to a bystander", seen(t, marshToads, ada, toad).Value(), marshMob{Pos: marshWest, HP: 1})
		wantError(t, toad.Set(marshMob{}), warren.ErrNotOwner)
		wantError(t, toad.Despawn(), warren.ErrNotOwner)
	})
}

func TestPlayersSideBySideDoNotTradeMonsters(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		marshDraw(ada, bo)
		toad := spawn(t, marshToads, ada, marshMob{Pos: marshWest})
		s.Settle()
		trades := 0
		marshToads.OnOwner(bo, func(*warren.Entity[marshMob]) { trades++ })
		s.during(15*time.Second, func(since time.Duration) {
			sway := 1.5 * math.Sin(since.Seconds())
			ada.SetView(viewAround(at(110+sway, 100)))
			bo.SetView(viewAround(at(110-sway, 100)))
		})
		want(t, "handovers", trades, 0)

		ada.SetView(viewAround(at(125, 100)))
		s.Run(3 * time.Second)
		want(t, "handovers once ada has walked off", trades, 1)
		marshOwnedBy(t, marshToads, toad, bo, ada)
	})
}

func TestMemberWithoutAViewIsTheLastChoice(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		toad := spawn(t, marshToads, bo, marshMob{Pos: marshWest})
		s.Run(2 * time.Second)
		marshOwnedBy(t, marshToads, toad, bo, ada, cy)
		cy.SetView(viewAround(at(1000, 1000)))
		s.Run(3 * time.Second)
		marshOwnedBy(t, marshToads, toad, cy, ada, bo)
		s.marshEnter(cy, 2)
		marshOwnedBy(t, marshToads, toad, ada, bo)
	})
}

func TestHandoversLoseNoWrite(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		rooms := []*warren.Room{ada, bo, cy}
		toad := spawn(t, marshToads, ada, marshMob{Pos: marshWest})
		writes, handovers := 0, 0
		marshToads.OnOwner(ada, func(*warren.Entity[marshMob]) { handovers++ })
		for _, r := range rooms {
			marshToads.OnChange(r, func(e *warren.Entity[marshMob], old marshMob) {
				if e.Value().HP < old.HP {
					t.Fatalf("member %d saw HP go back from %d to %d", r.Me(), old.HP, e.Value().HP)
				}
			})
		}
		stop := s.marshRun(marshToads, func(m *marshMob) {
			want(t, "HP and plan before a write", [2]int{m.HP, m.Plan}, [2]int{writes, -writes})
			writes++
			m.HP, m.Plan = writes, -writes
		}, rooms...)
		for i := 1; i <= 12; i++ {
			marshDraw(rooms[i%3], rooms[(i+1)%3], rooms[(i+2)%3])
			s.Run(1700 * ms)
		}
		stop()
		s.Settle()
		if handovers < 10 {
			t.Errorf("%d handovers, want about 12", handovers)
		}
		for _, r := range rooms {
			want(t, "HP in the end", seen(t, marshToads, r, toad).Value().HP, writes)
		}
	})
}

func TestOwnerWhoGoesPassesOnItsLastWritesAndPlans(t *testing.T) {
	ways := map[string]func(*warren.Room) error{
		"Enter": func(r *warren.Room) error { return r.Enter(2) }, "Leave": (*warren.Room).Leave, "StartEncounter": (*warren.Room).StartEncounter,
	}
	for name, depart := range ways {
		t.Run(name, func(t *testing.T) {
			inMarsh(t, func(t *testing.T, s *scene) {
				ada, bo, cy := s.marshTrio(1, 1, 1)
				marshDraw(ada, cy)
				toad, wisp := spawn(t, marshToads, ada, marshMob{Pos: marshWest}), spawn(t, marshWisps, ada, marshMob{})
				s.Settle()
				last := marshMob{Pos: at(101, 101), HP: 9, Plan: 42}
				must(t, toad.Set(last))
				must(t, wisp.Set(last))
				newborn := spawn(t, marshToads, ada, last)
				must(t, depart(ada))
				s.Settle()

				marshOwnedBy(t, marshToads, toad, cy, bo)
				marshOwnedBy(t, marshWisps, wisp, bo, cy)
				want(t, "the toad", seen(t, marshToads, cy, toad).Value(), last)
				want(t, "the wisp", seen(t, marshWisps, bo, wisp).Value(), last)
				want(t, "the toad spawned in the last frame", seen(t, marshToads, cy, newborn).Value(), last)
				want(t, "ada may still write", toad.Mine() || wisp.Mine(), false)
			})
		})
	}
}

func TestMonstersOfALostOwnerMoveOnAndItsStaleWritesAreIgnored(t *testing.T) {
	forMarshLosses(t, func(t *testing.T, s *scene, lose func(*warren.Room) func()) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		marshDraw(ada, cy)
		before := marshMob{Pos: marshWest, HP: 40, Plan: 42}
		toad, wisp, hero := spawn(t, marshToads, ada, before), spawn(t, marshWisps, ada, before), spawn(t, marshHeroes, ada, before)
		s.Settle()
		toadHeir, wispHeir := seen(t, marshToads, cy, toad), seen(t, marshWisps, bo, wisp)

		mend := lose(ada)
		s.within(3*time.Second, "both have a new owner", func() bool { return toadHeir.Mine() && wispHeir.Mine() })
		for _, heir := range []*warren.Entity[marshMob]{toadHeir, wispHeir} {
			want(t, "a mob, to its heir", heir.Value(), marshMob{Pos: marshWest, HP: 40})
			must(t, heir.Set(marshMob{Pos: marshEast, HP: 30}))
		}
		s.Run(time.Second)
		s.OnFrame(func() {
			for _, r := range []*warren.Room{bo, cy} {
				want(t, "the toad", seen(t, marshToads, r, toad).Value().HP, 30)
				want(t, "the wisp", seen(t, marshWisps, r, wisp).Value().HP, 30)
			}
		})

		mend()
		// Ada has not heard yet. A refusal is as good as a write that is ignored.
		for _, err := range []error{toad.Set(marshMob{HP: 999}), wisp.Despawn()} {
			if err != nil {
				wantError(t, err, warren.ErrNotOwner)
			}
		}
		s.Settle()
		marshOwnedBy(t, marshToads, toad, cy, ada, bo)
		marshOwnedBy(t, marshWisps, wisp, bo, ada, cy)
		marshOwnedBy(t, marshHeroes, hero, ada, bo, cy)
		want(t, "the toad, to ada", seen(t, marshToads, ada, toad).Value(), toadHeir.Value())
		want(t, "the wisp, to ada", seen(t, marshWisps, ada, wisp).Value(), wispHeir.Value())
	})
}

func TestMonstersOutliveOneCrashAfterAnother(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		marshPopulate(t, marshToads, 2, ada, bo, cy)
		change(t, marshPlaced(t, marshToads, ada, 0), func(m *marshMob) { m.HP = 5 })
		spawn(t, marshToads, ada, marshMob{})
		spawn(t, marshWisps, ada, marshMob{})
		s.Settle()
		for _, turn := range [][2]*warren.Room{{ada, bo}, {bo, cy}} {
			s.Crash(turn[0])
			s.within(3*time.Second, "the next member owns all four", func() bool {
				return count(marshToads.Owned(turn[1]))+count(marshWisps.Owned(turn[1])) == 4
			})
			s.Settle()
		}
		want(t, "the hurt toad", marshPlaced(t, marshToads, cy, 0).Value().HP, 5)
	})
}

func TestHandoverShowsNoJump(t *testing.T) {
	const stride = 5.0 / 60 // a frame's
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		// Each has the whole walk in view, which passes from ada's side to bo's.
		for r, centre := range map[*warren.Room]warren.Vec2{ada: at(100, 100), bo: at(130, 100), cy: at(115, 160)} {
			r.SetView(warren.Rect{Min: at(centre.X-64, centre.Y-64), Max: at(centre.X+64, centre.Y+64)})
		}
		toad := spawn(t, marshToads, ada, marshMob{Pos: marshWest})
		s.Settle()
		s.marshRun(marshToads, func(m *marshMob) { m.Pos.X += stride }, ada, bo, cy)
		s.Run(2 * time.Second)

		names := []string{"the old owner", "the heir", "a bystander"}
		twins := []*warren.Entity[marshMob]{toad, seen(t, marshToads, bo, toad), seen(t, marshToads, cy, toad)}
		var last, forward, back [3]float64
		for i, e := range twins {
			last[i] = e.Smooth().Pos.X
		}
		s.during(7*time.Second, func(time.Duration) {
			for i, e := range twins {
				x := e.Smooth().Pos.X
				last[i], forward[i], back[i] = x, max(forward[i], x-last[i]), max(back[i], last[i]-x)
			}
		})
		marshOwnedBy(t, marshToads, toad, bo, ada, cy)
		for i, who := range names {
			if forward[i] > 4*stride || back[i] > stride {
				t.Errorf("in one frame %s saw it go %.1f strides forward, and %.1f back", who, forward[i]/stride, back[i]/stride)
			}
			if behind := twins[1].Value().Pos.X - last[i]; behind > 3 {
				t.Errorf("%s draws it %.1f units behind", who, behind)
			}
		}
	})
}

func TestOwnerLeavesJustAsAnotherJoins(t *testing.T) {
	for _, head := range []time.Duration{0, 20 * ms, 50 * ms, 100 * ms, 150 * ms, 250 * ms} {
		t.Run(head.String(), func(t *testing.T) {
			inMarsh(t, func(t *testing.T, s *scene) {
				ada, bo, cy := s.marshTrio(1, 1, 2)
				for hp := range 10 {
					spawn(t, marshToads, ada, marshMob{HP: hp})
					spawn(t, marshWisps, ada, marshMob{HP: hp})
					spawn(t, marshHeroes, ada, marshMob{})
				}
				s.Settle()
				must(t, cy.Enter(1))
				s.Run(head)
				di := s.marshJoin("di", 1)
				must(t, ada.Leave())
				ed := s.marshJoin("ed", 1)
				s.Settle()
				marshAllOwnedBy(t, 10, bo, cy, di, ed)

				// And the other way round: the owner is on its way out when the others come.
				s.marshEnter(cy, 2)
				must(t, bo.Enter(2))
				s.Run(head)
				must(t, cy.Enter(1))
				flo := s.marshJoin("flo", 1)
				s.Settle()
				marshAllOwnedBy(t, 10, di, cy, ed, flo)
			})
		})
	}
}

// marshAllOwnedBy checks that a zone has n toads and n wisps, the same for everyone, and no hero.
func marshAllOwnedBy(t *testing.T, n int, owner *warren.Room, others ...*warren.Room) {
	t.Helper()
	for _, k := range []*warren.Kind[marshMob]{marshToads, marshWisps} {
		want(t, "the owner's mobs", count(k.All(owner)), n)
		for _, r := range others {
			want(t, fmt.Sprintf("mobs and heroes with member %d", r.Me()), [2]int{count(k.All(r)), count(marshHeroes.All(r))}, [2]int{n, 0})
			for e := range k.All(owner) {
				marshOwnedBy(t, k, e, owner, r)
				want(t, "a mob", seen(t, k, r, e).Value(), e.Value())
			}
		}
	}
}

func TestHoldKeepsAMobUntilRelease(t *testing.T) {
	for name, k := range map[string]*warren.Kind[marshMob]{"Nearest": marshToads, "ZoneMaster": marshWisps} {
		t.Run(name, func(t *testing.T) {
			inMarsh(t, func(t *testing.T, s *scene) {
				ada, bo, cy := s.marshTrio(1, 1, 1)
				marshDraw(ada, bo, cy)
				marshPopulate(t, k, 1, ada, bo, cy)
				spawned := spawn(t, k, ada, marshMob{Pos: marshWest, Plan: 42})
				s.Settle()
				for _, mob := range []*warren.Entity[marshMob]{spawned, marshPlaced(t, k, ada, 0)} {
					before, carried := mob.Value(), seen(t, k, bo, mob)
					granted := marshHold(t, carried)
					s.Run(4 * time.Second)
					must(t, marshAnswer(t, granted))
					marshOwnedBy(t, k, mob, bo, ada, cy)
					want(t, "the mob, to its holder", carried.Value(), before)

					mob.Release() // not ada's to end
					again, refused := marshHold(t, carried), marshHold(t, seen(t, k, cy, mob))
					s.Run(2 * time.Second)
					must(t, marshAnswer(t, again))
					wantError(t, marshAnswer(t, refused), warren.ErrHeld)
					marshOwnedBy(t, k, mob, bo, ada, cy)

					change(t, carried, func(m *marshMob) { m.HP = 3 })
					carried.Release()
					s.Run(3 * time.Second)
					marshOwnedBy(t, k, mob, ada, bo, cy)
					want(t, "HP once it is put down", mob.Value().HP, 3)
				}
			})
		})
	}
}

func TestOwnerHoldsWhatItHas(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		marshDraw(ada, bo)
		s.Settle()
		toad, wisp := spawn(t, marshToads, bo, marshMob{Pos: marshWest}), spawn(t, marshWisps, bo, marshMob{})
		granted := marshHold(t, toad)
		must(t, wisp.Hold(nil))
		s.Run(4 * time.Second)
		must(t, marshAnswer(t, granted))
		marshOwnedBy(t, marshToads, toad, bo, ada)
		marshOwnedBy(t, marshWisps, wisp, bo, ada)
	})
}

func TestTwoAskToHoldInTheSameTick(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		marshPopulate(t, marshToads, 2, ada, bo, cy)
		mobs := []*warren.Entity[marshMob]{
			spawn(t, marshToads, ada, marshMob{}), marshPlaced(t, marshToads, ada, 0),
			spawn(t, marshToads, ada, marshMob{}), marshPlaced(t, marshToads, ada, 1),
		}
		s.Settle()
		for i, mob := range mobs {
			winner, loser := bo, cy
			if i >= 2 {
				loser = ada // the owner is one of the two
			}
			won, lost := marshHold(t, seen(t, marshToads, winner, mob)), marshHold(t, seen(t, marshToads, loser, mob))
			s.Run(4 * time.Second)
			if marshAnswer(t, won) != nil {
				winner, won, lost = loser, lost, won
			}
			must(t, marshAnswer(t, won))
			wantError(t, marshAnswer(t, lost), warren.ErrHeld)
			marshOwnedBy(t, marshToads, mob, winner, ada, bo, cy)
		}
	})
}

func TestHoldsThatCannotBeGranted(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		hero, toad, wisp := spawn(t, marshHeroes, ada, marshMob{}), spawn(t, marshToads, ada, marshMob{}), spawn(t, marshWisps, ada, marshMob{})
		s.Settle()
		doomed := seen(t, marshToads, bo, toad)
		taken, late := marshHold(t, seen(t, marshHeroes, bo, hero)), marshHold(t, doomed)
		must(t, toad.Despawn())
		s.Run(5 * time.Second)
		wantError(t, marshAnswer(t, taken), warren.ErrHeld)
		wantError(t, marshAnswer(t, late), warren.ErrGone)
		wantError(t, doomed.Hold(nil), warren.ErrGone)

		s.Cut(bo, nil)
		unanswered := marshHold(t, seen(t, marshWisps, bo, wisp))
		if err := bo.Leave(); !errors.Is(err, warren.ErrBacklog) {
			must(t, err)
		}
		s.Run(tick)
		wantError(t, marshAnswer(t, unanswered), warren.ErrClosed)
	})
}

func TestAHoldOutlastsADespawnThatIsUndone(t *testing.T) {
	s := newMesh(t, wired)
	s.game = marsh
	ada, bo, cy := s.marshTrio(1, 1, 1)
	marshPopulate(t, marshWisps, 1, ada, bo, cy)
	s.Settle()
	s.Cut(ada, nil)
	s.Run(time.Second)
	var answers []error
	must(t, marshPlaced(t, marshWisps, cy, 0).Hold(func(err error) { answers = append(answers, err) }))
	must(t, marshPlaced(t, marshWisps, ada, 0).Despawn())
	s.Run(4 * time.Second)
	must(t, marshAnswer(t, &answers))

	s.StopServer()()
	s.Run(15 * time.Second)
	marshOwnedBy(t, marshWisps, marshPlaced(t, marshWisps, cy, 0), cy, bo)
}

func TestHoldEndsWhenItsHolderGoes(t *testing.T) {
	forMarshLosses(t, func(t *testing.T, s *scene, lose func(*warren.Room) func()) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		wisp := spawn(t, marshWisps, ada, marshMob{})
		s.Settle()
		marshHold(t, seen(t, marshWisps, bo, wisp))
		s.Settle()
		marshOwnedBy(t, marshWisps, wisp, bo, ada, cy)
		mend := lose(bo)
		s.within(3*time.Second, "the master has it back", wisp.Mine)
		mend()
		s.Settle()
		marshOwnedBy(t, marshWisps, wisp, ada, bo, cy)

		granted := marshHold(t, seen(t, marshWisps, cy, wisp))
		s.Settle()
		must(t, marshAnswer(t, granted))
		s.marshEnter(cy, 2)
		marshOwnedBy(t, marshWisps, wisp, ada, bo)
		want(t, "wisps that cy carried off", count(marshWisps.All(cy)), 0)
	})
}
