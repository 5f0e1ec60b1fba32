package warren

import (
	"reflect"
	"slices"

	"github.com/warren/warren/internal/client/define"
	"github.com/warren/warren/internal/client/structs"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// EventOptions are part of an event's definition.
type EventOptions struct {
	// Unreliable events are sent once and may be lost. They hold at most 1,000 bytes.
	Unreliable bool
	// MasterOnly events are accepted only from the master of the sender's zone.
	// For anyone else Send returns ErrRefused. Unless the game has trusted masters any player
	// can become master, so this guards against mistakes and not against cheats.
	MasterOnly bool
	// Timed events are held until the sender's entities are drawn as they were when it was sent, so
	// that a blow is seen where it lands. They keep their order among themselves; others may overtake them.
	Timed bool
}

// An Event is a type of message between members, whose values are T.
type Event[T any] struct {
	definition
	event *schema.Event
	codec *structs.EventCodec[T]
}

// A Message is an event that has come.
type Message[T any] struct {
	From   MemberID
	Entity EntityID // set for a command to an entity's owner
	Value  T
}

// A Target says whom an event is for. The zero Target is nobody.
type Target struct {
	sort   targetSort
	named  []wire.MemberID // in rising order
	entity EntityID
}

type targetSort uint8

const (
	toNamed targetSort = iota
	toAll
	toOthers
	toZone
	toParty
	toMaster
	toOwner
)

// ToAll is every member of the room, the sender too.
func ToAll() Target { return Target{sort: toAll} }

// ToOthers is every member of the room but the sender.
func ToOthers() Target { return Target{sort: toOthers} }

// ToZone is every member in the sender's zone, the sender too.
func ToZone() Target { return Target{sort: toZone} }

// ToParty is every member of the sender's party, in any zone. It includes the sender, even one in no party.
func ToParty() Target { return Target{sort: toParty} }

// ToMaster is the master of the sender's zone, as the sender knows it. While a trusted
// zone has none, reliable events and requests wait for one, for up to 10 seconds.
func ToMaster() Target { return Target{sort: toMaster} }

// ToOwner makes an event a command to an entity, in any zone. It follows the
// entity from owner to owner and runs once, or is dropped if the entity is gone.
func ToOwner(id EntityID) Target { return Target{sort: toOwner, entity: id} }

// To is the members named, once each. Those who are not in the room are left out.
func To(ids ...MemberID) Target {
	to := flatMembers(ids)
	slices.Sort(to)
	return Target{named: slices.Compact(to)}
}

func flatMembers(ids []MemberID) []wire.MemberID {
	flat := make([]wire.MemberID, len(ids))
	for i, id := range ids {
		flat[i] = wire.MemberID(id)
	}
	return flat
}

func (t Target) in(r *Room) member.Target {
	switch t.sort {
	case toAll, toOthers:
		return member.Target{Audience: wire.Everyone, Self: t.sort == toAll}
	case toZone:
		return member.Target{Audience: wire.SameZone, Self: true}
	case toOwner:
		return member.Target{Audience: wire.Owner, Entity: wire.EntityID(t.entity)}
	case toParty:
		return To(append(r.Party(), r.Me())...).in(r)
	case toMaster:
		return member.Target{Audience: wire.Named, Master: true}
	}
	return member.Target{Audience: wire.Named, To: t.named}
}

// DefineEvent adds an event to a game. T is a struct of exported fields, or a
// token. A bad definition is reported by [Game.Err] and by [Join].
func DefineEvent[T any](g *Game, name string, o EventOptions) *Event[T] {
	ev := &Event[T]{definition: definition{game: g, name: name}}
	define.Of(g).Add(name, reflect.TypeFor[T](), func(data *schema.Game, fields []schema.Field) error {
		data.Events = append(data.Events, schema.EventDef{Name: name, Unreliable: o.Unreliable, MasterOnly: o.MasterOnly, Timed: o.Timed, Fields: fields})
		return nil
	}, func(s *schema.Schema) {
		ev.event = s.Event(name)
		ev.slot, ev.codec = ev.event.Index+1, structs.BindEvent[T](ev.event, shapes)
	})
	return ev
}

// eventInRoom is an event's handlers and scratch space in one room.
type eventInRoom[T any] struct {
	*Event[T]
	room *Room
	on   handlers[func(Message[T])]
	flat schema.Part
}

func (ev *Event[T]) in(r *Room) (*eventInRoom[T], error) {
	return partIn(r, &ev.definition, r.events, func() *eventInRoom[T] {
		return &eventInRoom[T]{Event: ev, room: r, flat: ev.event.Layout.New()}
	})
}

// Send queues an event, which leaves with the next Update. Reliable events
// arrive once, in the order sent, and after the spawns and changes of state made before them.
//
// After an error nobody gets it. A value out of range is ErrRange, and one over
// 4 MiB ErrTooLarge. ErrBacklog means that the queue to the hub, or to every
// receiver present, is full.
func (ev *Event[T]) Send(r *Room, to Target, v T) error {
	in, err := ev.in(r)
	if err != nil {
		return err
	}
	defer clear(in.flat.Blobs)
	if err := ev.codec.Lower(&v, &in.flat); err != nil {
		return err
	}
	return r.core.Send(ev.event, to.in(r), in.flat)
}

// On calls f for each event of this type that comes.
func (ev *Event[T]) On(r *Room, f func(Message[T])) (remove func()) {
	in, err := ev.in(r)
	if !r.usable(err) {
		return func() {}
	}
	return in.on.add(f)
}

func (in *eventInRoom[T]) came(from wire.MemberID, entity wire.EntityID, flat schema.Part) {
	for f := range in.on.all {
		m := Message[T]{From: MemberID(from), Entity: EntityID(entity)}
		if err := in.codec.Raise(flat, &m.Value); err != nil {
			in.room.noteUnreadable(in.name, err)
			return
		}
		f(m)
	}
}
