package schema

import (
	"math"
	"slices"

	"github.com/warren/warren/internal/core/proto/wire"
)

// lookup returns the index of the lane or blob at path, and -1 for the other.
func (l *Layout) lookup(path string) (lane, blob int) {
	key := Fold(l.name + "." + path)
	if path == "" { // an element that is not a struct
		key = Fold(l.name)
	}
	return slices.IndexFunc(l.Lanes, func(l Lane) bool { return Fold(l.Name()) == key }),
		slices.IndexFunc(l.Blobs, func(b Blob) bool { return Fold(b.Name) == key })
}

// Get returns the value at a path such as "HP", "Pos.X" or "Slots[2].Count", or
// nil if there is none. It is a bool, an int64 (a uint64 if too large for that),
// a float64, a rotation's [4]float64 or a blob's string. It suits tools and
// tests: it searches by name on every call.
func (l *Layout) Get(p Part, path string) any {
	i, blob := l.lookup(path)
	switch {
	case blob >= 0:
		return p.Blobs[blob]
	case i < 0:
		return nil
	}
	return l.Lanes[i].Get(p.Codes[i])
}

// Get returns what a code stands for, as Layout.Get does.
func (l *Lane) Get(code uint64) any {
	switch l.Class {
	case Flag:
		return code != 0
	case Integer:
		if v := l.Int(code); !l.scale.signed && v > math.MaxInt64 {
			return v
		}
		return int64(l.Int(code))
	case Rotation:
		return UnpackRotation(code)
	}
	return l.Float(code)
}

// Set sets what Get returns, and takes an int for any number and a []byte for a
// string. A value out of range is refused. Lists are set with Blob.Pack.
func (l *Layout) Set(p *Part, path string, v any) error {
	lane, blob := l.lookup(path)
	if lane >= 0 {
		code, err := l.Lanes[lane].from(v)
		if err == nil {
			p.Codes[lane] = code
		}
		return err
	}
	if blob < 0 {
		return refuse("%s has no field %q", l.name, path)
	}
	b := &l.Blobs[blob]
	if data, ok := v.([]byte); ok {
		v = string(data)
	}
	text, ok := v.(string)
	if !ok || b.Form != Bytes {
		return wrongType(b.Name, v)
	}
	if err := b.CheckLen(len(text)); err != nil {
		return err
	}
	p.Blobs[blob] = text
	return nil
}

func wrongType(path string, v any) error {
	return wire.Errorf(wire.ErrSchema, "%s cannot hold a value of type %T", path, v)
}

func (l *Lane) from(value any) (code uint64, err error) {
	if n, ok := value.(int); ok {
		if value = int64(n); l.Class != Integer {
			value = float64(n)
		}
	}
	var suits, fits bool
	switch v := value.(type) {
	case bool:
		if suits, fits = l.Class == Flag, true; v {
			code = 1
		}
	case int64:
		suits = l.Class == Integer
		code, fits = l.FromInt(v)
	case uint64:
		suits = l.Class == Integer
		code, fits = l.FromUint(v)
	case float64:
		suits, code = l.Floats() == 1, l.FromFloat(v)
		fits = l.Class == Angle && Finite(v) || v >= l.scale.lo && v <= l.scale.hi
	case [4]float64:
		suits, code, fits = l.Class == Rotation, PackRotation(v), Finite(v[:]...)
	}
	switch {
	case !suits:
		return 0, wrongType(l.Name(), value)
	case !fits:
		return 0, l.Refuse(value)
	}
	return code, nil
}

// Finite reports whether none of the values is NaN or infinite.
func Finite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}

// Differences calls f with the path of each of the game's fields in which two values differ, and with both as Get has them.
func (k *Kind) Differences(a, b *Value, f func(path string, a, b any)) {
	differ := func(l *Layout, a, b Part) {
		for i := range l.Declared() {
			if lane := &l.Lanes[i]; a.Codes[i] != b.Codes[i] {
				f(lane.Name(), lane.Get(a.Codes[i]), lane.Get(b.Codes[i]))
			}
		}
		for i := range l.Blobs {
			if a.Blobs[i] != b.Blobs[i] {
				f(l.Blobs[i].Name, a.Blobs[i], b.Blobs[i])
			}
		}
	}
	differ(&k.Motion, a.Motion, b.Motion)
	differ(&k.State, a.State, b.State)
	differ(&k.Private, a.Private, b.Private)
}

// part returns the layout and the part of v that hold path, or else the state's.
func (k *Kind) part(v *Value, path string) (*Layout, *Part) {
	if lane, blob := k.Motion.lookup(path); lane >= 0 || blob >= 0 {
		return &k.Motion, &v.Motion
	}
	if lane, blob := k.Handover.lookup(path); lane >= 0 || blob >= 0 {
		return &k.Handover, &v.Handover
	}
	if lane, blob := k.Private.lookup(path); lane >= 0 || blob >= 0 {
		return &k.Private, &v.Private
	}
	return &k.State, &v.State
}

// Get is Layout.Get for any field of an entity.
func (k *Kind) Get(v *Value, path string) any {
	l, p := k.part(v, path)
	return l.Get(*p, path)
}

// Set is Layout.Set for any field of an entity. Setting motion makes the pose that of the codes.
func (k *Kind) Set(v *Value, path string, to any) error {
	l, p := k.part(v, path)
	err := l.Set(p, path, to)
	if err == nil && l == &k.Motion {
		k.Expand(p.Codes, v.Pose)
	}
	return err
}
