package orders

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/client/define"
	"github.com/warren/warren/internal/client/structs"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/turn"
)

const defaultTurn = 100 * time.Millisecond

// A Simulation is the part of a game that every member runs alike.
//
// Its bits are its whole state, at most 4 MiB, and equal states must write equal
// bits. ReadBits may be given a simulation that has been used, and must replace all of it.
type Simulation interface {
	bitpack.Token
	// Step runs after the turn's orders.
	Step(t Turn)
}

// A Turn is one step of a match.
type Turn struct {
	// Number counts from 1.
	Number uint64
	// A member joins when it calls Start, and leaves with the zone or the room. Its
	// first orders come in a later turn than its arrival, and its last no later than its departure.
	Joined, Left []warren.MemberID
}

// Options are part of the rules' definition.
type Options struct {
	// Turn is the length of a turn, in whole milliseconds from 10 ms to 10 s. The default is 100 ms.
	Turn time.Duration
}

// Rules are a type of match: a simulation of type S and its orders.
type Rules[S Simulation] struct {
	game  *define.Game
	name  string
	index int // in the game's definitions
	def   schema.RulesDef

	// From the game's first Join on.
	schema   *schema.Schema
	compiled *schema.Rules
	apply    map[*schema.Event]func(sim S, from warren.MemberID, v schema.Part) error
}

// Define adds rules to a game. A bad definition is reported by [warren.Game.Err] and by [warren.Join].
func Define[S Simulation](g *warren.Game, name string, o Options) *Rules[S] {
	r := &Rules[S]{game: define.Of(g), name: name, apply: map[*schema.Event]func(S, warren.MemberID, schema.Part) error{}}
	r.game.Add(name, nil, func(data *schema.Game, _ []schema.Field) error {
		length := cmp.Or(o.Turn, defaultTurn)
		if length%time.Millisecond != 0 {
			return wire.Errorf(wire.ErrSchema, "rules %q: a turn of %v is not a whole number of milliseconds", name, length)
		}
		r.index, r.def = len(data.Rules), schema.RulesDef{Name: name, TurnMillis: int(length / time.Millisecond)}
		data.Rules = append(data.Rules, r.def)
		return nil
	}, func(s *schema.Schema) { r.schema, r.compiled = s, s.RulesNamed(name) })
	return r
}

// An Order is a type of order, whose values are T.
type Order[T any] struct {
	name  string
	rules *schema.Rules
	event *schema.Event
	codec *structs.EventCodec[T]
}

// DefineOrder adds an order to rules. T is as for an event.
//
// Every member calls apply for each order, the issuer too, with the value as it
// travelled. Any player can issue any value, so apply must check that from may do it.
func DefineOrder[S Simulation, T any](r *Rules[S], name string, apply func(sim S, from warren.MemberID, v T)) *Order[T] {
	o := &Order[T]{name: name}
	r.game.Add(name, reflect.TypeFor[T](), func(data *schema.Game, fields []schema.Field) error {
		if apply == nil {
			return wire.Errorf(wire.ErrSchema, "order %q needs a function that applies it, not nil", name)
		}
		r.def.Orders = append(r.def.Orders, schema.EventDef{Name: name, Fields: fields})
		data.Rules[r.index] = r.def
		return nil
	}, func(*schema.Schema) {
		o.rules, o.event = r.compiled, r.compiled.Order(name)
		o.codec = structs.BindEvent[T](o.event, r.game.Shapes())
		r.apply[o.event] = func(sim S, from warren.MemberID, flat schema.Part) error {
			var v T
			err := o.codec.Raise(flat, &v)
			if err == nil {
				apply(sim, from, v)
			}
			return err
		}
	})
	return o
}

// Issue queues an order, which leaves with the next Update. A member's orders run
// once each and in the order issued, across reconnects and restarts of the server.
// Those of one frame run in one turn, if they come to 64 KiB or less. While the
// match is paused they wait for the turn after.
//
// After an error nobody runs it. A value out of range is ErrRange, and one over
// 4 MiB ErrTooLarge. ErrBacklog means that 8 MiB of orders are waiting for a turn.
func (o *Order[T]) Issue(m *Match, v T) error {
	if o.rules != m.rules {
		return wire.Errorf(wire.ErrSchema, "order %q was defined on other Rules than this match's, %q, or after its game's first Join", o.name, m.rules.Name)
	}
	defer func() { clear(m.flat.Blobs) }()
	o.event.Layout.Clear(&m.flat)
	if err := o.codec.Lower(&v, &m.flat); err != nil {
		return err
	}
	return m.follower.Issue(o.event, m.flat)
}

// definitions are those of the rules alone, so that a recording outlives changes to the rest of the game.
func (r *Rules[S]) definitions() (*schema.Schema, error) {
	return schema.Compile(schema.Game{Name: r.schema.Name, Rules: []schema.RulesDef{r.def}})
}

// run applies a turn's orders to sim and steps it. An order with a token that
// cannot be read is skipped, as it is by every member.
func (r *Rules[S]) run(sim S, number uint64, t *turn.Turn, skipped func()) (Turn, error) {
	err := t.Orders(r.compiled, func(from wire.MemberID, order *schema.Event, v schema.Part) {
		if r.apply[order](sim, warren.MemberID(from), v) != nil {
			skipped()
		}
	})
	if err != nil {
		return Turn{}, err
	}
	sim.Step(Turn{number, members(t.Joined), members(t.Left)})
	return Turn{number, members(t.Joined), members(t.Left)}, nil // Step may keep or change its slices
}

func members(ids []wire.MemberID) (out []warren.MemberID) {
	for _, id := range ids {
		out = append(out, warren.MemberID(id))
	}
	return out
}

// save returns a simulation's snapshot, which is not nil.
func save(rules string, sim Simulation) ([]byte, error) {
	if v := reflect.ValueOf(sim); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, fmt.Errorf("warren: the simulation of %q is nil", rules)
	}
	snapshot, err := bitpack.Marshal(sim)
	switch {
	case err != nil:
		return nil, fmt.Errorf("warren: writing the simulation of %q: %w", rules, err)
	case len(snapshot) > turn.MaxSnapshot:
		return nil, wire.Errorf(wire.ErrTooLarge, "the simulation of %q takes %d bytes, over the limit of %d MiB", rules, len(snapshot), turn.MaxSnapshot>>20)
	case snapshot == nil:
		return []byte{}, nil
	}
	return snapshot, nil
}

// restore reads a snapshot into a simulation. Its bytes are another member's, so a panic is only an error.
func restore(rules string, sim Simulation, number uint64, snapshot []byte) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("ReadBits panicked: %v", p)
		}
		if err != nil {
			err = fmt.Errorf("warren: reading turn %d into the simulation of %q: %w", number, rules, err)
		}
	}()
	return bitpack.Unmarshal(snapshot, sim)
}
