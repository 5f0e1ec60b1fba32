package warren

import (
	"cmp"
	"iter"
	"reflect"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/client/define"
	"github.com/warren/warren/internal/client/structs"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/object"
)

// Reach says who shares a type's objects.
type Reach int

// The reaches.
const (
	RoomWide  Reach = iota // everyone in the room
	PerZone                // each zone has its own, which stay when it empties
	Private                // each member has its own, which no other member is sent
	PerPlayer              // like Private, but kept for the member's subject, across all rooms of the game
)

// ObjectOptions are part of the definition of objects.
type ObjectOptions struct {
	Reach Reach
	// MasterOnly objects are edited only by the master of a zone. For anyone else Commit returns ErrRefused.
	// Unless the game has trusted masters any player can become master, so this guards against mistakes and not against cheats.
	MasterOnly bool
}

// Objects are numbered values that nobody owns, that the server stores, and that
// cost nothing until they change. Each starts as T's zero value. Indexes run from 0 to 2^31-1.
type Objects[T any] struct {
	definition
	object *schema.Object
	codec  *structs.EventCodec[T]
	clone  func(*T) T
	// These are set for what Of has returned, which has nothing else.
	all *Objects[T]
	of  MemberID
}

// DefineObjects adds a type of objects to a game. T is a struct of exported
// fields, or a token. A bad definition is reported by [Game.Err] and by [Join].
func DefineObjects[T any](g *Game, name string, o ObjectOptions) *Objects[T] {
	os := &Objects[T]{definition: definition{game: g, name: name}, clone: func(v *T) T { return *v }}
	define.Of(g).Add(name, reflect.TypeFor[T](), func(data *schema.Game, fields []schema.Field) error {
		if o.Reach < RoomWide || o.Reach > PerPlayer {
			return wire.Errorf(ErrSchema, "objects %q have Reach %d, which is not RoomWide, PerZone, Private or PerPlayer", name, o.Reach)
		}
		data.Objects = append(data.Objects, schema.ObjectDef{Name: name, Reach: schema.Reach(o.Reach), MasterOnly: o.MasterOnly, Fields: fields})
		os.clone = structs.Cloner[T]()
		return nil
	}, func(s *schema.Schema) {
		os.object = s.Object(name)
		os.slot, os.codec = os.object.Index+1, structs.BindEvent[T](&os.object.Event, shapes)
	})
	return os
}

// objectsInRoom is a type's handlers and scratch space in one room.
type objectsInRoom[T any] struct {
	*Objects[T]
	room     *Room
	onChange handlers[objectHandler[T]]
	flat     schema.Part
	// zero is the flat form of T's zero value, if that is in range.
	zero *schema.Part
}

type objectHandler[T any] struct {
	of wire.MemberID
	f  func(int, T, T)
}

// Of is for a trusted master: the Private or PerPlayer objects of a member of its zone. It has them from that member's
// OnMember on, and can read them until the Update in which the member goes has ended. A commit that comes later fails with ErrGone.
func (o *Objects[T]) Of(m MemberID) *Objects[T] { return &Objects[T]{all: cmp.Or(o.all, o), of: m} }

// in also returns how the room names these objects' member.
func (o *Objects[T]) in(r *Room) (in *objectsInRoom[T], of wire.MemberID, err error) {
	if in, err = cmp.Or(o.all, o).partIn(r); err != nil {
		return nil, 0, err
	}
	if o.all != nil && o.of == 0 {
		return nil, 0, wire.Errorf(ErrGone, "%s.Of was given 0, which is no member", in.name)
	}
	of, err = r.core.Of(in.object, wire.MemberID(o.of))
	return in, of, err
}

func (o *Objects[T]) partIn(r *Room) (*objectsInRoom[T], error) {
	return partIn(r, &o.definition, r.objects, func() *objectsInRoom[T] {
		in, zero := &objectsInRoom[T]{Objects: o, room: r, flat: o.object.Layout.New()}, o.object.Layout.New()
		if o.codec.Lower(new(T), &zero) == nil {
			in.zero = &zero
		}
		return in
	})
}

// Get returns an object as the server has confirmed it. This member's commits show once they have applied.
func (o *Objects[T]) Get(r *Room, index int) (v T) {
	if in, of, err := o.in(r); r.usable(err) {
		v, err = in.raise(r.core.Object(object.Key{Type: in.object, Index: index, Of: of}))
		r.noteUnreadable(in.name, err)
	}
	return v
}

// All ranges over the objects that are not zero, in order of index.
func (o *Objects[T]) All(r *Room) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		in, of, err := o.in(r)
		if !r.usable(err) {
			return
		}
		for index, value := range r.core.Objects(in.object, of) {
			v, err := in.raise(value)
			if r.noteUnreadable(in.name, err); !yield(index, v) {
				return
			}
		}
	}
}

// OnChange calls f for each object that a commit changes, in the order of the commits.
// The first Update announces those that are not zero. On a change of zone, the old
// zone's objects become zero before OnEnter, and the new one's are announced after it.
func (o *Objects[T]) OnChange(r *Room, f func(index int, old, now T)) (remove func()) {
	in, of, err := o.in(r)
	if !r.usable(err) {
		return func() {}
	}
	return in.onChange.add(objectHandler[T]{of, f})
}

// An Edit is a change to objects, for [Room.Commit]. It may be used any number of times.
type Edit struct {
	in func(*Room) (client.Edit, error)
}

// Put gives an object a copy of v, whatever it was.
func (o *Objects[T]) Put(index int, v T) Edit {
	v = cmp.Or(o.all, o).clone(&v)
	return o.edit(index, func(in *objectsInRoom[T], e *client.Edit) error {
		return in.lower(&v, e)
	})
}

// Change gives an object what f makes of it. f runs inside Update or Leave, and again if
// someone else changes the object first, so it should do nothing else. An error from it ends the commit.
func (o *Objects[T]) Change(index int, f func(*T) error) Edit {
	return o.edit(index, func(in *objectsInRoom[T], e *client.Edit) error {
		if f == nil {
			return wire.Errorf(ErrRefused, "cannot change %s %d: Change needs a function, not nil", in.name, index)
		}
		e.Change = func(e *client.Edit) error {
			v, err := in.raise(e.Value)
			if err == nil {
				err = f(&v)
			}
			if err != nil {
				return err
			}
			return in.lower(&v, e)
		}
		return nil
	})
}

// Clear makes all the objects zero: the room's, the zone's or this member's, by their reach.
func (o *Objects[T]) Clear() Edit {
	return o.edit(0, func(_ *objectsInRoom[T], e *client.Edit) error {
		e.Index = object.Every
		return nil
	})
}

func (o *Objects[T]) edit(index int, fill func(*objectsInRoom[T], *client.Edit) error) Edit {
	return Edit{func(r *Room) (e client.Edit, err error) {
		in, of, err := o.in(r)
		if err != nil {
			return e, err
		}
		if index < 0 || index > object.MaxIndex {
			return e, wire.Errorf(ErrRange, "cannot edit %s: index %d is outside 0..2^31-1", in.name, index)
		}
		e.Key = object.Key{Type: in.object, Index: index, Of: of}
		err = fill(in, &e)
		return e, err
	}}
}

// Commit applies edits all or none, after this member's earlier commits. They leave with the next Update.
//
// If it returns an error nothing is sent, and done is not called. Otherwise done,
// which may be nil, runs once in a later Update, after OnChange: with nil once the
// commit is on the server's disk, or with why it did not apply. ErrClosed there
// means that the outcome is unknown.
//
// Besides a Change function's own error, either way may bring:
//
//   - ErrRange, for an index or a field that is out of range. Nothing is clamped.
//   - ErrRefused, if the type is MasterOnly and this member is not the master, or the server is short of storage or memory.
//   - ErrGone, if the member left the zone before the commit could run again, or a PerPlayer save has gone elsewhere.
//   - ErrTooLarge, for a commit of over 4 MiB, or past the limits on objects.
//   - ErrBacklog, while too many commits are waiting.
func (r *Room) Commit(done func(error), edits ...Edit) error {
	flat := make([]client.Edit, len(edits))
	for i, e := range edits {
		if e.in == nil {
			return wire.Errorf(ErrRefused, "edit %d of the commit did not come from Put, Change or Clear", i+1)
		}
		var err error
		if flat[i], err = e.in(r); err != nil {
			return err
		}
	}
	err := r.core.Commit(done, flat)
	if err == nil && done != nil {
		r.core.AwaitCommit()
	}
	return err
}

// lower gives an edit its value.
func (in *objectsInRoom[T]) lower(v *T, e *client.Edit) error {
	if e.Value, e.Size = "", 0; reflect.ValueOf(v).Elem().IsZero() {
		return nil // even where a range leaves zero out
	}
	defer clear(in.flat.Blobs)
	if err := in.codec.Lower(v, &in.flat); err != nil || in.zero != nil && in.flat.Equal(*in.zero) {
		return err
	}
	e.Value, e.Size = object.Encode(in.object, in.flat), in.object.Layout.Size(in.flat)
	return nil
}

func (in *objectsInRoom[T]) raise(value object.Value) (v T, err error) {
	if value != "" {
		defer clear(in.flat.Blobs)
		value.Decode(in.object, &in.flat)
		err = in.codec.Raise(in.flat, &v)
	}
	return v, err
}

func (in *objectsInRoom[T]) changed(k object.Key, oldValue, nowValue object.Value) {
	for h := range in.onChange.all {
		if h.of != k.Of {
			continue
		}
		old, _ := in.raise(oldValue) // reported when it was new
		now, err := in.raise(nowValue)
		in.room.noteUnreadable(in.name, err)
		h.f(k.Index, old, now)
	}
}
