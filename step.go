package warren

import (
	"time"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/entity/drive"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Step is one run of a step function. It is good until that returns.
type Step struct {
	Room   *Room
	Entity EntityID
	Driver MemberID
	// Number counts this entity's steps from 1. It is the same at both ends, so it can seed a roll. It skips some when an owner has been lost.
	Number uint64
	// Dt is in seconds.
	Dt float64
	// SeenAt is the moment of the owner's entities that the driver was drawing, for At. One that is further back than
	// the driver's round trip explains, or than MaxRewind, is brought forward. In a step, At goes back past no teleport.
	SeenAt time.Duration
	// Final says that this is the owner's run: deal damage, commit. A field of the step's own entity that is Set then overrules the step's.
	Final bool
	// Replay says that the driver is running it again: make no sound.
	Replay bool
}

// Despawn ends the step's entity, with the value that the step leaves. A driver sees that at once, unless it is the driven entity itself.
func (s *Step) Despawn() {
	if r := s.Room; r.usable(r.checkStep(s)) && r.trial.despawn() {
		r.usable(r.core.DespawnIn())
	}
}

// SpawnIn is Spawn from inside a step. The entity is the step's owner's. The driver has it at once, and it stays the same Entity,
// with the same ID, when the owner's comes. If the owner has made none, it goes by OnDespawn. [DefineStep] moves it.
func (k *Kind[T]) SpawnIn(s *Step, v T) error {
	r := s.Room
	if err := r.checkStep(s); err != nil {
		return err
	}
	in, err := k.in(r)
	if err == nil {
		_, err = in.lower(v)
	}
	if err != nil || !r.trial.spawn(k.kind, &in.flat) {
		return err
	}
	return r.core.SpawnIn(k.kind, &in.flat)
}

func (r *Room) checkStep(s *Step) error {
	if r == nil || s != &r.step || !r.core.InStep() {
		return wire.Errorf(ErrRefused, "a Step may be used only by the step function that it was given to, while that runs")
	}
	return nil
}

// A Correction is one field in which a driver's prediction was wrong.
type Correction struct {
	Entity EntityID
	// Step is the Number of the driven entity's step after which the two ends differed.
	Step uint64
	// Field is a path such as "hero.Pos.X". Each value is a bool, an int64, a float64, a Quat's [4]float64, or a string
	// with the bytes of any other field. For a spawn that only one end has, it is the kind's name, and the values are bools.
	Field             string
	Predicted, Actual any
}

// OnCorrection calls f, at a driver, for each field that was mispredicted. Stats counts the times.
func (r *Room) OnCorrection(f func(Correction)) (remove func()) { return r.onCorrection.add(f) }

func (l *listener) Miss(m drive.Miss) {
	for f := range l.onCorrection.all {
		f(Correction{EntityID(m.Entity), m.Number, m.Field, m.Predicted, m.Actual})
	}
}

func (l *listener) Steps() { (*Room)(l).runSteps() }

// runSteps runs all that are due. After a step function's panic, the next Update goes on from there.
func (r *Room) runSteps() {
	r.stepping = true
	defer func() { r.stepping = false }()
	var result *schema.Value
	for s := r.core.NextStep(nil); s != nil; s = r.core.NextStep(result) {
		result = r.kindOf(s.Kind).runStep(s)
	}
}

// kindOf returns a kind's part of the room, though the game may never have used it here.
func (r *Room) kindOf(k *schema.Kind) kindListener { return r.game.kinds[k.Index](r) }

// stepsInRoom is the scratch space of a kind's steps in one room. A step function may use the kind's other scratch space.
type stepsInRoom[T any] struct {
	run    func(*T, *client.Step, *Step)
	value  T
	result schema.Value
	trials [2]trial
}

// runStep returns what a step has made of its entity, or nil if that cannot be used.
func (in *kindInRoom[T]) runStep(due *client.Step) *schema.Value {
	if in.steps == nil {
		in.steps = &stepsInRoom[T]{run: in.stepper(in.room), result: in.kind.New()}
	}
	r, steps := in.room, in.steps
	var err error
	if r.core.Audit() != nil && due.Driver == r.core.Self.ID && !due.Replay {
		err = in.audit(due)
	} else {
		err = in.call(due, due.Replay, &steps.result)
	}
	if err != nil {
		r.warnOnce("warren: a step of "+in.name+" has left a value that cannot be used, so the entity stays as it was", "error", err)
		return nil
	}
	return &steps.result
}

func (in *kindInRoom[T]) call(due *client.Step, replay bool, result *schema.Value) error {
	r, steps := in.room, in.steps
	r.step = Step{
		Room: r, Entity: EntityID(due.Entity), Driver: MemberID(due.Driver), Number: due.Number,
		Dt: 1 / float64(due.Rate), SeenAt: due.SeenAt, Final: due.Final && !replay, Replay: replay,
	}
	var zero T
	steps.value = zero
	r.noteUnreadable(in.name, in.codec.Raise(due.Value, &steps.value))
	steps.run(&steps.value, due, &r.step)
	return in.codec.Lower(&steps.value, result, nil) // a step leaves it to its ranges to keep the entity in the world
}
