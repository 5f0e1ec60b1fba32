package stories_test

import (
	"testing"
	"time"

	"github.com/warren/warren"
)

// These stories are of what a driven entity lives through.

// hopAbout weaves, and hops ten times a second. It returns how often.
func (b *bout) hopAbout(d time.Duration) (hops int) {
	frames := 0
	b.during(d, func(since time.Duration) {
		if frames++; frames%6 == 1 {
			b.pad.Hop, hops = true, hops+1
		}
		b.weave(since)
	})
	return hops
}

// passTo finds the fighter at its next owner.
func (b *bout) passTo(owner *warren.Room) {
	b.t.Helper()
	b.within(10*time.Second, "the next owner has the fighter", func() bool {
		e, ok := b.kind.Get(owner, b.real.ID())
		return ok && e.Mine()
	})
	b.owner, b.real = owner, seen(b.t, b.kind, owner, b.real)
}

// drivesOn checks that the fighter is the same entity to its driver, and answers it exactly.
func (b *bout) drivesOn() {
	b.t.Helper()
	want(b.t, "the driver's entity", seen(b.t, b.kind, b.driver, b.real), b.driven)
	b.Run(time.Second)
	before, corrections := b.stand().Hops, b.corrections()
	hops := b.hopAbout(time.Second)
	want(b.t, "hops since", b.stand().Hops-before, hops)
	want(b.t, "corrections since", b.corrections()-corrections, 0)
}

func TestADrivenEntityChangesZoneWithItsDriver(t *testing.T) {
	inEveryBout(t, wired, func(t *testing.T, b *bout) {
		hops, last := b.hopAbout(time.Second), b.owner
		was := b.stand()
		b.kind.OnDespawn(b.driver, func(*warren.Entity[Fighter]) { t.Error("the driver has lost its fighter") })
		if b.trusted() {
			must(t, b.owner.Move(7, b.driver.Me()))
			b.Run(time.Second)
			b.passTo(b.masters.masterOf(b.driver))
		} else {
			cy := b.join("cy")
			must(t, cy.Enter(7))
			b.Run(time.Second)
			must(t, b.driver.Enter(7))
			b.passTo(cy)
		}
		want(t, "the fighter", b.stand(), was)
		want(t, "hops", was.Hops, hops)
		want(t, "fighters in the last zone", count(b.kind.All(last)), 0)
		b.drivesOn()
	})
}

func TestADriverWhoEntersAnEmptyZoneComesToOwnItsEntity(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		b := friendlyBout(s, warren.InputOptions{})
		hops := b.hopAbout(time.Second)
		b.stand()
		must(t, b.driver.Enter(7))
		b.passTo(b.driver)
		want(t, "hops", b.stand().Hops, hops)
		b.drivesOn()
	})
}

func TestAFriendsOwnCartStaysBehindAndLosesItsDriver(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		d := newDuel(s, warren.InputOptions{})
		ada, bo := d.pair()
		b := d.begin(d.fighters, ada, bo)
		must(t, bo.Enter(7))
		b.Run(3 * time.Second)
		want(t, "its driver", b.real.Driver(), 0)
		want(t, "fighters with bo", count(d.fighters.All(bo)), 0)
	})
}

func TestADrivenEntityGoesWithItsDriversSeat(t *testing.T) {
	inEveryBout(t, wired, func(t *testing.T, b *bout) {
		cy := b.join("cy")
		b.giving = false
		must(t, b.driver.Leave())
		b.Settle()
		want(t, "fighters", count(b.kind.All(b.owner))+count(b.kind.All(cy)), 0)
	})
}

func TestAHandoverLosesNoStepAndNoPress(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		d := newDuel(s, warren.InputOptions{})
		ada, bo, cy := d.trio()
		b := d.begin(d.ponies, ada, bo)
		var last uint64
		b.also = func(_ *Fighter, _ Pad, s *warren.Step) {
			if s.Final {
				want(t, "whether a step follows the last", last == 0 || s.Number == last+1, true)
				last = s.Number
			}
		}
		hops := 0
		for _, next := range []*warren.Room{cy, bo, ada, cy} {
			e := seen(t, d.ponies, next, b.real)
			must(t, e.Hold(func(err error) { must(t, err) }))
			hops += b.hopAbout(2 * time.Second)
			b.passTo(next)
			e.Release()
			hops += b.hopAbout(200 * ms)
		}
		b.Run(time.Second)
		for _, r := range []*warren.Room{ada, bo, cy} {
			if r.Me() == b.driven.Owner() {
				b.passTo(r)
			}
		}
		want(t, "hops", b.stand().Hops, hops)
	})
}

func TestADrivenEntitySurvivesTheLossOfItsOwner(t *testing.T) {
	inEveryBout(t, wired, func(t *testing.T, b *bout) {
		hops, mine := b.hopAbout(time.Second), skyOf(b.bolts, b.driver)
		b.throw(1, 255)
		b.Run(time.Second)
		next := b.driver
		if b.trusted() {
			lost := b.masters
			b.masters = b.serve()
			lost.Crash()
			b.within(5*time.Second, "there is another master", func() bool { return len(b.masters.begun) > 0 })
			next = b.masters.begun[0]
		} else {
			b.Crash(b.owner)
		}
		b.passTo(next)
		want(t, "hops", b.stand().Hops, hops)
		b.drivesOn()
		mine.has(t, 1, 1)
	})
}

func TestADrivenEntitySurvivesAnyStallWithBoundedReplay(t *testing.T) {
	stalls := map[string]func(*bout) (end func()){
		"the driver's network": func(b *bout) func() { return b.unplug(b.driver) },
		"the driver's stream":  func(b *bout) func() { b.lab.Member(b.driver).BreakStream(); return func() {} },
		"the driver's process": func(b *bout) func() {
			thaw := b.lab.Member(b.driver).Freeze()
			b.giving = false
			return func() { thaw(); b.giving = true }
		},
		"the driver's game": func(b *bout) func() {
			b.lab.Member(b.driver).Loading, b.giving = true, false
			return func() { b.lab.Member(b.driver).Loading, b.giving = false, true }
		},
		"the server": func(b *bout) func() { return b.lab.Server().Stop() },
	}
	for name, stall := range stalls {
		for _, d := range []time.Duration{300 * ms, 20 * time.Second} {
			t.Run(name+" for "+d.String(), func(t *testing.T) {
				inEveryBout(t, wired, func(t *testing.T, b *bout) {
					hops := b.hopAbout(time.Second)
					b.Run(time.Second)
					steps := map[*warren.Room]int{}
					b.also = func(_ *Fighter, _ Pad, s *warren.Step) { steps[s.Room]++ }
					b.OnFrame(func() {
						// The network has a driver run each new step twice.
						want(t, "whether a frame has a second's replay at most, and a second's steps", max(steps[b.driver]/3, steps[b.owner]) <= 62, true)
						clear(steps)
					})
					end := stall(b)
					b.during(d, b.weave)
					end()
					b.during(8*time.Second, b.weave)
					if b.trusted() {
						b.passTo(b.masters.masterOf(b.driver))
					}
					want(t, "hops", b.stand().Hops, hops)
					b.drivesOn()
				})
			})
		}
	}
}

func TestAnOwnerCatchesUpOnASecondAtMost(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		d := newDuel(s, warren.InputOptions{})
		ada, bo := d.pair()
		b := d.begin(d.fighters, ada, bo)
		for _, stall := range []time.Duration{400 * ms, time.Minute} {
			from, corrections := b.stand().Pos.X, b.corrections()
			b.pad.Move.X, b.lab.Member(ada).Loading = 1, true
			b.Run(stall)
			b.lab.Member(ada).Loading = false
			if ran := (b.stand().Pos.X - from) / runSpeed; ran > 1.2 || stall < time.Second && (ran < 0.35 || b.corrections() != corrections) {
				t.Errorf("over a stall of %v it has run for %.2f s, with %d corrections", stall, ran, b.corrections()-corrections)
			}
			b.drivesOn()
		}
	})
}
