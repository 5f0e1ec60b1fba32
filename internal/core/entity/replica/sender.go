package replica

import (
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A track is what one viewer has of one entity. A full hub has four million,
// so it is small, and free of pointers for the collector's sake.
type track struct {
	handle   uint32  // from 1, never used twice on a link; 0 if the viewer is not to have the entity
	version  uint32  // of the state acknowledged
	acked    uint32  // the newest sample acknowledged
	sent     uint32  // the newest sample sent
	x, y     float32 // where that put it
	flags    flags
	priority uint16
}

type flags uint16

const (
	announced  flags = 1 << iota // the spawn has been sent,
	known                        // and acknowledged
	wantState                    // or, until it is known, the spawn
	wantMotion                   //
	near                         // the motion wanted is in view
	queued                       // in sender.queue
	chosen                       // in the plan, with motion that is still to be packed
	watched                      // in scope.watched
	aside                        // and may be at its front
	whole                        // its owner has changed in a way that the viewer must hear with all its values
	wholeSent                    // which has been sent, and not acknowledged
	bulkState                    // on its way through the bulk stream, so nothing may overtake it
	bulkMotion                   //
)

// tracks are held in pages, so that growing wastes and copies nothing.
type tracks struct{ pages []*[trackPage]track }

const trackPage = 16

func (t *tracks) at(slot int32) *track {
	for int(slot/trackPage) >= len(t.pages) {
		t.pages = append(t.pages, new([trackPage]track))
	}
	return &t.pages[uint32(slot)/trackPage][uint32(slot)%trackPage]
}

// A tombstone is a despawn that the viewer has not acknowledged.
type tombstone struct {
	entity *world.Entity
	handle uint32
	flags  flags // announced and known, as its track had them
	sent   uint32
	dug    wire.Tick
	packed bool
}

func (s *sender) addTombstone(g *tombstone) {
	g.dug = s.tick
	g.entity.Unburied++
	s.tombstones = append(s.tombstones, g)
}

// close lets go of the entity.
func (g *tombstone) close() {
	if g.entity != nil {
		g.entity.Unburied--
		g.entity = nil
	}
}

func (s *sender) dropTombstones() {
	for _, g := range s.tombstones {
		g.close()
	}
}

// matters reports whether the viewer may have the entity without having been sent it.
func (s *sender) matters(g *tombstone) bool {
	_, placed := g.entity.ID.Placed()
	stored := s.options.Viewer == 0 && g.handle <= s.found // a server that has restarted may have kept it
	return placed || g.entity.Familiar || g.entity.Shared() && (s.options.Snapshot || g.entity.Handovers > 0 || stored)
}

// tombstoneLife is how long an entity that came and went unseen is still worth showing.
const tombstoneLife = 2 * time.Second

// A sender keeps one viewer's tracks. scope.go finds what is due, plan.go picks
// what fits the budget, pack.go writes it and parcel.go hears how it fared.
type sender struct {
	options Options
	link    *link.Link
	zone    *world.Zone // nil before Serve
	cursor  uint64      // in its journal
	tick    wire.Tick

	tracks     tracks
	queue      []int32 // the slots of tracks that want something
	tombstones []*tombstone
	handles    uint32 // the last one given out
	unknown    int    // spawns that are not acknowledged
	found      uint32 // the last handle of those that were there at the start
	// lastSpawn is the handle of each member's last spawn since, while any is unknown.
	lastSpawn map[wire.MemberID]uint32
	// The viewer counts handles, so it must be told to skip those of tombstones that were never sent.
	skipped, skippedAcked uint32

	scope     scope
	plan      plan
	credit    int // bytes left in this tick
	paused    bool
	serving   uint64 // the MsgServing for this zone, by its place in the control stream
	mayRepeat bool   // nothing has been packed since the tick

	parcels []*parcel // in flight, by sequence number
	rosters []*parcel // acknowledged, oldest first
	bulk    ring.Queue[bulkRecord]
	spare   []*parcel
	records int // that all those parcels have memory for
	scratch bits.Writer
	meter   *Meter
}

func (s *sender) start(z *world.Zone, tick wire.Tick, stored bool) {
	s.dropTombstones()
	*s = sender{
		options: s.options, link: s.link, meter: s.meter, handles: s.handles, serving: s.link.Sent(link.Control),
		zone: z, cursor: z.End(), tick: tick, lastSpawn: map[wire.MemberID]uint32{},
	}
	z.Read(s.cursor)
	for _, e := range z.Slots() {
		if e != nil && (stored || !e.Stored) {
			s.add(e)
		}
	}
	if s.found = s.handles; s.unknown > crowd {
		s.scope.patience = viewPatience
	}
}

func (s *sender) runTick(now time.Duration, tick wire.Tick, view View) {
	if s.zone == nil {
		return
	}
	s.tick = tick
	s.readJournal()
	s.settleBulk()
	if !s.options.Snapshot {
		s.findMotion(view)
	}
	s.dropOldTombstones()
	s.dropOldRosters()
	s.refill(now)
	s.makePlan(true)
	s.mayRepeat = true
}

// refill gives a tick its budget, less what the last one overspent.
func (s *sender) refill(now time.Duration) {
	s.credit = min(s.credit, 0) + s.link.Allowance(now, s.options.Interval)
}

// readJournal brings the tracks in step with the zone's slots.
func (s *sender) readJournal() {
	if s.zone == nil || s.cursor == s.zone.End() {
		return
	}
	for _, c := range s.zone.Read(s.cursor) {
		e := c.Entity
		switch t := s.tracks.at(e.Slot); {
		case !s.options.Snapshot && (c.What == world.Spawned && !e.Stored || c.What == world.Confirmed && t.handle == 0):
			if s.add(e); t.handle != 0 {
				s.lastSpawn[e.Owner] = t.handle
			}
		case t.handle == 0 && c.What == world.Despawned && s.options.Snapshot && (e.Shared() || e.Familiar):
			// Its owner may be lost before it has told everyone, and nobody inherits a despawn.
			s.handles++
			s.unknown++
			s.addTombstone(&tombstone{entity: e, handle: s.handles, sent: e.Newest})
		case t.handle == 0 || s.options.Snapshot && c.What != world.Despawned:
		case c.What == world.Restated && e.Owner != s.options.Viewer:
			s.want(e.Slot, t, wantState)
		case c.What == world.Landed && e.Owner != s.options.Viewer && t.sent != e.Newest && !e.Gone:
			s.want(e.Slot, t, wantMotion|near)
		case c.What == world.HandedOn && c.From == s.options.Viewer:
			s.want(e.Slot, t, wantState|whole)
		case c.What == world.Despawned:
			s.addTombstone(&tombstone{entity: e, handle: t.handle, flags: t.flags, sent: t.sent})
			*t = track{flags: t.flags & (queued | watched | aside)}
		}
	}
	s.cursor = s.zone.End()
}

func (s *sender) add(e *world.Entity) {
	// A viewer keeps the handle of an entity that it may own, so that a handover changes no list.
	if e.Owner == s.options.Viewer && !e.Shared() {
		return
	}
	s.handles++
	s.unknown++
	t := s.tracks.at(e.Slot)
	t.handle, t.sent = s.handles, e.Newest
	s.want(e.Slot, t, wantState)
}

func (s *sender) want(slot int32, t *track, what flags) {
	if t.flags&queued == 0 {
		s.queue = append(s.queue, slot)
	}
	t.flags |= what | queued
}

// spawnKnown counts a spawn that needs no more waiting for.
func (s *sender) spawnKnown() {
	if s.unknown--; s.unknown == 0 {
		clear(s.lastSpawn)
	}
}

// spawnsBy is the handle that the viewer must reach to hold all of a member's spawns, or 0 if it does.
func (s *sender) spawnsBy(owner wire.MemberID) uint32 {
	s.readJournal()
	if s.unknown == 0 {
		return 0
	}
	return max(s.lastSpawn[owner], s.found)
}

// dropOldTombstones bounds what piles up for a viewer that is out of reach.
func (s *sender) dropOldTombstones() {
	life := wire.Tick(tombstoneLife/s.options.Interval) + 1
	kept := s.tombstones[:0]
	for _, g := range s.tombstones {
		switch {
		case g.entity == nil: // acknowledged
		case g.flags&announced == 0 && s.tick-g.dug > life && !s.matters(g):
			s.skipped = max(s.skipped, g.handle)
			s.spawnKnown()
			g.close()
		default:
			kept = append(kept, g)
		}
	}
	clear(s.tombstones[len(kept):])
	s.tombstones = kept
}

// floor is the highest handle up to which every spawn is acknowledged or skipped.
func (s *sender) floor() uint32 {
	floor := s.handles
	for _, page := range s.tracks.pages {
		for i := range page {
			if t := &page[i]; t.handle != 0 && t.flags&known == 0 {
				floor = min(floor, t.handle-1)
			}
		}
	}
	for _, g := range s.tombstones {
		if g.entity != nil && g.flags&known == 0 {
			floor = min(floor, g.handle-1)
		}
	}
	return floor
}

func (s *sender) drained() bool {
	if s.zone == nil {
		return true
	}
	s.readJournal()
	s.settleBulk()
	for _, slot := range s.queue {
		if s.tracks.at(slot).flags&(wantState|wantMotion) != 0 {
			return false
		}
	}
	for _, g := range s.tombstones {
		if g.entity != nil {
			return false
		}
	}
	return len(s.parcels) == 0 && s.bulk.Len() == 0 && s.skipped <= s.skippedAcked
}
