package bind

import (
	"strconv"

	"github.com/warren/warren/internal/core/proto/schema"
)

// A plan lists a value's lanes and blobs in the order in which the host writes them.
type plan []slot

// A slot is a lane or a blob.
type slot struct {
	part, index int // among a kind's parts, and in that
	lane        *schema.Lane
	blob        *schema.Blob
	typ         schema.Type // as the host defined it
	field       string      // its path with no component
	pose        int         // where it starts in a pose, or -1
	elem        plan        // of a blob's elements, unless the host writes it as bytes
}

// parts are a kind's motion, state, handover and private fields, or the first alone is any other value.
type parts [4]schema.Part

func partsOf(v *schema.Value) parts { return parts{v.Motion, v.State, v.Handover, v.Private} }

// A planner finds the slots of the host's fields by their paths.
type planner struct {
	slots map[string]slot
	plan  plan
}

// newPlan is given the layouts that f compiled to: a kind's four, or one.
func newPlan(f *schema.Field, layouts ...*schema.Layout) plan {
	p := planner{slots: map[string]slot{}, plan: plan{}}
	for part, l := range layouts {
		pose := 0
		for i := range l.Declared() {
			s := slot{part: part, index: i, lane: &l.Lanes[i], pose: -1}
			if len(layouts) > 1 && part == 0 && s.lane.Floats() > 0 {
				s.pose, pose = pose, pose+s.lane.Floats()
			}
			p.slots[s.lane.Name()] = s
		}
		for i := range l.Blobs {
			p.slots[l.Blobs[i].Name] = slot{part: part, index: i, blob: &l.Blobs[i], pose: -1}
		}
	}
	p.walk(f, layouts[0].Path())
	return p.plan
}

var components = map[schema.Type][]string{
	schema.Vec2: {".X", ".Y"},
	schema.Vec3: {".X", ".Y", ".Z"},
	schema.Rect: {".Min.X", ".Min.Y", ".Max.X", ".Max.Y"},
}

func (p *planner) walk(f *schema.Field, path string) {
	if s, ok := p.slots[path]; ok {
		s.typ, s.field = f.Type, path
		switch {
		case s.blob == nil || f.Elem == nil:
		case s.blob.Elem != nil:
			s.elem = newPlan(f.Elem, s.blob.Elem)
		case f.Elem.Type != schema.Uint8 || f.Elem.Min != "" || f.Elem.Max != "":
			s.elem = plan{{typ: f.Elem.Type}} // numbers from 0 to 255, which the blob holds as bytes
		}
		p.plan = append(p.plan, s)
		return
	}
	for _, component := range components[f.Type] {
		s := p.slots[path+component]
		s.typ, s.field = f.Type, path
		p.plan = append(p.plan, s)
	}
	for i := range f.Fields {
		p.walk(&f.Fields[i], path+"."+f.Fields[i].Name)
	}
	for i, before := 0, len(p.plan); f.Type == schema.Array && i < f.Len && (i == 0 || len(p.plan) > before); i++ {
		p.walk(f.Elem, path+"["+strconv.Itoa(i)+"]")
	}
}
