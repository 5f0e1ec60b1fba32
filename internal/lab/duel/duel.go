// Package duel is the Go half of a game of inputs that the SDKs' tests play against.
//
// Each of its two members owns a target, and a fighter that the other drives. The other half is
// in the SDK's language: it has the same definitions and step functions, and plays as Play does.
package duel

import (
	"math"
	"testing"
	"time"

	"github.com/warren/warren"
)

type (
	fighter struct {
		Pos  warren.Vec2 `warren:"position,min=0,max=1024,step=1/64"`
		Hops int32       `warren:"private"`
		Hits int32       `warren:"private"`
	}
	pad struct {
		Move  warren.Vec2 `warren:"min=-1,max=1,step=1/16"`
		Aim   float64     `warren:"min=0,max=1024,step=1/64"`
		Hop   bool        `warren:"press"`
		Throw bool        `warren:"press"`
		Shoot bool        `warren:"press"`
	}
	bolt struct {
		Pos  warren.Vec2 `warren:"position,min=0,max=1024,step=1/64"`
		Left int32       `warren:"motion,min=0,max=255"`
	}
	target struct {
		Pos warren.Vec2 `warren:"position,min=0,max=1024,step=1/64"`
		// Done says that its owner has played its part.
		Done bool
	}
)

// Game has the duel's definitions.
var Game = warren.NewGame("duel")

var (
	fighters = warren.DefineKind[fighter](Game, "fighter", warren.KindOptions{})
	bolts    = warren.DefineKind[bolt](Game, "bolt", warren.KindOptions{})
	targets  = warren.DefineKind[target](Game, "target", warren.KindOptions{Unscoped: true})
	pads     = warren.DefineInput(fighters, "pad", warren.InputOptions{Rate: 50, MaxRewind: 600 * time.Millisecond}, fight)
)

func init() { warren.DefineStep(bolts, fly) }

func fight(f *fighter, in pad, s *warren.Step) {
	f.Pos.X += in.Move.X * 13 * s.Dt
	f.Pos.Y += in.Move.Y * float64(s.Number%7) * s.Dt
	if in.Hop {
		f.Hops++
	}
	for n := int32(1); in.Throw && n <= 2; n++ {
		if err := bolts.SpawnIn(s, bolt{Pos: f.Pos, Left: 10 * n}); err != nil {
			panic(err)
		}
	}
	for t := range targets.Owned(s.Room) {
		// Only a shot that needs the rewind counts.
		if then, ok := t.At(s.SeenAt); ok && in.Shoot && s.Final && math.Abs(then.Pos.X-in.Aim) < 1 && math.Abs(t.Value().Pos.X-in.Aim) > 4 {
			f.Hits++
		}
	}
}

func fly(b *bolt, s *warren.Step) {
	b.Pos.Y += 31 * s.Dt
	if b.Left--; b.Left <= 0 {
		s.Despawn()
	}
}

type player struct {
	*testing.T
	room  *warren.Room
	until func(done func() bool)

	own, theirs *warren.Entity[target]
	me          *warren.Entity[fighter]
	done        bool
}

// Play returns when both members have played their parts. The room's other member may have yet to join.
// until is to run the room's frames, calling done once in each, until that is true.
func Play(t *testing.T, room *warren.Room, until func(done func() bool)) {
	p := &player{T: t, room: room, until: until}
	owned := p.begin()
	for !p.roundIsForeseen() {
		t.Log("a round had a correction, as it does when a member is stalled")
	}
	p.shoot()
	p.done = true
	p.give(func() (pad, bool) { return pad{}, p.theirs.Value().Done })
	if f := owned.Value(); f.Hops < 4 || f.Hits < 3 || f.Pos.X <= 100 {
		t.Errorf("the other member has driven Go's fighter to %+v, want it to have run, hopped and hit", f)
	}
}

func (p *player) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *player) begin() (owned *warren.Entity[fighter]) {
	var err error
	p.own, err = targets.Spawn(p.room, target{})
	p.must(err)
	owned, err = fighters.Spawn(p.room, fighter{Pos: warren.Vec2{X: 100, Y: 100}})
	p.must(err)
	p.until(func() bool {
		for e := range targets.All(p.room) {
			if !e.Mine() {
				p.theirs = e
				p.must(owned.SetDriver(e.Owner()))
			}
		}
		for e := range fighters.All(p.room) {
			if e.Driver() == p.room.Me() {
				p.me = e
			}
		}
		return p.me != nil && p.theirs != nil
	})
	return owned
}

// give plays frames with the inputs of next, until that says that it has given its last.
func (p *player) give(next func() (in pad, last bool)) {
	p.until(func() bool {
		x := math.Abs(math.Mod(p.room.Now().Seconds()*100, 2000) - 1000)
		p.must(p.own.Set(target{Pos: warren.Vec2{X: x}, Done: p.done}))
		in, last := next()
		p.must(pads.Give(p.me, in))
		return last
	})
}

// roundIsForeseen runs, hops four times and throws two bolts, and reports whether none of that was corrected.
func (p *player) roundIsForeseen() bool {
	const frames, answeredIn = 40, 500 * time.Millisecond
	before, corrections, thrown, frame := p.me.Value(), p.room.Stats().Corrections, 0, 0
	defer bolts.OnSpawn(p.room, func(e *warren.Entity[bolt]) {
		if e.Driver() == p.room.Me() {
			thrown++
		}
	})()
	p.give(func() (pad, bool) {
		frame++
		return pad{Move: warren.Vec2{X: 1, Y: float64(frame/10%2) - 0.5}, Hop: frame%10 == 0, Throw: frame == 5}, frame == frames
	})
	end := p.room.Now() + answeredIn
	p.give(func() (pad, bool) { return pad{}, p.room.Now() > end })
	if p.room.Stats().Corrections != corrections {
		return false
	}
	if hops := p.me.Value().Hops - before.Hops; hops != 4 || thrown != 2 {
		p.Errorf("Go has hopped %d times and thrown %d bolts, want 4 and 2", hops, thrown)
	}
	return true
}

// shoot aims at the other's target as that is drawn. Only its owner counts a hit, so each is a correction.
func (p *player) shoot() {
	frame, told := 0, false
	defer p.room.OnCorrection(func(c warren.Correction) {
		told = told || c.Entity == p.me.ID() && c.Field == "fighter.Hits" && c.Predicted == int64(0) && c.Actual != int64(0)
	})()
	p.give(func() (pad, bool) {
		frame++
		return pad{Aim: p.theirs.Smooth().Pos.X, Shoot: frame%10 == 0}, told && p.me.Value().Hits >= 3
	})
}
