package replica

import (
	mathbits "math/bits"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/patch"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// This file writes and reads the fields of a batch's records. A field is a lane or, numbered after those, a blob.

// fewFields each take a flag. Of more, those that have changed are counted and named.
const fewFields = 16

// A fieldSet is a layout, and where a Meter has its fields. It has none of the private ones.
type fieldSet struct {
	*schema.Layout
	metered int
}

func stateOf(k *schema.Kind) fieldSet   { return fieldSet{&k.State, fieldsOf(&k.Motion)} }
func motionOf(k *schema.Kind) fieldSet  { return fieldSet{&k.Motion, 0} }
func privateOf(k *schema.Kind) fieldSet { return fieldSet{&k.Private, -1} }

func (f fieldSet) charge(m *Meter, field, bits int) {
	if f.metered >= 0 {
		m.note(f.metered+field, bits)
	}
}

func gapOrder(fields, changed int) int { return mathbits.Len(uint(fields/max(changed, 1))) - 1 }

func (rw *recordWriter) allFields(f fieldSet, p schema.Part) {
	for i := range fieldsOf(f.Layout) {
		f.charge(rw.meter, i, writeField(rw.w, f.Layout, p, i))
	}
}

// nearOrder suits how far a lane goes in part of a tick.
const nearOrder = 4

// motion writes a key's or a sample's. After a key, a lane that is near that key's is written as the difference.
func (rw *recordWriter) motion(k *schema.Kind, p schema.Part) {
	w, f := rw.w, motionOf(k)
	for i := range fieldsOf(f.Layout) {
		start, near := w.Len(), false
		if i < len(rw.keyed) {
			moved := bits.Zigzag(int64(p.Codes[i] - rw.keyed[i]))
			near = 2*mathbits.Len64(moved>>nearOrder)+nearOrder < int(f.Lanes[i].Bits)
			if w.Bool(near); near {
				w.Golomb(moved, nearOrder)
			}
		}
		if !near {
			writeField(w, f.Layout, p, i)
		}
		f.charge(rw.meter, i, w.Len()-start)
	}
	rw.keyed = p.Codes
}

func (in *receiver) readMotion(r *bits.Reader, k *schema.Kind, p *schema.Part) {
	f, keys := motionOf(k), in.story.recent.Keys
	f.Resize(p)
	for i := range fieldsOf(f.Layout) {
		left := r.Left()
		if len(keys) == 0 || i >= len(f.Lanes) || !r.Bool() {
			readField(r, f.Layout, p, i)
		} else if p.Codes[i] = keys[len(keys)-1].Motion.Codes[i] + uint64(r.Signed(nearOrder)); !f.Lanes[i].Valid(p.Codes[i]) {
			r.Fail(wire.ErrMalformed)
		}
		f.charge(in.meter, i, left-r.Left())
	}
}

// A patcher appends the patches that make a blob from the viewer's, if it has any.
type patcher func(list []string, blob int, version uint32) []string

func noPatches(list []string, _ int, _ uint32) []string { return list }

// changedFields writes those that a viewer with a version lacks.
func (rw *recordWriter) changedFields(f fieldSet, p schema.Part, changed func(field int) bool, patches patcher, version uint32) {
	w, fields, count, next := rw.w, fieldsOf(f.Layout), 0, 0
	if fields > fewFields {
		for i := range fields {
			count += oneIf(changed(i))
		}
		w.Golomb(uint64(count), 1)
	}
	for i := range fields {
		differs := changed(i)
		if fields <= fewFields {
			w.Bool(differs)
		} else if differs {
			w.Golomb(uint64(i-next), gapOrder(fields, count))
			next = i + 1
		}
		if differs {
			rw.changedField(f, p, i, patches, version)
		}
	}
}

func (rw *recordWriter) changedField(f fieldSet, p schema.Part, field int, patches patcher, version uint32) {
	w, start := rw.w, rw.w.Len()
	rw.patches = rw.patches[:0]
	if blob := field - len(f.Lanes); blob >= 0 {
		rw.patches = patches(rw.patches, blob, version)
		w.Golomb(uint64(len(rw.patches)), 0)
	}
	for _, p := range rw.patches {
		w.String(p)
	}
	if clear(rw.patches); len(rw.patches) == 0 {
		writeField(w, f.Layout, p, field)
	}
	f.charge(rw.meter, field, w.Len()-start)
}

// writeField returns the bits that it took.
func writeField(w *bits.Writer, l *schema.Layout, p schema.Part, i int) int {
	start := w.Len()
	if lanes := len(l.Lanes); i < lanes {
		l.Lanes[i].Write(w, p.Codes[i])
	} else {
		l.Blobs[i-lanes].Write(w, p.Blobs[i-lanes])
	}
	return w.Len() - start
}

func (in *receiver) readAllFields(r *bits.Reader, f fieldSet, p *schema.Part) {
	f.Resize(p)
	for i := range fieldsOf(f.Layout) {
		left := r.Left()
		readField(r, f.Layout, p, i)
		f.charge(in.meter, i, left-r.Left())
	}
}

func (in *receiver) readChangedFields(r *bits.Reader, f fieldSet, p *schema.Part) {
	fields := fieldsOf(f.Layout)
	if fields <= fewFields {
		for i := range fields {
			if r.Bool() {
				in.readChangedField(r, f, p, i)
			}
		}
		return
	}
	count := int(min(r.Golomb(1), uint64(fields)))
	for n, next := 0, 0; n < count && r.Err() == nil; n, next = n+1, next+1 {
		if next += int(min(r.Golomb(gapOrder(fields, count)), uint64(fields))); next >= fields {
			r.Fail(wire.ErrMalformed)
			return
		}
		in.readChangedField(r, f, p, next)
	}
}

func (in *receiver) readChangedField(r *bits.Reader, f fieldSet, p *schema.Part, field int) {
	left, blob, patches := r.Left(), field-len(f.Lanes), uint64(0)
	if blob >= 0 {
		patches = r.Golomb(0)
	}
	switch {
	case patches == 0:
		readField(r, f.Layout, p, field)
	case patches > world.MaxPatches:
		r.Fail(wire.ErrMalformed)
	default:
		in.readPatches(r, &f.Blobs[blob], &p.Blobs[blob], int(patches))
	}
	f.charge(in.meter, field, left-r.Left())
}

func (in *receiver) readPatches(r *bits.Reader, b *schema.Blob, value *string, count int) {
	v := *value
	for range count {
		var err error
		if p := r.String(2 * schema.MaxEntity); !in.story.unheeded && r.Err() == nil {
			v, err = patch.Apply(v, p)
		}
		r.Fail(err)
	}
	if !b.Valid(v) {
		r.Fail(wire.ErrMalformed)
	} else if r.Err() == nil {
		*value = v
	}
}

func readField(r *bits.Reader, l *schema.Layout, p *schema.Part, i int) {
	if lanes := len(l.Lanes); i < lanes {
		p.Codes[i] = l.Lanes[i].Read(r)
	} else {
		p.Blobs[i-lanes] = l.Blobs[i-lanes].Read(r)
	}
}
