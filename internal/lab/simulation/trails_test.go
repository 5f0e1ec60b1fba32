package simulation

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/internal/lab/virtual"
)

const (
	// grain is the step of a position, and how far a rider walks in a frame.
	grain = 1.0 / 16
	// deck is how far a rider walks to either side of its leader.
	deck = 2
)

// A leg is a stretch that a mob has walked without a Teleport, a ride or a new process.
type leg struct {
	by     *player
	points []warren.Vec2
	// pace is the most steps that it has taken in a frame's time of its owner's room clock, which may be running slow to be put right.
	pace float64
	// teleports counts those before it, and write is the state with which the last of them was made.
	teleports, write int

	landed     bool // it begins where the mob stopped following, or was inherited
	endsInRide bool
	rideAt     time.Duration
}

// A footprint says where on which leg a stride was. A drawn mob's Stride thus says which sample it has passed, with no clock.
type footprint struct {
	leg    *leg
	index  int
	moment time.Duration
}

// A ride is a time in which a mob follows one leader.
type ride struct {
	warren.Following
	pace        float64 // by which its offset changes in a step
	least, most float64 // of its offsets
	over        bool
}

func (m *mobHistory) legOf(v mob) *leg { return m.strides[v.Stride].leg }

func (m *mobHistory) lastLeg() *leg { return m.strides[len(m.strides)-1].leg }

func (m *mobHistory) lastPoint() warren.Vec2 {
	points := m.lastLeg().points
	return points[len(points)-1]
}

func (p *player) moveTo(m *puppet, pos warren.Vec2) {
	if m.leg == nil {
		last := m.legOf(m.now)
		m.leg = &leg{by: p, points: []warren.Vec2{m.now.Pos}, teleports: last.teleports, write: last.write, landed: true}
	}
	const over = 12 // steps
	if n := len(m.strides); n > over && m.strides[n-over].leg == m.leg {
		m.leg.pace = max(m.leg.pace, float64(over*virtual.Frame)/float64(max(p.room.Now()-m.strides[n-over].moment, 1)))
	}
	m.now.Pos, m.now.Stride = pos, len(m.strides)
	m.strides = append(m.strides, footprint{m.leg, len(m.leg.points), p.room.Now()})
	m.leg.points = append(m.leg.points, pos)
}

// noteRide keeps up with what a mob follows, and at which offsets.
func (m *puppet) noteRide() {
	f := m.entity.Following()
	if r := m.ride; r != nil && (r.Leader != f.Leader || r.Lag != f.Lag) {
		r.over, m.ride = true, nil
	}
	if m.ride == nil && m.follows {
		m.ride = &ride{Following: f, least: f.Offset.X, most: f.Offset.X}
	}
	if r := m.ride; r != nil {
		r.least, r.most = min(r.least, f.Offset.X), max(r.most, f.Offset.X)
	}
}

// walk is one step of a rider's pacing up and down on its leader.
func (p *player) walk(m *puppet) {
	r, f := m.ride, m.entity.Following()
	if p.every(2 * time.Second) {
		r.pace = oneOf(p.run, 0, grain, -grain)
	}
	if math.Abs(f.Offset.X+r.pace) > deck {
		r.pace = -r.pace
	}
	if r.pace == 0 || r.Lag != 0 {
		return
	}
	f.Offset.X += r.pace
	if err := m.entity.Follow(f); !errors.Is(err, warren.ErrGone) {
		p.accepted("Follow", err)
	}
	m.noteRide()
}

// stepsIn is the most steps that a mob takes in a time.
func stepsIn(d time.Duration) int { return int(d*32/31/virtual.Frame) + 2 }

// bridged is the longest gap between two samples that is drawn as a glide.
func (r *run) bridged() time.Duration { return max(5*r.tick(), 300*time.Millisecond) }

// guessed is how long a kind's motion is carried on without samples.
func (r *run) guessed(kind *warren.Kind[mob]) time.Duration {
	if kind == r.game.unguessed {
		return 0
	}
	return max(100*time.Millisecond, min(r.tick()*5/2, 250*time.Millisecond))
}

// overshoot is how far that may take a mob that moves by so much in a step. The rounding of two samples adds to its speed.
func (r *run) overshoot(kind *warren.Kind[mob], stride float64) float64 {
	d := r.guessed(kind)
	if d == 0 || stride <= 0 {
		return 0
	}
	return stride*float64(stepsIn(d)) + grain*float64(d)/float64(min(r.tick(), d))
}

// compass has the directions in which a position is compared with a leg, the axes first.
var compass = [...]warren.Vec2{{X: 1}, {X: -1}, {Y: 1}, {Y: -1}, {X: 0.5, Y: 0.5}, {X: 0.5, Y: -0.5}, {X: -0.5, Y: 0.5}, {X: -0.5, Y: -0.5}}

// strays returns how far a position is from anywhere that may be drawn of a leg, by one who has lately passed
// the samples at two of its points. That is among the points up to the next sample, or beyond them the way that it was going.
func (m *mobHistory) strays(pos warren.Vec2, l *leg, from, to int) (far float64) {
	gap := int(float64(stepsIn(m.run.bridged())) * max(l.pace, 1))
	ahead, behind := l.points[max(from-2, 0):min(to+gap+1, len(l.points))], l.points[max(from-gap, 0):to+1]
	directions := compass[:]
	if edge := m.run.overshoot(m.kind, 4*grain); min(pos.X, pos.Y) <= edge || max(pos.X, pos.Y) >= wholeWorld.Max.X-edge {
		directions = compass[:4] // a guess slides along the world's edge
	}
	for _, d := range directions {
		along := func(v warren.Vec2) float64 { return v.X*d.X + v.Y*d.Y }
		want := along(pos) - grain/2 - 1e-6
		if along(l.points[to]) >= want || slices.ContainsFunc(ahead, func(v warren.Vec2) bool { return along(v) >= want }) {
			continue
		}
		furthest, stride := math.Inf(-1), 0.0
		for _, v := range ahead {
			furthest = max(furthest, along(v))
		}
		for i := 1; i < len(behind); i++ {
			if behind[i] != behind[i-1] {
				stride = max(stride, along(behind[i])-along(behind[i-1]), 1e-9)
			}
		}
		far = max(far, want-furthest-m.run.overshoot(m.kind, stride*max(l.pace, 1)))
	}
	return far
}
