package workload

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/workload/trace"
)

const (
	traceOwners = 4
	traceStep   = 1.0 / 128
	// maxCoordinate is the furthest from the origin that a float64 still
	// resolves a small fraction of a step.
	maxCoordinate = 1 << 32

	// leadIn is the ticks from the start of measuring to the recording's first
	// tick, in which every owner learns when that is. leadOut lets its last
	// tick arrive. The viewer's bytes in both are counted.
	leadIn  = 2
	leadOut = 5
	// mourning is how long after its despawn an entity is still looked for.
	mourning = 20 * tick
)

// Replay plays a recording through a hub, from four owners to a fifth member
// who sees all of it, and prices that member's traffic by the row.
func Replay(ctx context.Context, s Server, t *trace.Trace, o Options) (*Result, error) {
	game, seeds := warren.NewGame("bench"), rand.New(rand.NewPCG(o.Seed, 0))
	show, err := newShow(game, t)
	if err != nil {
		return nil, err
	}
	o.Duration = time.Duration(leadIn+t.Ticks+leadOut) * tick
	r := &run{Options: o, name: "trace", game: game}
	if t.Stride > 1 {
		r.report("the file's ticks go up in steps of %d; each step is replayed as one tick", t.Stride)
	}
	if t.Angles {
		r.report("the file has only part of a quaternion, or three angles; its rotations are left out")
	}
	join := warren.JoinOptions{Room: "trace", Settings: warren.Settings{Mode: warren.Hub, Rate: rate}}
	for i := range traceOwners {
		owner := &replayer{show: show}
		for j := i; j < len(show.parts); j += traceOwners {
			owner.waiting = append(owner.waiting, show.parts[j])
		}
		r.bots = append(r.bots, &bot{role: owner, join: join, random: branch(seeds)})
	}
	viewer := &bot{role: &audience{replayer: replayer{show: show}, coming: show.parts}, join: join, random: branch(seeds), counted: true}
	r.bots = append(r.bots, viewer)

	result, err := r.play(ctx, s)
	if result != nil {
		bytes := viewer.meter.server().bytesIn
		result.Trace = &TraceCost{Rows: t.Rows, WireBytes: bytes, BytesPerRow: float64(bytes) / float64(t.Rows)}
	}
	return result, err
}

// A show is a recording being replayed.
type show struct {
	marks   marks
	origin  trace.Pose   // taken off every position
	parts   []*part      // in order of appearance
	curtain atomic.Int64 // the room's time at the recording's first tick; 0 until it is chosen
}

// A part is one track of a show.
type part struct {
	trace.Track
	truth  atomic.Pointer[truth] // from its spawn until it is no longer mourned
	born   time.Duration         // written before truth
	died   atomic.Int64          // a time.Duration; 0 until its despawn
	entity mark                  // the owner's alone
}

func newShow(g *warren.Game, t *trace.Trace) (*show, error) {
	s := &show{marks: defineMarks(g, t)}
	// A recording is replayed where it is, unless that is too far out for the step.
	first := t.Tracks[0].Points[0]
	if max(math.Abs(first.X), math.Abs(first.Y), math.Abs(first.Z)) > maxCoordinate/2 {
		s.origin = trace.Pose{X: math.Round(first.X), Y: math.Round(first.Y), Z: math.Round(first.Z)}
	}
	for _, track := range t.Tracks {
		for _, p := range track.Points {
			if max(math.Abs(p.X-s.origin.X), math.Abs(p.Y-s.origin.Y), math.Abs(p.Z-s.origin.Z)) > maxCoordinate {
				return nil, fmt.Errorf("id %q reaches %g, %g, %g, too far from the first row's %g, %g, %g for steps of 1/128; record in larger units",
					track.ID, p.X, p.Y, p.Z, first.X, first.Y, first.Z)
			}
		}
		s.parts = append(s.parts, &part{Track: track})
	}
	return s, nil
}

// position is the recording's tick at the room's time. The first caller sets
// the start on one of the room's own ticks: anywhere else, each sample would
// be the mean of two rows, which is smoother and cheaper than the recording.
func (s *show) position(roomTime time.Duration) float64 {
	s.curtain.CompareAndSwap(0, int64(roomTime.Truncate(tick)+leadIn*tick))
	return float64(roomTime-time.Duration(s.curtain.Load())) / float64(tick)
}

func (s *show) place(p *part, at float64) trace.Pose {
	pose := p.At(at)
	pose.X, pose.Y, pose.Z = pose.X-s.origin.X, pose.Y-s.origin.Y, pose.Z-s.origin.Z
	return pose
}

// flat is as much of a pose as a truth holds.
func flat(p trace.Pose) body { return body{Pos: warren.Vec2{X: p.X, Y: p.Y}} }

// lately reports whether the rest of a pose is that of a fresh row, or nearer to it than the next row is.
func (s *show) lately(p *part, at float64, seen trace.Pose) bool {
	const rounding = 0.5 * math.Pi / 180
	for row := math.Floor(at - float64(freshFor/tick)); row <= at; row++ {
		from, to := s.place(p, row), s.place(p, row+1)
		if math.Abs(seen.Z-from.Z) <= math.Abs(to.Z-from.Z)+traceStep && angle(seen.Rot, from.Rot) <= angle(to.Rot, from.Rot)+rounding {
			return true
		}
	}
	return false
}

func angle(a, b trace.Rotation) float64 {
	if a == b {
		return 0
	}
	return 2 * math.Acos(min(math.Abs(a.Dot(b))/math.Sqrt(a.Dot(a)*b.Dot(b)), 1))
}

// A replayer owns some of a show's parts.
type replayer struct {
	show          *show
	waiting, live []*part
}

func (*replayer) enter(*warren.Room, time.Duration) error    { return nil }
func (*replayer) sample(*warren.Room, time.Duration, *Check) {}

func (o *replayer) play(r *warren.Room, now time.Duration, measured bool) error {
	if !measured {
		return nil
	}
	at := o.show.position(r.Now())
	for _, p := range o.live {
		if err := o.move(p, at, now); err != nil {
			return fmt.Errorf("id %q: %w", p.ID, err)
		}
	}
	o.live = slices.DeleteFunc(o.live, func(p *part) bool { return p.entity == nil })
	for len(o.waiting) > 0 && at >= float64(o.waiting[0].First()) {
		p := o.waiting[0]
		if err := o.spawn(r, p, at, now); err != nil {
			return fmt.Errorf("id %q: %w", p.ID, err)
		}
		o.waiting, o.live = o.waiting[1:], append(o.live, p)
	}
	return nil
}

func (o *replayer) spawn(r *warren.Room, p *part, at float64, now time.Duration) (err error) {
	pos := o.show.place(p, at)
	if p.entity, err = o.show.marks.spawn(r, pos); err != nil {
		return err
	}
	t := &truth{step: traceStep}
	t.spawned(p.entity.ID(), now, flat(pos))
	p.born = now
	p.truth.Store(t)
	return nil
}

// move keeps an entity half a tick beyond its last row, so that the row is sampled.
func (o *replayer) move(p *part, at float64, now time.Duration) error {
	pos := o.show.place(p, at)
	p.truth.Load().record(now, flat(pos))
	e := p.entity
	if err := e.set(pos); err != nil || at < float64(p.Last())+0.5 {
		return err
	}
	p.entity = nil
	p.died.Store(int64(now))
	return e.Despawn()
}

func (o *replayer) difference(r *warren.Room) error {
	if left := len(o.waiting) + len(o.live); left > 0 {
		return fmt.Errorf("had fallen behind, with %d entities still to replay", left)
	}
	if id := o.show.marks.any(r); id != 0 {
		return fmt.Errorf("still has entity %d, which was despawned", id)
	}
	return nil
}

// An audience owns nothing, and watches all of a show.
type audience struct {
	replayer
	coming, watched []*part
}

func (a *audience) sample(r *warren.Room, now time.Duration, c *Check) {
	at := a.show.position(r.Now())
	for len(a.coming) > 0 && at >= float64(a.coming[0].First()) {
		a.coming, a.watched = a.coming[1:], append(a.watched, a.coming[0])
	}
	since := now - freshFor
	a.watched = slices.DeleteFunc(a.watched, func(p *part) (forget bool) {
		t, died := p.truth.Load(), time.Duration(p.died.Load())
		if t == nil {
			return false
		}
		if seen, ok := a.show.marks.get(r, t.entity()); ok {
			c.View.count((died == 0 || died >= since) && t.heldMotion(flat(seen), since) && a.show.lately(p, at, seen))
		} else if died == 0 {
			c.View.count(p.born >= since)
		} else if now-died > mourning {
			p.truth.Store(nil)
			return true
		}
		return false
	})
}
