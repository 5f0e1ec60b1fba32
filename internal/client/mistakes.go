package client

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/path"
)

// These are the warnings for mistakes that break no rule, and would otherwise just do nothing.

// followers tells a Set that tries to move a follower from one that passes back the position that the game has read.
type followers struct {
	read   [2]map[wire.EntityID]span // of one's own, in this frame and the last
	warned []*schema.Kind
	pose   []float64
}

// A span is the smallest box around some points.
type span struct{ lo, hi schema.Point }

func (s span) with(p schema.Point) span {
	for i := range p {
		s.lo[i], s.hi[i] = min(s.lo[i], p[i]), max(s.hi[i], p[i])
	}
	return s
}

func (s span) has(p schema.Point, within float64) bool {
	for i := range p {
		if p[i] < s.lo[i]-within || p[i] > s.hi[i]+within {
			return false
		}
	}
	return true
}

func (f *followers) nextFrame() {
	clear(f.read[1])
	f.read[0], f.read[1] = f.read[1], f.read[0]
}

// noteRead takes a follower's pose, as the game is given it.
func (r *Room) noteRead(e *Entity, pose []float64) {
	if !e.Mine() {
		return
	}
	f, p := &r.followers, e.Kind.Point(pose)
	if f.read[0] == nil {
		f.read[0] = map[wire.EntityID]span{}
	}
	s, ok := f.read[0][e.ID]
	if !ok {
		s = span{p, p}
	}
	f.read[0][e.ID] = s.with(p)
}

// checkFollower warns, once for each kind, of a position that is neither the last one set nor one that has lately been read.
func (r *Room) checkFollower(e *Entity, v *schema.Value) {
	f, k := &r.followers, e.Kind
	if !e.Mine() || slices.Contains(f.warned, k) {
		return
	}
	f.pose = slices.Grow(f.pose[:0], k.PoseSize)[:k.PoseSize]
	r.Newest(e, f.pose)
	p, last, grain := k.Point(v.Pose), k.Point(e.Value().Pose), k.Grain(v.Motion.Codes)
	earlier, ok := f.read[1][e.ID]
	if (span{last, last}).has(p, grain) || f.read[0][e.ID].has(p, grain) || ok && earlier.has(p, grain) {
		return
	}
	f.warned = append(f.warned, k)
	r.Logger.Warn("warren: the position of a " + k.Name + " was set while it follows another entity, which has no effect; follow with a new offset, or stop following first")
}

// stalledRings of a timer, a second apart and with no Update between them, mean that the game's frames have stopped.
// One long wait would also be ended by a debugger, or by a machine that has slept.
const stalledRings = 3

// A vigil watches for a game that waits for a commit and runs no frames, and so would wait for ever. It needs the lock.
type vigil struct {
	timer                  path.Timer
	rings                  int // since the last Update
	awaited, armed, warned bool
}

// AwaitCommit follows a Commit whose outcome the game wants. If no Update comes, the Logger is told on another goroutine.
func (r *Room) AwaitCommit() {
	r.pump.lock()
	defer r.pump.unlock()
	v := &r.vigil
	if v.timer == nil {
		v.timer = r.pump.env.Clock.NewTimer(r.keepVigil)
	}
	if v.awaited = true; !v.armed && !v.warned {
		v.armed, v.rings = true, 0
		v.timer.Reset(time.Second)
	}
}

func (r *Room) keepVigil() {
	_, err := r.pump.lockAndCheck()
	v := &r.vigil
	v.rings++
	waiting := v.awaited && err == nil
	stalled := waiting && v.rings >= stalledRings
	if v.armed, v.warned = waiting && !stalled, stalled; v.armed {
		v.timer.Reset(time.Second)
	}
	r.pump.unlock()
	if stalled {
		r.Logger.Warn("warren: a commit is waiting, and Update is not being called; a commit is sent, and ends, only inside Update, so keep the frames running", "room", r.Name)
	}
}
