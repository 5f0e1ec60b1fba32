package object

// A Draft is what a member expects of its objects once its commits under way have applied.
// The zero Draft expects no change.
type Draft struct {
	edits map[Key]drafted // with Every for a type that is cleared
	added uint64
	// confirmed counts the edits that are no longer expected, but facts.
	confirmed uint64
}

type drafted struct {
	value Value
	place uint64 // among the edits added, from 1
}

// Get returns an object, if an edit sets it or clears it.
func (d *Draft) Get(k Key) (v Value, edited bool) {
	last := d.edits[k]
	if cleared := d.edits[Key{k.Type, Every, k.Of}]; cleared.place > last.place {
		last = cleared
	}
	return last.value, last.place > 0
}

// Add adds an edit.
func (d *Draft) Add(e Edit) {
	if d.edits == nil {
		d.edits = map[Key]drafted{}
	}
	d.added++
	d.edits[e.Key] = drafted{e.Value, d.added}
}

// Confirm forgets the oldest edits, which are given again.
func (d *Draft) Confirm(edits []Edit) {
	for _, e := range edits {
		if d.confirmed++; d.edits[e.Key].place == d.confirmed {
			delete(d.edits, e.Key)
		}
	}
}
