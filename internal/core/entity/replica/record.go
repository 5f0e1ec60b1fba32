package replica

import (
	mathbits "math/bits"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// This file writes the records of a batch, and record_read.go reads them. Their parts are below, where EG(k)
// is Exp-Golomb of order k, and SG(k) the same for a signed number. "The last" carries on from batch to batch.
//
//	change   0, fields  |  10, moment, fields  |  11, story, 1 bit: a sample follows
//	whole    1 bit despawned; if so, 1 bit withdrawn
//	         unless it is a spawn, 1 bit: it is as the viewer knows it, and the next three are left out
//	         1 bit same kind as the last whole, or EG(1) its index
//	         1 bit same owner, zone and term; or 2 bits for those of the 1st to 3rd before, which are then the last's;
//	               or 2 zeros, SG(1) owner's difference, EG(0) zone, SG(1) epoch's difference, EG(0) handovers
//	         the ID, after the last's
//	         1 bit: when it spawned (only in a spawn) and when it ended follow
//	         story, sample
//	story    1 bit: there is a gap
//	         up to 8 keys, each after a 1 bit, until a 0 bit: moment, 1 bit: 6 bits of jumps follow, motion
//	         1 to 5 states: when it began, fields, 1 bit: following follows, 1 bit: it is the present one
//	fields   for each lane and then each blob of the state, a bit and, if that is set, a field; or, of over 16,
//	         EG(1) how many have changed, and each after EG(k) of those skipped, where 2^k is about the mean gap
//	field    a lane; or EG(0) a count of up to 8 patches, each with its length; or, for a count of 0, the blob
//	sample   1 if it moves, has not woken, has no jumps and has the tick of the last record's; or else 0, 1 bit at rest,
//	         SG(0) how much older it is, 1 bit: 6 bits of jumps follow, at rest 1 bit: EG(3) ago less 1,
//	         1 bit: EG(4) woke less 1. Then motion
//	motion   its lanes and blobs; after a key, each lane follows a bit, and if that is set is SG(4) from that key's
//	moment   1 for the last, or 0 and SG(6) of the difference
//	when     0 for not said, or 1 and a moment
//
// A state is written against the one before it, or the viewer's. A gap says that the viewer has missed a key for good.
// A withdrawn entity is gone only from this link: it may live on with another owner, or in another zone.

// The sorts of record. Each is written as so many zeros and then, but for the last, a one.
const (
	changeNear = iota // to an entity whose handle is among the last
	changeNext        // to the one after the last record's
	changeFar
	spawnWhole
	knownWhole // a despawn, or a new term
	newZone
	passedOver // a number of changes that need no record
	outOfSight
	// These are no records of their own, but say more of the next.
	intoSight // that spawn is of an entity that was there before
	newAudience
	lastSort = newAudience
)

// momentOrder spends 7 bits on a moment within 32 ms of the last, and 11 on one within 220.
const momentOrder = 6

// momentOf keeps a moment within what the wire holds. Each is written against the last, so both ends must do so alike.
func momentOf(millis int64) time.Duration {
	return time.Duration(max(0, min(millis, wire.MaxMillis))) * time.Millisecond
}

// A context is what both ends know from the records so far. Batches are read in order, so it lasts from each to the next.
type context struct {
	handles uint32 // the last one given out
	living  int
	handle  uint32 // of the last record
	// wholes are the last of the last few owners, the newest first, since owners take turns to spawn.
	wholes [1 << ownerBits]world.Identity
	moment time.Duration
	tick   wire.Tick
}

const ownerBits = 2

// recall makes one of the wholes the newest, of the kind that the newest was.
func (c *context) recall(i int) *world.Identity {
	id := c.wholes[i]
	id.Kind = c.wholes[0].Kind
	copy(c.wholes[1:i+1], c.wholes[:i])
	c.wholes[0] = id
	return &c.wholes[0]
}

// nearBits name any handle, if none has been left out.
func (c *context) nearBits() int { return mathbits.Len(uint(c.living)) }

// A recordWriter writes one link's records.
type recordWriter struct {
	context
	w     *bits.Writer
	meter *Meter
	fresh time.Duration // a state that is older than this needs no moment in a spawn

	sampleAt int      // where the last sample began
	keyed    []uint64 // the lanes of the story's last key
	patches  []string // scratch space
}

func (rw *recordWriter) sort(sort int) {
	if rw.w.Uint(0, sort); sort != lastSort {
		rw.w.Bool(true)
	}
}

func (rw *recordWriter) zone(epoch wire.Epoch) {
	rw.sort(newZone)
	rw.w.Golomb(uint64(epoch), 2)
	rw.living = 0
}

// passOver corrects the count of changes, to which each record has added one. It wraps to take some back.
func (rw *recordWriter) passOver(changes uint64) {
	if changes > 0 {
		rw.sort(passedOver)
		rw.w.Golomb(changes-1, 0)
	}
}

// outOfSight names an entity that has no handle by its identity.
func (rw *recordWriter) outOfSight(e *world.Entity, last *lastTrack) {
	rw.sort(outOfSight)
	rw.w.Signed(int64(last.handle)-int64(rw.handle)-1, 0)
	rw.w.Golomb(uint64(last.handovers), 0)
	if rw.handle = last.handle; last.handle == 0 {
		rw.identity(e)
	} else {
		rw.living--
	}
}

func (rw *recordWriter) audience(a world.Audience) {
	rw.sort(newAudience)
	a.Write(rw.w)
}

// when writes a moment, or 0 for none.
func (rw *recordWriter) when(at time.Duration) {
	if rw.w.Bool(at != 0); at != 0 {
		rw.since(at)
	}
}

func (rw *recordWriter) since(at time.Duration) {
	at = momentOf(at.Milliseconds())
	if rw.w.Bool(at == rw.moment); at != rw.moment {
		rw.w.Signed(at.Milliseconds()-rw.moment.Milliseconds(), momentOrder)
	}
	rw.moment = at
}

// A detail says how much a record is to tell.
type detail struct {
	dated  bool // its moments, with the keys and states of its Recent
	sample bool
}

// change writes what has happened to an entity since the viewer's version.
func (rw *recordWriter) change(e *world.Entity, t *track, d detail) {
	w, back := rw.w, uint64(rw.handles-t.handle)
	switch {
	case t.handle == rw.handle+1:
		rw.sort(changeNext)
	case back < 1<<rw.nearBits():
		rw.sort(changeNear)
		w.Uint(back, rw.nearBits())
	default:
		rw.sort(changeFar)
		w.Golomb(back, rw.nearBits())
	}
	rw.handle = t.handle

	dated := d.dated && e.StateAt != 0
	full := d.sample || e.FollowingChangedSince(t.version) || e.KeyedSince(t.version) || d.dated && e.Recent.HasStatesSince(t.version)
	if w.Bool(dated || full); dated || full {
		w.Bool(full)
	}
	if !full {
		if dated {
			rw.since(e.StateAt)
		}
		if state := stateOf(e.Kind); fieldsOf(state.Layout) == 1 {
			rw.changedField(state, e.State, 0, e.Patches, t.version)
		} else {
			rw.changedFields(state, e.State, func(i int) bool { return e.ChangedSince(i, t.version) }, e.Patches, t.version)
		}
		return
	}
	rw.story(e, d, t, false)
	if w.Bool(d.sample); d.sample {
		rw.sample(e, t)
	}
}

// wholeOf writes a record that stands alone. The handle is 0 for an entity that the viewer has never had.
func (rw *recordWriter) wholeOf(e *world.Entity, t *track) (handle uint32) {
	w, dated := rw.w, t.flags&revealed == 0 // what it did while it was hidden stays so
	if !dated {
		rw.sort(intoSight)
	}
	if handle = t.handle; handle == 0 {
		rw.sort(spawnWhole)
		rw.handles++
		rw.living++
		handle = rw.handles
	} else {
		rw.sort(knownWhole)
		w.Signed(int64(handle)-int64(rw.handle)-1, 0)
	}
	if w.Bool(e.Gone); e.Gone {
		w.Bool(e.Withdrawn)
		rw.living--
	}
	rw.handle = handle
	known := t.handle != 0 && !e.HandedOn
	if t.handle != 0 {
		w.Bool(known)
	}
	if !known {
		rw.identity(e)
	}
	if w.Bool(dated && e.Recent != nil); dated && e.Recent != nil {
		if t.handle == 0 {
			rw.when(e.Recent.Born)
		}
		rw.when(e.Recent.Ended)
	}
	rw.story(e, detail{dated: dated}, t, true)
	rw.sample(e, t)
	return handle
}

func (rw *recordWriter) identity(e *world.Entity) {
	w, last := rw.w, rw.wholes[0]
	if w.Bool(e.Kind == last.Kind); e.Kind != last.Kind {
		w.Golomb(uint64(e.Kind.Index), 1)
	}
	i := slices.IndexFunc(rw.wholes[:], func(id world.Identity) bool { return id.Owner == e.Owner && id.Zone == e.Zone && id.Term == e.Term })
	if w.Bool(i == 0); i != 0 {
		w.Uint(uint64(max(i, 0)), ownerBits)
	}
	if i < 0 {
		w.Signed(int64(e.Owner)-int64(last.Owner), 1)
		w.Golomb(uint64(e.Zone), 0)
		w.Signed(int64(e.Epoch-last.Epoch), 1)
		w.Golomb(uint64(e.Handovers), 0)
		rw.recall(len(rw.wholes) - 1)
	} else {
		last = *rw.recall(i)
	}
	e.ID.Write(w, last.ID, e.Zone)
	rw.wholes[0] = e.Identity
}

// story writes the keys and states that the viewer lacks, and last the present state. A whole's first has every field.
func (rw *recordWriter) story(e *world.Entity, d detail, t *track, whole bool) {
	w, recent := rw.w, world.Recent{}
	rw.keyed = nil
	if d.dated && e.Recent != nil {
		recent = *e.Recent
	}
	isNew := func(version uint32) bool { return t.handle == 0 || newer(version, t.version) }
	// What it did before it had its present audience may have been hidden from this viewer.
	lacks := func(version uint32) bool { return isNew(version) && !e.AudienceChangedSince(version) }
	withheld := slices.ContainsFunc(recent.Keys, func(k world.Key) bool { return isNew(k.Version) && !lacks(k.Version) })
	w.Bool(d.dated && t.handle != 0 && (withheld || e.ForgotKeySince(t.version)))
	for i := range recent.Keys {
		if k := &recent.Keys[i]; lacks(k.Version) {
			w.Bool(true)
			rw.since(k.At)
			if w.Bool(k.Jumps != 0); k.Jumps != 0 {
				w.Uint(uint64(k.Jumps), world.JumpBits)
			}
			rw.motion(e.Kind, k.Motion)
		}
	}
	w.Bool(false)

	var before *world.State
	write := func(s *world.State, last bool) {
		rw.when(s.At)
		tied := s.Following != nil
		switch {
		case before != nil:
			rw.changedFields(stateOf(e.Kind), s.State, func(i int) bool { return differ(before.State, s.State, i) }, noPatches, 0)
			tied = !s.Following.Equal(before.Following)
		case whole:
			rw.allFields(stateOf(e.Kind), s.State)
		default:
			patches := noPatches
			if last {
				patches = e.Patches
			}
			rw.changedFields(stateOf(e.Kind), s.State, func(i int) bool { return e.ChangedSince(i, t.version) }, patches, t.version)
			tied = e.FollowingChangedSince(t.version)
		}
		if w.Bool(tied); tied {
			s.Following.Write(w)
		}
		w.Bool(last)
		before = s
	}
	for i := range recent.States {
		if s := &recent.States[i]; lacks(s.Version) {
			write(s, false)
		}
	}
	present := world.State{State: e.State, Following: e.Following}
	if d.dated && (t.handle == 0 && e.StateAt >= rw.fresh || t.handle != 0 && e.RestatedSince(t.version)) {
		present.At = e.StateAt
	}
	write(&present, true)
}

// private ends a record of a kind that has private fields. If it tells them, it has those that a track lacks, or with nil, all.
func (rw *recordWriter) private(e *world.Entity, t *track, tells bool) {
	if e.Kind.Private.Empty() {
		return
	}
	if rw.w.Bool(tells); tells && t == nil {
		rw.changedFields(privateOf(e.Kind), e.Private, func(int) bool { return true }, noPatches, 0)
	} else if tells {
		rw.changedFields(privateOf(e.Kind), e.Private, func(i int) bool { return e.PrivateChangedSince(i, t.version) }, e.PrivatePatches, t.version)
	}
}

func differ(a, b schema.Part, field int) bool {
	if field < len(a.Codes) {
		return a.Codes[field] != b.Codes[field]
	}
	return a.Blobs[field-len(a.Codes)] != b.Blobs[field-len(a.Codes)]
}

func (rw *recordWriter) sample(e *world.Entity, t *track) {
	rw.sampleAt = rw.w.Len()
	s := newestSample(e, t.acked)
	// A viewer that is new to it knows where it rested only from its spawn, its level or its last owner.
	if waking, rest := wakingSample(e); t.handle == 0 && (rest == 1 || e.Shared()) {
		s = waking
	}
	writeHead(rw.w, s, rw.tick)
	rw.tick = s.Tick
	rw.motion(e.Kind, e.Motion())
}
