package replica

import (
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A story is what one record has told of an entity.
type story struct {
	recent  world.Recent
	state   world.State
	sampled bool
	sample  Sample
	motion  schema.Part
	private schema.Part

	// unheeded is of an entity that has been discarded, whose values are no longer kept up.
	unheeded         bool
	revealed, veiled bool
	audience         world.Audience // if veiled
}

// readRecords applies a batch's records, as far as they can be read.
func (in *receiver) readRecords(r *bits.Reader) {
	for r.Left() > 0 {
		in.left = r.Left()
		in.meter.begin()
		in.story = story{state: world.State{State: in.story.state.State}, motion: in.story.motion, private: in.story.private}
		sort := readSort(r)
		if sort == newAudience {
			in.story.veiled, in.story.audience, sort = true, world.ReadAudience(r), readSort(r)
		}
		if sort == intoSight {
			in.story.revealed, sort = true, readSort(r)
		}
		switch sort {
		case changeNear:
			in.readChange(r, in.handles-uint32(r.Uint(in.nearBits())))
		case changeNext:
			in.readChange(r, in.handle+1)
		case changeFar:
			in.readChange(r, in.handles-wire.Read32(r, in.nearBits()))
		case spawnWhole:
			in.handles++
			in.living++
			in.readWhole(r, in.handles, true)
		case knownWhole:
			in.readWhole(r, in.handle+1+uint32(r.Signed(0)), false)
		case newZone:
			in.beginZone(wire.Epoch(r.Golomb(2)))
		case passedOver:
			in.changes += r.Golomb(0)
		case outOfSight:
			in.readOutOfSight(r)
		default:
			r.Fail(wire.ErrMalformed)
		}
		in.changes++
	}
}

func readSort(r *bits.Reader) (sort int) {
	for sort < lastSort && !r.Bool() {
		sort++
	}
	return sort
}

func (in *receiver) readOutOfSight(r *bits.Reader) {
	in.handle += 1 + uint32(r.Signed(0))
	e, handovers := in.named(in.handle), wire.Read32(r, 0)
	if in.handle == 0 {
		in.readIdentity(r)
		e = &Replica{Identity: in.wholes[0]}
	}
	if e == nil || e.Gone || e.Kind == nil || r.Err() != nil {
		r.Fail(wire.ErrMalformed)
		return
	}
	e.Gone, e.Withdrawn, e.Hidden, e.Handovers = true, true, true, handovers
	if in.handle != 0 {
		in.living--
		in.forget(e)
	}
	in.sink(in.now, e, Despawned)
}

func (in *receiver) readChange(r *bits.Reader, handle uint32) {
	e, s := in.named(handle), &in.story
	if in.handle = handle; e == nil {
		r.Fail(wire.ErrMalformed)
		return
	}
	s.state.State.CopyFrom(e.State)
	s.state.Following, s.unheeded = e.Following, e.Gone
	if e.forgotten {
		e.Kind.State.Resize(&s.state.State)
		clear(s.state.State.Codes)
		clear(s.state.State.Blobs)
	}
	if some := r.Bool(); some && r.Bool() {
		in.readStory(r, e.Kind, false)
		if r.Bool() {
			in.readSampleWhole(r, e.Kind)
		}
	} else {
		if some {
			s.state.At = in.since(r)
		}
		if state := stateOf(e.Kind); fieldsOf(state.Layout) == 1 {
			in.readChangedField(r, state, &s.state.State, 0)
		} else {
			in.readChangedFields(r, state, &s.state.State)
		}
	}
	if in.readPrivate(r, e); in.sound(r, e.Kind) && !e.Gone {
		in.tell(e, Restated)
	}
}

func (in *receiver) readWhole(r *bits.Reader, handle uint32, spawns bool) {
	in.handle = handle
	gone := r.Bool()
	withdrawn, id, s := gone && r.Bool(), &in.wholes[0], &in.story
	e, news := in.named(handle), Restated
	if known := !spawns && r.Bool(); known && e != nil {
		id = &e.Identity
	} else {
		in.readIdentity(r)
	}
	if spawns && len(in.replicas)+len(in.stubs) < maxReplicas {
		e, news = &Replica{Identity: *id, Handle: handle, toldIn: uint32(in.applied)}, Spawned|Restated
	}
	if e == nil || id.Kind == nil || e.Kind != id.Kind || !e.forgotten && (e.ID != id.ID || e.Zone != id.Zone) {
		r.Fail(wire.ErrMalformed)
		return
	}
	if r.Bool() {
		if spawns {
			s.recent.Born = in.when(r)
		}
		s.recent.Ended = in.when(r)
	}
	in.readStory(r, e.Kind, true)
	in.readSampleWhole(r, e.Kind)
	if in.readPrivate(r, e); !in.sound(r, e.Kind) {
		return
	}

	discarded := e.Gone
	if spawns {
		in.replicas[handle] = e
	}
	if e.Before(id.Term) {
		e.Owner, e.Term, news = id.Owner, id.Term, news|HandedOn
	}
	if gone {
		e.Gone, e.Withdrawn, news = true, withdrawn, news|Despawned
		in.living--
		delete(in.stubs, handle)
	}
	switch {
	case !discarded:
		in.tell(e, news)
	case gone && !e.forgotten:
		in.forget(e)
	}
}

func (in *receiver) readIdentity(r *bits.Reader) {
	id := &in.wholes[0]
	if !r.Bool() {
		id.Kind = nil
		if index := r.Golomb(1); index < uint64(len(in.schema.Kinds)) {
			id.Kind = in.schema.Kinds[index]
		}
	}
	same, i := r.Bool(), 0
	if !same {
		i = int(r.Uint(ownerBits))
	}
	if in.recall(i); !same && i == 0 {
		last := *id
		*in.recall(len(in.wholes) - 1) = last
		id.Owner += wire.MemberID(r.Signed(1))
		id.Zone = wire.ZoneID(wire.Read32(r, 0))
		id.Epoch += wire.Epoch(r.Signed(1))
		id.Handovers = wire.Read32(r, 0)
	}
	id.ID = wire.ReadEntityID(r, id.ID, id.Zone)
}

func (in *receiver) readStory(r *bits.Reader, k *schema.Kind, whole bool) {
	s := &in.story
	s.recent.Gap = r.Bool()
	for r.Bool() && len(s.recent.Keys) <= world.MaxKeys {
		key := world.Key{At: in.since(r)}
		if r.Bool() {
			key.Jumps = uint8(r.Uint(world.JumpBits))
		}
		key.Tick = wire.Tick(key.At / in.interval)
		in.readMotion(r, k, &key.Motion)
		s.recent.Keys = append(s.recent.Keys, key)
	}
	for r.Err() == nil {
		if s.state.At = in.when(r); whole && len(s.recent.States) == 0 {
			in.readAllFields(r, stateOf(k), &s.state.State)
		} else {
			in.readChangedFields(r, stateOf(k), &s.state.State)
		}
		if r.Bool() {
			s.state.Following = world.ReadFollowing(r, k)
		}
		if r.Bool() {
			break
		}
		earlier := world.State{At: s.state.At, Following: s.state.Following}
		earlier.State.CopyFrom(s.state.State)
		if s.recent.States = append(s.recent.States, earlier); len(s.recent.States) > world.MaxStates {
			r.Fail(wire.ErrMalformed)
		}
	}
	if len(s.recent.Keys) > world.MaxKeys || len(s.recent.Keys)+len(s.recent.States) > 0 && !world.Keeps(k) {
		r.Fail(wire.ErrMalformed)
	}
}

func (in *receiver) when(r *bits.Reader) time.Duration {
	if r.Bool() {
		return in.since(r)
	}
	return 0
}

func (in *receiver) since(r *bits.Reader) time.Duration {
	if !r.Bool() {
		in.moment = momentOf(in.moment.Milliseconds() + r.Signed(momentOrder))
	}
	return in.moment
}

func (in *receiver) readPrivate(r *bits.Reader, e *Replica) {
	l, private := &e.Kind.Private, &in.story.private
	if private.CopyFrom(e.Private); l.Empty() || !r.Bool() {
		return
	}
	if len(private.Codes)+len(private.Blobs) == 0 {
		l.Clear(private)
	}
	in.readChangedFields(r, privateOf(e.Kind), private)
}

func (in *receiver) readSampleWhole(r *bits.Reader, k *schema.Kind) {
	s := &in.story
	s.sampled, s.sample = true, readHead(r, in.tick)
	in.tick = s.sample.Tick
	in.readMotion(r, k, &s.motion)
}

// sound ends the reading of a record, and reports whether it can be used.
func (in *receiver) sound(r *bits.Reader, k *schema.Kind) bool {
	s := &in.story
	bad := oversize(&k.State, s.state.State) || oversize(&k.Private, s.private) || s.sampled && oversize(&k.Motion, s.motion)
	for i := range s.recent.Keys {
		bad = bad || oversize(&k.Motion, s.recent.Keys[i].Motion)
	}
	for i := range s.recent.States {
		bad = bad || oversize(&k.State, s.recent.States[i].State)
	}
	if bad {
		r.Fail(wire.ErrMalformed)
	}
	in.meter.keepRead(k, r, in.left)
	return r.Err() == nil
}

// oversize judges one part by itself, since the other may have shrunk in a record that is still on its way.
func oversize(l *schema.Layout, p schema.Part) bool {
	return len(p.Blobs) > 0 && l.Size(p) > schema.MaxEntity
}

// tell gives a replica the story that has been read, and passes that on.
func (in *receiver) tell(e *Replica, news News) {
	s := &in.story
	e.Private.CopyFrom(s.private)
	if e.restate(s); s.veiled {
		e.Audience = s.audience
	}
	if s.revealed {
		news |= Revealed
	}
	if s.sampled && e.add(s.sample, s.motion, 0) {
		news |= Moved
	}
	if in.weigh(e); news&Despawned != 0 {
		in.forget(e)
	}
	in.sink(in.now, e, news)
}
