package structs

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unsafe"

	"github.com/warren/warren/internal/core/proto/schema"
)

// A plan says where each lane and blob of a layout lives in a Go value.
type plan struct {
	layout *schema.Layout
	lanes  []lanePlan
	blobs  []blobPlan
}

type lanePlan struct {
	*schema.Lane
	offset uintptr
	kind   reflect.Kind
	field  string  // Name with no indexes or component: the field as it was declared
	lo, hi float64 // of a Real, as its Go type holds them
}

type blobPlan struct {
	*schema.Blob
	offset uintptr
	typ    reflect.Type
	token  bool
	elem   *plan   // unless the form is Bytes
	stride uintptr // the size of an element
}

// A sliceHeader is any Go slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// A planner follows the paths of a layout through Go types.
type planner struct {
	shapes Shapes
	fields map[reflect.Type]map[string]reflect.StructField // by folded name in the schema
}

func newPlanner(s Shapes) *planner {
	return &planner{s, map[reflect.Type]map[string]reflect.StructField{}}
}

// withoutIndexes turns "Slots[2].Pos" into "Slots[].Pos".
func withoutIndexes(path string) string {
	inIndex := false
	return strings.Map(func(r rune) rune {
		if inIndex && '0' <= r && r <= '9' {
			return -1
		}
		inIndex = r == '['
		return r
	}, path)
}

func (p *planner) plan(l *schema.Layout, t reflect.Type) *plan {
	out := &plan{layout: l, lanes: make([]lanePlan, len(l.Declared())), blobs: make([]blobPlan, len(l.Blobs))}
	for i := range out.lanes {
		lane := &l.Lanes[i]
		name := lane.Name()
		at := p.follow(t, name[len(l.Path()):])
		field := withoutIndexes(strings.TrimSuffix(name, at.component))
		lo, hi := lane.Range()
		if at.typ.Kind() == reflect.Float32 { // so that float32(0.1) is within max=0.1
			lo, hi = float64(float32(lo)), float64(float32(hi))
		}
		out.lanes[i] = lanePlan{lane, at.offset, at.typ.Kind(), field, lo, hi}
	}
	for i := range l.Blobs {
		blob := &l.Blobs[i]
		at := p.follow(t, blob.Name[len(l.Path()):])
		b := blobPlan{Blob: blob, offset: at.offset, typ: at.typ, token: isToken(at.typ)}
		if blob.Elem != nil {
			b.elem, b.stride = p.plan(blob.Elem, at.typ.Elem()), at.typ.Elem().Size()
		}
		out.blobs[i] = b
	}
	return out
}

// A spot is where a path leads.
type spot struct {
	offset    uintptr
	typ       reflect.Type
	component string // the end of the path that is inside a vector
}

// follow walks a path such as ".Slots[2].Pos.X" from t, which must be the type
// that the path's definition was described from.
func (p *planner) follow(t reflect.Type, path string) spot {
	at := spot{typ: t}
	for rest := path; rest != "" && !isToken(at.typ); {
		if at.component == "" && p.shapes.of(at.typ) != "" {
			at.component = rest
		}
		end := 1 + strings.IndexAny(rest[1:]+".", ".[")
		if rest[0] == '[' {
			index, _ := strconv.Atoi(rest[1 : end-1])
			if index >= at.typ.Len() {
				panic(fmt.Sprintf("structs: type %s has no element %s", t, path))
			}
			at.typ = at.typ.Elem()
			at.offset += uintptr(index) * at.typ.Size()
		} else {
			sf, ok := p.named(at.typ)[schema.Fold(rest[1:end])]
			if !ok {
				panic(fmt.Sprintf("structs: type %s has no field %s", t, path))
			}
			at.typ, at.offset = sf.Type, at.offset+sf.Offset
		}
		rest = rest[end:]
	}
	return at
}

func (p *planner) named(t reflect.Type) map[string]reflect.StructField {
	fields, ok := p.fields[t]
	if !ok {
		fields = map[string]reflect.StructField{}
		for sf := range t.Fields() {
			if tag, _ := parseTag(sf); !tag.skip { // Describe has reported any error
				fields[schema.Fold(tag.name)] = sf
			}
		}
		p.fields[t] = fields
	}
	return fields
}
