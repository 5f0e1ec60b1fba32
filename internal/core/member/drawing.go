package member

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/smooth"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A skew shrinks by one part in skewFade of the time that passes, so drawn speeds change by a tenth.
const skewFade = 10

// drawing puts what comes of other members' entities on their tracks, and says which moment of each is drawn in this frame.
// That is a little in the past, by its owner's delay, so all that one member does is drawn in step.
type drawing struct {
	seat    *seat
	history *history

	frame   time.Duration // the room's clock at the last Update
	now     time.Duration // the member's own then, which is never slowed to be put right
	stillAt time.Duration // when drawing will have caught up with all that has come
	delays  map[wire.MemberID]*smooth.Delay
	guess   time.Duration // at how late an owner's samples will be, until one has come
}

// timing keeps an entity's drawn moment from jumping when it changes hands.
type timing struct {
	handedAt time.Duration
	// givenUpAt is when it was last drawn as this member's own, in the present.
	givenUpAt time.Duration
	// skew is how far its drawing was ahead of its new owner's delay at skewedAt.
	skew, skewedAt time.Duration
	// drawn is the latest moment that has been drawn of it as another member's.
	drawn time.Duration
}

// Frame is the room's clock at the last Publish.
func (s *Scene) Frame() time.Duration { return s.drawing.frame }

// DrawnAt is the moment of an entity that is drawn in this frame.
func (s *Scene) DrawnAt(e *Entity) time.Duration {
	if e.predicted() != nil {
		return s.drawing.frame
	}
	return s.drawing.drawnAt(e)
}

func (d *drawing) drawnAt(e *Entity) time.Duration {
	if e.seen.own != nil {
		return d.frame
	}
	if e.seen.delay == nil || e.seen.handedOn && e.track == nil {
		d.useOwnersDelay(e)
	}
	at := e.seen.delay.DrawTime(d.frame)
	if x := e.seen.extra; x != nil {
		faded := (d.frame - x.skewedAt) / skewFade
		at = max(at+x.skew-max(-faded, min(x.skew, faded)), x.givenUpAt, x.drawn)
		x.drawn = at
	}
	return at
}

// drawnOf is the moment that is drawn of a member's entities.
func (d *drawing) drawnOf(owner wire.MemberID) time.Duration {
	return d.delayOf(owner).DrawTime(d.frame)
}

// expect guesses how late owners' samples will be. Those that pass through a server may have to wait for its tick.
func (d *drawing) expect(ls *links) {
	const sampling = 20 * time.Millisecond // about a frame
	rtt := ls.server.Link.Stats().RTT
	d.guess = rtt/2 + max(rtt/2+sampling, d.seat.settings.Interval())
	for _, r := range ls.peers() {
		if r.together {
			d.delayOf(r.id).Expect(r.Link.Stats().RTT/2 + sampling)
		}
	}
}

// forgetLeavers drops the delays of those who have left the room.
func (d *drawing) forgetLeavers(l *ledgerCopy) {
	if len(d.delays) > len(l.Members()) {
		maps.DeleteFunc(d.delays, func(id wire.MemberID, _ *smooth.Delay) bool { return l.Member(id) == nil })
	}
}

func (d *drawing) delayOf(owner wire.MemberID) *smooth.Delay {
	delay := d.delays[owner]
	if delay == nil {
		delay = smooth.NewDelay(d.frame, d.seat.settings.Interval(), d.guess)
		d.delays[owner] = delay
	}
	return delay
}

// useOwnersDelay gives an entity its owner's delay. One that has a track must not jump there from its last owner's.
func (d *drawing) useOwnersDelay(e *Entity) {
	seen := &e.seen
	if seen.delay != nil && !seen.handedOn {
		return
	}
	delay := d.delayOf(e.Owner)
	if seen.delay != nil && seen.delay != delay && e.track != nil {
		skew := d.drawnAt(e) - delay.DrawTime(d.frame)
		e.extra().skew, e.extra().skewedAt = skew, d.frame
	}
	seen.delay, seen.handedOn = delay, false
}

// trackOf returns another member's entity's track, which begins with the scene's copy if it has none.
func (d *drawing) trackOf(e *Entity) *smooth.Track {
	d.useOwnersDelay(e)
	if v := e.known(); e.track == nil {
		d.history.begin(e, e.seen.mark, v.Motion, world.State{State: v.State, Following: e.following()})
	}
	return e.track
}

// extended follows an addition to a track.
func (d *drawing) extended(e *Entity) {
	drawn := d.drawnAt(e)
	d.history.trim(e, drawn)
	d.stillAt = max(d.stillAt, e.track.Still()+(d.frame-drawn)*9/8)
}

// takeMotion shows the samples that an entity's replica has gained, and among them its keys.
func (d *drawing) takeMotion(e *Entity, keys []world.Key, arrived time.Duration, fresh bool) {
	seen, from, settings := &e.seen, e.replica, &d.seat.settings
	newest, motion := from.Newest()
	last, first := len(from.Samples)-1, len(from.Samples)
	for first > 0 && from.Samples[first-1].Tick > seen.mark.Tick {
		first--
	}
	switch {
	case fresh:
	case seen.source != from && (first > last || e.track != nil && settings.TimeOf(newest.Tick) < e.track.Last().Time):
		d.restart(e, newest, motion) // an heir's first sample counts, even if its lost owner had got further
		first, keys = last+1, slices.DeleteFunc(keys, func(k world.Key) bool { return k.Tick < newest.Tick })
	}
	// It may have set off from elsewhere than it was last known to rest, if its source is new or has let go of samples unseen.
	strange := !fresh && (seen.source != from && !e.shared() || seen.source == from && first == 0)
	seen.source = from
	for i := first; i <= last; i++ {
		s := from.Samples[i]
		for ; len(keys) > 0 && keys[0].Tick < s.Tick; keys = keys[1:] {
			d.takeKey(e, &keys[0])
		}
		if s.Refused {
			continue
		}
		if strange {
			s.Woke = 0
		}
		if i == last && !s.Rest && !e.ended && !e.catchingUp && smooth.KeyOf(s, settings.Interval()).Follows(e.lastKey(settings), settings.Interval()) {
			d.delayOf(e.Owner).Observe(s.Tick, arrived-settings.TimeOf(s.Tick))
		}
		d.takeSample(e, s, schema.Part{Codes: from.Codes(i), Blobs: motion.Blobs})
	}
	for i := range keys {
		d.takeKey(e, &keys[i])
	}
}

// cut is for an entity of which keys or states may have been missed. If it has jumped and changed, it is not known which
// state went with which place. It then goes straight to the newest of both, at the moment returned. Otherwise that is 0.
func (d *drawing) cut(e *Entity, keys []world.Key) time.Duration {
	r, known := e.replica, e.lastKey(&d.seat.settings)
	sampled, key, _ := d.latest(r, keys)
	changed := !e.known().State.Equal(r.State) || !e.following().Equal(r.Following)
	if newest, _ := r.Newest(); !changed || key.Jumps == known.Jumps || sampled <= d.seat.settings.TimeOf(e.seen.mark.Tick) || newest.Refused {
		return 0
	}
	if e.seen.source != r { // an heir's word counts, even if its lost owner had got further
		return max(key.Time, r.StateAt, known.Time)
	}
	return max(key.Time, r.StateAt)
}

// latest returns a replica's newest motion, which may be that of the last of its keys.
func (d *drawing) latest(r *replica.Replica, keys []world.Key) (sampled time.Duration, _ smooth.Key, _ schema.Part) {
	s, motion := r.Newest()
	if n := len(keys); n > 0 && keys[n-1].Tick >= s.Tick {
		k := &keys[n-1]
		return k.At, smooth.Key{Time: k.At, Rest: true, Jumps: k.Jumps}, k.Motion
	}
	return d.seat.settings.TimeOf(s.Tick), smooth.KeyOf(s, d.seat.settings.Interval()), motion
}

// takeCut is takeMotion for a cut.
func (d *drawing) takeCut(e *Entity, keys []world.Key, at time.Duration) {
	sampled, key, motion := d.latest(e.replica, keys)
	if last := d.trackOf(e).Last(); e.seen.source != e.replica {
		sampled = max(sampled, last.Time)
	}
	d.extend(e, sampled, key.NotBefore(at), motion)
	e.seen.source = e.replica
	e.seen.mark, _ = e.replica.Newest()
}

func (e *Entity) lastKey(s *wire.Settings) smooth.Key {
	if e.track != nil {
		return e.track.Last()
	}
	return smooth.KeyOf(e.seen.mark, s.Interval())
}

// restart has an entity simply be at a sample that is no later than its last. One that is there already keeps its history.
func (d *drawing) restart(e *Entity, s world.Mark, motion schema.Part) {
	switch shown := e.known().Motion; {
	case e.track == nil:
	case shown.Equal(motion) && e.track.Last().Jumps == s.Jumps:
		last := e.track.Last()
		last.Rest = true
		e.track.Extend(last.Time, last, motion, d.drawnAt(e))
		d.extended(e)
	case e.track.Last().Time < d.seat.settings.TimeOf(s.Tick+1): // two members' clocks may differ by that much
		last := e.track.Last().Time
		d.extend(e, last, smooth.KeyOf(s, d.seat.settings.Interval()).NotBefore(last), motion)
	default:
		e.track.Restart(smooth.KeyOf(s, d.seat.settings.Interval()), motion)
	}
	e.seen.mark = s
	overwrite(e.known().Motion, motion)
}

// takeTow is takeMotion for an entity that has gone too fast. Its samples are made here, so they say nothing of its owner's delay.
func (d *drawing) takeTow(e *Entity, fresh bool) {
	mark, motion := e.tow().Shown()
	if !fresh && mark.Tick > e.seen.mark.Tick {
		d.takeSample(e, mark, motion)
	} else if !e.known().Motion.Equal(motion) {
		d.restart(e, mark, motion)
	}
	e.seen.source = e.replica
}

func (d *drawing) takeKey(e *Entity, k *world.Key) {
	d.extend(e, k.At, smooth.KeyAt(k, d.trackOf(e).Last(), d.seat.settings.Interval()), k.Motion)
}

// takeSample adds a sample to an entity's track. One that is out of view needs none, and is simply there.
func (d *drawing) takeSample(e *Entity, s world.Mark, motion schema.Part) {
	seen, settings := &e.seen, &d.seat.settings
	interval := settings.Interval()
	last, key := e.lastKey(settings), smooth.KeyOf(s, interval)
	resuming := last.Rest && seen.extra != nil && seen.extra.handedAt != 0 && d.frame-seen.extra.handedAt < ownership.Patience
	if resuming && !key.Follows(last, interval) {
		key.Since = key.Time - 4*interval // it stood still for a slow handover, and was not out of view
	}
	if e.track == nil && (e.replica.Far && !key.Follows(last, interval) || s.Rest && motion.Equal(e.known().Motion)) {
		seen.mark = s
		overwrite(e.known().Motion, motion)
		return
	}
	d.trackOf(e)
	if setOff := max(last.Time, key.Since); resuming && !s.Rest && d.drawnAt(e) > setOff+interval/2 {
		// Its heir was heard late. It sets off from where it stood, and catches up by degrees.
		seen.extra.skew, seen.extra.skewedAt = setOff-seen.delay.DrawTime(d.frame), d.frame
	}
	seen.mark = s
	d.extend(e, settings.TimeOf(s.Tick), key, motion)
}

func (d *drawing) extend(e *Entity, sampled time.Duration, key smooth.Key, motion schema.Part) {
	var newest bool
	if e.seen.early { // so it has never been drawn
		newest = e.track.Add(sampled, key, motion)
	} else {
		newest = e.track.Extend(sampled, key, motion, d.drawnAt(e))
	}
	if newest {
		e.seen.mark.Jumps = key.Jumps
		overwrite(e.known().Motion, motion)
	}
	d.extended(e)
}
