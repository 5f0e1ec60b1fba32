package bind

import (
	"math"
	"slices"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A lowering is one pass from a host's value to a flat one.
type lowering struct {
	reader
	pose    []float64
	clamp   bool     // a number out of range is clamped rather than refused
	clamped []string // the fields that were, each once
}

// lowerEntity fills v, which comes from Kind.New, and returns the fields that it clamped.
func (k *kind) lowerEntity(data []byte, v *schema.Value) (clamped []string, err error) {
	l, p := lowering{reader: reader{data: data}, pose: v.Pose, clamp: true}, partsOf(v)
	if l.value(k.plan, &p); l.end() != nil {
		return nil, l.err
	}
	return l.clamped, k.Check(v)
}

// lowerInput is lowerEntity for the kind's input.
func (k *kind) lowerInput(data []byte, scratch *schema.Part) (clamped []string, err error) {
	l := lowering{reader: reader{data: data}, clamp: true}
	err = l.message(k.input, &k.Input.Event, scratch)
	return l.clamped, err
}

// lower leaves an event, an order or an object in scratch.
func (p plan) lower(data []byte, e *schema.Event, scratch *schema.Part) error {
	l := lowering{reader: reader{data: data}}
	return l.message(p, e, scratch)
}

func (l *lowering) message(p plan, e *schema.Event, scratch *schema.Part) error {
	e.Layout.Clear(scratch)
	if l.value(p, &parts{*scratch}); l.end() != nil {
		return l.err
	}
	return e.Check(*scratch)
}

func (l *lowering) value(p plan, dst *parts) {
	for i := range p {
		switch s := &p[i]; {
		case l.err != nil:
			return
		case s.lane != nil:
			dst[s.part].Codes[s.index] = l.lane(s)
		default:
			blob := &dst[s.part].Blobs[s.index]
			*blob = l.blob(s, *blob)
		}
	}
}

func (l *lowering) lane(s *slot) uint64 {
	switch s.lane.Class {
	case schema.Flag:
		if l.f64() != 0 {
			return 1
		}
		return 0
	case schema.Integer:
		return l.integer(s)
	case schema.Rotation:
		q := [4]float64{l.f64(), l.f64(), l.f64(), l.f64()}
		if !schema.Finite(q[:]...) {
			l.fail(s.lane.Refuse(q))
			return 0
		}
		if s.pose >= 0 {
			copy(l.pose[s.pose:], q[:])
		}
		return schema.PackRotation(q)
	}
	v := l.float(s)
	if s.pose >= 0 {
		l.pose[s.pose] = v
	}
	return s.lane.FromFloat(v)
}

// signed reads an integer of any type but uint64.
func (l *lowering) signed(typ schema.Type, name func() string) int64 {
	if typ == schema.Int64 {
		return int64(l.u64())
	}
	v := l.f64()
	if v != math.Trunc(v) {
		l.fail(wire.Errorf(wire.ErrRange, "%s = %v is not a whole number", name(), v))
		return 0
	}
	return int64(min(max(v, -1<<53), 1<<53))
}

func (l *lowering) integer(s *slot) (code uint64) {
	var fits bool
	if s.typ == schema.Uint64 {
		v := l.u64()
		if code, fits = s.lane.FromUint(v); !fits {
			l.outside(s, v)
		}
		return code
	}
	v := l.signed(s.typ, s.lane.Name)
	if code, fits = s.lane.FromInt(v); !fits {
		l.outside(s, v)
	}
	return code
}

func (l *lowering) float(s *slot) float64 {
	v := l.f64()
	lo, hi := s.lane.Range()
	if s.typ == schema.Float32 { // so that float32(0.1) is within max=0.1
		v, lo, hi = float64(float32(v)), float64(float32(lo)), float64(float32(hi))
	}
	switch {
	case math.IsNaN(v):
		l.fail(wire.Errorf(wire.ErrRange, "%s is NaN", s.lane.Name()))
	case s.lane.Class == schema.Angle:
		if math.IsInf(v, 0) {
			l.fail(s.lane.Refuse(v))
		}
	case v < lo || v > hi:
		l.outside(s, v)
		return min(max(v, lo), hi)
	}
	return v
}

func (l *lowering) outside(s *slot, v any) {
	if !l.clamp {
		l.fail(s.lane.Refuse(v))
	} else if !slices.Contains(l.clamped, s.field) {
		l.clamped = append(l.clamped, s.field)
	}
}

// blob returns old rather than make it again.
func (l *lowering) blob(s *slot, old string) string {
	if s.elem == nil {
		data := l.bytes()
		if l.fail(s.blob.CheckLen(len(data))); string(data) == old {
			return old
		}
		return string(data)
	}
	n := s.blob.Len
	if s.blob.Form != schema.Packed {
		n = int(min(l.u32(), math.MaxInt32))
	}
	if s.blob.Form == schema.Bytes {
		return l.smallNumbers(s, n)
	}
	packed, err := s.blob.Pack(old, n, func(_ int, elem *schema.Part) error {
		l.value(s.elem, &parts{*elem})
		return l.err
	})
	l.fail(err)
	return packed
}

// smallNumbers reads a slice whose elements' range makes it one of bytes.
func (l *lowering) smallNumbers(s *slot, n int) string {
	l.fail(s.blob.CheckLen(n))
	var data []byte
	for ; n > 0 && l.err == nil; n-- {
		typ := s.elem[0].typ
		if typ == schema.Uint64 {
			typ = schema.Int64
		}
		v := l.signed(typ, func() string { return s.field + "[]" })
		switch {
		case v >= 0 && v <= math.MaxUint8:
		case l.clamp:
			l.outside(s, v)
		default:
			l.fail(wire.Errorf(wire.ErrRange, "%s[%d] = %d is outside 0..255", s.field, len(data), v))
		}
		data = append(data, byte(min(max(v, 0), math.MaxUint8)))
	}
	return string(data)
}
