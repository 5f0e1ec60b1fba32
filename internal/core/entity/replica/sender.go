package replica

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A track is what one viewer has of one entity. A full hub has four million,
// so it is small, and free of pointers for the collector's sake.
type track struct {
	handle   uint32  // from 1, never used twice on a link; 0 until the spawn has been sent
	version  uint32  // of the state sent
	acked    uint32  // the newest sample acknowledged
	sent     uint32  // the newest sample sent
	x, y     float32 // where that put it
	flags    flags
	priority uint16
}

type flags uint16

const (
	changed    flags = 1 << iota // it is in the backlog; with no handle, for its spawn
	whole                        // its owner has changed in a way that the viewer must hear with all its values
	found                        // it was there when the zone was first served
	oversized                    // its sample fits no packet, and so goes in a batch
	held                         // its motion waits for a batch to leave
	wantMotion                   //
	near                         // the motion wanted is in view
	queued                       // in sender.queue
	chosen                       // in the plan, with motion that is still to be packed
	watched                      // in scope.watched
	aside                        // and may be at its front
	revealed                     // its spawn is no news: it was there before, out of sight
	local                        // in scope.local
)

// listed reports whether the viewer has the entity, or is about to.
func (t *track) listed() bool { return t.handle != 0 || t.flags&changed != 0 }

// clear forgets the entity. The lists that have the slot drop it in their own time.
func (t *track) clear() { *t = track{flags: t.flags & (queued | watched | aside | local)} }

// tracks are held in pages, so that growing wastes and copies nothing, and entities out of sight take no memory.
type tracks struct {
	pages []*[trackPage]track
	none  track
}

const trackPage = 16

func (t *tracks) has(slot int32) bool {
	return int(slot/trackPage) < len(t.pages) && t.pages[uint32(slot)/trackPage] != nil
}

func (t *tracks) at(slot int32) *track {
	if !t.has(slot) {
		t.pages = append(t.pages, make([]*[trackPage]track, max(int(slot/trackPage)+1-len(t.pages), 0))...)
		t.pages[slot/trackPage] = new([trackPage]track)
	}
	return &t.pages[uint32(slot)/trackPage][uint32(slot)%trackPage]
}

// peek is at, for a caller that changes no track that is not listed.
func (t *tracks) peek(slot int32) *track {
	if !t.has(slot) {
		return &t.none
	}
	return &t.pages[uint32(slot)/trackPage][uint32(slot)%trackPage]
}

// tidy lets go of the pages that hold nothing.
func (t *tracks) tidy() {
	for i, page := range t.pages {
		if page != nil && *page == [trackPage]track{} {
			t.pages[i] = nil
		}
	}
}

// A sender keeps one viewer's tracks. backlog.go and batch.go send the changes that must all arrive. Of motion,
// scope.go finds what is due, plan.go picks what fits the budget, pack.go writes it and parcel.go hears how it fared.
type sender struct {
	options     Options
	link        *link.Link
	zone        *world.Zone // nil before Serve
	cursor      uint64      // in its journal
	tick        wire.Tick
	sight       Sight
	ration      int  // of samples out of view in wire.DefaultFarEvery ticks, or 0 for no bound
	takesStored bool // the viewer has not had the zone before

	tracks tracks
	backlog
	outbox
	writer recordWriter

	queue     []int32 // the slots of tracks that want motion
	scope     scope
	plan      plan
	credit    int // bytes left in this tick
	paused    bool
	repeats   int // of the packet that is being sent
	vitalAt   wire.Tick
	mayRepeat bool // nothing has been packed since the tick, or the release

	post
	meter *Meter
}

func (s *sender) start(z *world.Zone, tick wire.Tick, epoch wire.Epoch, stored bool) {
	s.leaveZone()
	s.zone, s.cursor, s.tick, s.takesStored = z, z.End(), tick, stored
	s.tracks, s.queue, s.scope, s.plan, s.withheld = tracks{}, nil, scope{}, plan{}, nil
	z.Read(s.cursor)
	s.note(change{epoch: epoch})
	for _, e := range z.Slots() {
		if e != nil && (stored || !e.Stored) {
			s.add(e, found)
		}
	}
	if s.served = s.noted; len(s.waiting) > crowd {
		s.scope.patience = viewPatience
	}
}

func (s *sender) runTick(now time.Duration, tick wire.Tick, view View) {
	if s.zone == nil {
		return
	}
	s.tick = tick
	s.look(view)
	s.readJournal()
	if s.overdue() != nil {
		s.link.Push() // since all waits for its ack
	}
	if !s.options.Snapshot {
		s.findMotion()
	}
	s.forgetUnseen()
	s.dropOldRosters()
	s.refill(now)
	s.release()
	s.makePlan()
	s.mayRepeat = true
}

// refill gives a tick its budget, less what the last one overspent.
func (s *sender) refill(now time.Duration) {
	s.credit = min(s.credit, 0) + s.link.Allowance(now, s.options.Interval)
}

func (s *sender) want(slot int32, t *track, what flags) {
	if t.flags&queued == 0 {
		s.queue = append(s.queue, slot)
	}
	t.flags |= what | queued
}

func (s *sender) drained() bool {
	if s.zone == nil {
		return true
	}
	s.readJournal()
	s.settleBatches()
	wants := func(slot int32) bool { return s.tracks.at(slot).flags&wantMotion != 0 }
	return s.acked == s.noted && len(s.parcels) == 0 && !slices.ContainsFunc(s.queue, wants)
}
