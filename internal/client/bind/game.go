package bind

import (
	"cmp"
	"math"
	"slices"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A game is compiled definitions, in the host's order.
type game struct {
	declared *schema.Game
	schema   *schema.Schema
	kinds    []*kind
	events   []*message
	objects  []*objects
	rules    []*rules
	requests []*question

	// These are by index in the schema.
	kindAt    []*kind
	eventAt   []*message
	objectsAt []*objects
	requestAt []*question
}

type kind struct {
	*schema.Kind
	number  int
	plan    plan
	input   plan  // if it has one
	unposed []int // the lanes of its motion that are not in a pose
}

// looksAlike reports whether two values have the same state and private fields, and the same motion but for their poses.
func (k *kind) looksAlike(a, b *schema.Value) bool {
	for _, lane := range k.unposed {
		if a.Motion.Codes[lane] != b.Motion.Codes[lane] {
			return false
		}
	}
	return slices.Equal(a.Motion.Blobs, b.Motion.Blobs) && a.State.Equal(b.State) && a.Private.Equal(b.Private)
}

// A message is an event or an order.
type message struct {
	*schema.Event
	number int
	plan   plan
}

// A question is one of the game's requests.
type question struct {
	message
	answer plan
}

type objects struct {
	*schema.Object
	number int
	plan   plan
}

type rules struct {
	*schema.Rules
	orders, orderAt []*message
}

// readGame reads and compiles definitions:
//
//	game    = name, count, kind…, count, event…, count, objects…, count, rules…, count, request…, count, input…, count, stepped…
//	kind    = name, control, unscoped, no extrapolation, local, fields
//	event   = name, unreliable, master only, timed, fields
//	objects = name, reach, master only, fields
//	rules   = name, i64 milliseconds in a turn, count, event…
//	request = name, fields, the answer's fields
//	input   = name, its kind's name, i64 steps in a second, i64 milliseconds of rewind, fields
//	stepped = a kind's name
//	fields  = count, field…
//	field   = name, type, role, min, max, step, plane, speed, its source's name and type, angle, i64 bits, i64 length, fields
//
// The first ten of a field are text, as in package schema. An array or slice has its element as its one field.
func readGame(in *reader) (*game, error) {
	def := schema.Game{Name: in.text()}
	for n := in.count(); in.next(&n); {
		def.Kinds = append(def.Kinds, schema.KindDef{
			Name: in.text(), Control: schema.Control(readSmall(in)), Unscoped: in.bool(), NoExtrapolation: in.bool(), Local: in.bool(),
			Fields: readFields(in, 0),
		})
	}
	def.Events = readEvents(in)
	for n := in.count(); in.next(&n); {
		def.Objects = append(def.Objects, schema.ObjectDef{Name: in.text(), Reach: schema.Reach(readSmall(in)), MasterOnly: in.bool(), Fields: readFields(in, 0)})
	}
	for n := in.count(); in.next(&n); {
		def.Rules = append(def.Rules, schema.RulesDef{Name: in.text(), TurnMillis: in.int(), Orders: readEvents(in)})
	}
	for n := in.count(); in.next(&n); {
		def.Requests = append(def.Requests, schema.RequestDef{Name: in.text(), Fields: readFields(in, 0), Answer: readFields(in, 0)})
	}
	for n := in.count(); in.next(&n); {
		def.Inputs = append(def.Inputs, schema.InputDef{Name: in.text(), Kind: in.text(), Rate: in.int(), RewindMillis: in.int(), Fields: readFields(in, 0)})
	}
	for n := in.count(); in.next(&n); {
		def.Stepped = append(def.Stepped, in.text())
	}
	if err := in.end(); err != nil {
		return nil, err
	}
	compiled, err := schema.Compile(def)
	if err != nil {
		return nil, err
	}
	return bindGame(&def, compiled), nil
}

func readSmall(in *reader) uint8 { return uint8(min(in.u32(), math.MaxUint8)) }

func readEvents(in *reader) (list []schema.EventDef) {
	for n := in.count(); in.next(&n); {
		list = append(list, schema.EventDef{Name: in.text(), Unreliable: in.bool(), MasterOnly: in.bool(), Timed: in.bool(), Fields: readFields(in, 0)})
	}
	return list
}

func readFields(in *reader, depth int) (list []schema.Field) {
	for n := in.count(); in.next(&n); {
		f := schema.Field{
			Name: in.text(), Type: schema.Type(in.text()), Role: schema.Role(in.text()),
			Min: schema.Number(in.text()), Max: schema.Number(in.text()), Step: schema.Number(in.text()),
			Plane: schema.Plane(in.text()), Speed: schema.Number(in.text()), Source: &schema.Source{Name: in.text(), Type: in.text()},
			Angle: in.bool(), Bits: in.int(), Len: in.int(),
		}
		if depth > schema.MaxDepth {
			in.fail(wire.Errorf(wire.ErrSchema, "field %q is nested deeper than the limit of %d", cmp.Or(f.Name, "[]"), schema.MaxDepth))
		}
		if f.Fields = readFields(in, depth+1); len(f.Fields) == 1 && (f.Type == schema.Array || f.Type == schema.Slice) {
			f.Elem, f.Fields = &f.Fields[0], nil
		}
		list = append(list, f)
	}
	return list
}

func structOf(fields []schema.Field) *schema.Field {
	return &schema.Field{Type: schema.Struct, Fields: fields}
}

func bindGame(def *schema.Game, s *schema.Schema) *game {
	g := &game{
		declared: def, schema: s, rules: make([]*rules, len(def.Rules)),
		kinds: make([]*kind, len(s.Kinds)), kindAt: make([]*kind, len(s.Kinds)),
		objects: make([]*objects, len(s.Objects)), objectsAt: make([]*objects, len(s.Objects)),
		requests: make([]*question, len(s.Requests)), requestAt: make([]*question, len(s.Events)),
	}
	for i, d := range def.Kinds {
		k := &kind{Kind: s.Kind(d.Name), number: i}
		k.plan = newPlan(structOf(d.Fields), &k.Motion, &k.State, &k.Handover, &k.Private)
		for lane := range k.Motion.Lanes {
			if k.Motion.Lanes[lane].Floats() == 0 {
				k.unposed = append(k.unposed, lane)
			}
		}
		g.kinds[i], g.kindAt[k.Index] = k, k
	}
	for _, d := range def.Inputs {
		k := g.kindAt[s.Kind(d.Kind).Index]
		k.input = newPlan(structOf(d.Fields), &k.Input.Layout)
	}
	g.events, g.eventAt = bindMessages(def.Events, s.Event)
	for i, d := range def.Objects {
		o := &objects{Object: s.Object(d.Name), number: i}
		o.plan = newPlan(structOf(d.Fields), &o.Layout)
		g.objects[i], g.objectsAt[o.Index] = o, o
	}
	for i, d := range def.Rules {
		r := &rules{Rules: s.RulesNamed(d.Name)}
		r.orders, r.orderAt = bindMessages(d.Orders, r.Order)
		g.rules[i] = r
	}
	for i, d := range def.Requests {
		q := &question{message: message{Event: s.Request(d.Name), number: i}}
		q.plan, q.answer = newPlan(structOf(d.Fields), &q.Layout), newPlan(structOf(d.Answer), &q.Answer.Layout)
		g.requests[i], g.requestAt[q.Index] = q, q
	}
	return g
}

func bindMessages(defs []schema.EventDef, find func(string) *schema.Event) (inHostOrder, inSchemaOrder []*message) {
	inHostOrder, inSchemaOrder = make([]*message, len(defs)), make([]*message, len(defs))
	for i, d := range defs {
		m := &message{Event: find(d.Name), number: i}
		m.plan = newPlan(structOf(d.Fields), &m.Layout)
		inHostOrder[i], inSchemaOrder[m.Index] = m, m
	}
	return inHostOrder, inSchemaOrder
}
