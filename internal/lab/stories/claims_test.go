package stories_test

import (
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// These stories are of what a modified client says about shared entities.

// A claimant is a liar who talks only to the server, and can return to it after a restart.
type claimant struct {
	liar
	welcome wire.Welcome
}

func (s *scene) newClaimant(like *warren.Room) *claimant {
	c := &claimant{liar: liar{scene: s, schema: s.lab.Member(like).Client().Schema}}
	c.dial(wire.Hello{Schema: c.schema.Marshal()})
	s.OnFrame(c.step)
	s.Run(2 * time.Second)
	return c
}

func (c *claimant) dial(hello wire.Hello) {
	c.server = replica.NewPeer(c.lab.Now(), c.schema, func(time.Duration, *replica.Replica, replica.News) {},
		replica.Options{Interval: tick, FarEvery: wire.Never})
	c.victim = c.server
	c.server.Serve(c.lab.Now(), &c.zone, 0, 0)
	hello.Game, hello.Room = c.schema.Name, "friday"
	c.conn = c.lab.NewMember().Dial(c.lab.Server().URL(), c)
	c.conn.Send(hello.Marshal())
}

func (c *claimant) FromStream(frame []byte) {
	if frame[0] != wire.FrameWelcome {
		c.liar.FromStream(frame)
		return
	}
	var err error
	c.welcome, err = wire.ParseWelcome(frame)
	must(c.t, err)
}

func (c *claimant) claim(m ownership.Message) {
	batch, _ := ownership.Marshal(0, []ownership.Message{m})
	c.server.Link.Send(link.Control, batch)
}

func TestAMemberWhoReturnsAfterARestartCannotClaimAnothersMob(t *testing.T) {
	for name, lie := range map[string]func(*claimant, world.Identity){
		"a write": func(c *claimant, id world.Identity) {
			v := id.Kind.New()
			c.zone.Spawn(id, world.State{State: v.State}, world.Mark{}, v.Motion)
		},
		"a yield": func(c *claimant, id world.Identity) {
			c.claim(ownership.Yield{ID: id.ID, Heir: liarID, Term: id.Term, Estate: &ownership.Estate{Kind: id.Kind, Value: id.Kind.New()}})
		},
		"a despawn": func(c *claimant, id world.Identity) {
			c.claim(ownership.Despawn{ID: id.ID, Term: id.Term, Estate: &ownership.Estate{Kind: id.Kind, Value: id.Kind.New()}})
		},
	} {
		for when, term := range map[string]wire.Term{"the owner's term": {Epoch: victimEpoch}, "a later term": {Epoch: liarEpoch, Handovers: 1}} {
			t.Run(name+" in "+when, func(t *testing.T) {
				inMarshOn(t, wired, func(t *testing.T, s *scene) {
					ada, bo := s.pair()
					wisp := spawn(t, marshWisps, ada, marshMob{HP: 9})
					c := s.newClaimant(ada)

					heal := s.lab.Member(ada).Cut() // the liar is back before the owner
					s.StopServer()()
					c.dial(wire.Hello{Member: liarID, Secret: c.welcome.Secret})
					s.Run(time.Second)
					lie(c, world.Identity{ID: wire.EntityID(wisp.ID()), Kind: c.schema.Kind("wisp"), Owner: liarID, Term: term})
					s.Run(time.Second)
					c.server.Link.Send(link.Control, wire.Note{Verb: wire.Listed, Number: uint64(liarEpoch)}.Marshal())
					heal()
					s.Run(5 * time.Second)

					marshOwnedBy(t, marshWisps, wisp, ada, bo)
					want(t, "HP with ada", wisp.Value().HP, 9)
					want(t, "HP with bo", seen(t, marshWisps, bo, wisp).Value().HP, 9)
					want(t, "lies refused", s.lab.Server().Dropped()["forbidden"], 1)
				})
			})
		}
	}
}

func TestAYieldMayRecordCommandsFromEverySeatOfTheLargestHub(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, _ := s.pair()
		c := s.newClaimant(ada)
		wisp := c.schema.Kind("wisp")
		estate := &ownership.Estate{Kind: wisp, Value: wisp.New(), Ran: ownership.Ran{ownership.Begun: {1}}}
		for id := range wire.MemberID(wire.MaxHubSeats) {
			estate.Ran.Add(id+1, 1, 0)
		}
		c.claim(ownership.Yield{ID: wire.SpawnedID(2, 0), Term: wire.Term{Epoch: liarEpoch}, Estate: estate})
		s.Run(2 * time.Second)
		want(t, "wisps that ada has inherited", count(marshWisps.Owned(ada)), 1)
		want(t, "malformed messages", s.droppedOnTheWayTo(ada)["malformed"], 0)
	})
}

func TestASampleFromTheFarFutureDoesNotFreezeAMob(t *testing.T) {
	for _, which := range []string{"first", "later"} {
		t.Run(which, func(t *testing.T) {
			inMarshOn(t, wired, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				l := s.newClaimant(ada)
				id := world.Identity{ID: wire.SpawnedID(2, 0), Kind: l.schema.Kind("wisp"), Owner: liarID, Term: wire.Term{Epoch: liarEpoch}}
				v, future := id.Kind.New(), world.Mark{Tick: 1 << 30}
				if which == "first" {
					l.zone.Spawn(id, world.State{State: v.State}, future, v.Motion)
				} else {
					l.zone.Spawn(id, world.State{State: v.State}, world.Mark{}, v.Motion)
					s.Run(time.Second)
					l.zone.Move(l.zone.Slots()[0], future, v.Motion)
				}
				s.Run(time.Second)
				l.silent = true
				s.Run(3 * time.Second)

				wisp, ok := marshWisps.Get(ada, warren.EntityID(id.ID))
				want(t, "ada has inherited it", ok && wisp.Mine(), true)
				s.during(time.Second, func(since time.Duration) {
					change(t, wisp, func(m *marshMob) { m.Pos = at(float64(since/frame), 5) })
				})
				s.Run(2 * time.Second)
				want(t, "where bo has it", seen(t, marshWisps, bo, wisp).Value().Pos, wisp.Value().Pos)
			})
		})
	}
}

func TestASampleFromTheFarFutureIsDropped(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, _ := s.pair()
		l := s.newLiar(ada)
		l.spawn(func(*world.Identity, *schema.Value) {})
		alpha := l.zone.Slots()[0]
		s.Run(time.Second)
		shown := slices.Collect(alphas.All(ada))[0]

		motion := alpha.Kind.New().Motion
		alpha.Kind.Round([]float64{50, 0, 0}, motion.Codes)
		l.zone.Move(alpha, world.Mark{Tick: 1 << 30, Rest: true}, motion)
		s.Run(time.Second)
		want(t, "where ada has it", shown.Value().Pos, at(0, 0))
		want(t, "the sample is counted as dropped", s.droppedOnTheWayTo(ada)["speed"] > 0, true)
	})
}

func TestOnlyTheLevelsOwnerCanDespawnOrTakeAnUntouchedMob(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		marshPopulate(t, marshWisps, 1, ada, bo)
		c := s.newClaimant(ada)
		k := c.schema.Kind("wisp")
		c.claim(ownership.Despawn{ID: wire.PlacedID(0, 0), Estate: &ownership.Estate{Kind: k, Value: k.New()}})
		c.server.Link.Send(link.Control, wire.Note{Verb: wire.Hold, Entity: ownership.Level, Number: 1}.Marshal())
		s.Run(3 * time.Second)
		want(t, "its owner", marshPlaced(t, marshWisps, bo, 0).Owner(), ada.Me())
	})
}

func TestAMemberWhoMovesOutAndNeverYieldsLosesItsMobs(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		marshPopulate(t, marshWisps, 1, ada, bo)
		c := s.newClaimant(ada)
		c.server.Link.Send(link.Control, wire.Note{Verb: wire.Hold, Entity: wire.PlacedID(0, 0), Number: 1}.Marshal())
		s.Run(2 * time.Second)
		wisp := marshPlaced(t, marshWisps, bo, 0)
		want(t, "its owner", wisp.Owner(), warren.MemberID(liarID))
		c.server.Link.Send(link.Control, wire.Note{Verb: wire.Enter, Number: 7}.Marshal())
		s.within(21*time.Second, "ada has it", func() bool { return wisp.Owner() == ada.Me() })
	})
}

func TestAMemberWhoNeverListsAfterARestartCannotShutItsZone(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, _ := s.pair()
		c := s.newClaimant(ada)
		must(t, ada.Enter(5))
		s.Run(2 * time.Second)
		s.StopServer()()
		c.dial(wire.Hello{Member: liarID, Secret: c.welcome.Secret})
		s.Run(5 * time.Second)
		must(t, ada.Enter(0))
		s.within(26*time.Second, "ada has entered", func() bool { return ada.Zone() == 0 })
	})
}

func TestAPeersWritesInMadeUpTermsDoNotPileUp(t *testing.T) {
	s := newMesh(t, wired)
	s.game = marsh
	ada, _ := s.pair()
	l := s.newLiar(ada)
	k := l.schema.Kind("wisp")
	v := k.New()
	for i := range uint32(100) {
		term := wire.Term{Epoch: liarEpoch, Handovers: 1 + i%2}
		l.zone.Spawn(world.Identity{ID: wire.SpawnedID(2, 0), Kind: k, Owner: liarID, Term: term}, world.State{State: v.State}, world.Mark{}, v.Motion)
	}
	s.within(33*time.Second, "ada has dropped all 100", func() bool { return ada.Stats().Dropped["stale"] >= 100 })
}
