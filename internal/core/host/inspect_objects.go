package host

import (
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/room/object"
)

// An Object is one of a room's, as an operator is shown it.
type Object struct {
	Type  *schema.Object
	Scope object.Scope
	Index int
	// Value is empty if the object is zero, and also if Size is not but the value is not at hand.
	Value object.Value
	Size  int
}

// A Search says which objects are wanted.
type Search struct {
	Wants       func(*schema.Object, object.Scope) bool
	Index       int // or object.Every
	Skip, Limit int
}

// An Inventory is what a Search finds.
type Inventory struct {
	Objects []Object // in order of scope, type and index
	Matched int
	Counts  []int // of all the objects of each type, wanted or not
}

// Inventory takes time in step with the room's scopes, and not with its objects.
func (h *Host) Inventory(s Search) Inventory {
	found := Inventory{Counts: make([]int, len(h.Schema.Objects))}
	table := &h.objects.table
	for _, scope := range table.Scopes() {
		shelves := table.Shelves(scope)
		for _, i := range slices.Sorted(maps.Keys(shelves)) {
			t, shelf := h.Schema.Objects[i], shelves[i]
			found.Counts[i] += shelf.Len()
			if s.Wants(t, scope) {
				found.take(s, Object{Type: t, Scope: scope}, shelf)
			}
		}
	}
	return found
}

// take adds what is wanted of a shelf, whose type and scope are those of o.
func (found *Inventory) take(s Search, o Object, shelf *object.Shelf) {
	skip := max(s.Skip-found.Matched, 0)
	add := func(index int, v object.Value) (more bool) {
		if more = len(found.Objects) < s.Limit; more {
			o.Index, o.Value, o.Size = index, v, len(v)
			found.Objects = append(found.Objects, o)
		}
		return more
	}
	if s.Index == object.Every {
		found.Matched += shelf.Len()
		shelf.After(skip)(add)
	} else if v := shelf.Get(s.Index); v != "" {
		if found.Matched++; skip == 0 {
			add(s.Index, v)
		}
	}
}
