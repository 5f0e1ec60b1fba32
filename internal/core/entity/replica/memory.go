package replica

import (
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
)

// These are about the bytes that things take, with what their maps and slices have to spare.
const (
	// TrackMemory is for each slot of the zone that a peer is serving: its track, and its place in the queue and the plan.
	TrackMemory = 64

	replicaMemory = 288
	sampleMemory  = 16
	parcelMemory  = 96
	recordMemory  = 24 // and likewise an entry of a roster
	rosterMemory  = 40
	lineMemory    = 16
	stubMemory    = 24
	changeMemory  = 48
)

// Memory is about the bytes that the peer holds, apart from its tracks, its link's inbox and the messages
// that its link's Account is told of. It takes no longer for a busy peer than for an idle one.
func (p *Peer) Memory() int {
	out, story := &p.out, &p.in.story
	return p.Link.InFlight() + p.in.memory + 8*(cap(story.state.State.Codes)+cap(story.motion.Codes)+cap(p.in.scratch.Codes)) +
		out.memory() + len(out.waiting)*changeMemory + out.size + p.in.held + len(p.in.stubs)*stubMemory
}

// Close lets go of the messages and entities that the peer shares with others. It must not be used again.
func (p *Peer) Close() {
	p.out.leaveZone()
	p.Link.Close()
}

// Discard is for a Sink that has no memory for a replica. A packet whose motion builds on it
// then counts as lost, so the sender must be told to despawn it.
func (p *Peer) Discard(e *Replica) {
	if e.Gone {
		return
	}
	if p.in.discarded == nil {
		p.in.discarded = map[uint32]*Replica{}
	}
	e.Gone, p.in.discarded[e.Handle] = true, e
}

// freeDiscarded waits for the motion in the inbox, which has been acknowledged, and so must be read.
func (in *receiver) freeDiscarded() {
	if len(in.motion) > 0 {
		return
	}
	for _, e := range in.discarded {
		e.State, e.Private, e.Samples, e.codes, e.blobs, e.recent, e.Audience = schema.Part{}, schema.Part{}, nil, nil, nil, nil, nil
		in.weigh(e)
		in.forget(e)
		if in.stubs == nil {
			in.stubs = map[uint32]stub{}
		}
		in.stubs[e.Handle] = stub{kind: uint16(e.Kind.Index)}
	}
	in.discarded = nil
}

// A stub is what is kept of a discarded replica, so that its records can be passed over.
type stub struct {
	kind   uint16
	toldIn uint32
}

// named returns the replica that a record names, or a stand-in for one that has been discarded.
// It returns nil for one that the batch has named before, since a few bits may cost as much time as the whole entity.
func (in *receiver) named(handle uint32) *Replica {
	batch := uint32(in.applied)
	if s, ok := in.stubs[handle]; ok && s.toldIn != batch {
		in.stubs[handle] = stub{s.kind, batch}
		return &Replica{Identity: world.Identity{Kind: in.schema.Kinds[s.kind]}, Gone: true, forgotten: true}
	}
	e := in.replicas[handle]
	if e == nil || e.toldIn == batch {
		return nil
	}
	e.toldIn = batch
	return e
}

// weigh brings the count of memory up to date with a replica.
func (in *receiver) weigh(e *Replica) {
	weight := replicaMemory + e.Audience.Memory() + e.State.Memory() + e.Private.Memory() + cap(e.Samples)*sampleMemory + 8*cap(e.codes) + schema.Part{Blobs: e.blobs}.Memory()
	if in.memory += weight - e.weight; e.forgotten {
		in.rosters.current.pinned += weight - e.weight
	}
	e.weight = weight
}

// forget takes a replica that is gone off the list. A roster may yet go on from it, and so keep it in memory.
func (in *receiver) forget(e *Replica) {
	delete(in.replicas, e.Handle)
	delete(in.discarded, e.Handle)
	e.forgotten = true
	if e.listedIn != 0 && e.listedIn >= in.rosters.oldest() {
		in.rosters.current.pinned += e.weight
	} else {
		in.memory -= e.weight
	}
}
