package object

// A Draft is what a member expects its objects to be once its commits under way have applied.
// The zero Draft expects no change.
type Draft struct {
	values map[Key]Value
	// cleared says, for each type, which of the values were set since it was last cleared.
	cleared map[int]map[int]bool
}

// Get returns an object, and whether an edit has set it or cleared it.
func (d *Draft) Get(k Key) (v Value, edited bool) {
	if since, ok := d.cleared[k.Type.Index]; ok && !since[k.Index] {
		return "", true
	}
	v, edited = d.values[k]
	return v, edited
}

// Apply adds an edit.
func (d *Draft) Apply(e Edit) {
	if d.values == nil {
		d.values, d.cleared = map[Key]Value{}, map[int]map[int]bool{}
	}
	if e.Index == Every {
		d.cleared[e.Type.Index] = map[int]bool{}
		return
	}
	if d.values[e.Key] = e.Value; d.cleared[e.Type.Index] != nil {
		d.cleared[e.Type.Index][e.Index] = true
	}
}
