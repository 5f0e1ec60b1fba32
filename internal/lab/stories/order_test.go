package stories_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// These stories are of the order in which one member's doings reach another's handlers.

func TestWhatAnOwnerDidFirstIsSeenFirst(t *testing.T) {
	for name, c := range map[string]virtual.Conditions{"clean": distant, "lossy": patchy, "dreadful": {Lag: 40 * ms, Jitter: 200 * ms, Loss: 0.4}} {
		t.Run(name, func(t *testing.T) {
			inTheatre(t, c, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				var scores []*warren.Entity[Actor]
				for range 5 {
					scores = append(scores, spawn(t, actors, ada, Actor{}))
				}
				s.Settle()
				// The nth change gives some score the number n.
				var changed []int
				check := func(what string, n int) {
					var has []int
					for _, e := range scores {
						has = append(has, seen(t, actors, bo, e).Value().HP)
					}
					for before := range n {
						if got := has[changed[before]]; got <= before {
							t.Fatalf("%s after change %d finds a score of %d, which change %d made more", what, n, got, before+1)
						}
					}
				}
				told := 0
				lines.On(bo, func(m warren.Message[Cue]) { told++; check("an event", m.Value.N) })
				actors.OnChange(bo, func(e *warren.Entity[Actor], _ Actor) { check("OnChange", e.Value().HP) })
				dice := rand.New(rand.NewPCG(*storySeed, 2))
				for sent := 0; sent < 300; s.Run(frame) {
					changed = append(changed, dice.IntN(len(scores)))
					change(t, scores[changed[len(changed)-1]], func(a *Actor) {
						if a.HP = len(changed); dice.IntN(50) == 0 {
							a.Bag = slices.Repeat([]warren.EntityID{1 << 40}, dice.IntN(300))
						}
					})
					if dice.IntN(4) == 0 {
						must(t, lines.Send(ada, warren.ToOthers(), Cue{N: len(changed)}))
						sent++
					}
				}
				s.Settle()
				want(t, "events", told, 300)
			})
		})
	}
}

func TestChangesReachHandlersInTheOrderMadeAndAnEventIsNoSlowerForThem(t *testing.T) {
	inTheatre(t, distant, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		lever, door := spawn(t, actors, ada, Actor{}), spawn(t, actors, ada, Actor{})
		s.Settle()
		var told []warren.EntityID
		actors.OnChange(bo, func(e *warren.Entity[Actor], _ Actor) { told = append(told, e.ID()) })
		lines.On(bo, func(warren.Message[Cue]) { told = append(told, 0) })
		s.inEveryPhase(func() {
			change(t, door, func(a *Actor) { a.HP++ })
			change(t, lever, func(a *Actor) { a.HP++ })
			must(t, lines.Send(ada, warren.ToOthers(), Cue{}))
			// It leaves with the next Update, and is told in the first after its arrival.
			s.Run(frame + (time.Duration(s.hops())*distant.Lag + frame).Truncate(frame))
			wantList(t, "what was told", told, door.ID(), lever.ID(), 0)
			told = nil
		})
	})
}

func TestAnHeirsEventWaitsForTheGrantThatItsChangeNeeds(t *testing.T) {
	s := newMesh(t, wired)
	s.game = theatre
	ada, bo, cy := s.trio()
	extra := spawn(t, extras, ada, Actor{})
	s.Settle()
	s.lab.Member(cy).Down.Lag = 700 * ms
	heirs, told := seen(t, extras, bo, extra), false
	lines.On(cy, func(warren.Message[Cue]) {
		want(t, "what the event finds", seen(t, extras, cy, extra).Value().HP, 7)
		told = true
	})
	must(t, heirs.Hold(func(err error) {
		must(t, err)
		change(t, heirs, func(a *Actor) { a.HP = 7 })
		must(t, lines.Send(bo, warren.To(cy.Me()), Cue{}))
	}))
	s.Settle()
	want(t, "the event has come", told, true)
}

func TestACommandThatGoesByTheServerWaitsForItsSendersChanges(t *testing.T) {
	s := newMesh(t, wired)
	s.game = theatre
	ada, bo, cy := s.trio()
	extra, purse := spawn(t, extras, ada, Actor{}), spawn(t, actors, cy, Actor{})
	s.Settle()
	s.lab.Member(cy).To(s.lab.Member(bo)).Lag = 900 * ms
	s.lab.Member(cy).To(s.lab.Member(ada)).Lag = 300 * ms
	ran := false
	lines.On(bo, func(warren.Message[Cue]) {
		want(t, "what the command finds", seen(t, actors, bo, purse).Value().HP, 7)
		ran = true
	})
	change(t, purse, func(a *Actor) { a.HP = 7 })
	must(t, lines.Send(cy, warren.ToOwner(extra.ID()), Cue{}))
	must(t, seen(t, extras, bo, extra).Hold(nil))
	s.Settle()
	want(t, "the command has run at the heir", ran, true)
}

func TestASpawnComesEarlyOnlyForWhatNeedsIt(t *testing.T) {
	for name, c := range map[string]struct {
		then  func(s *scene, ada *warren.Room, hunter *warren.Entity[Actor], prey warren.EntityID) error
		early bool
	}{
		"nothing": {then: func(*scene, *warren.Room, *warren.Entity[Actor], warren.EntityID) error { return nil }},
		"other state": {then: func(_ *scene, _ *warren.Room, e *warren.Entity[Actor], _ warren.EntityID) error {
			return e.Set(Actor{HP: 1})
		}},
		"a Timed event": {then: func(_ *scene, r *warren.Room, _ *warren.Entity[Actor], id warren.EntityID) error {
			return cues.Send(r, warren.ToOthers(), Cue{About: id})
		}},
		"an event": {early: true, then: func(_ *scene, r *warren.Room, _ *warren.Entity[Actor], id warren.EntityID) error {
			return lines.Send(r, warren.ToOthers(), Cue{About: id})
		}},
		"a field": {early: true, then: func(_ *scene, _ *warren.Room, e *warren.Entity[Actor], id warren.EntityID) error {
			return e.Set(Actor{Target: id})
		}},
		"a slice": {early: true, then: func(_ *scene, _ *warren.Room, e *warren.Entity[Actor], id warren.EntityID) error {
			return e.Set(Actor{Bag: []warren.EntityID{3, id}})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			inTheatre(t, distant, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				hunter := spawn(t, actors, ada, Actor{})
				s.Settle()
				bornAt, prey, announced := ada.Now(), spawn(t, dashers, ada, Actor{}), false
				dashers.OnSpawn(bo, func(e *warren.Entity[Actor]) {
					want(t, "it is announced before its moment", e.DrawnAt() < bornAt-2*ms, c.early)
					announced = true
				})
				needs := func() { want(t, "a handler finds it announced", announced, true) }
				lines.On(bo, func(warren.Message[Cue]) { needs() })
				cues.On(bo, func(warren.Message[Cue]) { needs() })
				actors.OnChange(bo, func(*warren.Entity[Actor], Actor) { want(t, "OnChange finds it announced", announced, c.early) })
				must(t, c.then(s, ada, hunter, prey.ID()))
				s.during(time.Second, func(time.Duration) { want(t, "All has it", count(dashers.All(bo)) == 1, announced) })
				needs()
			})
		})
	}
}

func TestTimedEventsComeOnceAndInOrderAtTheirMoments(t *testing.T) {
	for _, command := range []bool{false, true} {
		t.Run(fmt.Sprint("commands=", command), func(t *testing.T) {
			inTheatre(t, patchy, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				hero, target := spawn(t, actors, ada, Actor{}), spawn(t, actors, bo, Actor{})
				s.OnFrame(func() { stride(t, hero, 6) })
				s.Run(3 * time.Second)
				to := warren.ToAll()
				if command {
					to = warren.ToOwner(target.ID())
				}
				var sentAt []time.Duration
				var told []int
				cues.On(bo, func(m warren.Message[Cue]) {
					if early := sentAt[m.Value.N] - seen(t, actors, bo, hero).DrawnAt(); early > ms {
						t.Errorf("cue %d came %v before its moment", m.Value.N, early)
					}
					told = append(told, m.Value.N)
				})
				cues.On(ada, func(m warren.Message[Cue]) {
					want(t, "the sender's own comes with its next Update", ada.Now()-sentAt[m.Value.N] < 2*frame, true)
				})
				for n := range 100 {
					sentAt = append(sentAt, ada.Now())
					must(t, cues.Send(ada, to, Cue{N: n}))
					s.Run(2 * frame)
				}
				s.Run(3 * time.Second)
				wantList(t, "the cues", told, upTo(100)...)
			})
		})
	}
}

func TestALeaversTimedEventsAreToldBeforeItsLeaving(t *testing.T) {
	inTheatre(t, distant, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		var told []string
		cues.On(bo, func(warren.Message[Cue]) { told = append(told, "cue") })
		bo.OnMember(func(warren.Member, warren.Presence) { told = append(told, "left") })
		must(t, cues.Send(ada, warren.ToOthers(), Cue{}))
		must(t, ada.Leave())
		s.Settle()
		wantList(t, "what was told", told, "cue", "left")
	})
}

func TestADespawnThatTheServerPassesOnWaitsForItsOwnersEarlierChanges(t *testing.T) {
	s := newMesh(t, distant)
	s.game = theatre
	ada, bo := s.pair()
	score, monster := spawn(t, actors, ada, Actor{}), spawn(t, extras, ada, Actor{HP: 1})
	s.Settle()
	twin, scoreAtDeath := seen(t, actors, bo, score), -1
	extras.OnChange(bo, func(*warren.Entity[Actor], Actor) { scoreAtDeath = twin.Value().HP })

	heal := s.Cut(ada, bo) // so the server's word comes first, until the two fall back on the relay
	change(t, score, func(a *Actor) { a.HP = 10 })
	change(t, monster, func(a *Actor) { a.HP = 0 })
	must(t, monster.Despawn())
	s.Run(time.Second)
	heal()
	s.Settle()
	want(t, "the score, when the monster was told of as dead", scoreAtDeath, 10)
}

func TestTimedEventsKeepTheirOrderWhenTheReceiverFallsBehind(t *testing.T) {
	inTheatre(t, distant, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		var heard []int
		cues.On(bo, func(m warren.Message[Cue]) { heard = append(heard, m.Value.N) })
		for n := range 600 {
			must(t, cues.Send(ada, warren.ToOthers(), Cue{N: n}))
			if s.Run(frame); n == 100 {
				s.lab.Server().Stop()()
			}
		}
		s.Settle()
		if !slices.IsSorted(heard) || len(heard) < 500 {
			t.Errorf("bo heard %v", heard)
		}
	})
}
