// Package guard notices owners who move too fast, and keeps reports of broken rules from flooding a game.
//
// It judges samples by their own ticks and never by when they came, so lag and
// loss cannot make an honest owner look fast. A Leash rules on what an owner
// says. Once it has refused a sample, a Tow brings what viewers see to where
// the owner has the entity, at the speed allowed.
package guard

import (
	"math"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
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

// A Verdict is on one sample. The zero Verdict finds nothing wrong.
type Verdict struct {
	// Refused says that the sample may be shown only by way of a Tow.
	Refused bool
	// Reason is what to report its owner for, if anything.
	Reason string
}

// A Leash holds an entity to its kind's speed. The zero Leash lets the next sample be anywhere.
type Leash struct {
	set bool
	// resumed says that the last sample is another's word, which the next one's owner need not answer for.
	resumed bool
	mark    world.Mark
	at      schema.Point
	saved   float64
}

// Resume returns a leash for a new owner, which starts from the sample that viewers have.
func Resume(s wire.Settings, k *schema.Kind, mark world.Mark, codes []uint64) Leash {
	return Leash{set: true, resumed: true, mark: mark, at: k.PointOf(codes), saved: mostSaved(s, k, k.Grain(codes))}
}

// Check rules on an entity's next sample, at a time on the room's clock. It
// goes on from that sample whatever the verdict, so one leap is one offence.
func (l *Leash) Check(now time.Duration, s wire.Settings, k *schema.Kind, mark world.Mark, codes []uint64) (v Verdict) {
	if l.set && !l.resumed && mark.Tick <= l.mark.Tick {
		return v
	}
	if !l.set {
		*l = Resume(s, k, mark, codes)
	}
	answerable := !l.resumed
	if answerable && (mark.Jumps^l.mark.Jumps)&world.Teleports != 0 {
		v.Reason = Teleported
	}
	if IsAhead(now, s, mark.Tick) {
		// Either clock may be the one that is wrong, so its speed cannot be told.
		l.at, l.mark.Jumps, v.Refused = k.PointOf(codes), mark.Jumps, true
		return v
	}
	if v.Refused = !l.advance(s, k, mark, codes); v.Refused && answerable {
		v.Reason = TooFast
	} else if !answerable {
		l.saved = mostSaved(s, k, k.Grain(codes)) // the gap was not this owner's to pay for
	}
	return v
}

// Allows reports whether a key is within reach and not from the future, and leaves the leash where it is.
func (l Leash) Allows(now time.Duration, s wire.Settings, k *schema.Kind, key *world.Key) bool {
	mark := key.Mark()
	if k.Speed == 0 {
		return !IsAhead(now, s, mark.Tick)
	}
	mark.Tick = max(mark.Tick, l.mark.Tick+1)
	return !l.Check(now, s, k, mark, key.Motion.Codes).Refused
}

// advance moves the leash to a sample, and reports whether that was within reach.
func (l *Leash) advance(s wire.Settings, k *schema.Kind, mark world.Mark, codes []uint64) (reached bool) {
	at, grain := k.PointOf(codes), k.Grain(codes)
	saved := mostSaved(s, k, grain)
	if jumped := mark.Jumps != l.mark.Jumps; !jumped {
		// Rounding makes a path zigzag, so each sample is also allowed the grain.
		saved = min(saved, l.saved+travel(s, k, max(mark.Tick, l.mark.Tick)-l.mark.Tick)+grain-distance(l.at, at))
	}
	*l = Leash{set: true, mark: mark, at: at, saved: max(saved, 0)}
	return saved >= 0
}

// IsAhead reports whether a tick is further in the future than any clock should be out by.
func IsAhead(now time.Duration, s wire.Settings, tick wire.Tick) bool {
	return s.TimeOf(tick-1) > now+maxAhead
}

// travel is how far an entity may go in some ticks, without what it has saved.
func travel(s wire.Settings, k *schema.Kind, ticks wire.Tick) float64 {
	return tolerance * k.Speed * s.TimeOf(ticks).Seconds()
}

func mostSaved(s wire.Settings, k *schema.Kind, grain float64) float64 {
	return k.Speed*(slack+s.Interval()).Seconds() + grain
}

func distance(a, b schema.Point) float64 {
	return math.Hypot(math.Hypot(a[0]-b[0], a[1]-b[1]), a[2]-b[2])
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
