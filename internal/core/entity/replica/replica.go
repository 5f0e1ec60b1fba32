package replica

import (
	"cmp"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// maxSamples held of one entity outlast the sender's history.
const maxSamples = 2 * world.History

// A Replica is an entity as one link has decoded it. Later records build on it,
// so it stays as the sender described it whether or not the Sink accepts that.
type Replica struct {
	world.Identity
	Gone, Withdrawn bool
	// Hidden, with those two, says that it has only gone out of sight. Its Handovers are as of then.
	Hidden bool
	// Audience and Private are told only to the server. A viewer has an empty Audience if State was written for one.
	Audience  world.Audience
	Private   schema.Part
	Handle    uint32
	State     schema.Part
	Following *world.Following
	// StateAt is the moment from which it has had those two, or 0 if it was not said.
	StateAt time.Duration
	// Samples are the recent ones, by tick. There is always one.
	Samples []Sample
	// Far says that the newest came as one out of view.
	Far bool
	// Listed is the Sink's to use.
	Listed int32

	codes   []uint64
	blobs   []string
	recent  *world.Recent // that has yet to be taken
	untaken bool          // and likewise State
	floor   wire.Tick     // older samples have been forgotten

	weight    int    // as its receiver has counted it
	listedIn  uint64 // the last packet whose roster has it
	toldIn    uint32 // the last batch with a record of it
	forgotten bool   // its receiver no longer knows its handle
}

// maxUntaken keys, and as many states of up to maxUntakenSize bytes, wait for a Sink that is slow to take them.
const maxUntaken, maxUntakenSize = 16, 8 << 10

// Dated reports whether the moment of its despawn has come with it, until TakeRecent.
func (e *Replica) Dated() bool { return e.recent != nil && e.recent.Ended != 0 }

// TakeRecent returns what has come besides State and Samples since it was last called. That is usually nil.
func (e *Replica) TakeRecent() (r *world.Recent) {
	r, e.recent, e.untaken = e.recent, nil, false
	return r
}

func (e *Replica) restate(s *story) {
	told := s.recent
	changed := !e.State.Equal(s.state.State) || !e.Following.Equal(s.state.Following) || len(told.States) > 0
	if changed && e.untaken && e.State.Memory() <= maxUntakenSize {
		told.States = slices.Insert(told.States, 0, world.State{At: e.StateAt, State: e.State, Following: e.Following})
		e.State = schema.Part{}
	}
	if changed {
		e.State.CopyFrom(s.state.State)
		e.Following, e.StateAt, e.untaken = s.state.Following, s.state.At, true
	}
	if told.Born+told.Ended == 0 && len(told.Keys)+len(told.States) == 0 && !told.Gap {
		return
	}
	if e.recent == nil {
		e.recent = new(world.Recent)
	}
	r := e.recent
	r.Born, r.Ended = cmp.Or(r.Born, told.Born), told.Ended
	r.Gap = r.Gap || told.Gap || len(r.Keys)+len(told.Keys) > maxUntaken || len(r.States)+len(told.States) > maxUntaken
	r.Keys, r.States = appendLast(r.Keys, told.Keys), appendLast(r.States, told.States)
}

func appendLast[T any](list, more []T) []T {
	list = append(list, more...)
	return slices.Delete(list, 0, max(len(list)-maxUntaken, 0))
}

// Codes returns the lanes of Samples[i].
func (e *Replica) Codes(i int) []uint64 {
	lanes := len(e.Kind.Motion.Lanes)
	return e.codes[i*lanes:][:lanes]
}

// Newest returns the last sample and its values, which are good until the next packet.
func (e *Replica) Newest() (Sample, schema.Part) {
	i := len(e.Samples) - 1
	return e.Samples[i], schema.Part{Codes: e.Codes(i), Blobs: e.blobs}
}

// before returns the index of the last sample before a tick, or -1.
func (e *Replica) before(tick wire.Tick) int {
	i := len(e.Samples) - 1
	for i >= 0 && e.Samples[i].Tick >= tick {
		i--
	}
	return i
}

// find returns the index of the sample at a tick, or -1.
func (e *Replica) find(tick wire.Tick) int {
	if i := e.before(tick + 1); i >= 0 && e.Samples[i].Tick == tick {
		return i
	}
	return -1
}

// add keeps a sample that was coded against the one at tick base, and reports whether it is the newest.
// Motion without blobs leaves them as they are.
func (e *Replica) add(s Sample, motion schema.Part, base wire.Tick) bool {
	if len(e.Samples) == cap(e.Samples) || len(e.Samples) >= maxSamples {
		e.forget(base)
	}
	i := e.before(s.Tick+1) + 1
	if s.Tick < e.floor || i > 0 && e.Samples[i-1].Tick == s.Tick {
		return false
	}
	e.Samples = slices.Insert(e.Samples, i, s)
	e.codes = slices.Insert(e.codes, i*len(motion.Codes), motion.Codes...)
	newest := i == len(e.Samples)-1
	if newest && len(motion.Blobs) > 0 {
		e.blobs = append(e.blobs[:0], motion.Blobs...)
	}
	return newest
}

// shed is forget for a sample from afar whose sender has outlived its baseline. Nearly all
// of a large hub's replicas get only those, and need memory for no more than the last two.
func (e *Replica) shed(tick wire.Tick) {
	const few = 2
	if last, _ := e.Newest(); last.Tick+maxLead >= tick {
		return
	}
	e.drop(len(e.Samples) - 1)
	if cap(e.Samples) > few {
		e.Samples, e.codes = append(make([]Sample, 0, few), e.Samples...), append(make([]uint64, 0, few*len(e.codes)), e.codes...)
	}
}

// forget drops the samples that no later packet can build on. Baselines only
// move forward, but a packet that has been overtaken may have one that is maxLead older.
func (e *Replica) forget(base wire.Tick) {
	n := e.before(base-maxLead) + 1
	if len(e.Samples)-n >= maxSamples {
		n = len(e.Samples) - maxSamples*3/4
	}
	e.drop(n)
}

func (e *Replica) drop(n int) {
	if n > 0 {
		e.Samples = slices.Delete(e.Samples, 0, n)
		e.codes = slices.Delete(e.codes, 0, n*len(e.Kind.Motion.Lanes))
		e.floor = e.Samples[0].Tick
	}
}
