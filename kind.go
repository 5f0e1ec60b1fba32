package warren

import (
	"iter"
	"reflect"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/client/define"
	"github.com/warren/warren/internal/client/structs"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Control says who owns a kind's entities. Spawner ones travel and leave with
// their member. The others belong to their zone, and get a new owner when theirs is lost.
type Control int

// The sorts of control.
const (
	Spawner    Control = iota // the member who spawned it
	Nearest                   // the member whose view is nearest
	ZoneMaster                // the master of its zone
)

// KindOptions are part of a kind's definition.
type KindOptions struct {
	Control Control
	// Unscoped sends motion to the whole zone every tick, whoever is looking.
	Unscoped bool
	// NoExtrapolation has Smooth wait for a sample that is late, rather than carry the motion on.
	// Use it for what stops dead, and must never be drawn through a wall.
	NoExtrapolation bool
	// Local entities exist for a member only in or near its view, and always for their owner and their zone's master.
	// They come and go by OnSpawn and OnDespawn with CatchingUp true. The kind needs a position, and is spawned, not placed.
	Local bool
}

// A Kind is a type of entity, whose values are T.
type Kind[T any] struct {
	definition
	kind  *schema.Kind
	codec *structs.KindCodec[T]
	// stepper returns its step function for a room, if it has one.
	stepper func(*Room) func(*T, *client.Step, *Step)
}

// DefineKind adds a kind to a game. T is a struct of exported fields, or a
// token. A bad definition is reported by [Game.Err] and by [Join].
func DefineKind[T any](g *Game, name string, o KindOptions) *Kind[T] {
	k := &Kind[T]{definition: definition{game: g, name: name}}
	define.Of(g).Add(name, reflect.TypeFor[T](), func(data *schema.Game, fields []schema.Field) error {
		if o.Control < Spawner || o.Control > ZoneMaster {
			return wire.Errorf(ErrSchema, "kind %q has Control %d, which is not Spawner, Nearest or ZoneMaster", name, o.Control)
		}
		data.Kinds = append(data.Kinds, schema.KindDef{
			Name: name, Control: schema.Control(o.Control), Unscoped: o.Unscoped, NoExtrapolation: o.NoExtrapolation, Local: o.Local, Fields: fields,
		})
		return nil
	}, func(s *schema.Schema) {
		k.kind = s.Kind(name)
		k.slot, k.codec = k.kind.Index+1, structs.BindKind[T](k.kind, shapes)
		g.kinds[k.kind.Index] = func(r *Room) kindListener {
			in, _ := k.in(r) // it is the room's game, and has its slot
			return in
		}
	})
	return k
}

// kindInRoom is a kind's entities, handlers and scratch space in one room.
type kindInRoom[T any] struct {
	*Kind[T]
	room     *Room
	entities []*Entity[T] // by slot; nil until the game first meets one

	onSpawn, onOwner, onDespawn handlers[func(*Entity[T])]
	onChange, onShow            handlers[func(*Entity[T], T)]
	watched                     bool // it has had a spawn handler

	flat schema.Value
	// These two are kept here so that their addresses do not cost an allocation.
	value  T
	raised schema.Value

	pose    []float64
	clamped func(field string)
	steps   *stepsInRoom[T] // nil until one has run
}

func (k *Kind[T]) in(r *Room) (*kindInRoom[T], error) {
	return partIn(r, &k.definition, r.kinds, func() *kindInRoom[T] {
		return &kindInRoom[T]{Kind: k, room: r, flat: k.kind.New(), pose: make([]float64, k.kind.PoseSize), clamped: r.noteClamped}
	})
}

// with calls f with the kind's part of a room. A kind that has none there is logged.
func (k *Kind[T]) with(r *Room, f func(*kindInRoom[T])) {
	if in, err := k.in(r); r.usable(err) {
		f(in)
	}
}

// Spawn creates an entity that this member owns, with no round trip. Numbers
// are clamped to their ranges; NaN and values that are too long are ErrRange.
// In a trusted game only a master may spawn a ZoneMaster kind.
func (k *Kind[T]) Spawn(r *Room, v T) (*Entity[T], error) { return k.spawn(r, v, nil) }

func (k *Kind[T]) spawn(r *Room, v T, audience world.Audience) (*Entity[T], error) {
	in, err := k.in(r)
	if err != nil {
		return nil, err
	}
	if v, err = in.lower(v); err != nil {
		return nil, err
	}
	raw, err := r.core.Spawn(k.kind, &in.flat, audience)
	if err != nil {
		return nil, err
	}
	e := in.entity(raw)
	e.startOwning(v)
	return e, nil
}

// Get returns an entity of this kind in the member's zone.
func (k *Kind[T]) Get(r *Room, id EntityID) (e *Entity[T], ok bool) {
	k.with(r, func(in *kindInRoom[T]) {
		if raw := r.core.Entity(wire.EntityID(id)); raw != nil && raw.Kind == k.kind {
			e, ok = in.entity(raw), true
		}
	})
	return e, ok
}

// All ranges over the kind's entities in the member's zone, oldest first. It
// is safe to spawn and despawn meanwhile; new entities wait for the next range.
func (k *Kind[T]) All(r *Room) iter.Seq[*Entity[T]] {
	return func(yield func(*Entity[T]) bool) { k.each(r, false, yield) }
}

// Owned is All for the entities that this member owns.
func (k *Kind[T]) Owned(r *Room) iter.Seq[*Entity[T]] {
	return func(yield func(*Entity[T]) bool) { k.each(r, true, yield) }
}

func (k *Kind[T]) each(r *Room, owned bool, yield func(*Entity[T]) bool) {
	k.with(r, func(in *kindInRoom[T]) {
		for _, raw := range r.core.Entities(k.kind, owned) {
			if !raw.Gone() && (!owned || raw.Mine()) && !yield(in.entity(raw)) {
				return
			}
		}
	})
}

// OnSpawn calls f for each entity that appears, this member's own included. Another member's
// appears when the moment of its spawn is drawn, or sooner if an untimed event from its owner or an EntityID in state needs it.
// Add it before the first Update, which announces the entities that are there already.
func (k *Kind[T]) OnSpawn(r *Room, f func(*Entity[T])) (remove func()) {
	remove = func() {}
	k.with(r, func(in *kindInRoom[T]) {
		if missed := r.announced[k.kind.Index]; missed > 0 && !in.watched {
			r.core.Logger.Warn("warren: a kind's first OnSpawn handler will not hear of the entities that have been announced already; add it before the first Update",
				"room", r.core.Name, "kind", k.name, "entities", missed)
		}
		remove, in.watched = in.onSpawn.add(f), true
	})
	return remove
}

// OnChange calls f, at most once an Update, for each entity whose state has
// changed, or whose private fields have. Motion alone is no change.
func (k *Kind[T]) OnChange(r *Room, f func(e *Entity[T], old T)) (remove func()) {
	remove = func() {}
	k.with(r, func(in *kindInRoom[T]) { remove = in.onChange.add(f) })
	return remove
}

// OnShow is OnChange for what is drawn: it calls f when the state that Smooth gives has
// changed. Start sounds and effects here. For this member's own entities it follows OnChange at once.
func (k *Kind[T]) OnShow(r *Room, f func(e *Entity[T], old T)) (remove func()) {
	remove = func() {}
	k.with(r, func(in *kindInRoom[T]) { remove = in.onShow.add(f) })
	return remove
}

// OnDespawn calls f once for each entity that OnSpawn announced. Another member's
// stays until Smooth has shown its last moment. When the room is over,
// the Update that says so despawns what is left, with CatchingUp true.
func (k *Kind[T]) OnDespawn(r *Room, f func(*Entity[T])) (remove func()) {
	remove = func() {}
	k.with(r, func(in *kindInRoom[T]) { remove = in.onDespawn.add(f) })
	return remove
}

func (in *kindInRoom[T]) entity(raw *client.Entity) *Entity[T] {
	for int(raw.Slot) >= len(in.entities) {
		in.entities = append(in.entities, nil)
	}
	if in.entities[raw.Slot] == nil {
		in.entities[raw.Slot] = &Entity[T]{in: in, raw: raw}
	}
	return in.entities[raw.Slot]
}

func (in *kindInRoom[T]) freed(raw *client.Entity) {
	if int(raw.Slot) < len(in.entities) {
		in.entities[raw.Slot] = nil
	}
}

// take returns the scratch value and clears it.
func (in *kindInRoom[T]) take() (v T) {
	v, in.value = in.value, v
	return v
}

// lower returns the library's own copy of v, clamped, and leaves its flat form in in.flat.
func (in *kindInRoom[T]) lower(v T) (T, error) {
	in.value = v
	in.value = in.codec.Clone(&in.value)
	err := in.codec.Lower(&in.value, &in.flat, in.clamped)
	return in.take(), err
}

// raise leaves the Go form of a flat value in in.value.
func (in *kindInRoom[T]) raise(flat schema.Value) {
	in.raised = flat
	in.room.noteUnreadable(in.name, in.codec.Raise(&in.raised, &in.value))
}

func (in *kindInRoom[T]) spawned(raw *client.Entity) {
	for f := range in.onSpawn.all {
		f(in.entity(raw))
	}
}

func (in *kindInRoom[T]) handedOn(raw *client.Entity) {
	for f := range in.onOwner.all {
		f(in.entity(raw))
	}
}

func (in *kindInRoom[T]) despawned(raw *client.Entity) {
	for f := range in.onDespawn.all {
		f(in.entity(raw))
	}
}

func (in *kindInRoom[T]) changed(raw *client.Entity, flat *schema.Value, own bool) {
	if !own || in.kind.Steps() { // whose values are always rounded
		if in.tell(&in.onChange, raw, flat); own {
			in.shown(raw, flat)
		}
		return
	}
	e := in.entity(raw)
	old := e.own.before
	for _, hs := range [...]*handlers[func(*Entity[T], T)]{&in.onChange, &in.onShow} {
		for f := range hs.all {
			in.value = old
			in.value = in.codec.Clone(&in.value)
			f(e, in.take())
		}
	}
}

func (in *kindInRoom[T]) shown(raw *client.Entity, flat *schema.Value) {
	in.tell(&in.onShow, raw, flat)
}

func (in *kindInRoom[T]) tell(hs *handlers[func(*Entity[T], T)], raw *client.Entity, old *schema.Value) {
	for f := range hs.all {
		in.raise(*old)
		f(in.entity(raw), in.take())
	}
}
