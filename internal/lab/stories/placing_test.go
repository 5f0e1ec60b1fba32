package stories_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/warren/warren"
)

// marshLevel is the mob that every zone's level has at an index.
func marshLevel(index int) marshMob {
	return marshMob{Name: fmt.Sprint("mob", index), HP: 50, Pos: at(100+200*float64(index%2), 100)}
}

// marshPopulate has members place n mobs, in turn west and east, here and in every zone that they enter.
func marshPopulate(t *testing.T, k *warren.Kind[marshMob], n int, rooms ...*warren.Room) {
	for _, r := range rooms {
		place := func(warren.ZoneID) {
			for i := range n {
				if _, err := k.Place(r, i, marshLevel(i)); !errors.Is(err, warren.ErrGone) {
					must(t, err)
				}
			}
		}
		place(r.Zone())
		r.OnEnter(place)
	}
}

func marshPlaced(t *testing.T, k *warren.Kind[marshMob], r *warren.Room, index int) *warren.Entity[marshMob] {
	t.Helper()
	e, err := k.Place(r, index, marshLevel(index))
	must(t, err)
	return e
}

func TestPlacedMobsCostNothingUntilTheyChange(t *testing.T) {
	for name, k := range map[string]*warren.Kind[marshMob]{"Spawner": marshHeroes, "Nearest": marshToads, "ZoneMaster": marshWisps} {
		t.Run(name, func(t *testing.T) {
			inMarshOn(t, wired, func(t *testing.T, s *scene) {
				ada, bo, cy := s.marshTrio(1, 1, 1)
				_, down := s.road(ada, bo)
				cost := func(first func()) int {
					sent := func() int { return s.lab.Member(ada).Up.Bytes() + down.Bytes() }
					before := sent()
					first()
					s.during(10*time.Second, func(time.Duration) {
						for e := range k.Owned(ada) {
							must(t, e.Set(e.Value()))
						}
					})
					return sent() - before
				}
				s.Run(10 * time.Second)
				empty := cost(func() {})
				if full := cost(func() { marshPopulate(t, k, 200, ada, bo, cy) }); full > empty+empty/10+200 {
					t.Errorf("10 s cost %d bytes with 200 placed mobs, and %d with none", full, empty)
				}
				want(t, "mobs", count(k.All(bo)), 200)
				mob := marshPlaced(t, k, ada, 7)
				marshOwnedBy(t, k, mob, ada, bo, cy)

				news := marshDiary(t, bo)
				change(t, mob, func(m *marshMob) { m.HP = 49 })
				s.Settle()
				news.reads("mob7 goes from 50 to 49")
			})
		})
	}
}

func TestStateThatComesBeforePlaceIsKept(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 2)
		marshPopulate(t, marshWisps, 3, ada, cy)
		hurt := marshPlaced(t, marshWisps, ada, 0)
		change(t, hurt, func(m *marshMob) { m.HP, m.Pos = 5, at(7, 7) })
		must(t, marshPlaced(t, marshWisps, ada, 1).Despawn())
		s.Settle()
		news := marshDiary(t, cy)
		s.marshEnter(cy, 1)
		news.readsInAnyOrder("~mob0 vanishes", "~mob1 vanishes", "~mob2 vanishes", "~enters 1", "~mob0 appears with 5", "~mob2 appears with 50")

		for _, r := range []*warren.Room{ada, bo, cy} { // bo has been slow to load its level
			want(t, "the hurt mob", marshPlaced(t, marshWisps, r, 0).Value(), hurt.Value())
			_, err := marshWisps.Place(r, 1, marshLevel(1))
			wantError(t, err, warren.ErrGone)
			want(t, "the untouched mob", marshPlaced(t, marshWisps, r, 2).Value(), marshLevel(2))
			want(t, "mobs", count(marshWisps.All(r)), 2)
		}
	})
}

func TestZoneIsForgottenOnlyWhenEmpty(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 2, 2)
		marshPopulate(t, marshWisps, 2, ada, bo, cy)
		change(t, marshPlaced(t, marshWisps, ada, 0), func(m *marshMob) { m.HP = 5 })
		must(t, marshPlaced(t, marshWisps, ada, 1).Despawn())
		spawn(t, marshToads, ada, marshMob{})
		s.Settle()
		finds := func(when string, r *warren.Room, hp, wisps, toads int) {
			t.Helper()
			got := [3]int{marshPlaced(t, marshWisps, r, 0).Value().HP, count(marshWisps.All(r)), count(marshToads.All(r))}
			want(t, "HP, wisps and toads "+when, got, [3]int{hp, wisps, toads})
		}

		s.marshEnter(bo, 1)
		s.marshEnter(ada, 2)
		finds("when the killer has gone", bo, 5, 1, 1)
		finds("in another zone", ada, 50, 2, 0)
		heal := s.unplug(bo)
		s.Settle()
		s.marshEnter(cy, 1)
		finds("where only a member who is Away stayed", cy, 5, 1, 1)
		heal()
		s.Settle()

		s.marshEnter(bo, 2)
		s.marshEnter(cy, 2)
		s.marshEnter(ada, 1)
		s.marshEnter(bo, 1)
		finds("after the zone was empty", ada, 50, 2, 0)
		finds("after the zone was empty", bo, 50, 2, 0)
		change(t, marshPlaced(t, marshWisps, ada, 1), func(m *marshMob) { m.HP = 6 })
		s.Settle()
		want(t, "the mob that lives again", marshPlaced(t, marshWisps, bo, 1).Value().HP, 6)
	})
}

func TestIndexesOfPlacedMobs(t *testing.T) {
	inMarshOn(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1<<31-1, 1<<31-1, 0)
		for _, index := range []int{-1, 100_000} {
			_, err := marshWisps.Place(ada, index, marshMob{})
			wantError(t, err, warren.ErrRange, fmt.Sprint(index))
		}
		want(t, "the lowest ID", marshPlaced(t, marshWisps, cy, 0).ID(), 1)
		last := marshPlaced(t, marshWisps, ada, 99_999)
		want(t, "the highest ID", last.ID(), 1<<31*100_000)

		again, err := marshWisps.Place(ada, 99_999, marshMob{HP: 1})
		must(t, err)
		want(t, "the mob, placed again", again, last)
		want(t, "its value", last.Value(), marshLevel(99_999))
		_, err = marshToads.Place(ada, 99_999, marshMob{})
		wantError(t, err, warren.ErrSchema, "toad", "wisp", "99999")

		change(t, last, func(m *marshMob) { m.HP = 2 })
		s.Settle()
		twin := marshPlaced(t, marshWisps, bo, 99_999)
		want(t, "its HP, to bo", twin.Value().HP, 2)
		wantError(t, twin.Set(marshMob{}), warren.ErrNotOwner)
	})
}

func TestPlacedMobsPassToTheNextMaster(t *testing.T) {
	for name, k := range map[string]*warren.Kind[marshMob]{"Spawner": marshHeroes, "Nearest": marshToads, "ZoneMaster": marshWisps} {
		t.Run(name, func(t *testing.T) {
			inMarsh(t, func(t *testing.T, s *scene) {
				ada, bo, cy := s.marshTrio(1, 1, 1)
				marshPopulate(t, k, 3, ada, bo, cy)
				s.Settle()
				news, inherited := marshDiary(t, cy), 0
				k.OnOwner(bo, func(*warren.Entity[marshMob]) { inherited++ })
				change(t, marshPlaced(t, k, ada, 0), func(m *marshMob) { m.HP = 5 })
				s.Settle()
				change(t, marshPlaced(t, k, ada, 1), func(m *marshMob) { m.HP = 6 }) // on its way out
				s.marshEnter(ada, 2)
				want(t, "OnOwner calls", inherited, 3)
				for i, hp := range []int{5, 6, 50} {
					mob := marshPlaced(t, k, bo, i)
					marshOwnedBy(t, k, mob, bo, cy)
					want(t, "HP", mob.Value().HP, hp)
				}
				change(t, marshPlaced(t, k, bo, 2), func(m *marshMob) { m.HP = 7 })
				s.Settle()
				want(t, "lines in cy's diary", len(news.lines), 3)
				want(t, "the mob that bo changed", marshPlaced(t, k, cy, 2).Value().HP, 7)
			})
		})
	}
}

func TestUntouchedMobsGoToTheNearest(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		marshPopulate(t, marshToads, 4, ada, bo, cy)
		bo.SetView(viewAround(marshWest))
		cy.SetView(viewAround(marshEast))
		s.Run(3 * time.Second)
		for i := 0; i < 4; i += 2 {
			marshOwnedBy(t, marshToads, marshPlaced(t, marshToads, ada, i), bo, ada, cy)
			marshOwnedBy(t, marshToads, marshPlaced(t, marshToads, ada, i+1), cy, ada, bo)
			want(t, "an inherited mob", marshPlaced(t, marshToads, bo, i).Value(), marshLevel(i))
		}
	})
}

func TestNewMasterDespawnsTheOldMastersMob(t *testing.T) {
	inMarsh(t, func(t *testing.T, s *scene) {
		ada, bo, cy := s.marshTrio(1, 1, 1)
		marshPopulate(t, marshWisps, 1, ada, bo, cy)
		spawn(t, marshWisps, ada, marshMob{Name: "boss"})
		s.Settle()
		news := marshDiary(t, cy)
		marshWisps.OnOwner(bo, func(e *warren.Entity[marshMob]) { must(t, e.Despawn()) })

		s.marshEnter(ada, 2)
		news.readsInAnyOrder("boss vanishes", "mob0 vanishes")
		s.marshEnter(ada, 1)
		di := s.marshJoin("di", 1)
		marshPopulate(t, marshWisps, 1, di)
		s.Settle()
		for _, r := range []*warren.Room{ada, bo, cy, di} {
			want(t, fmt.Sprintf("mobs with member %d", r.Me()), count(marshWisps.All(r)), 0)
		}
	})
}
