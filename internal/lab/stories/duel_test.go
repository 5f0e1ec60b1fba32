package stories_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

// The game of the stories about inputs.
type (
	Fighter struct {
		Pos   warren.Vec2 `warren:"position,min=0,max=1024,step=1/64"`
		HP    int         `warren:"min=0,max=1023"`
		Slide float64     `warren:"private,min=-64,max=64,step=1/64"`
		Hops  int         `warren:"private"`
	}
	Pad struct {
		Move  warren.Vec2 `warren:"min=-1,max=1,step=1/16"`
		Hop   bool        `warren:"press"`
		Throw bool        `warren:"press"`
		// A throw is of so many bolts, and as many puffs if it is smoky. Each bolt has so many steps.
		Bolts int `warren:"min=0,max=7"`
		Range int `warren:"min=0,max=255"`
		Smoky bool
	}
	Bolt struct {
		Pos  warren.Vec2 `warren:"position,min=0,max=1024,step=1/64"`
		Left int         `warren:"motion,min=0,max=255"`
		Nth  int         `warren:"min=0,max=7"`
	}
)

const (
	runSpeed  = 15.0 // a step of 1/4
	boltSpeed = 30.0
	oneStep   = time.Second / 60
)

// A duel is a scene in which each kind of fighter can be driven.
type duel struct {
	*scene
	fighters, champions, ponies *warren.Kind[Fighter] // Spawner, ZoneMaster and Nearest
	pads                        map[*warren.Kind[Fighter]]*warren.Input[Fighter, Pad]
	bolts, puffs                *warren.Kind[Bolt]
	targets                     *warren.Kind[Wolf]
	calls                       *warren.Event[Howl]
	masters                     bench // in a trusted room
	masterFrame                 func()
	// also is the story's part of each fighter's step, and mayThrow can stop a throw.
	also     func(*Fighter, Pad, *warren.Step)
	mayThrow func(*warren.Step) bool
}

func newDuel(s *scene, o warren.InputOptions) *duel {
	g := warren.NewGame("duel")
	d := &duel{scene: s, pads: map[*warren.Kind[Fighter]]*warren.Input[Fighter, Pad]{}}
	define := func(name string, control warren.Control) *warren.Kind[Fighter] {
		k := warren.DefineKind[Fighter](g, name, warren.KindOptions{Control: control})
		d.pads[k] = warren.DefineInput(k, name+"Pad", o, d.step)
		return k
	}
	d.fighters, d.champions, d.ponies = define("fighter", warren.Spawner), define("champion", warren.ZoneMaster), define("pony", warren.Nearest)
	d.bolts = warren.DefineKind[Bolt](g, "bolt", warren.KindOptions{Control: warren.ZoneMaster})
	d.puffs = warren.DefineKind[Bolt](g, "puff", warren.KindOptions{})
	d.targets = warren.DefineKind[Wolf](g, "target", warren.KindOptions{})
	d.calls = warren.DefineEvent[Howl](g, "call", warren.EventOptions{})
	warren.DefineStep(d.bolts, func(b *Bolt, s *warren.Step) {
		b.Pos.Y += boltSpeed * s.Dt
		if b.Left--; b.Left <= 0 {
			s.Despawn()
		}
	})
	s.game, s.settings.Rate = g, cmp.Or(s.settings.Rate, int(time.Second/tick)) // which is harder than the default
	return d
}

func (d *duel) step(f *Fighter, in Pad, s *warren.Step) {
	f.Pos.X += (in.Move.X*runSpeed + f.Slide) * s.Dt
	f.Pos.Y += in.Move.Y * runSpeed * s.Dt
	f.Slide = max(f.Slide-1, 0)
	if in.Hop {
		f.Hops++
	}
	for n := 0; in.Throw && n < in.Bolts && (d.mayThrow == nil || d.mayThrow(s)); n++ {
		must(d.t, d.bolts.SpawnIn(s, Bolt{Pos: at(f.Pos.X+float64(n), f.Pos.Y), Left: in.Range, Nth: n}))
		if in.Smoky {
			must(d.t, d.puffs.SpawnIn(s, Bolt{Pos: f.Pos, Nth: n}))
		}
	}
	if d.also != nil {
		d.also(f, in, s)
	}
}

// A bout is one fighter, as its owner and its driver have it.
type bout struct {
	*duel
	kind          *warren.Kind[Fighter]
	owner, driver *warren.Room
	real, driven  *warren.Entity[Fighter]
	// pad is given in every frame, but for its presses, which are given once.
	pad    Pad
	giving bool
}

// inEveryBout tells a story of a fighter that a friend owns, in every shape, and of one that a trusted master does.
func inEveryBout(t *testing.T, c virtual.Conditions, story func(*testing.T, *bout)) {
	inEveryBoutWith(t, c, warren.InputOptions{}, story)
}

func inEveryBoutWith(t *testing.T, c virtual.Conditions, o warren.InputOptions, story func(*testing.T, *bout)) {
	inEveryShape(t, c, func(t *testing.T, s *scene) { story(t, friendlyBout(s, o)) })
	t.Run("trusted", func(t *testing.T) { story(t, trustedBout(t, c, o)) })
}

func friendlyBout(s *scene, o warren.InputOptions) *bout {
	d := newDuel(s, o)
	owner, driver := d.pair()
	return d.begin(d.champions, owner, driver)
}

func trustedBout(t *testing.T, c virtual.Conditions, o warren.InputOptions) *bout {
	return trustedBoutAt(t, c, o, int(time.Second/tick))
}

func trustedBoutAt(t *testing.T, c virtual.Conditions, o warren.InputOptions, ticks int) *bout {
	d := newDuel(newScene(t, warren.Hub, virtual.Options{Seed: *storySeed, Conditions: c}), o)
	d.settings.Rate = ticks
	d.masters = d.serve()
	driver := d.join("bo")
	return d.begin(d.champions, d.masters.masterOf(driver), driver)
}

// A bench is the masters that have begun in a duel, and their process.
type bench struct {
	*virtual.Serving
	*court
}

func (d *duel) serve() bench {
	c := &court{scene: d.scene}
	p, err := d.lab.Serve(d.game, warren.ServeOptions{Settings: d.settings, Logger: d.options("").Logger}, func(r *warren.Room) func(time.Duration) error {
		c.begun = append(c.begun, r)
		return func(time.Duration) error {
			if d.masterFrame != nil {
				d.masterFrame()
			}
			return nil
		}
	})
	must(d.t, err)
	d.Run(tick)
	return bench{p, c}
}

func (d *duel) inOwnersFrame(f func()) {
	if d.masterFrame = f; !d.trusted() {
		d.OnFrame(f)
	}
}

func (d *duel) trusted() bool { return d.masters.court != nil }

// begin gives a driver a fighter, and lets it stand with its hands on the pad until its lead has settled.
func (d *duel) begin(k *warren.Kind[Fighter], owner, driver *warren.Room) *bout {
	d.t.Helper()
	b := &bout{duel: d, kind: k, owner: owner, driver: driver, giving: true}
	d.Run(time.Second) // for the owner to hear of the driver
	b.real = spawn(d.t, k, owner, Fighter{Pos: at(500, 500), HP: 100})
	must(d.t, b.real.SetDriver(driver.Me()))
	d.within(5*time.Second, "the driver has its fighter", func() (ok bool) { b.driven, ok = k.Get(driver, b.real.ID()); return ok })
	d.OnFrame(b.give)
	d.Run(3 * time.Second)
	return b
}

func (b *bout) give() {
	if b.giving {
		_ = b.pads[b.kind].Give(b.driven, b.pad) // stories take it away
		b.pad.Hop, b.pad.Throw = false, false
	}
}

// throw is a press for the next frame.
func (b *bout) throw(bolts, steps int) { b.pad.Throw, b.pad.Bolts, b.pad.Range = true, bolts, steps }

// stand lets go of the stick, and checks that both ends come to have the same fighter.
func (b *bout) stand() Fighter {
	b.t.Helper()
	b.pad.Move = warren.Vec2{}
	b.Run(2 * time.Second)
	want(b.t, "the driver's fighter", b.driven.Value(), b.real.Value())
	want(b.t, "the fighter that the driver draws", b.driven.Smooth(), b.real.Value())
	return b.real.Value()
}

// weave changes the stick four times a second.
func (b *bout) weave(since time.Duration) {
	b.pad.Move = []warren.Vec2{{X: 1}, {Y: 0.5}, {X: -1}, {Y: -0.5}}[since/(250*ms)%4]
}

func (b *bout) corrections() uint64 { return b.driver.Stats().Corrections }
