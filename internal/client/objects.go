package client

import (
	"iter"

	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/room/object"
)

// objects holds the confirmed values of the room's objects, and their changes that have yet to be announced.
type objects struct {
	types   []*schema.Object
	shelves object.Shelves
	// The changes to a new zone's objects are announced after Enter, and all others before.
	beforeEnter, afterEnter []objectChange
}

type objectChange struct {
	object.Key
	old, now   object.Value
	catchingUp bool
}

// Object returns an object's confirmed value.
func (r *Room) Object(k object.Key) object.Value { return r.objects.shelves.Get(k) }

// Objects ranges over those of a type that are not zero.
func (r *Room) Objects(t *schema.Object) iter.Seq2[int, object.Value] {
	return r.objects.shelves[t.Index].All()
}

func (o *objects) changed(c objectChange, entering bool) {
	if entering && c.Type.Reach == schema.PerZone {
		o.afterEnter = append(o.afterEnter, c)
	} else {
		o.beforeEnter = append(o.beforeEnter, c)
	}
}

// replace gives a type all new objects, and lists the differences.
func (o *objects) replace(t *schema.Object, with *object.Shelf, entering bool) {
	object.Diff(o.shelves[t.Index], with, func(index int, old, now object.Value) {
		o.changed(objectChange{object.Key{Type: t, Index: index}, old, now, true}, entering)
	})
	if with == nil {
		delete(o.shelves, t.Index)
	} else {
		o.shelves[t.Index] = with
	}
}

// load takes a download.
func (o *objects) load(l *member.Letter, entering bool) {
	for _, t := range o.types {
		if zoned := t.Reach == schema.PerZone; zoned && !l.Elsewhere || !zoned && l.Whole {
			o.replace(t, l.Shelves[t.Index], entering)
		}
	}
}

// leaveZone takes the old zone's objects out of the game's sight.
func (o *objects) leaveZone() {
	o.beforeEnter, o.afterEnter = append(o.beforeEnter, o.afterEnter...), nil
	for _, t := range o.types {
		if t.Reach == schema.PerZone {
			o.replace(t, nil, false)
		}
	}
}

// edit takes a commit, and lists each object that it changes once, however often that is edited.
func (o *objects) edit(l *member.Letter, entering bool) {
	var touched []objectChange
	seen := map[object.Key]bool{}
	touch := func(k object.Key, old object.Value) {
		if !seen[k] {
			seen[k], touched = true, append(touched, objectChange{Key: k, old: old, catchingUp: l.CatchingUp})
		}
	}
	for _, e := range l.Edits {
		switch {
		case e.Type.Reach == schema.PerZone && l.Elsewhere:
		case e.Index == object.Every:
			for index, old := range o.shelves[e.Type.Index].All() {
				touch(object.Key{Type: e.Type, Index: index}, old)
			}
			delete(o.shelves, e.Type.Index)
		default:
			touch(e.Key, o.shelves.Set(e))
		}
	}
	for _, c := range touched {
		c.now = o.shelves.Get(c.Key)
		if c.now != c.old {
			o.changed(c, entering)
		}
	}
}
