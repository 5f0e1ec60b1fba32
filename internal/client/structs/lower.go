package structs

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A lowering is one pass from a Go value to a flat one.
type lowering struct {
	clamp    bool     // a number out of range is clamped in place rather than refused
	clamped  []string // the fields that were, each once
	omitZero bool     // a zero token is held as no bytes, so that a zero value is flat zero
	token    bits.Writer
}

var lowerings = sync.Pool{New: func() any { return new(lowering) }}

func newLowering(clamp, omitZero bool) *lowering {
	w := lowerings.Get().(*lowering)
	w.clamp, w.clamped, w.omitZero = clamp, w.clamped[:0], omitZero
	return w
}

// part fills dst from the value at base. A blob that dst already holds is kept, not made again.
func (w *lowering) part(p *plan, base unsafe.Pointer, dst *schema.Part) (err error) {
	p.layout.Resize(dst)
	for i := range p.lanes {
		l := &p.lanes[i]
		if dst.Codes[i], err = w.lane(l, unsafe.Add(base, l.offset)); err != nil {
			return err
		}
	}
	for i := range p.blobs {
		b := &p.blobs[i]
		if dst.Blobs[i], err = w.blob(b, unsafe.Add(base, b.offset), dst.Blobs[i]); err != nil {
			return err
		}
	}
	return nil
}

func (w *lowering) lane(l *lanePlan, p unsafe.Pointer) (uint64, error) {
	switch l.Class {
	case schema.Flag:
		if *(*bool)(p) {
			return 1, nil
		}
		return 0, nil
	case schema.Integer:
		return w.integer(l, p)
	case schema.Rotation:
		q := *quatAt(p)
		if !schema.Finite(q[:]...) {
			return 0, l.Refuse(q)
		}
		return schema.PackRotation(q), nil
	}
	return w.float(l, p)
}

func (w *lowering) integer(l *lanePlan, p unsafe.Pointer) (code uint64, err error) {
	var ok bool
	v, signed := loadInteger(p, l.kind)
	if signed {
		code, ok = l.FromInt(int64(v))
	} else {
		code, ok = l.FromUint(v)
	}
	switch {
	case ok:
	case w.clamp:
		storeInteger(p, l.kind, l.Int(code))
		w.note(l.field)
	case signed:
		err = l.Refuse(int64(v))
	default:
		err = l.Refuse(v)
	}
	return code, err
}

func (w *lowering) float(l *lanePlan, p unsafe.Pointer) (uint64, error) {
	v := loadFloat(p, l.kind)
	switch {
	case math.IsNaN(v):
		return 0, wire.Errorf(wire.ErrRange, "%s is NaN", l.Name())
	case l.Class == schema.Angle:
		if math.IsInf(v, 0) {
			return 0, l.Refuse(v)
		}
	case v >= l.lo && v <= l.hi:
	case w.clamp:
		v = min(max(v, l.lo), l.hi)
		storeFloat(p, l.kind, v)
		w.note(l.field)
	case l.kind == reflect.Float32:
		return 0, l.Refuse(float32(v))
	default:
		return 0, l.Refuse(v)
	}
	return l.FromFloat(v), nil
}

func (w *lowering) note(field string) {
	if !slices.Contains(w.clamped, field) {
		w.clamped = append(w.clamped, field)
	}
}

// tell calls f, which may be nil, for each field that was clamped.
func (w *lowering) tell(f func(field string)) {
	for i := 0; f != nil && i < len(w.clamped); i++ {
		f(w.clamped[i])
	}
}

func (w *lowering) blob(b *blobPlan, p unsafe.Pointer, old string) (string, error) {
	var data []byte
	switch {
	case b.elem != nil:
		return w.list(b, p, old)
	case b.token && w.omitZero && reflect.NewAt(b.typ, p).Elem().IsZero():
		return "", nil
	case b.token:
		w.token.Reset()
		tokenAt(b.typ, p).WriteBits((*bitpack.Writer)(&w.token))
		if err := w.token.Err(); err != nil {
			return "", wire.Errorf(errors.Join(wire.ErrRange, err), "%s: %v", b.Name, err)
		}
		data = w.token.Data()
	case b.typ.Kind() == reflect.String:
		text := *(*string)(p)
		return text, b.CheckLen(len(text))
	default:
		data = *(*[]byte)(p)
	}
	if err := b.CheckLen(len(data)); err != nil || string(data) == old {
		return old, err
	}
	return string(data), nil
}

func (w *lowering) list(b *blobPlan, p unsafe.Pointer, old string) (string, error) {
	n := b.Len
	if b.Form == schema.List {
		slice := (*sliceHeader)(p)
		p, n = slice.data, slice.len
	}
	return b.Pack(old, n, func(i int, elem *schema.Part) error {
		return atIndex(w.part(b.elem, unsafe.Add(p, uintptr(i)*b.stride), elem), b.Name, i)
	})
}

// atIndex makes an error about "bag.Items[].Count" say which element it was.
func atIndex(err error, list string, i int) error {
	if e, ok := errors.AsType[*wire.Error](err); ok {
		e.Text = strings.Replace(e.Text, list+"[]", list+"["+strconv.Itoa(i)+"]", 1)
	}
	return err
}

func tokenAt(t reflect.Type, p unsafe.Pointer) bitpack.Token {
	return reflect.NewAt(t, p).Interface().(bitpack.Token)
}
