package world

import (
	"slices"

	"github.com/warren/warren/internal/core/proto/patch"
)

// MaxPatches bring a viewer's copy of one field up to date. One that lacks more is sent the whole.
const MaxPatches = 8

// An edit is what became of a long string, slice or array from one time that viewers were told of it to the next.
type edit struct {
	field       int    // a blob of the state or, after those, a private one
	from, first uint32 // the versions of the change before it, and of its own first
	// It holds the old value until a viewer needs a patch, so one is made for each tick and not for each Set.
	old, patch string
}

// edits are an entity's latest, oldest first.
type edits []edit

// noteEdit comes before a field that was last changed in a version changes again.
func (e *Entity) noteEdit(field int, old string, changedIn uint32) {
	if e.edits == nil {
		if len(old) < patch.MinSize {
			return
		}
		e.edits = new(edits)
	}
	switch last := e.edits.last(field); {
	case last != nil && last.patch == "":
	case len(old) < patch.MinSize:
		e.edits.forget(field)
	default:
		*e.edits = append(*e.edits, edit{field: field, from: changedIn, first: e.Version, old: old})
	}
}

func (es edits) last(field int) *edit {
	for i := len(es) - 1; i >= 0; i-- {
		if es[i].field == field {
			return &es[i]
		}
	}
	return nil
}

func (es *edits) forget(field int) {
	*es = slices.DeleteFunc(*es, func(x edit) bool { return x.field == field })
}

// close makes the patch of a field's last edit. It keeps as many as are together shorter than the value.
func (es *edits) close(field int, value string) {
	last := es.last(field)
	if last == nil || last.patch != "" {
		return
	}
	if last.old, last.patch = "", patch.Make(last.old, value); last.patch == "" {
		es.forget(field)
		return
	}
	for i, n, size := len(*es)-1, 0, 0; i >= 0; i-- {
		if x := &(*es)[i]; x.field == field {
			if n, size = n+1, size+len(x.patch); n > MaxPatches || size >= len(value) {
				*es = slices.Delete(*es, i, i+1)
			}
		}
	}
}

// Patches appends those that make a blob of the state from what it was in a version, oldest first, or none if they are not known.
func (e *Entity) Patches(list []string, blob int, version uint32) []string {
	return e.patches(list, blob, e.State.Blobs[blob], version)
}

// PrivatePatches is Patches for a private blob.
func (e *Entity) PrivatePatches(list []string, blob int, version uint32) []string {
	return e.patches(list, len(e.State.Blobs)+blob, e.Private.Blobs[blob], version)
}

func (e *Entity) patches(list []string, field int, value string, version uint32) []string {
	if e.edits == nil {
		return list
	}
	e.edits.close(field, value)
	start := len(list)
	for _, x := range *e.edits {
		// A viewer whose version is in the middle of an edit has neither end of it.
		if x.field == field && (len(list) > start || !e.since(x.from, version) && e.since(x.first, version)) {
			list = append(list, x.patch)
		}
	}
	return list
}
