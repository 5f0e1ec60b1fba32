package stories_test

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// These stories are of what steps spawn, and of what they rewind.

// A sky is the entities of a kind that a member's handlers have been told of.
type sky struct{ spawned, despawned []*warren.Entity[Bolt] }

func skyOf(k *warren.Kind[Bolt], r *warren.Room) *sky {
	s := new(sky)
	k.OnSpawn(r, func(e *warren.Entity[Bolt]) { s.spawned = append(s.spawned, e) })
	k.OnDespawn(r, func(e *warren.Entity[Bolt]) { s.despawned = append(s.despawned, e) })
	return s
}

func (s *sky) has(t *testing.T, spawned, despawned int) {
	t.Helper()
	want(t, "spawns and despawns", [2]int{len(s.spawned), len(s.despawned)}, [2]int{spawned, despawned})
}

func TestAPredictedSpawnAppearsAtOnceAndStaysTheSameEntity(t *testing.T) {
	inEveryBout(t, virtual.Conditions{Lag: 50 * ms, Jitter: 10 * ms, Loss: 0.02}, func(t *testing.T, b *bout) {
		cy := b.join("cy")
		b.Run(2 * time.Second)
		mine, owned, viewed, smoke := skyOf(b.bolts, b.driver), skyOf(b.bolts, b.owner), skyOf(b.bolts, cy), skyOf(b.puffs, b.driver)
		b.pad.Smoky = true
		b.throw(2, 90)
		b.Run(3 * frame)
		mine.has(t, 2, 0)
		smoke.has(t, 2, 0)
		owned.has(t, 0, 0)
		was := mine.spawned[0].Smooth().Pos.Y
		b.during(1400*ms, func(time.Duration) {
			want(t, "bolts", count(b.bolts.All(b.driver)), 2)
			want(t, "puffs", count(b.puffs.All(b.driver)), 2)
			is := mine.spawned[0].Smooth().Pos.Y
			if pace := (is - was) / frame.Seconds() / boltSpeed; math.Abs(pace-1) > 0.1 {
				t.Fatalf("a bolt is drawn at %v and then at %v", was, is)
			}
			was = is
		})
		for i, e := range owned.spawned {
			want(t, "the driver's entity for the owner's", seen(t, b.bolts, b.driver, e), mine.spawned[i])
			want(t, "which bolt it is", mine.spawned[i].Value().Nth, e.Value().Nth)
			want(t, "its owner and its driver", [2]warren.MemberID{mine.spawned[i].Owner(), e.Driver()}, [2]warren.MemberID{b.owner.Me(), b.driver.Me()})
		}
		for puff := range b.puffs.All(b.owner) {
			must(t, puff.Despawn())
		}
		b.stand()
		for _, s := range []*sky{mine, owned, viewed, smoke} {
			s.has(t, 2, 2)
		}
		want(t, "where a bolt ended, to its driver", mine.despawned[0].Value().Pos.Y, 545)
		want(t, "and to a viewer", viewed.despawned[0].Value().Pos.Y, 545)
	})
}

func TestAPredictedSpawnThatDiesBeforeItIsConfirmedDoesNotComeBack(t *testing.T) {
	inEveryBout(t, virtual.Conditions{Lag: 80 * ms}, func(t *testing.T, b *bout) {
		mine, owned := skyOf(b.bolts, b.driver), skyOf(b.bolts, b.owner)
		for _, steps := range []int{1, 2, 5, 9, 20} {
			b.throw(2, steps)
			b.Run(200 * ms)
		}
		b.Run(4 * time.Second)
		mine.has(t, 10, 10)
		owned.has(t, 10, 10)
		want(t, "corrections", b.corrections(), 0)
	})
}

func TestASpawnThatTheOwnerDidNotMakeGoesQuietly(t *testing.T) {
	inEveryBout(t, wired, func(t *testing.T, b *bout) {
		mine, smoke := skyOf(b.bolts, b.driver), skyOf(b.puffs, b.driver)
		var missed []warren.Correction
		b.driver.OnCorrection(func(c warren.Correction) { missed = append(missed, c) })
		b.mayThrow, b.pad.Smoky = func(s *warren.Step) bool { return !s.Final }, true
		b.throw(1, 200)
		b.Run(3 * frame)
		mine.has(t, 1, 0)
		b.Run(500 * ms)
		mine.has(t, 1, 1)
		smoke.has(t, 1, 1)
		want(t, "bolts", count(b.bolts.All(b.driver)), 0)
		want(t, "the first misprediction", missed[0], warren.Correction{Entity: mine.spawned[0].ID(), Step: missed[0].Step, Field: "bolt", Predicted: true, Actual: false})

		b.mayThrow = func(s *warren.Step) bool { return s.Final }
		b.throw(1, 60)
		b.Run(3 * time.Second)
		mine.has(t, 2, 2)
		smoke.has(t, 2, 1)
	})
}

func TestAMissileThatItsOwnerEndsIsEndedForItsDriver(t *testing.T) {
	inEveryBout(t, rough, func(t *testing.T, b *bout) {
		mine, owned := skyOf(b.bolts, b.driver), skyOf(b.bolts, b.owner)
		b.bolts.OnSpawn(b.owner, func(e *warren.Entity[Bolt]) {
			if len(owned.spawned)%2 == 0 {
				must(t, e.Despawn())
			}
		})
		for range 20 {
			b.throw(1, 255)
			b.Run(100 * ms)
		}
		b.Run(time.Second)
		mine.has(t, 20, 10)
		b.Run(5 * time.Second)
		mine.has(t, 20, 20)
		owned.has(t, 20, 20)
	})
}

func TestMissilesFlyOnWhenTheirSpawnerHasGone(t *testing.T) {
	inEveryBout(t, wired, func(t *testing.T, b *bout) {
		mine := skyOf(b.bolts, b.driver)
		b.throw(1, 120)
		b.Run(500 * ms)
		must(t, b.real.Despawn())
		b.Run(3 * time.Second)
		mine.has(t, 1, 1)
		want(t, "where it ended", mine.despawned[0].Value().Pos.Y, 560)
	})
}

// aim has the driver shoot ten times a second at where it draws a fast target. It returns how far off the owner found each shot.
func (b *bout) aim(d time.Duration) (misses []float64) {
	target := spawn(b.t, b.targets, b.owner, Wolf{Pos: at(500, 400)})
	aims := map[int]warren.Vec2{}
	b.also = func(f *Fighter, in Pad, s *warren.Step) {
		if s.Final && in.Hop {
			then, _ := target.At(s.SeenAt)
			misses = append(misses, distance(then.Pos, aims[f.Hops]))
		}
	}
	b.inOwnersFrame(func() {
		sin, cos := math.Sincos(b.owner.Now().Seconds() * 2)
		change(b.t, target, func(w *Wolf) { w.Pos = at(500+15*cos, 400+15*sin) }) // 30 units a second
	})
	b.Run(3 * time.Second)
	drawn, frames := seen(b.t, b.targets, b.driver, target), 0
	b.giving = false
	b.during(d, func(time.Duration) {
		if frames++; frames%7 == 0 {
			aims[len(aims)+1] = drawn.Smooth().Pos
		}
		must(b.t, b.pads[b.kind].Give(b.driven, Pad{Hop: frames%7 == 0}))
	})
	b.Run(time.Second)
	want(b.t, "shots judged", len(misses), len(aims))
	return misses
}

func shareWithin(misses []float64, radius float64) (share float64) {
	for _, by := range misses {
		if by <= radius {
			share += 1 / float64(len(misses))
		}
	}
	return share
}

func TestRewindFindsWhatTheDriverDrew(t *testing.T) {
	// A frame of the target's way is 0.5.
	story := func(t *testing.T, b *bout) {
		share := shareWithin(b.aim(time.Minute), 0.25)
		if t.Logf("%.1f%% hit", 100*share); share < 0.98 {
			t.Error("that is under 98%")
		}
	}
	c := virtual.Conditions{Lag: 48 * ms, Jitter: 4 * ms, Loss: 0.02}
	t.Run("trusted", func(t *testing.T) { story(t, trustedBoutAt(t, c, warren.InputOptions{}, 0)) })
	t.Run("mesh", func(t *testing.T) {
		d := newDuel(newMesh(t, c), warren.InputOptions{})
		d.settings = warren.Settings{}
		owner, driver := d.pair()
		story(t, d.begin(d.champions, owner, driver))
	})
	t.Run("ten ticks a second", func(t *testing.T) { story(t, friendlyBout(newMesh(t, c), warren.InputOptions{MaxRewind: 400 * ms})) })
}

func TestRewindGoesNoFurtherThanItsCap(t *testing.T) {
	for limit, o := range map[time.Duration]warren.InputOptions{250 * ms: {}, 100 * ms: {MaxRewind: 100 * ms}} {
		inEveryBoutWith(t, virtual.Conditions{Lag: 150 * ms}, o, func(t *testing.T, b *bout) {
			var furthest time.Duration
			b.also = func(_ *Fighter, _ Pad, s *warren.Step) {
				if s.Final {
					furthest = max(furthest, s.Room.Now()-s.SeenAt)
				}
			}
			b.aimless(time.Second)
			want(t, "the furthest rewind", furthest.Round(ms), limit)
		})
	}
}

// aimless runs while the owner moves something.
func (b *bout) aimless(d time.Duration) {
	b.walk(spawn(b.t, b.targets, b.owner, Wolf{}), eastward(at(0, 0), 5))
	b.Run(d)
}

func TestNothingIsRewoundAcrossATeleportOrAnEnd(t *testing.T) {
	inEveryBout(t, virtual.Conditions{Lag: 40 * ms}, func(t *testing.T, b *bout) {
		target := spawn(t, b.targets, b.owner, Wolf{Pos: at(100, 100)})
		b.Run(time.Second)
		found := map[warren.Vec2]bool{}
		b.also = func(_ *Fighter, _ Pad, s *warren.Step) {
			if then, there := target.At(s.SeenAt); s.Final && there {
				found[then.Pos] = true
			}
		}
		must(t, target.Teleport(Wolf{Pos: at(900, 900)}))
		b.Run(time.Second)
		wantList(t, "where steps found it", slices.Collect(maps.Keys(found)), at(900, 900))
		clear(found)
		must(t, target.Despawn())
		b.Run(time.Second)
		want(t, "places where steps found it after its end", len(found), 0)
	})
}
