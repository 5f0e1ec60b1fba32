package stories_test

import (
	"bytes"
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
)

func TestTheLifeOfAnEntity(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		diaries := []*diary{s.diary(ada), s.diary(bo)}
		bothRead := func(line string) {
			t.Helper()
			diaries[0].reads() // not inside the call, even for the owner
			s.Settle()
			for _, d := range diaries {
				d.reads(line)
			}
		}

		grey := spawn(t, wolves, ada, Wolf{Name: "grey", HP: 40})
		want(t, "ada's wolves, with no round trip", count(wolves.Owned(ada)), 1)
		bothRead("grey appears with 40")
		twin := seen(t, wolves, bo, grey)
		want(t, "owner", twin.Owner(), ada.Me())
		wantList(t, "whose it is", []bool{grey.Mine(), twin.Mine()}, true, false)
		want(t, "bo's wolves", count(wolves.Owned(bo)), 0)
		_, ok := alphas.Get(bo, grey.ID())
		want(t, "a wolf is found among the alphas", ok, false)

		change(t, grey, func(w *Wolf) { w.HP = 35 })
		change(t, grey, func(w *Wolf) { w.HP = 30 })
		bothRead("grey goes from 40 to 30")

		change(t, grey, func(w *Wolf) { w.Pos = at(5, 5) }) // motion is no change of state
		s.Settle()
		want(t, "position", twin.Value().Pos, at(5, 5))

		must(t, grey.Despawn())
		bothRead("grey vanishes with 30")
		_, ok = wolves.Get(bo, grey.ID())
		want(t, "grey is found", ok, false)
		wantError(t, grey.Set(Wolf{}), warren.ErrGone)
		wantError(t, grey.Despawn(), warren.ErrGone)
	})
}

func TestOnlyTheOwnerWrites(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		grey := spawn(t, wolves, ada, Wolf{HP: 40})
		s.Settle()
		twin := seen(t, wolves, bo, grey)
		wantError(t, twin.Set(Wolf{}), warren.ErrNotOwner)
		wantError(t, twin.Teleport(Wolf{}), warren.ErrNotOwner)
		wantError(t, twin.Despawn(), warren.ErrNotOwner)
		s.Settle()
		want(t, "bo's copy", twin.Value(), Wolf{HP: 40})
	})
}

func TestADespawnCarriesTheLastState(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		grey := spawn(t, wolves, ada, Wolf{HP: 40})
		s.Settle()
		var last []int
		wolves.OnDespawn(bo, func(e *warren.Entity[Wolf]) { last = append(last, e.Value().HP) })
		change(t, grey, func(w *Wolf) { w.HP = 0 })
		must(t, grey.Despawn())
		s.Settle()
		wantList(t, "HP at the despawn", last, 0)
	})
}

func TestEverySpawnGetsOneDespawn(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		for _, r := range []*warren.Room{ada, bo} {
			open := map[warren.EntityID]bool{}
			wolves.OnSpawn(r, func(e *warren.Entity[Wolf]) {
				_, before := open[e.ID()]
				want(t, "the ID was announced before", before || e.ID() == 0 || e.ID() >= 1<<53, false)
				open[e.ID()] = true
			})
			wolves.OnDespawn(r, func(e *warren.Entity[Wolf]) {
				want(t, "it had been announced", open[e.ID()], true)
				open[e.ID()] = false
			})
			defer func() {
				for id, alive := range open {
					if alive {
						t.Errorf("member %d never saw %d go", r.Me(), id)
					}
				}
			}()
		}
		for frames := range 30 { // the first lives for no time at all
			wolf := spawn(t, wolves, ada, Wolf{})
			s.Run(time.Duration(frames) * frame)
			must(t, wolf.Despawn())
		}
		s.Settle()
	})
}

func TestSpawningAndDespawningWhileRanging(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		for i := range 100 {
			spawn(t, wolves, ada, Wolf{HP: i})
		}
		var visited []int
		for e := range wolves.All(ada) {
			if hp := e.Value().HP; hp < 100 {
				visited = append(visited, hp)
				must(t, e.Despawn())
				spawn(t, wolves, ada, Wolf{HP: 100 + hp})
			}
		}
		slices.Sort(visited)
		wantList(t, "wolves visited", visited, upTo(100)...)
		s.Settle()
		want(t, "bo's wolves", count(wolves.All(bo)), 100)
	})
}

func TestHandlersMayCallAnythingButUpdate(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		heard, calls := hear(ada), 0
		var remove func()
		remove = wolves.OnSpawn(bo, func(e *warren.Entity[Wolf]) {
			calls++
			remove()
			want(t, "Update inside Update fails", bo.Update() != nil, true)
			spawn(t, chests, bo, Chest{})
			must(t, howls.Send(bo, warren.To(e.Owner()), Howl{N: 1}))
		})
		spawn(t, wolves, ada, Wolf{})
		spawn(t, wolves, ada, Wolf{})
		s.Settle()
		want(t, "calls of a handler that removed itself", calls, 1)
		want(t, "chests", count(chests.All(ada)), 1)
		wantList(t, "howls", *heard, 1)

		howls.On(bo, func(warren.Message[Howl]) { must(t, bo.Leave()) })
		must(t, howls.Send(ada, warren.ToOthers(), Howl{}))
		s.Settle()
		wantList(t, "members", roster(ada), "ada in 0")
	})
}

func TestNothingChangesOutsideUpdate(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		grey := spawn(t, wolves, ada, Wolf{HP: 40})
		s.walk(grey, eastward(at(0, 0), 5))
		s.Run(time.Second)
		twin := seen(t, wolves, bo, grey)
		value, drawn := twin.Value(), twin.Smooth()

		s.lab.Member(bo).Loading = true
		change(t, grey, func(w *Wolf) { w.HP = 1 })
		spawn(t, wolves, ada, Wolf{})
		s.join("cy")
		s.Run(time.Second)
		want(t, "value", twin.Value(), value)
		want(t, "as drawn", twin.Smooth(), drawn)
		want(t, "wolves", count(wolves.All(bo)), 1)
		want(t, "members", len(bo.Members()), 2)
	})
}

func TestValuesAreCopiedInAndOut(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		var got []string
		for _, r := range []*warren.Room{ada, bo, bo} {
			parcels.On(r, func(m warren.Message[Parcel]) {
				got = append(got, string(m.Value.Data))
				clear(m.Value.Data)
			})
		}
		loot := []byte("gold")
		chest := spawn(t, chests, ada, Chest{loot})
		must(t, parcels.Send(ada, warren.ToAll(), Parcel{loot}))
		clear(loot)
		s.Settle()
		wantList(t, "parcels", got, "gold", "gold", "gold")

		for _, e := range []*warren.Entity[Chest]{chest, seen(t, chests, bo, chest)} {
			clear(e.Value().Loot)
			clear(e.Smooth().Loot)
			want(t, "loot", string(e.Value().Loot), "gold")
		}
		bo.Members()[0].Name = "eve"
		wantList(t, "members", roster(bo), "ada in 0", "bo in 1")
	})
}

func TestOthersSeeTheNearestStep(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		grey := spawn(t, wolves, ada, Wolf{Pos: at(1.01, 2.999)})
		s.Settle()
		want(t, "the owner's position", grey.Value().Pos, at(1.01, 2.999))
		want(t, "bo's", seen(t, wolves, bo, grey).Value().Pos, at(1+1.0/64, 3))
	})
}

func TestOverkillStillKills(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		var log bytes.Buffer
		o := s.options("ada")
		o.Logger = slog.New(slog.NewTextHandler(&log, nil))
		ada, bo := s.Join(forest, o), s.join("bo")

		grey := spawn(t, wolves, ada, Wolf{HP: 5000})
		want(t, "HP at the spawn", grey.Value().HP, 1023)
		must(t, grey.Set(Wolf{HP: -7}))
		s.Settle()
		want(t, "HP", grey.Value().HP, 0)
		want(t, "HP for bo", seen(t, wolves, bo, grey).Value().HP, 0)
		want(t, "clamps counted", ada.Stats().Clamped, 2)
		want(t, "clamps logged", strings.Count(log.String(), "wolf.HP"), 1)
	})
}

func TestABadValueChangesNothing(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		grey := spawn(t, wolves, ada, Wolf{HP: 40})
		for field, bad := range map[string]Wolf{
			"wolf.Pos":    {Pos: at(math.NaN(), 0)},
			"wolf.Facing": {Facing: math.NaN()},
			"wolf.Name":   {Name: strings.Repeat("a", 17)},
		} {
			wantError(t, grey.Set(bad), warren.ErrRange, field)
			wantError(t, grey.Teleport(bad), warren.ErrRange, field)
			_, err := wolves.Spawn(ada, bad)
			wantError(t, err, warren.ErrRange, field)
		}
		s.Settle()
		want(t, "ada's wolf", grey.Value(), Wolf{HP: 40})
		want(t, "bo's", seen(t, wolves, bo, grey).Value(), Wolf{HP: 40})
		want(t, "wolves", count(wolves.All(bo)), 1)
	})
}
