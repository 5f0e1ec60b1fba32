package stories_test

import (
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// These stories are of members who are the last to hear.

func TestALineStaysTogetherWhenItsHeadGoesWhileItsMiddleIsFrozen(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		head := spawn(t, wolves, ada, Wolf{Pos: at(100, 100)})
		s.Settle()
		middle := s.followerOf(bo, at(100, 100), warren.Following{Leader: head.ID(), Lag: 500 * ms})
		s.Settle()
		f := warren.Following{Leader: middle.ID(), Lag: 500 * ms}
		tail := s.followerOf(cy, at(100, 100), f)
		stop := s.walk(head, eastward(at(100, 100), 10))
		s.Run(2 * time.Second)
		s.Freeze(bo)
		stop()
		must(t, head.Despawn())
		s.Settle()
		s.followerAt(tail, seen(t, wolves, cy, middle).Smooth().Pos, f, cy)
	})
}

func TestATicketBringsBackARiderThatSteppedOffBetweenZones(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		raft := spawn(t, wolves, ada, Wolf{Pos: at(100, 100)})
		rider := s.followerOf(ada, at(100, 100), warren.Following{Leader: raft.ID()})
		must(t, rider.Follow(warren.Following{Leader: raft.ID(), Offset: warren.Vec3{X: 1}}))
		s.Settle()

		s.lab.Member(ada).Down.Lag = time.Second
		must(t, ada.Enter(1))
		s.Run(200 * ms)
		must(t, rider.Follow(warren.Following{}))
		s.Run(5 * tick)
		o := s.options("ada")
		o.Ticket = ada.Ticket()
		s.Crash(ada)
		again := s.Join(forest, o)
		must(t, bo.Enter(1))
		s.Settle()
		s.followerAt(rider, at(101, 100), warren.Following{}, again, bo)
	})
}

func TestAPlacedMobDoesNotGoBackForAMasterWhoStepsOutAndIn(t *testing.T) {
	s := newMesh(t, wired)
	s.game = marsh
	ada, bo := s.marshJoin("ada", 1), s.marshJoin("bo", 1)
	marshPopulate(t, marshWisps, 1, ada, bo)
	s.Settle()
	mob := marshPlaced(t, marshWisps, ada, 0)
	marshWisps.OnSpawn(ada, func(e *warren.Entity[marshMob]) {
		if e.ID() == mob.ID() {
			want(t, "its HP on ada's return", e.Value().HP, 5)
		}
	})

	// Ada's zone is served before the server has her change, and she enters it once the mob is bo's, who has yet to send it.
	s.lab.Member(ada).Up.Lag, s.lab.Member(bo).Loading = 200*ms, true
	must(t, ada.StartEncounter())
	s.Run(100 * ms)
	must(t, ada.Enter(1))
	s.Run(5 * frame)
	change(t, mob, func(m *marshMob) { m.HP = 5 })
	s.within(time.Second, "ada is in the encounter", func() bool { return ada.Zone() != 1 })
	s.lab.Member(ada).Loading = true
	s.Run(500 * ms)
	s.lab.Member(ada).Loading = false
	s.within(time.Second, "ada is back", func() bool { return ada.Zone() == 1 })
	s.lab.Member(bo).Loading = false
	s.Settle()
	s.marshAgree([]*warren.Room{ada, bo}, 5)
}

func TestACommandForALostOwnersNextTermWaitsForTheGrant(t *testing.T) {
	s := newMesh(t, wired)
	s.game = marsh
	ada, bo := s.pair()
	marshDraw(ada, bo)
	toad := spawn(t, marshToads, ada, marshMob{Pos: marshWest})
	s.Settle()
	orders := newMarshOrders(t, marshToads, toad.ID(), ada, bo)

	// Ada is lost and is given the toad again, and hears of neither.
	reconnect := s.Cut(ada, nil)
	twin := seen(t, marshToads, bo, toad)
	s.within(3*time.Second, "bo has the toad", twin.Mine)
	s.lab.Member(ada).Down.Lag = 1500 * ms
	reconnect()
	s.within(1400*ms, "bo has given it back", func() bool { return twin.Owner() == ada.Me() })
	orders.send(bo)
	s.Run(5 * frame)
	s.lab.Member(ada).Down.Lag = wired.Lag
	s.Settle()
	want(t, "its HP", twin.Value().HP, orders.allRan())
}

func TestACommandSentAfterATakeoverOutlivesARestartBeforeTheHeirHears(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 2)
		wisp := spawn(t, marshWisps, ada, marshMob{})
		s.Settle()
		orders := newMarshOrders(t, marshWisps, wisp.ID(), bo)
		s.Crash(ada)
		s.Run(1200 * ms)
		s.lab.Member(bo).Loading = true
		s.Run(1200 * ms)
		heal := s.Cut(bo, nil)
		orders.send(cy)
		s.Run(100 * ms)
		s.StopServer()()
		heal()
		s.lab.Member(bo).Loading = false
		s.Settle()
		want(t, "commands run", orders.allRan(), 1)
	})
}

func TestACrashedMemberIsMissedInTimeThoughItsStreamWasLosingPackets(t *testing.T) {
	s := newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: wired})
	s.game = marsh
	ada, bo := s.pair()
	wisp := spawn(t, marshWisps, ada, marshMob{})
	up := &s.lab.Member(ada).Up
	up.NoDatagrams = true
	s.Run(5 * time.Second)
	up.Lag, up.Loss = 0, 1
	change(t, wisp, func(m *marshMob) { m.HP++ })
	s.Run(2 * tick)
	s.Crash(ada)
	s.within(3*time.Second, "bo has the wisp", seen(t, marshWisps, bo, wisp).Mine)
}
