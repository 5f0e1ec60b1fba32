// Package drive lets one member move an entity that another owns.
//
// Both run the game's step function on the same inputs: the driver at once, and the owner
// for real. Steps fall on a Grid of the room's clock. The owner runs each at its moment, and the
// driver runs it early, by as long as an input takes to get there. So nothing that a driver
// sends can make a step come sooner.
//
//	driver                                       owner
//	Hands      what the game has given
//	Predictor  runs a step  --- inputs, and --->  Queue  runs it at its moment, or guesses
//	                            a checksum               the input if that has not come
//	           steers       <-- a report -------         says how far it has got, and
//	                                                     how early the inputs were
//	           replays      <-- a correction ----        if the checksum was wrong, or
//	                                                     the game has changed the entity
//
// Nothing is sent again for having been lost. Each packet has all the inputs that no report has
// passed, and corrections go on until a checksum is right.
//
// What is predicted is a cast: the driven entity, and what its steps have spawned. The owner
// sets IDs aside for the driver to give those, so each has its true ID from the start.
//
// The package reads no clock, and its times are the room's. It is not safe for concurrent use.
package drive

import (
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// horizon is the furthest that a driver runs ahead of its owner's last report, and so the longest replay.
	// It is also the most that an owner catches up on after a stall.
	horizon = time.Second
	// When inputs stop, the last is repeated for repeatFor. The zero input follows, so that a jump
	// comes down. After restAfter the entity runs no step until it is given another.
	repeatFor = 200 * time.Millisecond
	restAfter = 2 * time.Second
	// claimLife is how long an ID waits for its spawn, which a late press puts off.
	claimLife = 250 * time.Millisecond
	// MaxCast is the most entities that are predicted together. Further spawns are seen as anyone else sees them.
	MaxCast = 256
	// IDRun is how many IDs an owner sets aside at a time.
	IDRun = 1024
)

// A Grid gives each step of a rate an index, and a moment on the room's clock.
// Where the room's ticks have the same rate or a part of it, each falls on a step.
type Grid struct {
	second time.Duration
	rate   uint64
}

// GridOf returns the one of a rate in a room.
func GridOf(s wire.Settings, rate int) Grid { return Grid{s.TimeOf(wire.Tick(s.Rate)), uint64(rate)} }

// At is a step's moment.
func (g Grid) At(index uint64) time.Duration {
	return time.Duration(index/g.rate)*g.second + time.Duration(index%g.rate)*g.second/time.Duration(g.rate)
}

// Index is that of the last step at or before a time.
func (g Grid) Index(t time.Duration) uint64 {
	t = max(t, 0)
	return uint64(t/g.second)*g.rate + (uint64(t%g.second+1)*g.rate-1)/uint64(g.second)
}

// Length is the time from one step to the next.
func (g Grid) Length() time.Duration { return g.At(1) }

// steps is how many it takes to cover a time.
func (g Grid) steps(d time.Duration) uint64 { return g.Index(d-time.Microsecond) + 1 }

// Resume returns the index of the step with which an owner goes on at a time, if its next is so. It skips those of a long stall.
func (g Grid) Resume(next uint64, now time.Duration) uint64 {
	if due := g.Index(now); next+g.steps(horizon) < due || next > due+g.steps(horizon) {
		return due
	}
	return next
}

// Lists reports whether a cast still lists a spawn that has no steps of its own. By then its driver has had the real one.
func (g Grid) Lists(spawnedAt, index uint64) bool { return index < spawnedAt+g.steps(horizon) }

// A Step is one run of a step function.
type Step struct {
	Kind   *schema.Kind
	Entity wire.EntityID
	Driver wire.MemberID
	Number uint64
	Rate   int
	SeenAt time.Duration

	Final, Replay bool

	// Value is the entity before the step. Input is empty unless its kind has one. Neither may be changed or kept.
	Value *schema.Value
	Input schema.Part
}
