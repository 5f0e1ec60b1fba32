package bind

import (
	"slices"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
)

// showObjects replaces the host's copy of all objects, or of the zone's.
func (r *room) showObjects(zoneOnly bool) {
	for _, o := range r.game.objects {
		if zoneOnly && o.Reach != schema.PerZone {
			continue
		}
		r.showAllOf(&r.state, o, 0)
		if o.Reach.Personal() && r.core.Self.Trusted() {
			for _, m := range r.core.Members() {
				if m.Zone == r.core.Zone {
					r.showAllOf(&r.state, o, m.ID)
				}
			}
		}
	}
}

func (r *room) showAllOf(w *writer, o *objects, of wire.MemberID) (some bool) {
	writeCleared(w, o.number, of)
	for index, v := range r.core.Objects(o.Object, of) {
		r.showObject(w, o, of, index, v)
		some = true
	}
	return some
}

// forgetParted follows the handlers, which could still read the objects of those who have gone.
// The core keeps those of a member who is on its way back, and so then does the host.
func (r *room) forgetParted() {
	r.parted = slices.DeleteFunc(r.parted, func(id wire.MemberID) bool {
		if m := r.core.Member(id); m != nil && m.Zone == r.core.Zone {
			return true
		}
		kept := false
		for _, o := range r.game.objects {
			kept = o.Reach.Personal() && r.showAllOf(&r.notices, o, id) || kept
		}
		return !kept
	})
}

func (r *room) showObject(w *writer, o *objects, of wire.MemberID, index int, v object.Value) {
	writeObject(w, o.number, of, index)
	r.appendObject(w, o, v)
}

func (r *room) appendObject(w *writer, o *objects, v object.Value) {
	if v == "" {
		w.text("")
		return
	}
	v.Decode(o.Object, &r.scratch)
	w.value(o.plan, parts{r.scratch}, nil)
	clear(r.scratch.Blobs)
}

func (r *room) commit(number uint32, in *reader) error {
	var edits []client.Edit
	for len(in.data) > 0 {
		edits = append(edits, r.readEdit(in, number, len(edits)))
	}
	if in.err != nil {
		return in.err
	}
	return r.core.Commit(r.done(number), edits)
}

func (r *room) readEdit(in *reader, commit uint32, place int) (e client.Edit) {
	o, of, edit, index, data := readCommitItem(r, in)
	if in.err != nil {
		return e
	}
	of, err := r.core.Of(o.Object, of)
	switch e.Key = (object.Key{Type: o.Object, Index: index, Of: of}); {
	case err != nil:
		in.fail(err)
	case index < 0 || index > object.MaxIndex:
		in.fail(wire.Errorf(wire.ErrRange, "cannot edit %s: index %d is outside 0..2^31-1", o.Name, index))
	case edit == editPut:
		in.fail(r.lowerObject(o, data, &e))
	case edit == editClear:
		e.Index = object.Every
	case edit == editChange:
		e.Change = func(e *client.Edit) error { return r.change(o, commit, place, e) }
	default:
		in.fail(misuse("there is no edit %d", edit))
	}
	return e
}

// change asks the host what the game's function makes of an object.
func (r *room) change(o *objects, commit uint32, place int, e *client.Edit) error {
	noticeEdit(r, commit, place)
	r.appendObject(&r.notices, o, e.Value)
	data, err := r.ask() // nothing has been published since the host was last shown
	if err != nil {
		return err
	}
	return r.lowerObject(o, data, e)
}

// lowerObject gives an edit its value.
func (r *room) lowerObject(o *objects, data []byte, e *client.Edit) error {
	if e.Value, e.Size = "", 0; !slices.ContainsFunc(data, func(b byte) bool { return b != 0 }) {
		return nil // even where a range leaves zero out
	}
	err := o.plan.lower(data, &o.Event, &r.scratch)
	if err == nil && (!o.Layout.IsZero(r.scratch) || !o.plan.holdsZero()) {
		e.Value, e.Size = object.Encode(o.Object, r.scratch), o.Layout.Size(r.scratch)
	}
	clear(r.scratch.Blobs)
	return err
}

// holdsZero reports whether zero is within every range of the plan's zero value.
func (p plan) holdsZero() bool {
	for i := range p {
		if !p[i].holdsZero() {
			return false
		}
	}
	return true
}

func (s *slot) holdsZero() bool {
	switch {
	case s.blob != nil:
		return s.blob.Form != schema.Packed || s.elem.holdsZero()
	case s.lane.Class == schema.Integer:
		return s.lane.Int(s.lane.Zero()) == 0
	case s.lane.Class == schema.Real:
		lo, hi := s.lane.Range()
		return lo <= 0 && hi >= 0
	}
	return true
}
