// Package guard notices owners who move too fast, and keeps reports of broken rules from flooding a game.
//
// It judges samples by their own ticks and never by when they came, so lag and
// loss cannot make an honest owner look fast.
package guard

import (
	"math"
	"time"

	"github.com/warren/warren/internal/schema"
	"github.com/warren/warren/internal/wire"
	"github.com/warren/warren/internal/world"
)

// The reasons that games are given.
const (
	NotOwner   = "wrote an entity that it does not own"
	BadValue   = "sent a value out of range, or malformed data"
	TooFast    = "moved an entity faster than its speed allows"
	Teleported = "teleported an entity that has a speed limit"
	Forged     = "sent an event in another member's name"
	NotMaster  = "sent a MasterOnly event without being the master"
)

const (
	// An entity may save up slack of travel, for frames that hitch and clocks
	// that correct themselves, and go a twentieth too fast for good.
	slack     = time.Second
	tolerance = 1.05
	// A sample may be stamped maxAhead of the room's clock. More would buy distance.
	maxAhead = 2 * time.Second
	// reportEvery is how often the same thing is reported of one member.
	reportEvery = time.Second
)

// A Verdict is on one sample.
type Verdict uint8

// The verdicts.
const (
	Fine     Verdict = iota
	Teleport         // apply it, and report Teleported
	Fast             // drop it, and report TooFast
	Ahead            // drop it: it is from the future
)

// A Leash holds an entity to its kind's speed. The zero Leash lets the next sample be anywhere.
type Leash struct {
	set   bool
	mark  world.Mark
	at    schema.Point
	saved float64
}

// Check rules on an entity's next sample, at a time on the room's clock.
func (l *Leash) Check(now time.Duration, s wire.Settings, k *schema.Kind, mark world.Mark, codes []uint64) Verdict {
	if l.set && mark.Tick <= l.mark.Tick {
		return Fine
	}
	if s.TimeOf(mark.Tick-1) > now+maxAhead {
		return Ahead
	}
	at, most := k.PointOf(codes), k.Speed*(slack+s.Interval()).Seconds()+k.Grain(codes)
	verdict, saved := Fine, most
	if l.set {
		distance := math.Hypot(math.Hypot(at[0]-l.at[0], at[1]-l.at[1]), at[2]-l.at[2])
		// Rounding makes a path zigzag, so each sample is also allowed the grain.
		allowed := l.saved + tolerance*k.Speed*s.TimeOf(mark.Tick-l.mark.Tick).Seconds() + k.Grain(codes)
		switch {
		case (mark.Jumps^l.mark.Jumps)&world.Teleports != 0:
			verdict = Teleport
		case mark.Jumps != l.mark.Jumps: // it was carried here
		case !(distance <= allowed):
			return Fast
		default:
			saved = min(allowed-distance, most)
		}
	}
	*l = Leash{true, mark, at, saved}
	return verdict
}

// A Violation is a rule that a member broke.
type Violation struct {
	Member wire.MemberID
	Entity wire.EntityID
	Reason string
}

// Reports lets through one report a second of each of a member's faults. Teleports
// are no fault and are each for the game to judge, so a few dozen a second pass.
type Reports map[string]report

type report struct {
	since time.Duration
	count int
}

// Allow reports whether a reason may be given now.
func (rs *Reports) Allow(now time.Duration, reason string) bool {
	const teleports = 32
	if *rs == nil {
		*rs = Reports{}
	}
	r, ok := (*rs)[reason]
	if !ok || now-r.since >= reportEvery {
		r = report{since: now}
	}
	r.count++
	(*rs)[reason] = r
	return r.count == 1 || reason == Teleported && r.count <= teleports
}
