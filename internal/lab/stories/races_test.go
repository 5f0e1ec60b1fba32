package stories_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// These stories are of races between a handover and a loss, a leave or a restart.

// delay holds up all that a member sends, until the function that it returns is called.
func (s *scene) delay(r *warren.Room, lag time.Duration, others ...*warren.Room) (mend func()) {
	set := func(lag time.Duration) {
		s.lab.Member(r).Up.Lag = lag
		for _, other := range others {
			s.lab.Member(r).To(s.lab.Member(other)).Lag = lag
		}
	}
	set(lag)
	return func() { set(wired.Lag) }
}

// marshReplaced is a zone with one placed mob, whose master ada is unplugged, does something to it, and is replaced by bo.
func (s *scene) marshReplaced(do func(*warren.Entity[marshMob])) (ada, bo, cy *warren.Room, heal func()) {
	ada, bo, cy = s.marshTrio(1, 1, 1)
	marshPopulate(s.t, marshWisps, 1, ada, bo, cy)
	s.Settle()
	heal = s.unplug(ada)
	do(marshPlaced(s.t, marshWisps, ada, 0))
	s.Run(2500 * ms)
	want(s.t, "the master", bo.Master(), bo.Me())
	return ada, bo, cy, heal
}

// marshAgree checks that the members, and one who joins now, have mobs with these HPs.
func (s *scene) marshAgree(rooms []*warren.Room, hps ...int) {
	s.t.Helper()
	di := s.marshJoin("di", 1)
	marshPopulate(s.t, marshWisps, 1, di)
	s.Settle()
	for _, r := range append(rooms, di) {
		var got []int
		for e := range marshWisps.All(r) {
			got = append(got, e.Value().HP)
			want(s.t, fmt.Sprintf("the owner, to member %d", r.Me()), e.Owner(), r.Master())
		}
		wantList(s.t, fmt.Sprintf("HPs with member %d", r.Me()), got, hps...)
	}
}

func TestAReplacedMastersFirstChangeGivesWayToItsSuccessors(t *testing.T) {
	for _, despawns := range []bool{false, true} {
		t.Run(fmt.Sprint("despawns=", despawns), func(t *testing.T) {
			inMarshOn(t, wired, func(t *testing.T, s *scene) {
				ada, bo, cy, heal := s.marshReplaced(func(e *warren.Entity[marshMob]) {
					if change(t, e, func(m *marshMob) { m.HP = 5 }); despawns {
						must(t, e.Despawn())
					}
				})
				mend := s.delay(bo, 1200*ms, ada, cy)
				mob := marshPlaced(t, marshWisps, bo, 0)
				change(t, mob, func(m *marshMob) { m.HP = 7 })
				if !despawns { // so that what ada did would be handed on
					held := marshPlaced(t, marshWisps, cy, 0)
					must(t, held.Hold(func(error) { held.Release() }))
				}
				heal()
				s.during(1100*ms, func(time.Duration) {
					twin, ok := marshWisps.Get(cy, mob.ID())
					want(t, "bo and cy both have it as their own", ok && twin.Mine() && mob.Mine(), false)
				})
				s.Run(time.Second)
				mend()
				s.marshAgree([]*warren.Room{ada, bo, cy}, 7)
			})
		})
	}
}

func TestAReplacedMastersFirstChangeIsUndone(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy, heal := s.marshReplaced(func(e *warren.Entity[marshMob]) { change(t, e, func(m *marshMob) { m.HP = 5 }) })
		// In a mesh, bo hears that the change did not count before it hears of the change.
		s.lab.Member(ada).To(s.lab.Member(bo)).Lag = 400 * ms
		heal()
		s.Run(time.Second)
		want(t, "bo has it as its own", marshPlaced(t, marshWisps, bo, 0).Mine(), true)
		s.marshAgree([]*warren.Room{ada, bo, cy}, 50)
	})
}

func TestAReplacedMastersDespawnStandsIfNobodyHasTouchedTheMob(t *testing.T) {
	for _, absence := range []time.Duration{0, 40 * time.Second} {
		t.Run(absence.String(), func(t *testing.T) {
			inMarshOn(t, wired, func(t *testing.T, s *scene) {
				ada, bo, cy, heal := s.marshReplaced(func(e *warren.Entity[marshMob]) { must(t, e.Despawn()) })
				s.Run(absence)
				heal()
				s.marshAgree([]*warren.Room{ada, bo, cy})
			})
		})
	}
}

func TestAReplacedMasterDespawnsAMobBeforeItHearsThatItsChangeIsUndone(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy, heal := s.marshReplaced(func(e *warren.Entity[marshMob]) { change(t, e, func(m *marshMob) { m.HP = 5 }) })
		s.lab.Member(ada).Down.Lag = 1500 * ms
		heal()
		s.Run(time.Second)
		must(t, marshPlaced(t, marshWisps, ada, 0).Despawn())
		s.lab.Member(ada).Down.Lag = wired.Lag
		s.marshAgree([]*warren.Room{ada, bo, cy})
	})
}

func TestAMobWhoseGrantIsSlowIsNotTakenForAnOrphan(t *testing.T) {
	s := newMesh(t, wired)
	s.game = marsh
	ada, bo, cy := s.marshTrio(1, 1, 1)
	spawn(t, marshWisps, ada, marshMob{Name: "boss"})
	s.Settle()
	news := marshDiary(t, cy)

	// The news of ada's move reaches cy, and then the server's packets take ever longer.
	must(t, ada.Enter(2))
	s.Run(frame)
	s.lab.Member(ada).Loading = true
	s.within(time.Second, "cy has heard", func() bool { return cy.Members()[0].Zone == 2 })
	s.during(5*time.Second, func(since time.Duration) {
		s.lab.Member(ada).Loading, s.lab.Member(cy).Down.Lag = since < 1500*ms, min(3*since/2, 2500*ms)
	})
	s.lab.Member(cy).Down.Lag = wired.Lag
	s.Settle()
	news.reads()
	want(t, "mobs with bo", count(marshWisps.Owned(bo)), 1)
}

func TestAMobThatItsHeirDespawnedIsNotLeftBehindByItsLostOwner(t *testing.T) {
	s := newMesh(t, wired)
	s.game = marsh
	ada, bo, cy := s.marshTrio(1, 1, 2)
	wisp := spawn(t, marshWisps, ada, marshMob{Name: "boss"})
	s.Settle()
	heal := s.lab.Member(ada).Cut()
	s.Run(2500 * ms)
	must(t, seen(t, marshWisps, bo, wisp).Despawn())
	must(t, cy.Enter(1))
	s.Run(500 * ms)

	// Ada's game takes the grant only after her link has shown cy the mob.
	s.lab.Member(ada).Loading = true
	heal()
	s.Run(time.Second)
	want(t, "mobs with cy at first", count(marshWisps.All(cy)), 1)
	s.lab.Member(ada).Loading = false
	s.Run(4 * time.Second)
	for _, r := range []*warren.Room{ada, bo, cy} {
		want(t, fmt.Sprintf("mobs with member %d", r.Me()), count(marshWisps.All(r)), 0)
	}
}

func TestACommandOutlivesALeaverSoonAfterItsMobLostAnOwner(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		di := s.marshJoin("di", 1)
		wisp := spawn(t, marshWisps, ada, marshMob{})
		s.Settle()
		s.Crash(ada)
		s.Run(10 * time.Second)

		orders := newMarshOrders(t, marshWisps, wisp.ID(), bo, cy, di)
		mend := s.delay(di, 400*ms, bo, cy)
		orders.send(di)
		s.Run(frame)
		must(t, bo.Leave())
		s.Run(time.Second)
		mend()
		s.Settle()
		want(t, "commands run", orders.allRan(), 1)
	})
}

func TestACommandThatRanBeforeAnOwnerWasLostDoesNotRunAgain(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		wisp := spawn(t, marshWisps, ada, marshMob{})
		s.Settle()
		orders := newMarshOrders(t, marshWisps, wisp.ID(), ada, bo, cy)
		orders.send(cy)
		s.Settle()
		s.marshEnter(ada, 2)
		s.Crash(bo)
		s.Run(5 * time.Second)
		must(t, ada.Leave())
		s.Settle()
		want(t, "commands run", orders.allRan(), 1)
	})
}

func TestAHandoverThatARestartCutsShortLosesNothing(t *testing.T) {
	for _, moves := range []bool{false, true} {
		t.Run(fmt.Sprint("moves=", moves), func(t *testing.T) {
			inMarshOn(t, wired, func(t *testing.T, s *scene) {
				ada, bo, cy := s.marshTrio(1, 1, 1)
				toad := spawn(t, marshToads, ada, marshMob{Pos: marshWest})
				marshDraw(ada, bo, cy)
				s.Run(3 * time.Second)

				// The server hands it to bo, who never hears of that.
				s.lab.Member(bo).Down.Loss = 1
				s.lab.Member(bo).Down.Lag = 1500 * ms
				if marshDraw(bo, ada); moves {
					must(t, ada.Enter(2))
				}
				last := toad.Value()
				s.within(time.Second, "ada is rid of it", func() bool {
					if toad.Mine() {
						change(t, toad, func(m *marshMob) { m.HP, m.Plan = m.HP+1, m.Plan+1 })
						last = toad.Value()
					}
					return toad.Owner() == bo.Me() || ada.Zone() == 2
				})
				restart := s.StopServer()
				s.lab.Member(bo).Down.Conditions = wired
				restart()
				s.Run(10 * time.Second)
				want(t, "bo's toad", seen(t, marshToads, bo, toad).Value(), last)
			})
		})
	}
}

func TestAnHeirsStaleCopyDoesNotReplaceAStoredOne(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		wisp := spawn(t, marshWisps, ada, marshMob{HP: 1})
		s.Settle()
		heal := s.unplug(cy)
		s.marshEnter(ada, 2)
		change(t, seen(t, marshWisps, bo, wisp), func(m *marshMob) { m.HP = 2 })
		s.Run(3 * time.Second)
		s.Crash(bo)
		s.StopServer()()
		heal()
		s.Run(15 * time.Second)
		want(t, "cy has it as its own", seen(t, marshWisps, cy, wisp).Mine(), true)
		want(t, "HP", seen(t, marshWisps, cy, wisp).Value().HP, 2)
	})
}

func TestAJoinerWhoIsMovedWhileJoiningEntersEachZoneInTurn(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, old, _ := s.marshTrio(1, 1, 1)
		old.OnInvite(func(i warren.Invitation) { must(t, i.Accept()) })
		must(t, ada.Invite(old.Me()))
		s.Settle()
		s.Crash(old)

		// Its party starts an encounter as soon as the ticket has been taken.
		machine, o := s.lab.NewMember(), s.options("bo")
		machine.Up.Lag, o.Ticket = 300*ms, old.Ticket()
		holder, started := s.lab.Member(old).Client().Self.Block, false
		s.OnFrame(func() {
			if !started && s.lab.Member(ada).Client().Member(2).Block != holder {
				started = true
				must(t, ada.StartEncounter())
			}
		})
		bo, err := machine.JoinDuringPlay(marsh, o)
		must(t, err)
		var zones []warren.ZoneID
		bo.OnEnter(func(z warren.ZoneID) { zones = append(zones, z) })
		want(t, "bo's zone among the members", bo.Members()[1].Zone, bo.Zone())
		want(t, "bo's zone on joining", bo.Zone(), 1)
		s.Settle()
		want(t, "the last zone entered", zones[len(zones)-1], ada.Zone())
		want(t, "bo's zone among the members", bo.Members()[1].Zone, ada.Zone())
	})
}

func TestAKickTakesASeatThatIsChangingHolders(t *testing.T) {
	s := newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: wired, StoreLag: 400 * ms})
	s.settings.Moderated = true
	ada := s.join("ada")
	old, err := s.lab.NewMember().JoinDuringPlay(forest, s.options("bo"))
	must(t, err)
	s.Settle()

	// The kick comes just behind the ticket, while the new holder is being stored.
	s.lab.Member(ada).Up.Lag = 100 * ms
	must(t, ada.Kick(old.Me(), "cheating"))
	o := s.options("bo")
	o.Ticket = old.Ticket()
	_, err = s.lab.NewMember().JoinDuringPlay(forest, o)
	wantError(t, err, warren.ErrClosed, "cheating")
	s.Settle()
	want(t, "members", len(ada.Members()), 1)
}

func TestALostOwnersDespawnDoesNotEndItsHeirsMobAfterARestart(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		marshPopulate(t, marshWisps, 1, ada, bo, cy)
		wisp := marshPlaced(t, marshWisps, ada, 0)
		change(t, wisp, func(m *marshMob) { m.HP = 5 })
		s.Run(2 * time.Second)
		heal := s.unplug(ada)
		must(t, wisp.Despawn())
		mob := seen(t, marshWisps, bo, wisp)
		s.within(3*time.Second, "bo has inherited", mob.Mine)
		restart := s.StopServer()
		change(t, mob, func(m *marshMob) { m.HP = 7 })

		// Ada is back first, and the server has stored the mob as hers.
		heal()
		back := s.lab.Member(bo).Cut()
		restart()
		s.Run(4 * time.Second)
		back()
		s.Run(5 * time.Second)
		want(t, "bo has it as its own", mob.Mine(), true)
		s.marshAgree([]*warren.Room{ada, bo, cy}, 7)
	})
}

func TestAHoldCostsNothingWhileItsAskerCallsNoUpdate(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, _ := s.marshTrio(1, 1, 1)
		wisp := spawn(t, marshWisps, ada, marshMob{})
		s.Settle()
		s.lab.Member(ada).Up.Lag = 1500 * ms // so that ada's yield comes after bo is idle
		s.lab.Member(ada).Loading = true
		answers := marshHold(t, seen(t, marshWisps, bo, wisp))
		s.Run(frame)
		s.lab.Member(bo).Loading = true
		s.Run(time.Second)
		s.lab.Member(ada).Loading = false
		s.Run(2 * time.Second)
		s.lab.Member(ada).Up.Lag = wired.Lag
		s.Settle() // which fails if the server goes on sending

		s.lab.Member(bo).Loading = false
		s.Settle()
		must(t, marshAnswer(t, answers))
	})
}

func TestAnUnprovedDirectPathBringsNewsWhileTheServerIsDown(t *testing.T) {
	s := newMesh(t, wired)
	ada, machine := s.join("ada"), s.lab.NewMember()
	machine.Down.MTU = 600 // no probe reaches it
	bo, err := machine.Join(forest, s.options("bo"))
	must(t, err)
	wolf := spawn(t, wolves, ada, Wolf{})
	s.Run(time.Second)
	s.StopServer()
	s.Run(3 * time.Second)
	wolves.OnChange(bo, func(*warren.Entity[Wolf], Wolf) { want(t, "catching up", bo.CatchingUp(), false) })
	s.during(5*time.Second, func(time.Duration) { change(t, wolf, func(w *Wolf) { w.HP++ }) })
	s.Run(time.Second)
	want(t, "bo's wolf", seen(t, wolves, bo, wolf).Value(), wolf.Value())
}

func TestANewcomerWaitsForTheMasterWhoHasJustLeft(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, _ := s.marshTrio(1, 2, 2)
		marshPopulate(t, marshWisps, 1, ada, bo)
		s.Settle()
		mob := marshPlaced(t, marshWisps, ada, 0)
		s.lab.Member(ada).Down.Lag = time.Second
		must(t, ada.StartEncounter())
		s.Run(100 * ms)
		must(t, bo.Enter(1))
		s.Run(500 * ms)
		want(t, "bo's zone", bo.Zone(), 1)
		want(t, "bo has it as its own while ada does", marshPlaced(t, marshWisps, bo, 0).Mine(), false)
		change(t, mob, func(m *marshMob) { m.HP = 5 })
		s.lab.Member(ada).Down.Lag = wired.Lag
		s.Run(time.Second)
		want(t, "bo has it as its own", marshPlaced(t, marshWisps, bo, 0).Mine(), true)
		s.marshAgree([]*warren.Room{bo}, 5)
	})
}

func TestTheLastToLeaveDoesNotChaseItsOwnCommand(t *testing.T) {
	for _, ran := range []bool{false, true} {
		t.Run(fmt.Sprint("ran=", ran), func(t *testing.T) {
			inMarshOn(t, wired, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				orders := newMarshOrders(t, marshWisps, spawn(t, marshWisps, ada, marshMob{}).ID(), ada, bo)
				if s.Settle(); ran {
					orders.send(bo)
					s.Settle()
				}
				if must(t, ada.Leave()); !ran {
					s.Settle()
					orders.send(bo)
				}
				began := s.lab.Now()
				must(t, bo.Leave())
				want(t, "leaving took over half a second", s.lab.Now()-began > 500*ms, false)
			})
		})
	}
}

func TestASlowHoldDoesNotTakeHoldOnALaterVisit(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		s.partyOf(cy, bo)
		wisp := spawn(t, marshWisps, ada, marshMob{})
		s.Settle()
		mend := s.delay(bo, time.Second)
		marshHold(t, seen(t, marshWisps, bo, wisp))
		must(t, cy.StartEncounter())
		s.within(time.Second, "bo is in the encounter", func() bool { return bo.Zone() != 1 })
		must(t, cy.EndEncounter())
		s.Run(time.Second)
		mend()
		s.Settle()
		want(t, "the owner", wisp.Owner(), ada.Me())
	})
}

func TestAWriteThatWaitsForAStoppedServersLedgerIsNoWork(t *testing.T) {
	for seed := range uint64(40) {
		s := newScene(t, warren.Hub, virtual.Options{Seed: seed, Conditions: wired})
		ada, bo := s.pair()
		spawn(t, wolves, ada, Wolf{})
		must(t, bo.Enter(2))
		s.Settle()

		s.lab.Member(bo).Down.Loss = 0.5 // for some seeds, of the record of ada's move and not of her wolf
		must(t, ada.Enter(2))
		s.Run(250 * ms)
		s.StopServer()
		s.Settle() // which fails if bo stays busy
	}
}

func TestAMobThatEndedBeforeARestartLeavesNoGhostWithAnAbsentee(t *testing.T) {
	s := newMesh(t, wired)
	s.game = marsh
	ada, bo, cy := s.marshTrio(1, 1, 1)
	toad := spawn(t, marshToads, bo, marshMob{Pos: marshWest})
	marshDraw(ada, bo, cy)
	s.Run(3 * time.Second)
	want(t, "the owner", toad.Owner(), ada.Me())

	heal := s.unplug(cy)
	marshDraw(bo, ada)
	s.Run(5 * time.Second)
	must(t, toad.Despawn())
	s.Run(2 * time.Second)
	s.StopServer()()
	s.Run(2 * time.Second)

	// The server has recovered before ada's link tells cy that she has given the toad up.
	mend := s.delay(ada, 1500*ms, cy)
	heal()
	s.Run(8 * time.Second)
	mend()
	s.Settle()
	want(t, "toads with cy", count(marshToads.All(cy)), 0)
}

func TestAMemberWhoIsSlowToLeaveOneZoneKeepsWhatItOwnsInTheNext(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, _ := s.marshTrio(1, 2, 2)
		marshDraw(ada, bo)
		toad := spawn(t, marshToads, bo, marshMob{Pos: marshWest, Plan: 7})
		var crowd []*warren.Entity[marshMob]
		for range 6000 {
			crowd = append(crowd, spawn(t, marshHeroes, ada, marshMob{Pos: marshWest}))
		}
		s.Settle()
		s.lab.Member(ada).Up.BytesPerSecond = 2000
		must(t, ada.Enter(2))
		s.Run(2 * frame)
		for _, e := range crowd {
			must(t, e.Despawn())
		}
		s.within(10*time.Second, "ada has the toad", func() bool { return toad.Owner() == ada.Me() })
		s.during(22*time.Second, func(time.Duration) { want(t, "the toad's owner", toad.Owner(), ada.Me()) })
	})
}

func TestAMemberWhoIsMovingLosesSightOfOneWhoLeaves(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		must(t, cy.Enter(1))
		spawn(t, wolves, ada, Wolf{})
		spawn(t, chests, cy, Chest{noise(60_000)})
		s.Settle()
		s.lab.Member(bo).Down.BytesPerSecond = 5000
		must(t, bo.Enter(1))
		s.Run(time.Second)
		must(t, ada.Leave())
		s.within(5*time.Second, "the wolf is gone", func() bool { return count(wolves.All(bo)) == 0 })
		want(t, "bo's zone", bo.Zone(), 0)
	})
}
