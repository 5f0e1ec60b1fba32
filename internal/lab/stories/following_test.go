package stories_test

import (
	"math"
	"testing"
	"time"

	"github.com/warren/warren"
)

// followerOf spawns a wolf that follows an entity that the member already has.
func (s *scene) followerOf(r *warren.Room, from warren.Vec2, f warren.Following) *warren.Entity[Wolf] {
	s.t.Helper()
	e := spawn(s.t, wolves, r, Wolf{Pos: from})
	must(s.t, e.Follow(f))
	return e
}

// followerAt checks where each of the members has a wolf and draws it, and what it follows.
func (s *scene) followerAt(e *warren.Entity[Wolf], where warren.Vec2, f warren.Following, members ...*warren.Room) {
	s.t.Helper()
	for _, r := range members {
		got := seen(s.t, wolves, r, e)
		want(s.t, "what it follows", got.Following(), f)
		if distance(got.Value().Pos, where) > 0.02 || distance(got.Smooth().Pos, where) > 0.02 {
			s.t.Fatalf("member %d has it at %v and draws it at %v, want %v", r.Me(), got.Value().Pos, got.Smooth().Pos, where)
		}
	}
}

func TestARiderIsDrawnOnItsMount(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		mount := spawn(t, wolves, ada, Wolf{Pos: at(110, 100)})
		s.Settle()
		rider := s.followerOf(bo, at(90, 90), warren.Following{Leader: mount.ID(), Offset: warren.Vec3{Y: 2}})
		s.Settle()
		top := s.followerOf(cy, at(90, 90), warren.Following{Leader: rider.ID(), Offset: warren.Vec3{X: 1, Y: 2}})
		s.Settle()

		stop := s.walk(mount, circling(at(100, 100)))
		s.during(3*time.Second, func(time.Duration) {
			for _, r := range []*warren.Room{ada, bo, cy} {
				m := seen(t, wolves, r, mount).Smooth().Pos
				if got := seen(t, wolves, r, top).Smooth().Pos; distance(got, at(m.X+1, m.Y+4)) > 0.02 {
					t.Fatalf("member %d draws the top of the stack at %v, and its foot at %v", r.Me(), got, m)
				}
			}
		})
		stop()
		change(t, rider, func(w *Wolf) { w.HP = 7 })
		s.Settle()
		m := mount.Value().Pos
		s.followerAt(rider, at(m.X, m.Y+2), rider.Following(), ada, bo, cy)
		want(t, "the rider's state, which still travels", seen(t, wolves, cy, rider).Value().HP, 7)
	})
}

func TestAFollowerWalksItsLeadersTrail(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		const behind = 30 // frames
		ada, bo, cy := s.trio()
		leader := spawn(t, wolves, ada, Wolf{Pos: at(110, 100)})
		s.Settle()
		f := warren.Following{Leader: leader.ID(), Lag: behind * frame}
		follower := s.followerOf(bo, at(110, 100), f)
		s.Settle()

		stop := s.walk(leader, circling(at(100, 100)))
		trails := map[*warren.Room][]warren.Vec2{}
		s.during(4*time.Second, func(time.Duration) {
			for _, r := range []*warren.Room{ada, bo, cy} {
				trails[r] = append(trails[r], seen(t, wolves, r, leader).Smooth().Pos)
				got, then := seen(t, wolves, r, follower).Smooth().Pos, trails[r][max(len(trails[r])-1-behind, 0)]
				if distance(got, then) > 0.17 { // two frames' walk: a Set is on the trail from the next Update
					t.Fatalf("member %d draws the follower at %v; the leader was at %v", r.Me(), got, then)
				}
			}
		})
		stop()
		s.Settle()
		s.followerAt(follower, leader.Value().Pos, f, ada, bo, cy)
	})
}

func TestFollowersSendNoMotion(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		leader := spawn(t, wolves, ada, Wolf{})
		s.walk(leader, circling(at(100, 100)))
		s.Run(time.Second)
		sent, _ := s.road(bo, cy)
		_, received := s.road(ada, cy)
		measure := func() (up, down int) {
			s.Run(2 * time.Second)
			up, down = sent.Bytes(), received.Bytes()
			s.Run(5 * time.Second)
			return sent.Bytes() - up, received.Bytes() - down
		}
		upBefore, downBefore := measure()
		for i := range 40 {
			e := s.followerOf(bo, at(100, 100), warren.Following{Leader: leader.ID(), Lag: time.Duration(i) * 20 * ms})
			s.OnFrame(func() { must(t, e.Set(e.Value())) })
		}
		// One byte of motion for each follower and tick would be 2,000.
		if up, down := measure(); up > upBefore+200 || down > downBefore+200 {
			t.Errorf("with 40 followers bo sent %d bytes and cy got %d; without, %d and %d", up, down, upBefore, downBefore)
		}
		want(t, "the wolves that cy sees", count(wolves.All(cy)), 41)
	})
}

func TestAJoinerSeesWhoFollowsWhom(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		leader := spawn(t, wolves, bo, Wolf{Pos: at(100, 100)})
		s.Settle()
		ride := warren.Following{Leader: leader.ID(), Offset: warren.Vec3{Y: 2}}
		trail := warren.Following{Leader: leader.ID(), Lag: time.Second}
		rider, walker := s.followerOf(ada, at(1, 1), ride), s.followerOf(ada, at(1, 1), trail)
		change(t, leader, func(w *Wolf) { w.Pos = at(200, 100) })
		s.Settle()

		cy := s.join("cy")
		s.Run(frame)
		s.followerAt(rider, at(200, 102), ride, cy)
		s.followerAt(walker, at(200, 100), trail, cy)
		change(t, leader, func(w *Wolf) { w.Pos = at(205, 100) })
		s.Settle()
		s.followerAt(rider, at(205, 102), ride, ada, bo, cy)
		s.followerAt(walker, at(205, 100), trail, ada, bo, cy)
	})
}

func TestFollowingThatMakesNoSenseIsRefused(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		first, chest := spawn(t, wolves, ada, Wolf{}), spawn(t, chests, ada, Chest{})
		s.Settle()
		second := s.followerOf(bo, at(0, 0), warren.Following{Leader: first.ID()})
		third := s.followerOf(bo, at(0, 0), warren.Following{Leader: second.ID()})
		other := spawn(t, wolves, bo, Wolf{}).ID()
		s.Settle()

		wantError(t, first.Follow(warren.Following{Leader: first.ID()}), warren.ErrRefused, "cycle")
		wantError(t, first.Follow(warren.Following{Leader: third.ID()}), warren.ErrRefused, "cycle")
		wantError(t, first.Follow(warren.Following{Leader: other + 99}), warren.ErrGone)
		wantError(t, first.Follow(warren.Following{Leader: chest.ID()}), warren.ErrSchema, "position")
		wantError(t, first.Follow(warren.Following{Leader: other, Lag: -1}), warren.ErrRange, "Lag")
		wantError(t, first.Follow(warren.Following{Leader: other, Lag: time.Minute}), warren.ErrRange, "Lag")
		wantError(t, first.Follow(warren.Following{Leader: other, Offset: warren.Vec3{X: math.NaN()}}), warren.ErrRange, "Offset")
		wantError(t, seen(t, wolves, bo, first).Follow(warren.Following{Leader: other}), warren.ErrNotOwner)
		s.Settle()
		s.followerAt(first, at(0, 0), warren.Following{}, ada, bo)
	})
}

func TestACycleMadeByTwoOwnersAtOnceIsBroken(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		a, b := spawn(t, wolves, ada, Wolf{Pos: at(100, 100)}), spawn(t, wolves, bo, Wolf{Pos: at(110, 100)})
		s.Settle()
		offset := warren.Vec3{Y: 1}
		must(t, a.Follow(warren.Following{Leader: b.ID(), Offset: offset}))
		must(t, b.Follow(warren.Following{Leader: a.ID(), Offset: offset}))
		s.Settle()
		p := a.Value().Pos
		want(t, "they have not run away", distance(p, at(105, 100)) < 7, true)
		s.followerAt(a, p, warren.Following{}, ada, bo, cy)
		s.followerAt(b, at(p.X, p.Y+1), warren.Following{Leader: a.ID(), Offset: offset}, ada, bo, cy)
	})
}

func TestAFollowerWhoseLeaderIsGoneStaysWhereItIs(t *testing.T) {
	for name, goes := range map[string]func(*warren.Room, *warren.Entity[Wolf]) error{
		"despawned":       func(_ *warren.Room, e *warren.Entity[Wolf]) error { return e.Despawn() },
		"to another zone": func(r *warren.Room, _ *warren.Entity[Wolf]) error { return r.Enter(7) },
		"out of the room": func(r *warren.Room, _ *warren.Entity[Wolf]) error { return r.Leave() },
	} {
		t.Run(name, func(t *testing.T) {
			inEveryShape(t, rough, func(t *testing.T, s *scene) {
				ada, bo, cy := s.trio()
				leader := spawn(t, wolves, ada, Wolf{Pos: at(100, 100)})
				s.Settle()
				rider := s.followerOf(bo, at(1, 1), warren.Following{Leader: leader.ID(), Offset: warren.Vec3{Y: 2}})
				walker := s.followerOf(bo, at(1, 1), warren.Following{Leader: leader.ID(), Lag: time.Second})
				change(t, leader, func(w *Wolf) { w.Pos = at(120, 100) })
				s.Settle()

				must(t, goes(ada, leader))
				s.during(time.Second, func(time.Duration) {
					want(t, "where cy draws the rider", seen(t, wolves, cy, rider).Smooth().Pos, at(120, 102))
				})
				s.Settle()
				di := s.join("di")
				s.followerAt(rider, at(120, 102), warren.Following{}, bo, cy, di)
				s.followerAt(walker, at(120, 100), warren.Following{}, bo, cy, di)
			})
		})
	}
}

func TestAFollowerThatStopsGoesOnFromWhereItIs(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo, cy := s.trio()
		leader := spawn(t, wolves, ada, Wolf{Pos: at(100, 100)})
		s.Settle()
		follower := s.followerOf(bo, at(100, 100), warren.Following{Leader: leader.ID(), Lag: 500 * ms})
		stop := s.walk(leader, eastward(at(100, 100), 5))
		s.Run(6 * time.Second)

		where := follower.Value().Pos
		must(t, follower.Follow(warren.Following{}))
		s.during(2*time.Second, func(time.Duration) {
			if got := seen(t, wolves, cy, follower).Smooth().Pos; distance(got, where) > 4 {
				t.Fatalf("cy draws it at %v, and it stopped at %v", got, where)
			}
		})
		stop()
		s.Settle()
		s.followerAt(follower, where, warren.Following{}, ada, bo, cy)

		change(t, follower, func(w *Wolf) { w.Pos.Y++ })
		s.Settle()
		s.followerAt(follower, at(where.X, where.Y+1), warren.Following{}, ada, bo, cy)
	})
}

func TestAPartyFollowsItsLeaderIntoAnEncounter(t *testing.T) {
	inEveryShape(t, rough, func(t *testing.T, s *scene) {
		ada, bo := s.pair()
		leader := spawn(t, wolves, ada, Wolf{Pos: at(100, 100)})
		s.partyOf(ada, bo)
		f := warren.Following{Leader: leader.ID(), Offset: warren.Vec3{X: -1}}
		follower := s.followerOf(bo, at(1, 1), f)
		s.Settle()
		must(t, ada.StartEncounter())
		s.Settle()

		must(t, follower.Follow(f)) // the leader may have gone ahead of it
		change(t, leader, func(w *Wolf) { w.Pos = at(105, 100) })
		s.Settle()
		s.followerAt(follower, at(104, 100), f, ada, bo)
	})
}

func TestAFollowerStillFollowsAfterAHandover(t *testing.T) {
	for name, handOn := range map[string]func(s *scene, from *warren.Room, to *warren.Entity[TourneyOgre]){
		"held by another":   func(s *scene, _ *warren.Room, to *warren.Entity[TourneyOgre]) { must(s.t, to.Hold(nil)) },
		"its owner leaves":  func(s *scene, from *warren.Room, _ *warren.Entity[TourneyOgre]) { must(s.t, from.Leave()) },
		"its owner crashes": func(s *scene, from *warren.Room, _ *warren.Entity[TourneyOgre]) { s.Crash(from) },
	} {
		t.Run(name, func(t *testing.T) {
			inEveryTourney(t, wired, func(t *testing.T, s *scene) {
				ada, bo := s.pair()
				mount := spawn(t, tourneyKnights, ada, TourneyKnight{Pos: at(100, 100)})
				s.Settle()
				f := warren.Following{Leader: mount.ID(), Offset: warren.Vec3{Y: 2}}
				ogre := spawn(t, tourneyOgres, bo, TourneyOgre{Pos: at(50, 50)})
				must(t, ogre.Follow(f))
				s.Run(4 * time.Second)
				want(t, "the first owner", ogre.Owner(), bo.Me())

				heir := seen(t, tourneyOgres, ada, ogre)
				handOn(s, bo, heir)
				s.within(4*time.Second, "ada has the ogre", func() bool {
					want(t, "where ada draws it meanwhile", heir.Smooth().Pos, at(100, 102))
					return heir.Mine()
				})
				change(t, mount, func(k *TourneyKnight) { k.Pos.X++ })
				cy := s.join("cy")
				s.Settle()
				for _, r := range []*warren.Room{ada, cy} {
					want(t, "what it follows", s.tourneyOgre(r).Following(), f)
					want(t, "where it is", s.tourneyOgre(r).Smooth().Pos, at(101, 102))
				}

				must(t, heir.Follow(warren.Following{}))
				change(t, mount, func(k *TourneyKnight) { k.Pos.X++ })
				s.Settle()
				want(t, "where it got off", s.tourneyOgre(cy).Smooth().Pos, at(101, 102))
			})
		})
	}
}
