// Package host runs one room.
//
// A Host does no I/O and reads no clock. It is given the time, frames and
// entropy; it sends through the Paths of its connections, and says by Deadline
// when it next needs waking. It is not safe for concurrent use.
//
// Each member has a seat, which is who it is, and a viewer, which is what it is
// sent. The rest of a room's state is divided among the parts that Host lists.
// Host itself only passes work between them, at four moments:
//
//	input.go     a frame comes, and each message goes to the part that decides on it
//	batch.go     what the parts have decided leaves for the store
//	announce.go  a record is safe there, so the parts act on it and members hear of it
//	host.go      a tick is due, and every viewer is sent what has changed
package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/prefetch"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Host is one room. It has the fields of its Config and its Charter. Its times are on the room's clock, which starts at zero.
type Host struct {
	room

	door     door
	masters  masters
	players  players
	viewers  viewers
	zones    zones
	events   events
	requests requests
	objects  objects
	matches  matches
	mail     mail
	saver    saver
	accounts accounts
	ticker   ticker
	meter    meter

	// restored holds the journal until the record of the restoring is stored, and the seats are back.
	restored  *replay
	footprint *prefetch.List // of a tick, apart from the viewers' own
}

// New returns an empty room.
func New(c Config, charter Charter) *Host {
	h := &Host{room: room{Config: c, Charter: charter, shape: shapeOf(charter.Settings.Mode), seats: map[wire.MemberID]*seat{}}, footprint: new(prefetch.List)}
	r, accounts, saver := &h.room, &h.accounts, &h.saver
	h.door = door{
		room: r, accounts: accounts, saver: saver, objects: &h.objects, matches: &h.matches, zones: &h.zones, masters: &h.masters, players: &h.players,
		arriving: map[wire.Holder]*Conn{}, marks: map[wire.MemberID]uint64{}, kicked: kicked{}, outdated: map[wire.MemberID]bool{},
	}
	h.masters = masters{room: r, door: &h.door, posts: map[wire.ZoneID]*post{}}
	h.players = players{room: r, saver: saver, objects: &h.objects, subjects: map[wire.MemberID]string{}, leases: map[wire.MemberID]*lease{}}
	h.viewers = viewers{room: r, players: &h.players, accounts: accounts, meter: &h.meter, buf: make([]byte, 0, wire.MaxFrame)}
	h.zones = zones{room: r, accounts: accounts, saver: saver, ticker: &h.ticker, byID: map[wire.ZoneID]*zone{}, entities: map[wire.EntityID]*entity{}, ending: map[wire.EntityID]*entity{}}
	h.zones.saveMotionAt(saveMotionEvery)
	h.events = events{room: r, accounts: accounts, viewers: &h.viewers, zones: &h.zones, meter: &h.meter, waiting: map[wire.ZoneID]commands{}}
	h.requests = requests{room: r, saver: saver, door: &h.door, zones: &h.zones, masters: &h.masters}
	h.objects = objects{room: r, accounts: accounts, saver: saver, mail: &h.mail, viewers: &h.viewers, zones: &h.zones, players: &h.players}
	h.matches = matches{room: r, accounts: accounts, saver: saver, mail: &h.mail}
	h.mail = mail{room: r, accounts: accounts, saver: saver, objects: &h.objects, matches: &h.matches}
	h.saver.room, h.ticker.room = r, r
	accounts.room, accounts.messages = r, map[*byte]queued{}
	accounts.door, accounts.saver, accounts.table, accounts.matches, accounts.zones = &h.door, saver, &h.objects.table, &h.matches, &h.zones
	h.matches.reset()
	return h
}

// Empty reports whether no seat is taken or promised.
func (h *Host) Empty() bool { return h.door.empty() }

// Busy reports whether anything is on its way to a member in reach.
func (h *Host) Busy() bool {
	return slices.ContainsFunc(h.viewers.all, (*viewer).busy) || !h.allAnnounced() ||
		h.zones.recovering || len(h.zones.storing) > 0 || h.saver.busy() || h.matches.Busy() || len(h.objects.reserved) > 0 || h.masters.busy()
}

// Deadline is when Advance next has something to do.
func (h *Host) Deadline() time.Duration {
	return min(h.ticker.next(), h.matches.Deadline(), h.viewers.deadline(), h.masters.deadline())
}

// NextTick is when the next tick is due.
func (h *Host) NextTick() time.Duration { return h.ticker.next() }

// Worked tells the host how long a tick took. No tick starts until half as
// long again has passed, so a room with too much to do ticks less often, and
// still hears its members.
func (h *Host) Worked(from, until time.Duration) { h.ticker.rest(until, (until-from)/2) }

// Settle tells the server's budget what the room holds.
func (h *Host) Settle() { h.accounts.settle() }

// Advance does what is due, which includes answering what has been received.
// It reports whether that was a tick.
func (h *Host) Advance(now time.Duration) (ticked bool) {
	ticked = now >= h.ticker.next()
	if ticked {
		h.tick(now)
	}
	h.matches.advance(now)
	for e := h.viewers.agenda.First(); e != nil && e.At <= now; e = h.viewers.agenda.First() {
		v := e.Value
		if v.seat.checkPresence(now) {
			h.zones.saveMotionAt(now)
		}
		h.viewers.send(now, v)
		v.schedule()
	}
	h.masters.tend(now)
	return ticked
}

// tick makes every change to the zones before any viewer reads them, since they then forget what has changed.
func (h *Host) tick(now time.Duration) {
	h.footprint.Fetch()
	last := h.ticker.begin(now)
	h.objects.expireReservations(now)
	for _, s := range h.order {
		if s.requests = 0; s.account.inbox > 0 {
			h.readControl(now, s)
			h.readStored(now, s)
			h.readEvents(now, s)
		}
	}
	h.zones.beginTick(now, last)
	h.door.tendKnocks(now)

	for v := range prefetch.Ahead(h.viewers.all, func(v *viewer) *prefetch.List { return v.footprint }) {
		v.watchBacklog(now, h.saver.safe)
		h.mail.feed(v)
		v.aim()
		v.flush()
		v.peer.Tick(now, h.ticker.tick)
		h.viewers.send(now, v)
		v.due.At = v.dueAt()
		v.listTick()
	}
	h.listRoom()
	h.viewers.agenda.Reorder()

	h.zones.endTick(now)
	h.accounts.review(now)
	h.ticker.adjustPhase()
}
