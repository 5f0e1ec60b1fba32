package client

import (
	"iter"
	"maps"
	"slices"

	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
)

// objects holds the confirmed values of the room's objects, and their changes that have yet to be announced.
type objects struct {
	types   []*schema.Object
	shelves object.Shelves
	// others are, at a trusted master, the own objects of the members of its zone.
	others map[wire.MemberID]*othersObjects
	// The changes to a new zone's objects are announced after Enter, and all others before.
	beforeEnter, afterEnter []objectChange
}

type othersObjects struct {
	shelves object.Shelves
	since   wire.Epoch // its member's stay, which the game may have yet to hear of
	// saveless is why the server refuses commits to its PerPlayer objects, once it has.
	saveless error
}

type objectChange struct {
	object.Key
	old, now   object.Value
	catchingUp bool
}

// shelvesOf returns nil for a member whose objects this one does not have.
func (o *objects) shelvesOf(id wire.MemberID) object.Shelves {
	if id == 0 {
		return o.shelves
	}
	if other := o.others[id]; other != nil {
		return other.shelves
	}
	return nil
}

func (o *objects) get(k object.Key) object.Value { return o.shelvesOf(k.Of).Get(k) }

// refusal says why the server would refuse a trusted master's edit, if that is known.
func (o *objects) refusal(k object.Key) error {
	switch other := o.others[k.Of]; {
	case k.Of != 0 && other == nil:
		return object.NotInZone(k.Of)
	case k.Of != 0 && k.Type.Reach == schema.PerPlayer:
		return other.saveless
	}
	return nil
}

// Of returns the object.Key.Of by which this member names another's objects of a type, or with 0, the ordinary ones.
func (r *Room) Of(t *schema.Object, id wire.MemberID) (wire.MemberID, error) {
	switch master := r.Self.Trusted(); {
	case id != 0 && !t.Reach.Personal():
		return 0, wire.Errorf(wire.ErrRefused, "objects %s are not Private or PerPlayer, so no member has its own", t.Name)
	case master && t.Reach.Personal() && (id == 0 || id == r.Self.ID):
		return 0, wire.Errorf(wire.ErrRefused, "a trusted master has no objects %s of its own; name a member's with Of", t.Name)
	case id == 0 || id == r.Self.ID:
		return 0, nil
	case !master:
		return 0, wire.Errorf(wire.ErrRefused, "only a trusted master has another member's objects %s", t.Name)
	}
	return id, nil
}

// Object returns an object's confirmed value.
func (r *Room) Object(k object.Key) object.Value { return r.objects.get(k) }

// Objects ranges over those of a type that are not zero. See Of.
func (r *Room) Objects(t *schema.Object, of wire.MemberID) iter.Seq2[int, object.Value] {
	return r.objects.shelvesOf(of)[t.Index].All()
}

func (o *objects) changed(c objectChange, entering bool) {
	if entering && c.Type.Reach == schema.PerZone {
		o.afterEnter = append(o.afterEnter, c)
	} else {
		o.beforeEnter = append(o.beforeEnter, c)
	}
}

// replace gives a type all new objects, and lists the differences.
func (o *objects) replace(t *schema.Object, of wire.MemberID, with *object.Shelf, entering bool) {
	shelves := o.shelvesOf(of)
	object.Diff(shelves[t.Index], with, func(index int, old, now object.Value) {
		o.changed(objectChange{object.Key{Type: t, Index: index, Of: of}, old, now, true}, entering)
	})
	if with == nil {
		delete(shelves, t.Index)
	} else {
		shelves[t.Index] = with
	}
}

// loadOf takes a download of another member's objects.
func (o *objects) loadOf(l *member.Letter) {
	if o.others == nil {
		o.others = map[wire.MemberID]*othersObjects{}
	}
	if o.others[l.Of] == nil {
		o.others[l.Of] = &othersObjects{shelves: object.Shelves{}}
	}
	o.others[l.Of].since, o.others[l.Of].saveless = l.Stay, nil
	for _, t := range o.types {
		o.replace(t, l.Of, l.Shelves[t.Index], false)
	}
}

// forgetOthers ends an Update, in whose handlers the objects of those who have left the zone could still be read.
func (o *objects) forgetOthers(news *member.News, ro *roster, zone wire.ZoneID) {
	if len(news.Notices) > 0 {
		maps.DeleteFunc(o.others, func(id wire.MemberID, other *othersObjects) bool {
			return other.since <= news.Epoch && !ro.isIn(id, zone)
		})
	}
}

// load takes a download.
func (o *objects) load(l *member.Letter, entering bool) {
	for _, t := range o.types {
		if zoned := t.Reach == schema.PerZone; zoned && !l.Elsewhere || !zoned && l.Whole {
			o.replace(t, 0, l.Shelves[t.Index], entering)
		}
	}
}

// leaveZone takes the old zone's objects out of the game's sight.
func (o *objects) leaveZone() {
	o.beforeEnter, o.afterEnter = append(o.beforeEnter, o.afterEnter...), nil
	for _, t := range o.types {
		if t.Reach == schema.PerZone {
			o.replace(t, 0, nil, false)
		}
	}
}

// edit takes a commit, and lists each object that it changes once, however often that is edited.
func (o *objects) edit(l *member.Letter, entering bool) error {
	l.Edits = slices.DeleteFunc(l.Edits, func(e object.Edit) bool {
		return e.Type.Reach == schema.PerZone && l.Elsewhere || o.shelvesOf(e.Of) == nil
	})
	for i := range l.Edits {
		if err := l.Edits[i].Resolve(o.get(l.Edits[i].Key)); err != nil {
			return err
		}
	}
	var touched []objectChange
	seen := map[object.Key]bool{}
	touch := func(k object.Key, old object.Value) {
		if !seen[k] {
			seen[k], touched = true, append(touched, objectChange{Key: k, old: old, catchingUp: l.CatchingUp})
		}
	}
	for _, e := range l.Edits {
		shelves := o.shelvesOf(e.Of)
		if e.Index != object.Every {
			touch(e.Key, shelves.Set(e))
			continue
		}
		for index, old := range shelves[e.Type.Index].All() {
			touch(object.Key{Type: e.Type, Index: index, Of: e.Of}, old)
		}
		delete(shelves, e.Type.Index)
	}
	for _, c := range touched {
		c.now = o.get(c.Key)
		if c.now != c.old {
			o.changed(c, entering)
		}
	}
	return nil
}
