package schema

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	mathbits "math/bits"
	"slices"

	"github.com/warren/warren/internal/core/proto/bits"
)

// version is the first byte of encoded definitions. Below, "small" is a number of smallOrder, and a "float" is
// 0 for none, or 1, small n, and the first n bytes of a float64 whose other bytes are zero.
//
//	game     = 8 bits: 1, bytes: name, small: count, type…
//	type     = small: 0 (kind),  bytes: name, small: control, bit: unscoped, fields
//	         | small: 1 (event), bytes: name, bit: unreliable, bit: master only, fields
//	         | small: 2 (object), bytes: name, small: reach, bit: master only, fields
//	         | small: 3 (rules), bytes: name, small: a turn in ms, small: count, (bytes: an order's name, fields)…
//	         | small: 4 (kind with NoExtrapolation), then as 0
//	         | small: 5 (Timed event), then as 1
//	         | small: 6 (Local kind), then as 0, but its bit is NoExtrapolation
//	         | small: 7 (request), bytes: name, the question's fields, the answer's fields
//	         | small: 8 (input), bytes: name, bytes: its kind, small: rate, small: the greatest rewind in ms, fields
//	         | small: 9 (step), bytes: its kind
//	fields   = small: count, (bytes: name, field)…
//	field    = small: type, small: role, details, and for a position: bit: plane is xy, float: speed
//
// A field's details depend on its type:
//
//	bool, quat, token  none
//	int64, uint64      small n for the full range of n bytes; or small 0, and min and max as signed numbers of the same order
//	floats, vectors    small: an angle's bits or 0; floats: min, max, step
//	string             small: the greatest length or 0
//	array, slice       small: the length, or the greatest length or 0; field: the element
//	struct             fields
const version = 1

// The classes of definition. The numbers after these are free for new ones,
// and for these with new options: stored rooms keep their definitions for good.
const (
	classKind = iota
	classEvent
	classObject
	classRules
	classUnextrapolatedKind
	classTimedEvent
	classLocalKind
	classRequest
	classInput
	classStep
)

// A canonical type or role is encoded as its index here, so these only ever grow at the end.
var (
	wireTypes = []Type{Bool, Int64, Uint64, Float32, Float64, Vec2, Vec3, Rect, Quat, String, Token, Array, Slice, Struct}
	wireRoles = []Role{State, Motion, Position, Handover, Secret, Press}
)

// smallOrder is the Exp-Golomb order of every count, index and bound in encoded definitions.
const smallOrder = 2

// Marshal returns the definitions in the form that Parse reads. It keeps the
// spelling of names, so equal schemas may differ in their bytes: use Diff.
func (s *Schema) Marshal() []byte { return bytes.Clone(s.encoded) }

// define returns an Object's Definition. Which game it is of and who may edit it mean nothing to its values.
func define(def ObjectDef) string {
	def.MasterOnly = false
	return string(encode(Game{Name: "-", Objects: []ObjectDef{def}}))
}

// Parse reads what Marshal wrote. Its time and memory are bounded whatever data holds.
func Parse(data []byte) (*Schema, error) { return ParseWithin(data, func(int) error { return nil }) }

// ParseWithin is Parse, but tells afford how much memory it is about to hold, and gives up at an error.
func ParseWithin(data []byte, afford func(bytes int) error) (*Schema, error) {
	// A field takes at least a byte, and is held twice until it is in canonical form.
	decoded := min(len(data), MaxNodes) * fieldMemory
	if err := afford(decoded); err != nil {
		return nil, err
	}
	g, err := decode(data)
	if err != nil {
		return nil, refuse("unreadable definitions: %v", err)
	}
	s, err := compileWithin(g, func(compiled int) error { return afford(max(decoded, compiled)) })
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(s.encoded, data) {
		return nil, refuse("unreadable definitions: they are not in canonical form")
	}
	return s, nil
}

// Fingerprint is the same for schemas that mean the same, and all but certainly differs for others.
func (s *Schema) Fingerprint() uint64 {
	s.fingerprinted.Do(func() {
		sum := sha256.Sum256((&encoder{folding: true}).game(s.Game()))
		s.fingerprint = binary.BigEndian.Uint64(sum[:])
	})
	return s.fingerprint
}

type encoder struct {
	bits.Writer
	folding bool
}

// encode writes canonical definitions.
func encode(g Game) []byte { return new(encoder).game(g) }

func (e *encoder) name(name string) {
	if e.folding {
		name = Fold(name)
	}
	e.String(name)
}

func (e *encoder) game(g Game) []byte {
	e.Uint(version, 8)
	e.name(g.Name)
	e.small(len(g.Kinds) + len(g.Events) + len(g.Objects) + len(g.Rules) + len(g.Requests) + len(g.Inputs) + len(g.Stepped))
	for _, k := range g.Kinds {
		if k.Local {
			e.small(classLocalKind)
		} else {
			e.class(classKind, classUnextrapolatedKind, k.NoExtrapolation)
		}
		e.name(k.Name)
		e.small(int(k.Control))
		e.Bool(k.Unscoped || k.Local && k.NoExtrapolation) // a Local kind is never Unscoped
		e.fields(k.Fields)
	}
	for _, ev := range g.Events {
		e.class(classEvent, classTimedEvent, ev.Timed)
		e.name(ev.Name)
		e.Bool(ev.Unreliable)
		e.Bool(ev.MasterOnly)
		e.fields(ev.Fields)
	}
	for _, o := range g.Objects {
		e.small(classObject)
		e.name(o.Name)
		e.small(int(o.Reach))
		e.Bool(o.MasterOnly)
		e.fields(o.Fields)
	}
	for _, r := range g.Rules {
		e.small(classRules)
		e.name(r.Name)
		e.small(r.TurnMillis)
		e.small(len(r.Orders))
		for _, o := range r.Orders {
			e.name(o.Name)
			e.fields(o.Fields)
		}
	}
	for _, r := range g.Requests {
		e.small(classRequest)
		e.name(r.Name)
		e.fields(r.Fields)
		e.fields(r.Answer)
	}
	for _, in := range g.Inputs {
		e.small(classInput)
		e.name(in.Name)
		e.name(in.Kind)
		e.small(in.Rate)
		e.small(in.RewindMillis)
		e.fields(in.Fields)
	}
	for _, kind := range g.Stepped {
		e.small(classStep)
		e.name(kind)
	}
	return e.Data()
}

func (e *encoder) small(n int) { e.Golomb(uint64(n), smallOrder) }

func (e *encoder) class(plain, withOption int, option bool) {
	if option {
		plain = withOption
	}
	e.small(plain)
}

func (e *encoder) fields(fields []Field) {
	e.small(len(fields))
	for i := range fields {
		e.name(fields[i].Name)
		e.field(&fields[i])
	}
}

func (e *encoder) field(f *Field) {
	e.small(slices.Index(wireTypes, f.Type))
	e.small(slices.Index(wireRoles, f.Role))
	switch f.Type {
	case Int64, Uint64:
		e.bounds(f.Min.raw(), f.Max.raw(), f.Type == Int64)
	case Float32, Float64, Vec2, Vec3, Rect:
		e.small(f.Bits)
		e.float(f.Min)
		e.float(f.Max)
		e.float(f.Step)
	case String:
		e.small(f.Len)
	case Array, Slice:
		e.small(f.Len)
		e.field(f.Elem)
	case Struct:
		e.fields(f.Fields)
	}
	if f.Role == Position {
		e.Bool(f.Plane == XY)
		e.float(f.Speed)
	}
}

// fullRange returns the bounds of an integer of so many bytes, in two's complement.
func fullRange(size int, signed bool) (lo, hi uint64) {
	if hi = math.MaxUint64 >> (64 - 8*size); signed {
		return ^(hi >> 1), hi >> 1
	}
	return 0, hi
}

// bounds writes the range of an untagged integer as its size, since it is both common and long.
func (e *encoder) bounds(lo, hi uint64, signed bool) {
	for size := 1; size <= 8; size++ {
		if first, last := fullRange(size, signed); lo == first && hi == last {
			e.small(size)
			return
		}
	}
	e.small(0)
	e.Signed(int64(lo), smallOrder)
	e.Signed(int64(hi), smallOrder)
}

// float leaves off a number's trailing zero bytes, which is most of a round one.
func (e *encoder) float(n Number) {
	if e.Bool(n != ""); n != "" {
		raw := math.Float64bits(n.or(0))
		size := 8 - mathbits.TrailingZeros64(raw)/8
		e.small(size)
		e.Uint(raw>>(64-8*size), 8*size)
	}
}

type decoder struct {
	bits.Reader
	nodes, orders int
}

// decode undoes encode. It checks only what bounds its own work; Compile checks the rest.
func decode(data []byte) (g Game, err error) {
	if len(data) > MaxEncoded {
		return g, fmt.Errorf("%d bytes are over the limit of %d", len(data), MaxEncoded)
	}
	var d decoder
	d.Reset(data)
	if v := d.Uint(8); v != version {
		d.Fail(fmt.Errorf("they have format %d, and this build reads %d", v, version))
	}
	g.Name = d.String(MaxName)
	for n := d.small("number of types", MaxTypes); n > 0 && d.Err() == nil; n-- {
		switch class, name := d.small("class of definition", classStep), d.String(MaxName); class {
		case classKind, classUnextrapolatedKind:
			control := Control(d.small("control", int(ZoneMaster)))
			g.Kinds = append(g.Kinds, KindDef{name, control, d.Bool(), class != classKind, false, d.fields(1)})
		case classLocalKind:
			control := Control(d.small("control", int(ZoneMaster)))
			g.Kinds = append(g.Kinds, KindDef{name, control, false, d.Bool(), true, d.fields(1)})
		case classRequest:
			g.Requests = append(g.Requests, RequestDef{name, d.fields(1), d.fields(1)})
		case classInput:
			g.Inputs = append(g.Inputs, InputDef{name, d.String(MaxName), d.small("rate", maxStepRate), d.small("rewind", maxRewindMillis), d.fields(1)})
		case classStep:
			g.Stepped = append(g.Stepped, name)
		case classEvent, classTimedEvent:
			g.Events = append(g.Events, EventDef{name, d.Bool(), d.Bool(), class != classEvent, d.fields(1)})
		case classObject:
			reach := Reach(d.small("reach", int(PerPlayer)))
			g.Objects = append(g.Objects, ObjectDef{name, reach, d.Bool(), d.fields(1)})
		case classRules:
			g.Rules = append(g.Rules, d.rules(name))
		}
	}
	return g, d.Err()
}

func (d *decoder) rules(name string) RulesDef {
	r := RulesDef{Name: name, TurnMillis: d.small("length of a turn", maxTurnMillis)}
	r.Orders = make([]EventDef, d.small("number of orders", MaxTypes-d.orders))
	d.orders += len(r.Orders)
	for i := range r.Orders {
		r.Orders[i] = EventDef{Name: d.String(MaxName), Fields: d.fields(1)}
	}
	return r
}

func (d *decoder) small(what string, limit int) int {
	n := d.Golomb(smallOrder)
	if n > uint64(limit) {
		d.Fail(fmt.Errorf("%s %d is over the limit of %d", what, n, limit))
		return 0
	}
	return int(n)
}

func (d *decoder) fields(depth int) []Field {
	fields := make([]Field, d.small("number of fields", MaxFields))
	for i := range fields {
		fields[i].Name = d.String(MaxName)
		d.field(&fields[i], depth)
	}
	return fields
}

func (d *decoder) field(f *Field, depth int) {
	if d.nodes++; d.nodes > MaxNodes || depth > MaxDepth {
		d.Fail(errors.New("the fields are too many or nested too deep"))
	}
	f.Type = wireTypes[d.small("type", len(wireTypes)-1)] // Bool after a failure, which ends the descent
	f.Role = wireRoles[d.small("role", len(wireRoles)-1)]
	switch f.Type {
	case Int64, Uint64:
		f.Min, f.Max = d.bounds(f.Type == Int64)
	case Float32, Float64, Vec2, Vec3, Rect:
		f.Bits = d.small("angle's width", maxAngleBits)
		f.Angle, f.Min, f.Max, f.Step = f.Bits > 0, d.float(), d.float(), d.float()
	case String:
		f.Len = d.small("length", maxLen)
	case Array, Slice:
		f.Len, f.Elem = d.small("length", maxLen), new(Field)
		d.field(f.Elem, depth+1)
	case Struct:
		f.Fields = d.fields(depth + 1)
	}
	if f.Role == Position {
		if d.Bool() {
			f.Plane = XY
		} else if f.Type == Vec3 {
			f.Plane = XZ
		}
		f.Speed = d.float()
	}
}

func (d *decoder) bounds(signed bool) (lo, hi Number) {
	var first, last uint64
	if size := d.small("integer's size", 8); size > 0 {
		first, last = fullRange(size, signed)
	} else {
		first, last = uint64(d.Signed(smallOrder)), uint64(d.Signed(smallOrder))
	}
	return wholeNumber(first, signed), wholeNumber(last, signed)
}

func (d *decoder) float() Number {
	if !d.Bool() {
		return ""
	}
	size := d.small("float's size", 8)
	return floatNumber(math.Float64frombits(d.Uint(8*size) << (64 - 8*size)))
}
