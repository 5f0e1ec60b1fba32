package stories_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/warren/warren"
)

// A marshOrders sends numbered commands to one mob, each of which adds 1 to its HP where it runs.
type marshOrders struct {
	t     *testing.T
	id    warren.EntityID
	sent  map[warren.MemberID]int
	ran   map[warren.MemberID][]int // by sender
	ranAt map[*warren.Room]int
}

func newMarshOrders(t *testing.T, k *warren.Kind[marshMob], id warren.EntityID, rooms ...*warren.Room) *marshOrders {
	o := &marshOrders{t, id, map[warren.MemberID]int{}, map[warren.MemberID][]int{}, map[*warren.Room]int{}}
	for _, r := range rooms {
		marshCalls.On(r, func(m warren.Message[marshCall]) {
			want(t, "a command's entity", m.Entity, id)
			e, ok := k.Get(r, id)
			want(t, "a command runs at its entity's owner", ok && e.Mine(), true)
			change(t, e, func(m *marshMob) { m.HP++ })
			o.ran[m.From] = append(o.ran[m.From], m.Value.N)
			o.ranAt[r]++
		})
	}
	return o
}

func (o *marshOrders) send(from ...*warren.Room) {
	for _, r := range from {
		must(o.t, marshCalls.Send(r, warren.ToOwner(o.id), marshCall{o.sent[r.Me()]}))
		o.sent[r.Me()]++
	}
}

// allRan checks that each command has run once, in its sender's order, and returns how many there were.
func (o *marshOrders) allRan() (n int) {
	o.t.Helper()
	for from, sent := range o.sent {
		wantList(o.t, fmt.Sprintf("commands from member %d", from), o.ran[from], upTo(sent)...)
		n += sent
	}
	return n
}

func TestCommandsRunOnceAndInOrderAcrossHandovers(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		rooms, elsewhere := []*warren.Room{ada, bo, cy}, s.marshJoin("di", 2)
		toad := spawn(t, marshToads, ada, marshMob{Pos: marshWest})
		s.Settle()
		orders := newMarshOrders(t, marshToads, toad.ID(), ada, bo, cy, elsewhere)
		for i := 1; i <= 12; i++ {
			marshDraw(rooms[i%3], rooms[(i+1)%3], rooms[(i+2)%3])
			s.during(1300*ms, func(time.Duration) { orders.send(ada, bo, cy, elsewhere) })
		}
		s.Settle()
		n := orders.allRan()
		want(t, "members who ran commands", len(orders.ranAt), 3)
		for _, r := range rooms {
			want(t, "HP", seen(t, marshToads, r, toad).Value().HP, n)
		}
	})
}

func TestCommandsFollowAMobWhoseOwnersGo(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		wisp := spawn(t, marshWisps, ada, marshMob{})
		s.Settle()
		orders := newMarshOrders(t, marshWisps, wisp.ID(), ada, bo, cy)
		step := func(time.Duration) { orders.send(ada, cy) }
		s.during(time.Second, step)
		must(t, ada.Enter(2))
		s.during(2*time.Second, step)
		must(t, bo.Leave())
		s.during(2*time.Second, step)
		s.Settle()
		want(t, "HP", seen(t, marshWisps, cy, wisp).Value().HP, orders.allRan())
		want(t, "members who ran commands", len(orders.ranAt), 3)
	})
}

func TestCommandsFollowAHeroFromZoneToZone(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 2)
		hero := spawn(t, marshHeroes, ada, marshMob{})
		s.Settle()
		orders := newMarshOrders(t, marshHeroes, hero.ID(), ada, bo, cy)
		for _, z := range []warren.ZoneID{1, 2, 3, 1} {
			must(t, ada.Enter(z))
			s.during(time.Second, func(time.Duration) { orders.send(ada, bo, cy) })
		}
		s.Settle()
		want(t, "HP", seen(t, marshHeroes, bo, hero).Value().HP, orders.allRan())
	})
}

func TestOnOwnerComesBeforeTheFirstCommand(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		marshPopulate(t, marshToads, 1, ada, bo, cy)
		s.Settle()
		toad, briefed, ran := marshPlaced(t, marshToads, ada, 0), ada, map[*warren.Room]bool{}
		for _, r := range []*warren.Room{ada, bo} {
			marshToads.OnOwner(r, func(e *warren.Entity[marshMob]) {
				if e.Mine() {
					briefed = r
				}
			})
			marshCalls.On(r, func(warren.Message[marshCall]) {
				want(t, "who last became the owner when a command ran", briefed.Me(), r.Me())
				ran[r] = true
			})
		}
		for range 3 {
			for _, pair := range [][2]*warren.Room{{bo, ada}, {ada, bo}} {
				marshDraw(pair[0], pair[1])
				s.during(1500*ms, func(time.Duration) { must(t, marshCalls.Send(cy, warren.ToOwner(toad.ID()), marshCall{})) })
			}
		}
		want(t, "members who ran commands", len(ran), 2)
	})
}

func TestCommandToOnesOwnEntityRunsInTheNextUpdate(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		s.unplug(ada)
		orders := newMarshOrders(t, marshHeroes, spawn(t, marshHeroes, ada, marshMob{}).ID(), ada, bo)
		orders.send(ada, ada)
		want(t, "commands run inside Send", orders.ranAt[ada], 0)
		s.Run(frame)
		orders.allRan()
	})
}

func TestCommandToAnEntityThatIsGoneIsDropped(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 2)
		marshPopulate(t, marshToads, 1, ada, bo)
		toad, placed, survivor := spawn(t, marshToads, ada, marshMob{}), marshPlaced(t, marshToads, ada, 0), spawn(t, marshToads, ada, marshMob{})
		s.Settle()
		orders := newMarshOrders(t, marshToads, survivor.ID(), ada, bo, cy)
		must(t, toad.Despawn())
		must(t, placed.Despawn())
		for range 2 { // before the others have heard, and after
			for _, r := range []*warren.Room{ada, bo, cy} {
				for _, id := range []warren.EntityID{toad.ID(), placed.ID(), survivor.ID() + 1000} {
					must(t, marshCalls.Send(r, warren.ToOwner(id), marshCall{}))
				}
				orders.send(r)
			}
			s.Run(2 * time.Second)
			orders.allRan()
		}
		s.Settle()
		want(t, "HP", survivor.Value().HP, orders.allRan())
	})
}

func TestCommandsStopAtTheBlowThatKills(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		toad := spawn(t, marshToads, ada, marshMob{})
		s.Settle()
		orders := newMarshOrders(t, marshToads, toad.ID(), ada, bo)
		marshCalls.On(ada, func(warren.Message[marshCall]) { must(t, toad.Despawn()) })
		orders.send(bo, bo, bo)
		s.Settle()
		wantList(t, "commands", orders.ran[bo.Me()], 0)
	})
}

func TestCommandFromAnEncounterToTheMapItBeganOn(t *testing.T) {
	for name, boZone := range map[string]warren.ZoneID{"someone stays": 1, "nobody stays": 2} {
		t.Run(name, func(t *testing.T) {
			inMarsh(t, func(t *testing.T, s *scene) {
				ada, bo := s.marshJoin("ada", 1), s.marshJoin("bo", boZone)
				marshPopulate(t, marshToads, 1, ada, bo)
				s.Settle()
				toad := marshPlaced(t, marshToads, ada, 0)
				orders := newMarshOrders(t, marshToads, toad.ID(), ada, bo)
				must(t, ada.StartEncounter())
				s.Settle()
				want(t, "ada is in an encounter", ada.Zone().IsEncounter(), true)

				orders.send(ada, ada)
				s.Run(40 * time.Second) // a long fight
				want(t, "bo has run them", orders.ranAt[bo] == 2, boZone == 1)
				orders.send(ada)
				must(t, ada.EndEncounter())
				s.Settle()
				want(t, "HP", seen(t, marshToads, ada, toad).Value().HP, marshLevel(0).HP+orders.allRan())
			})
		})
	}
}

func TestCommandsGoOnWhileTheServerIsDown(t *testing.T) {
	s := newMesh(t, rough)
	s.game = marsh
	ada, bo, cy := s.marshTrio(1, 1, 1)
	marshDraw(ada, bo, cy)
	toad := spawn(t, marshToads, ada, marshMob{Pos: marshWest})
	s.Settle()
	orders := newMarshOrders(t, marshToads, toad.ID(), ada, bo, cy)
	step := func(time.Duration) { orders.send(ada, bo, cy) }

	restart := s.StopServer()
	marshDraw(bo, ada) // the handover has to wait
	s.during(8*time.Second, step)
	s.Run(4 * time.Second)
	want(t, "HP without a server", seen(t, marshToads, cy, toad).Value().HP, orders.allRan())
	marshOwnedBy(t, marshToads, toad, ada, bo, cy)

	restart()
	s.during(8*time.Second, step)
	s.Settle()
	want(t, "HP with it", seen(t, marshToads, cy, toad).Value().HP, orders.allRan())
	marshOwnedBy(t, marshToads, toad, bo, ada, cy)
}

func TestCommandsReachTheHeirOfALostOwner(t *testing.T) {
	forMarshLosses(t, func(t *testing.T, s *scene, lose func(*warren.Room) func()) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		wisp := spawn(t, marshWisps, ada, marshMob{})
		s.Settle()
		heard := marshHear(marshCalls, bo)
		send := func(n int) { must(t, marshCalls.Send(cy, warren.ToOwner(wisp.ID()), marshCall{n})) }
		lose(ada)
		send(0) // this one may be lost with ada
		s.Run(3 * time.Second)
		send(1)
		s.within(time.Second/2, "the heir has run the next command", func() bool { return len(*heard) > 0 && (*heard)[len(*heard)-1] == 1 })
	})
}

func TestACommandWaitsAtTheServerWhileItsZoneHasOnlyALostOwner(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, _ := s.marshTrio(1, 2, 2)
		wisp := spawn(t, marshWisps, ada, marshMob{})
		s.Settle()
		orders := newMarshOrders(t, marshWisps, wisp.ID(), bo)
		s.Crash(ada)
		s.Run(3 * time.Second)
		orders.send(bo)
		s.Run(time.Second)
		s.marshEnter(bo, 1)
		s.Settle()
		want(t, "commands run", orders.allRan(), 1)
	})
}

func TestACommandThatALeaverRanInDoubtIsNotRepeated(t *testing.T) {
	s := newMesh(t, wired)
	s.game = marsh
	ada, bo := s.pair()
	marshDraw(ada, bo)
	toad := spawn(t, marshToads, ada, marshMob{Pos: marshWest})
	s.Settle()
	orders := newMarshOrders(t, marshToads, toad.ID(), ada, bo)
	marshDraw(bo, ada)
	s.within(2*time.Second, "ada has yielded", func() bool { return !toad.Mine() })
	orders.send(bo)
	s.Run(2 * frame)
	reconnect := s.Cut(ada, nil)
	s.within(time.Second, "bo has the toad", seen(t, marshToads, bo, toad).Mine)
	restart, replug := s.StopServer(), s.unplug(bo)
	s.within(3*time.Second, "ada has taken it back, and run the command", func() bool { return orders.ranAt[ada] == 1 })

	restart()
	reconnect()
	s.within(5*time.Second, "ada is back", ada.Online)
	must(t, ada.Leave())
	replug()
	s.Settle()
	orders.allRan()
}

func TestALeaversCommandRunsOnceThoughItsEntityComesBack(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 2)
		di := s.marshJoin("di", 2)
		marshDraw(ada, bo)
		toad := spawn(t, marshToads, ada, marshMob{Pos: marshWest})
		s.Settle()
		orders := newMarshOrders(t, marshToads, toad.ID(), ada, bo)
		s.lab.Member(ada).Up.Lag = 150 * ms
		marshDraw(bo, ada)
		s.within(2*time.Second, "ada has yielded", func() bool { return !toad.Mine() })
		s.lab.Member(ada).Loading = true
		orders.send(cy) // it waits at ada
		s.within(time.Second, "bo has the toad", seen(t, marshToads, bo, toad).Mine)

		must(t, di.Leave()) // so cy repeats it
		s.within(time.Second, "bo has run it", func() bool { return orders.ranAt[bo] == 1 })
		must(t, cy.Leave())
		s.Run(tick)
		must(t, bo.Leave())
		s.Run(tick)
		s.lab.Member(ada).Loading = false
		s.Settle()
		orders.allRan()
	})
}
