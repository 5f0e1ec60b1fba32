package stories_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
	"github.com/warren/warren/warrentest"
)

// These stories are of the many things that games do in and around their steps.

func TestAStepMaySetOrTeleportItsOwnEntity(t *testing.T) {
	inEveryBout(t, wired, func(t *testing.T, b *bout) {
		b.also = func(_ *Fighter, in Pad, s *warren.Step) {
			if s.Final && in.Hop { // as a blast does, which wounds all who are near
				change(t, b.real, func(f *Fighter) { f.HP -= 10 })
			}
			if v := b.real.Value(); s.Final && v.Pos.X > 510 {
				v.Pos.X = 100
				must(t, b.real.Teleport(v))
			}
		}
		b.pad.Hop = true
		want(t, "the fighter", b.stand(), Fighter{Pos: at(500, 500), HP: 90, Hops: 1})
		b.pad.Move.X = 1
		b.during(2*time.Second, func(time.Duration) {
			x := b.driven.Smooth().Pos.X
			want(t, "whether it is drawn on the way", x > 130 && x < 500, false)
		})
		want(t, "whether it has gone through", b.stand().Pos.X < 130, true)
	})
}

func TestAStepMayDismissItsDriver(t *testing.T) {
	inEveryBout(t, wired, func(t *testing.T, b *bout) {
		b.also = func(_ *Fighter, in Pad, s *warren.Step) {
			if in.Hop && s.Final {
				must(t, b.real.SetDriver(0))
			}
		}
		bolts := skyOf(b.bolts, b.driver)
		b.throw(2, 60)
		b.Run(200 * ms)
		b.pad.Hop = true
		b.Run(2 * time.Second)
		bolts.has(t, 2, 2)
		b.also = nil
		must(t, b.real.SetDriver(b.driver.Me()))
		want(t, "hops", b.stand().Hops, 1)
		b.drivesOn()
	})
}

func TestAGameThatGivesInSomeFramesOnlyIsDrawnEvenly(t *testing.T) {
	inEveryBout(t, wired, func(t *testing.T, b *bout) {
		b.pad.Move.X = 1
		frames, last := 0, 0.0
		b.during(3*time.Second, func(since time.Duration) {
			frames++
			b.giving = frames%6 != 0 // a fixed step of 50 a second
			x := b.driven.Smooth().Pos.X
			if since > time.Second && math.Abs(x-last-0.25) > 0.03 {
				t.Fatalf("after %v it moves by %v in a frame, want 0.25", since, x-last)
			}
			last = x
		})
		b.stand()
		want(t, "corrections", b.corrections(), 0)
	})
}

func TestADriverKeepsItsPrivateFieldsToTheEnd(t *testing.T) {
	inEveryBout(t, wired, func(t *testing.T, b *bout) {
		b.pad.Hop = true
		b.stand()
		b.kind.OnChange(b.driver, func(e *warren.Entity[Fighter], old Fighter) { t.Errorf("%+v has become %+v", old, e.Value()) })
		b.OnFrame(func() { want(t, "hops", b.driven.Value().Hops, 1) })
		if b.trusted() {
			must(t, b.owner.Move(7, b.driver.Me()))
			b.Run(time.Second)
			b.passTo(b.masters.masterOf(b.driver))
		} else {
			first := b.owner
			must(t, b.driver.Enter(7))
			b.passTo(b.driver)
			must(t, b.driver.Enter(0))
			b.Run(time.Second)
			b.passTo(first)
		}
		b.stand()
		must(t, b.real.Despawn())
		b.Run(time.Second)
		want(t, "fighters", count(b.kind.All(b.driver)), 0)
	})
}

func TestACorrectionChangesNoMissileThatWasRight(t *testing.T) {
	inEveryBout(t, wired, func(t *testing.T, b *bout) {
		b.bolts.OnChange(b.driver, func(e *warren.Entity[Bolt], old Bolt) { t.Errorf("%+v has become %+v", old, e.Value()) })
		b.throw(1, 100)
		b.Run(500 * ms)
		change(t, b.real, func(f *Fighter) { f.HP-- })
		b.stand()
	})
}

// A complaints is a test that notes its failures.
type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func TestWarrentestFailsAStepThatGivesTwoResults(t *testing.T) {
	rolls := 0
	for words, step := range map[string]func(*duel, *Fighter, *warren.Step){
		"fighter.HP is":           func(_ *duel, f *Fighter, _ *warren.Step) { f.HP = rolls % 7 },
		"bolt.Nth is":             func(d *duel, _ *Fighter, s *warren.Step) { _ = d.bolts.SpawnIn(s, Bolt{Nth: rolls % 7}) },
		"the number of spawns is": func(d *duel, _ *Fighter, s *warren.Step) { _ = rolls%2 == 0 && d.bolts.SpawnIn(s, Bolt{}) == nil },
	} {
		for _, own := range []bool{false, true} {
			failed := &complaints{TB: t}
			lab := virtual.New(failed, virtual.Options{Conditions: wired})
			d := newDuel(&scene{Network: (*warrentest.Network)(lab), t: t, lab: lab}, warren.InputOptions{})
			owner, driver := d.pair()
			if own {
				driver = owner
			}
			d.begin(d.fighters, owner, driver)
			want(t, "failures of a sound step", failed.text, "")
			d.also = func(f *Fighter, _ Pad, s *warren.Step) { rolls++; step(d, f, s) }
			if d.Run(tick); !strings.Contains(failed.text, words) {
				t.Errorf("with its own entity %v, the test fails with %q, want %q", own, failed.text, words)
			}
		}
	}
}

func TestADeployLosesNoStepAndNoPress(t *testing.T) {
	b := trustedBout(t, wired, warren.InputOptions{})
	hops, old := b.hopAbout(time.Second), b.masters
	b.masters = b.serve()
	old.Stop()
	hops += b.hopAbout(3 * time.Second)
	b.passTo(b.masters.begun[0])
	want(t, "hops", b.stand().Hops, hops)
	b.drivesOn()
}

func TestPrivateFieldsOutliveADriversProcessAndTheServers(t *testing.T) {
	inEveryBout(t, wired, func(t *testing.T, b *bout) {
		hops, o := b.hopAbout(time.Second), b.options("bo")
		b.stand()
		o.Ticket = b.driver.Ticket()
		b.Crash(b.driver)
		b.Run(12 * time.Second)
		b.StopServer()()
		b.driver = b.Join(b.game, o)
		b.kind.OnSpawn(b.driver, func(e *warren.Entity[Fighter]) { b.driven = e })
		if b.Run(10 * time.Second); b.trusted() {
			b.passTo(b.masters.masterOf(b.driver))
		}
		want(t, "hops", b.stand().Hops, hops)
		b.drivesOn()
	})
}

func TestTheStepThatMovesADriverGoesAlong(t *testing.T) {
	b := trustedBout(t, wired, warren.InputOptions{})
	b.also = func(f *Fighter, in Pad, s *warren.Step) {
		if in.Hop {
			if f.HP -= 10; s.Final { // the toll
				must(t, s.Room.Move(4, s.Driver))
			}
		}
	}
	b.pad.Hop = true
	b.Run(2 * time.Second)
	b.passTo(b.masters.masterOf(b.driver))
	want(t, "the fighter", b.stand(), Fighter{Pos: at(500, 500), HP: 90, Hops: 1})
}

func TestMissilesBeyondThoseThatArePredictedAppearOnceToo(t *testing.T) {
	b := trustedBout(t, wired, warren.InputOptions{})
	bolts := skyOf(b.bolts, b.driver)
	for range 90 {
		b.throw(7, 60)
		b.Run(frame)
	}
	b.Run(2 * time.Second)
	bolts.has(t, 630, 630)
	want(t, "corrections", b.corrections(), 0)
}

func TestAMissileStaysInSightWhenItsSpawnerIsHandedOverWithoutIt(t *testing.T) {
	inEveryShape(t, wired, func(t *testing.T, s *scene) {
		d := newDuel(s, warren.InputOptions{})
		ada, bo, cy := d.trio()
		b := d.begin(d.ponies, ada, bo)
		bolts := skyOf(b.bolts, bo)
		b.throw(1, 255)
		b.Run(500 * ms)
		must(t, seen(t, d.ponies, cy, b.real).Hold(func(err error) { must(t, err) }))
		b.passTo(cy)
		b.Run(time.Second)
		bolts.has(t, 1, 0)
		b.Run(4 * time.Second)
		bolts.has(t, 1, 1)
	})
}
