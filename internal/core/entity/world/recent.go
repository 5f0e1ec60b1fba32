package world

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Samples are taken on ticks, and only the newest state is sent. But a spawn or a teleport happens between
// two ticks, and must be drawn at its own moment, in its own place and with the state that it had then.

// recentFor is how long that is kept, for a viewer whose link is held up or has yet to begin.
const recentFor = time.Second

// Recent is what else a viewer needs to draw an entity's last moments. Moments are on the room's clock, and 0 is none.
type Recent struct {
	Born, Ended time.Duration
	Keys        []Key
	// States are those that it had at a spawn or a key, and has no more.
	States []State
	// Gap is set at a viewer that has missed some of those.
	Gap bool

	until time.Duration // when it may be forgotten, or 0 if something has come since ForgetRecent
}

// Memory is about the bytes that it holds. It may be nil.
func (r *Recent) Memory() (n int) {
	const fixed, each = 96, 96
	if r == nil {
		return 0
	}
	for i := range r.Keys {
		n += each + r.Keys[i].Motion.Memory()
	}
	for i := range r.States {
		n += each + r.States[i].State.Memory()
	}
	return fixed + n
}

// HasStatesSince reports whether it has a state that a viewer with a version lacks. It may be nil.
func (r *Recent) HasStatesSince(version uint32) bool {
	return r != nil && len(r.States) > 0 && int32(r.States[len(r.States)-1].Version-version) > 0
}

// A Key is motion at a moment between two ticks.
type Key struct {
	At      time.Duration
	Tick    wire.Tick // the last before it
	Jumps   uint8
	Motion  schema.Part
	Version uint32
}

// Mark describes a key as if it were the next sample.
func (k *Key) Mark() Mark { return Mark{Tick: k.Tick + 1, Rest: true, Jumps: k.Jumps} }

// A State is one that an entity had from a moment on.
type State struct {
	At        time.Duration
	State     schema.Part
	Following *Following
	Version   uint32
}

const (
	// MaxKeys are kept: the first, which may be the spawn's, and the last. A jump has a key at each end.
	MaxKeys = 8
	// MaxStates are kept likewise.
	MaxStates = 4
	// maxKeyedLanes is far more than any real kind has. Copies of a wider one could take much memory for few bytes sent.
	maxKeyedLanes = 1024
)

// Keeps reports whether a kind's entities have keys and earlier states.
func Keeps(k *schema.Kind) bool { return len(k.Motion.Lanes)+len(k.State.Lanes) <= maxKeyedLanes }

// Latest returns the newest motion: the newest sample's, or that of a key since.
func (e *Entity) Latest() (Mark, schema.Part) {
	if k := e.lastKey(); k != nil {
		return k.Mark(), k.Motion
	}
	return e.Mark(e.Newest), e.Motion()
}

// Place is X and Y, but for the newest motion.
func (e *Entity) Place() (x, y float64) {
	if k := e.lastKey(); k != nil && !e.carried() {
		x, y, _ = e.Kind.Locate(k.Motion.Codes)
		return x, y
	}
	return e.X, e.Y
}

// lastKey returns nil unless there is one that no sample has followed.
func (e *Entity) lastKey() *Key {
	if r := e.Recent; r != nil && len(r.Keys) > 0 && r.Keys[len(r.Keys)-1].Tick >= e.Mark(e.Newest).Tick {
		return &r.Keys[len(r.Keys)-1]
	}
	return nil
}

// recall returns an entity's Recent, which is kept for longer, as something has happened at a moment.
func (z *Zone) recall(e *Entity, at time.Duration) *Recent {
	if e.Recent == nil {
		e.Recent, z.recent = new(Recent), append(z.recent, e)
	}
	r := e.Recent
	r.until = 0
	for len(r.Keys) > 0 && r.Keys[0].At < at-recentFor {
		e.forgetKeys(0, 1)
	}
	r.States = slices.DeleteFunc(r.States, func(s State) bool { return s.At < at-recentFor })
	return r
}

// Key adds a key, and copies its motion. It takes the place of one with the same moment and jumps.
func (z *Zone) Key(e *Entity, k Key) {
	if !Keeps(e.Kind) {
		z.Jump(e)
		return
	}
	z.countKey(e)
	if z.recall(e, k.At); e.Mark(e.Newest).Tick <= k.Tick { // or else the sample is not the spawn's
		e.keepOrigin()
	}
	e.addKey(k, e.Version)
}

// Jump is Key for one that is not known. The next sample stands for it.
func (z *Zone) Jump(e *Entity) {
	z.countKey(e)
	e.forgotKey = e.Version
}

func (z *Zone) countKey(e *Entity) {
	e.Version++
	e.changedIn[len(e.changedIn)-1] = e.Version
	z.note(e, Keyed)
}

// ForgotKeySince reports whether a viewer with a version has missed a key for good.
func (e *Entity) ForgotKeySince(version uint32) bool {
	return e.forgotKey != 0 && int32(e.forgotKey-version) > 0
}

// Forget lets go of an entity's keys and earlier states.
func (e *Entity) Forget() {
	e.forgetKeys(0, len(e.Recent.Keys))
	e.Recent.Keys, e.Recent.States = nil, nil
}

func (e *Entity) forgetKeys(from, to int) {
	if r := e.Recent; from < to {
		if version := r.Keys[to-1].Version; !e.ForgotKeySince(version) {
			e.forgotKey = version
		}
		r.Keys = slices.Delete(r.Keys, from, to)
	}
}

func (e *Entity) addKey(k Key, version uint32) {
	r := e.Recent
	switch last := len(r.Keys) - 1; {
	case last >= 0 && r.Keys[last].At == k.At && r.Keys[last].Jumps == k.Jumps:
		r.Keys = r.Keys[:last]
	case len(r.Keys) == MaxKeys:
		e.forgetKeys(1, 2)
	}
	motion := k.Motion
	k.Motion, k.Version = schema.Part{}, version
	k.Motion.CopyFrom(motion)
	r.Keys = append(r.Keys, k)
}

// keepOrigin comes before a sample or a key, which may take the place of the spawn's sample before any viewer has had that.
func (e *Entity) keepOrigin() {
	if r := e.Recent; r != nil && r.Born != 0 && e.Newest == 1 && len(r.Keys) == 0 && Keeps(e.Kind) {
		first := e.Mark(e.Newest)
		e.addKey(Key{At: r.Born, Tick: first.Tick, Jumps: first.Jumps, Motion: e.Motion()}, 0)
	}
}

// KeepsState reports whether the present state would still be sent, were it changed at a moment.
func (e *Entity) KeepsState(at time.Duration) bool {
	r := e.Recent
	held := func(moment time.Duration) bool { return moment != 0 && e.StateAt <= moment && moment < at }
	return r != nil && Keeps(e.Kind) && (held(r.Born) || slices.ContainsFunc(r.Keys, func(k Key) bool { return held(k.At) }))
}

// keepState comes before a change of state at a moment.
func (e *Entity) keepState(at time.Duration) {
	if !e.KeepsState(at) {
		return
	}
	r := e.Recent
	s := State{At: e.StateAt, Following: e.Following, Version: e.Version}
	s.State.CopyFrom(e.State)
	if len(r.States) == MaxStates {
		r.States = slices.Delete(r.States, 1, 2)
	}
	r.States = append(r.States, s)
}

// ForgetRecent lets go of what has been kept for long enough. It calls forgot, unless
// that is nil, for each living entity that then holds less. One that is gone keeps what it has.
func (z *Zone) ForgetRecent(now time.Duration, forgot func(*Entity)) {
	z.recent = slices.DeleteFunc(z.recent, func(e *Entity) bool {
		if e.Recent.until == 0 {
			e.Recent.until = now + recentFor
		}
		if e.Gone || now < e.Recent.until {
			return e.Gone
		}
		if e.lastKey() != nil { // which is its newest motion
			e.forgetKeys(0, len(e.Recent.Keys)-1)
			*e.Recent = Recent{Keys: e.Recent.Keys}
		} else {
			e.Forget()
			e.Recent = nil
		}
		if forgot != nil {
			forgot(e)
		}
		return e.Recent == nil
	})
}
