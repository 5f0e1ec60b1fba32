// Package trace reads recorded movement: a table that says where each entity
// is at each tick.
//
// It takes the table as people and spreadsheets save it, and refuses what it
// would have to guess at, naming the line. Replaying is left to package
// workload.
package trace

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// maxSilence is the longest run of ticks without any row. A longer one is
// most likely a typing error or a timestamp, and would be replayed in real time.
const maxSilence = 600

// A Trace is a whole recording.
type Trace struct {
	Tracks []Track // in order of first tick
	Rows   int     // points in all tracks
	Ticks  int     // from the first row to the last, both included
	Stride int64   // how far the file's tick column advances in one tick
	// Deep says that it has z, and Turns a rotation. Angles says that it has only part of one, which is left out.
	Deep, Turns, Angles bool
}

// A Track is one entity, which exists from its first point to its last.
type Track struct {
	ID     string
	Points []Point // in order of tick, never empty
}

// A Point is a pose at a tick, counted from the trace's first.
type Point struct {
	Tick int
	Pose
}

// A Pose is zero in what its trace lacks.
type Pose struct {
	X, Y, Z float64
	Rot     Rotation
}

// A Rotation is a quaternion's X, Y, Z and W. Its length is near 1.
type Rotation [4]float64

// Dot is the product of their lengths and the cosine of half the angle between them.
func (a Rotation) Dot(b Rotation) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + a[3]*b[3] }

// First is the tick at which the entity appears.
func (t Track) First() int { return t.Points[0].Tick }

// Last is the last tick at which the entity exists.
func (t Track) Last() int { return t.Points[len(t.Points)-1].Tick }

// At is where the entity is at a possibly fractional tick. It moves straight
// from each point to the next, and stands still beyond both ends.
func (t Track) At(tick float64) Pose {
	i, _ := slices.BinarySearchFunc(t.Points, tick, func(p Point, tick float64) int {
		return cmp.Compare(float64(p.Tick), tick)
	})
	from, to := t.Points[max(i-1, 0)], t.Points[min(i, len(t.Points)-1)]
	if from.Tick == to.Tick {
		return to.Pose
	}
	left := (float64(to.Tick) - tick) / float64(to.Tick-from.Tick)
	p := Pose{X: to.X*(1-left) + from.X*left, Y: to.Y*(1-left) + from.Y*left, Z: to.Z*(1-left) + from.Z*left}
	for i, shortWay := 0, math.Copysign(left, from.Rot.Dot(to.Rot)); i < len(p.Rot); i++ {
		p.Rot[i] = to.Rot[i]*(1-left) + from.Rot[i]*shortWay
	}
	return p
}

// A row is one line of the table.
type row struct {
	line int
	tick int64
	time float64 // in place of a tick, until numberTimes
	id   string
	Pose
}

// assemble groups rows, given in any order, into tracks.
func assemble(rows []row) (*Trace, error) {
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.tick, b.tick) })
	t := &Trace{Stride: stride(rows)}
	type latest struct {
		track int
		row   row
	}
	seen := map[string]latest{}
	for i, r := range rows {
		if before := rows[max(i-1, 0)]; (r.tick-before.tick)/t.Stride > maxSilence {
			return nil, fmt.Errorf("line %d: tick %d comes more than %d ticks after tick %d on line %d, with no row between; number the ticks one by one",
				r.line, r.tick, maxSilence, before.tick, before.line)
		}
		last, known := seen[r.id]
		switch {
		case !known:
			last.track = len(t.Tracks)
			t.Tracks = append(t.Tracks, Track{ID: r.id})
		case last.row.tick == r.tick && last.row.Pose == r.Pose:
			continue
		case last.row.tick == r.tick:
			return nil, fmt.Errorf("line %d: id %q is already somewhere else at tick %d, on line %d", r.line, r.id, r.tick, last.row.line)
		}
		seen[r.id] = latest{last.track, r}
		tick := int((r.tick - rows[0].tick) / t.Stride)
		track := &t.Tracks[last.track]
		track.Points = append(track.Points, Point{tick, r.Pose})
		t.Rows++
		t.Ticks = tick + 1
	}
	return t, nil
}

// stride is the greatest step that all the sorted rows' ticks keep to, as when
// a game records every sixth frame.
func stride(rows []row) int64 {
	var divisor int64
	for _, r := range rows {
		for n := r.tick - rows[0].tick; n != 0; {
			divisor, n = n, divisor%n
		}
	}
	return max(divisor, 1)
}
