package warren

import (
	"reflect"
	"time"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/client/define"
	"github.com/warren/warren/internal/client/structs"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// InputOptions are part of an input's definition.
type InputOptions struct {
	// Rate is steps a second, from 1 to 240, whatever the frame rate or the room's ticks. The default is 60.
	Rate int
	// MaxRewind is the furthest that Step.SeenAt lies in the owner's past, up to a second. The default is 250 ms.
	MaxRewind time.Duration
}

// An Input is what a driver gives to the entities of a kind, whose values are T. Its own values are I.
type Input[T, I any] struct {
	definition
	kind  *Kind[T]
	step  func(*T, I, *Step)
	codec *structs.EventCodec[I]
	clone func(*I) I
}

// DefineInput lets a kind's entities be driven. I is a struct of exported fields, of at most 128 bytes. A bool
// that is tagged press is true in exactly one step for each frame that gave it true.
//
// The driver runs step at once, the owner runs it for real, and the driver runs it again whenever the two have come
// to differ. So it must give the same v for the same v, input and Step. Both ends round v after each step, and neither
// has the fields of v that are tagged "-". A kind has one input or one step. A bad definition is reported by [Game.Err] and by [Join].
func DefineInput[T, I any](k *Kind[T], name string, o InputOptions, step func(v *T, in I, s *Step)) *Input[T, I] {
	in := &Input[T, I]{definition: definition{game: k.game, name: name}, kind: k, step: step}
	define.Of(k.game).Add(name, reflect.TypeFor[I](), func(data *schema.Game, fields []schema.Field) error {
		rewind := int((o.MaxRewind + time.Millisecond - 1) / time.Millisecond)
		if o.MaxRewind < 0 {
			rewind = min(int(o.MaxRewind/time.Millisecond), -1)
		}
		data.Inputs = append(data.Inputs, schema.InputDef{Name: name, Kind: k.name, Rate: o.Rate, RewindMillis: rewind, Fields: fields})
		return needFunction(step == nil, "input "+name)
	}, func(s *schema.Schema) {
		in.slot, in.codec, in.clone = s.Kind(k.name).Index+1, structs.BindEvent[I](&s.Kind(k.name).Input.Event, shapes), structs.Cloner[I]()
		k.stepper = func(r *Room) func(*T, *client.Step, *Step) {
			there, _ := in.in(r) // it is the kind's game, and has its slot
			return there.run
		}
	})
	return in
}

// DefineStep moves the entities of a kind that [Kind.SpawnIn] has made, once for each step of their
// spawner's, and at that rate once their spawner has gone. It must be as repeatable as an input's step.
// It does not move what Spawn or Place has made.
func DefineStep[T any](k *Kind[T], step func(v *T, s *Step)) {
	define.Of(k.game).Add(k.name+"'s step", nil, func(data *schema.Game, _ []schema.Field) error {
		data.Stepped = append(data.Stepped, k.name)
		return needFunction(step == nil, "the step of "+k.name)
	}, func(*schema.Schema) {
		k.stepper = func(*Room) func(*T, *client.Step, *Step) {
			return func(v *T, _ *client.Step, s *Step) { step(v, s) }
		}
	})
}

func needFunction(lacks bool, what string) error {
	if lacks {
		return wire.Errorf(ErrSchema, "%s needs a function, not nil", what)
	}
	return nil
}

// inputInRoom is an input's scratch space in one room.
type inputInRoom[T, I any] struct {
	*Input[T, I]
	room    *Room
	flat    schema.Part
	value   I // kept here so that its address does not cost an allocation
	clamped func(field string)
}

func (in *Input[T, I]) in(r *Room) (*inputInRoom[T, I], error) {
	return partIn(r, &in.definition, r.inputs, func() *inputInRoom[T, I] {
		return &inputInRoom[T, I]{Input: in, room: r, clamped: r.noteClamped}
	})
}

func (in *inputInRoom[T, I]) take() (v I) {
	v, in.value = in.value, v
	return v
}

func (in *inputInRoom[T, I]) run(v *T, due *client.Step, s *Step) {
	in.room.noteUnreadable(in.name, in.codec.Raise(due.Input, &in.value))
	in.step(v, in.take(), s)
}

// Give is for an entity's driver, once a frame. It runs the steps that are due, so the entity has answered when it returns;
// those of one's own entity wait for Update. Numbers are clamped to their ranges. For any other member it returns ErrNotOwner.
//
// When inputs stop, the last is repeated for 200 ms without its presses. The zero input follows, and after 2 seconds the entity rests.
func (in *Input[T, I]) Give(e *Entity[T], v I) error {
	if e.in.Kind != in.kind {
		return wire.Errorf(ErrSchema, "input %s is for kind %s, and entity %d is a %s", in.name, in.kind.name, e.ID(), e.in.name)
	}
	r := e.in.room
	there, err := in.in(r)
	if err != nil {
		return err
	}
	there.value = v
	there.value = in.clone(&there.value)
	err = in.codec.Clamp(&there.value, &there.flat, there.clamped)
	if there.take(); err != nil {
		return err
	}
	due, err := r.core.Give(e.raw, there.flat)
	if due {
		r.runSteps()
	}
	return err
}

// SetDriver is for the entity's owner, and lets a member of its zone drive it, or with 0, nobody. That is a change of state, so OnChange runs.
//
// For its driver, Value is then the prediction, and Smooth is that with corrections eased in. The owner may still Set it. It goes when its
// driver leaves the room. Unless it is placed or of Spawner control, it also changes zone with its driver; those two lose a driver who goes elsewhere.
func (e *Entity[T]) SetDriver(m MemberID) error {
	return e.in.room.core.SetDriver(e.raw, wire.MemberID(m))
}

// Driver is who drives the entity, or drove the one whose step spawned it, or 0.
func (e *Entity[T]) Driver() MemberID { return MemberID(e.raw.Driver()) }
