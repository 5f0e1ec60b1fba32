package schema

import (
	"cmp"
	"math"
	"time"

	"github.com/warren/warren/internal/core/proto/wire"
)

// The limits on an input.
const (
	maxStepRate     = 240
	maxPresses      = 32
	maxRewindMillis = 1000 // as long as an entity's history is kept
)

// What an InputDef's zeros stand for.
const (
	DefaultStepRate     = 60
	DefaultRewindMillis = 250
)

// An Input is a compiled InputDef.
type Input struct {
	Event
	Rate    int
	Rewind  time.Duration
	Presses []int // the lanes that are
}

// inputTicks is the default tick rate of a game with inputs. At 10 a driver draws so far in
// the past that the default MaxRewind does not reach it across 70 ms of round trip.
const inputTicks = 30

// Suit fills in the defaults that depend on the game.
func (s *Schema) Suit(settings *wire.Settings) {
	if len(s.game.Inputs) > 0 {
		settings.Rate = cmp.Or(settings.Rate, inputTicks)
	}
}

// Presses count each of an input's presses, and wrap.
type Presses [maxPresses]uint16

// A Course is what the library keeps in an entity that runs steps. It lies in lanes of
// the entity's own, so it is sent, stored and handed on as the game's fields are.
type Course struct {
	// Driver is state. For what a step has spawned, it is the spawner's.
	Driver wire.MemberID

	// These are private. Since is the index of the step before the first, among all at its rate on the room's clock.
	Since   uint64
	Spawner wire.EntityID
	Rate    int

	// These are handover fields, and so zero after an owner has been lost.
	Next    uint64 // the index of the next step
	Number  uint64 // of the last
	Session uint16 // tells the driver whether Presses go on from the count that it knows
	Presses Presses
}

func (c *canon) input(in *InputDef) (err error) {
	in.Rate, in.RewindMillis = cmp.Or(in.Rate, DefaultStepRate), cmp.Or(in.RewindMillis, DefaultRewindMillis)
	switch {
	case in.Rate < 1 || in.Rate > maxStepRate:
		return refuse("%s: a Rate of %d is outside 1..%d", in.Name, in.Rate, maxStepRate)
	case in.RewindMillis < 1 || in.RewindMillis > maxRewindMillis:
		return refuse("%s: a MaxRewind of %d ms is outside 1..%d", in.Name, in.RewindMillis, maxRewindMillis)
	}
	in.Fields, err = c.fields(in.Fields, place{path: in.Name, of: "an input"})
	return err
}

// addSteps gives the compiled kinds their inputs and steps.
func (c *compiler) addSteps(s *Schema) {
	kindOf := func(name, what string) *Kind {
		k := s.Kind(name)
		switch {
		case c.err != nil:
		case k == nil:
			c.err = refuse("%s is for kind %.40q, which is not defined", what, name)
		case k.Steps():
			c.err = refuse("%s is for kind %s, which has a step function already; a kind has one input or one step", what, k.Name)
		default:
			return k
		}
		return nil
	}
	for i, def := range s.game.Inputs {
		if k := kindOf(def.Kind, "input "+def.Name); k != nil {
			k.Input = c.inputOf(i, def)
			c.reserveCourse(k, len(k.Input.Presses))
		}
	}
	for _, name := range s.game.Stepped {
		if k := kindOf(name, "a step"); k != nil {
			k.Stepped = true
			c.reserveCourse(k, 0)
		}
	}
}

func (c *compiler) inputOf(index int, def InputDef) *Input {
	in := &Input{Event: Event{Index: index, Name: def.Name, Standing: true}, Rate: def.Rate, Rewind: time.Duration(def.RewindMillis) * time.Millisecond}
	c.kind, c.limit, c.presses = nil, maxInput, nil
	in.Layout = Layout{name: in.Name, limit: c.limit}
	c.flatten(&Field{Type: Struct, Fields: def.Fields}, in.Name, &in.Layout)
	c.fits(in.Name, in.Layout.least)
	if in.Presses = c.presses; len(in.Presses) > maxPresses && c.err == nil {
		c.err = refuse("%s has %d presses, over the limit of %d", in.Name, len(in.Presses), maxPresses)
	}
	return in
}

// reserveCourse adds lanes in the order of Course's fields. No field of a game's has a space in its name.
func (c *compiler) reserveCourse(k *Kind, presses int) {
	reserve := func(l *Layout, name string, most uint64) {
		path := k.Name + ".its " + name
		if c.charge(path) {
			l.addLane(c.lane(number{field: &Field{Type: Uint64, Min: "0", Max: wholeNumber(most, false)}}, path))
			l.Reserved++
		}
	}
	reserve(&k.State, "driver", math.MaxUint32)
	reserve(&k.Private, "start", 1<<48-1)
	reserve(&k.Private, "spawner", 1<<53-1)
	reserve(&k.Private, "rate", maxStepRate)
	reserve(&k.Handover, "next step", 1<<48-1)
	reserve(&k.Handover, "last step", 1<<48-1)
	reserve(&k.Handover, "session", math.MaxUint16)
	for range presses {
		reserve(&k.Handover, "presses", math.MaxUint16)
	}
}

// Steps reports whether the kind has a step function, and so a Course.
func (k *Kind) Steps() bool { return k.Input != nil || k.Stepped }

func (l *Layout) reserved(p Part) []uint64 { return p.Codes[len(l.Lanes)-l.Reserved:] }

// Driver returns the one in an entity's state, or 0.
func (k *Kind) Driver(state Part) wire.MemberID {
	if !k.Steps() {
		return 0
	}
	return wire.MemberID(state.Codes[len(state.Codes)-1])
}

// Course returns a value's, if the kind Steps.
func (k *Kind) Course(v *Value) Course {
	private, handover := k.Private.reserved(v.Private), k.Handover.reserved(v.Handover)
	c := Course{
		Driver: k.Driver(v.State), Since: private[0], Spawner: wire.EntityID(private[1]), Rate: int(private[2]),
		Next: handover[0], Number: handover[1], Session: uint16(handover[2]),
	}
	for i, count := range handover[3:] {
		c.Presses[i] = uint16(count)
	}
	return c
}

// SetCourse gives a value one, unless the kind has none.
func (k *Kind) SetCourse(v *Value, c *Course) {
	if !k.Steps() {
		return
	}
	private, handover := k.Private.reserved(v.Private), k.Handover.reserved(v.Handover)
	k.State.reserved(v.State)[0] = uint64(c.Driver)
	private[0], private[1], private[2] = c.Since, uint64(c.Spawner), uint64(c.Rate)
	handover[0], handover[1], handover[2] = c.Next, c.Number, uint64(c.Session)
	for i := range handover[3:] {
		handover[3+i] = uint64(c.Presses[i])
	}
}

// KeepCourse gives v the course of the value that it is to replace.
func (k *Kind) KeepCourse(v, old *Value) {
	if k.Steps() {
		copy(k.State.reserved(v.State), k.State.reserved(old.State))
		copy(k.Private.reserved(v.Private), k.Private.reserved(old.Private))
		copy(k.Handover.reserved(v.Handover), k.Handover.reserved(old.Handover))
	}
}
