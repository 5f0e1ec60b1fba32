package member

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/smooth"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

const (
	// inheritFor is how long an heir's drawing takes to catch up with the present.
	inheritFor = 400 * time.Millisecond
	// maxFirstLate keeps one sample that was sent again from setting an owner's first delay.
	maxFirstLate = 200 * time.Millisecond
	// A skew shrinks by one part in skewFade of the time that passes, so drawn speeds change by a tenth.
	skewFade = 10
)

// drawing turns entities' samples into tracks, and says where each is in this
// frame. Another member's entity is drawn a little in the past, by its owner's delay.
type drawing struct {
	seat *seat

	frame   time.Duration // the room's clock at the last Update
	stillAt time.Duration // when drawing will have caught up with every sample
	delays  map[wire.MemberID]*smooth.Delay
	members []*ledger.Member // those whose delays are kept, during Publish
}

// easing keeps an entity from jumping when it changes hands.
type easing struct {
	handedAt time.Duration
	// An heir's drawing eases from inherited, where it was drawn at inheritedAt.
	inherited   []float64
	inheritedAt time.Duration
	// skew is how far its drawing was ahead of its new owner's delay at skewedAt.
	skew, skewedAt time.Duration
}

// Frame is the room's clock at the last Publish.
func (s *Scene) Frame() time.Duration { return s.drawing.frame }

// MemberLeft forgets how late a member's samples come.
func (s *Scene) MemberLeft(id wire.MemberID) { delete(s.drawing.delays, id) }

// Pose sets pose to an entity's motion, as the newest known or as it should be
// drawn in this frame. It reports false, and sets nothing, if that is simply its Value.
func (s *Scene) Pose(e *Entity, pose []float64, drawn bool) bool {
	differs := e.Following() != nil || drawn && (e.seen.track != nil || s.drawing.isEasing(e))
	if differs {
		s.drawing.pose(e, pose, drawn, 0)
	}
	return differs
}

// pose is Pose for any entity, which has depth followers before it in a chain.
func (d *drawing) pose(e *Entity, pose []float64, drawn bool, depth int) {
	x := e.seen.extra
	switch {
	case e.seen.own != nil:
		copy(pose, e.seen.own.Value.Pose)
		if drawn && d.isEasing(e) {
			e.Kind.Blend(pose, x.inherited, pose, float64(d.frame-x.inheritedAt)/float64(inheritFor))
		}
	case drawn && e.seen.track != nil:
		e.seen.track.At(d.drawTime(e), pose)
	default:
		e.Kind.Expand(e.Value().Motion.Codes, pose)
	}
	switch f := e.Following(); {
	case f == nil:
	case f.Lag == 0 && x.hasLeader() && depth < maxChain:
		e.Kind.SetPoint(pose, d.leaderAt(&x.follower, drawn, depth+1), f.Offset)
	case x.known:
		e.Kind.SetPoint(pose, x.at, f.Offset)
	}
}

// newPose is pose in memory of its own.
func (d *drawing) newPose(e *Entity, drawn bool) []float64 {
	pose := make([]float64, e.Kind.PoseSize)
	d.pose(e, pose, drawn, 0)
	return pose
}

func (d *drawing) leaderAt(f *follower, drawn bool, depth int) schema.Point {
	kind := f.leader.Kind
	pose := slices.Grow(f.scratch[:0], kind.PoseSize)[:kind.PoseSize]
	f.scratch = pose
	d.pose(f.leader, pose, drawn, depth)
	return kind.Point(pose)
}

// drawTime is the moment of an entity's track to draw in this frame.
func (d *drawing) drawTime(e *Entity) time.Duration {
	at := e.seen.delay.DrawTime(d.frame)
	if x := e.seen.extra; x != nil && x.skew != 0 {
		faded := (d.frame - x.skewedAt) / skewFade
		at += x.skew - max(-faded, min(x.skew, faded))
	}
	return at
}

// finished reports whether an entity's last sample has been drawn.
func (d *drawing) finished(e *Entity) bool {
	return e.seen.track == nil || d.drawTime(e) >= e.seen.track.Last()
}

// easeToPresent comes before an entity is shown as one's own. It was being drawn in the past, and eases from there.
func (d *drawing) easeToPresent(e *Entity) {
	pose := d.newPose(e, true)
	e.extra().inherited, e.extra().inheritedAt = pose, d.frame
	d.stillAt = max(d.stillAt, d.frame+inheritFor)
}

func (d *drawing) isEasing(e *Entity) bool {
	x := e.seen.extra
	return x != nil && x.inherited != nil && d.frame-x.inheritedAt < inheritFor
}

// takeSamples shows the motion that an entity's replica has gained.
func (d *drawing) takeSamples(e *Entity, arrived time.Duration, fresh bool) {
	seen, from, shown := &e.seen, e.replica, e.Value().Motion
	newest, motion := from.Newest()
	last, first := len(from.Samples)-1, len(from.Samples)
	for first > 0 && from.Samples[first-1].Tick > seen.mark.Tick {
		first--
	}
	// An heir's first sample counts even if its lost owner had got further.
	switch heirIsBehind := seen.source != from && first > last; {
	case heirIsBehind && slices.Equal(motion.Codes, shown.Codes):
		seen.mark.Tick, seen.mark.Jumps, seen.mark.Rest = newest.Tick, newest.Jumps, newest.Rest
	case heirIsBehind || fresh || seen.mark == world.Mark{}:
		first = min(first, last)
		if fresh {
			first = 0
		}
		seen.mark, seen.track = from.Samples[first], nil
		overwrite(shown, schema.Part{Codes: from.Codes(first)})
		first++
	case first > last:
		return
	}
	seen.source = from
	codes := shown.Codes
	for i := first; i <= last; i++ {
		if from.Samples[i].Refused {
			continue
		}
		if e.Kind.PoseSize > 0 {
			typical := !e.ended && !e.catchingUp && i == last
			d.extend(e, codes, from.Samples[i], from.Codes(i), arrived-d.seat.settings.TimeOf(newest.Tick), typical)
		}
		seen.mark, codes = from.Samples[i], from.Codes(i)
	}
	overwrite(shown, schema.Part{Codes: codes, Blobs: motion.Blobs})
}

// takeTow is takeSamples for an entity that has gone too fast. Its samples are made here, so they say nothing of its owner's delay.
func (d *drawing) takeTow(e *Entity, arrived time.Duration, fresh bool) {
	mark, motion := e.tow().Shown()
	shown := e.Value().Motion
	if !fresh && mark.Tick > e.seen.mark.Tick {
		d.extend(e, shown.Codes, mark, motion.Codes, arrived-d.seat.settings.TimeOf(mark.Tick), false)
	}
	e.seen.mark, e.seen.source = mark, e.replica
	overwrite(shown, motion)
}

// extend adds a sample to an entity's track, which starts when it is first seen
// to move. Its lateness counts towards the owner's delay if it is typical.
func (d *drawing) extend(e *Entity, lastCodes []uint64, s replica.Sample, codes []uint64, late time.Duration, typical bool) {
	seen, settings := &e.seen, &d.seat.settings
	interval := settings.Interval()
	last := smooth.Key{Time: settings.TimeOf(seen.mark.Tick), Rest: seen.mark.Rest}
	key := smooth.Key{Time: settings.TimeOf(s.Tick), Rest: s.Rest, Jump: s.Jumps != seen.mark.Jumps}
	if s.Woke > 0 {
		key.Since = max(key.Time-time.Duration(s.Woke)*interval, 1)
	}
	justHandedOn := seen.extra != nil && seen.extra.handedAt != 0 && d.frame-seen.extra.handedAt < ownership.Patience
	resuming := last.Rest && justHandedOn
	if resuming && !key.Follows(last, interval) {
		key.Since = key.Time - 4*interval // it stood still for a slow handover, and was not out of view
	}
	if !key.Follows(last, interval) {
		seen.track = nil
		return
	}
	if seen.delay == nil || seen.handedOn {
		d.useOwnersDelay(e, late)
	}
	if typical && !s.Rest {
		seen.delay.Observe(s.Tick, late)
	}
	if seen.track == nil {
		seen.track = smooth.NewTrack(e.Kind, interval, last, lastCodes)
	}
	drawn := d.drawTime(e)
	if setOff := max(last.Time, key.Since); resuming && !s.Rest && drawn > setOff+interval/2 {
		// Its heir was heard late. It sets off from where it stood, and catches up by degrees.
		seen.extra.skew, seen.extra.skewedAt, drawn = setOff-seen.delay.DrawTime(d.frame), d.frame, setOff
	}
	seen.track.Add(key, codes, drawn)
	d.stillAt = max(d.stillAt, seen.track.Still()+(d.frame-drawn)*9/8)
}

// useOwnersDelay gives an entity its owner's delay, which starts from this sample's lateness if there is none yet.
func (d *drawing) useOwnersDelay(e *Entity, late time.Duration) {
	before, delay := e.seen.delay, d.delays[e.Owner]
	if delay == nil {
		interval := d.seat.settings.Interval()
		delay = smooth.NewDelay(d.frame, interval, min(late, 2*interval+maxFirstLate))
		if _, ok := ledger.Find(d.members, e.Owner); ok {
			d.delays[e.Owner] = delay
		}
	}
	e.seen.delay, e.seen.handedOn = delay, false
	if before != nil && before != delay && e.seen.track != nil {
		// The entity must not jump from one owner's delay to the other's.
		at := delay.DrawTime(d.frame)
		skew := d.drawTime(e) - at + before.DrawTime(d.frame) - at
		e.extra().skew, e.extra().skewedAt = skew, d.frame
	}
}
