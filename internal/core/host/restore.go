package host

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/ledger"
	"github.com/warren/warren/internal/core/room/object"
)

// A replay is a journal as far as it has been read into a new Host.
type replay struct {
	*Host
	clock   time.Duration
	scope   object.Scope
	tallies map[wire.Holder]tally
	titles  map[wire.EntityID]storedTitle
	levels  map[wire.ZoneID]storedTitle
	weight  int64 // of their entities
	driven  bool  // some kind has steps
}

// Restore returns the room that a journal describes, and the time on its clock,
// which has run on since. Nothing is stored unless the room has members, gets one, or has absent members to park.
// It has define compile the room's definitions, and gives up with ErrMemory once the room outgrows its account.
func Restore(c Config, entries [][]byte, wall time.Time, define func([]byte) (*schema.Schema, error)) (*Host, time.Duration, error) {
	charter, err := parseCharter(entries[0], define)
	if err != nil {
		return nil, 0, err
	}
	h := New(c, charter)
	p := &replay{Host: h, tallies: map[wire.Holder]tally{}, titles: map[wire.EntityID]storedTitle{}, levels: map[wire.ZoneID]storedTitle{}}
	p.driven = slices.ContainsFunc(h.Schema.Kinds, (*schema.Kind).Steps)
	size := journal.Batch{Entries: entries}.Size()
	for i, entry := range entries[1:] {
		if err := p.read(entry); err != nil {
			return nil, 0, fmt.Errorf("entry %d of its journal cannot be read: %w", i+2, err)
		}
		// Half of a room's weight is for a snapshot, and the journal stands in for that.
		weight := h.accounts.memory() + p.weight
		h.saver.journalSize += len(entry)
		if !h.Account.Borrow(max(size+weight/2, weight)) {
			return nil, 0, NoMemory(h.Name)
		}
	}
	now := max(p.clock, wall.Sub(h.Created)) // the machine's clock may have been set back
	h.ticker.tick, h.saver.takenAt = h.Settings.TickAt(now), now
	h.zones.saveMotionAt(now + saveMotionEvery)
	p.dropWhatEnded()
	if err := p.reserve(); err != nil {
		return nil, 0, err
	}
	h.matches.Resume(now)
	if len(h.ledger.Proposed.Members()) > 0 {
		h.restored, h.zones.recovering = p, true
		h.ledger.Propose(ledger.Restored, 0)
	}
	h.run = h.ledger.Proposed.Epoch()
	return h, now, nil
}

func (p *replay) read(entry []byte) (err error) {
	switch entry[0] {
	case wire.MsgLedger:
		err = p.ledger.Replay(entry)
	case wire.MsgRecord:
		r, _ := ledger.ParseRecord(entry) // Replay says what is wrong with it
		p.bringDriven(r)
		p.reigns.Watch(p.clock, &p.ledger.Announced, r, func() { err = p.ledger.Replay(entry) })
	case wire.MsgReigns:
		err = p.reigns.Parse(p.clock, entry)
	case wire.MsgRulings:
		err = p.readRulings(entry)
	case wire.MsgPage, object.EntryKept:
		err = p.objects.table.ReadStored(entry, p.Schema, p.scope)
	case entryClock:
		p.clock = time.Duration(wire.Number(entry))
	case entryScope:
		p.scope, err = parseScope(entry)
	case entryEdits:
		from, edits, err := parseEdits(entry, p.Schema)
		if err != nil {
			return err
		}
		return p.objects.table.Apply(from, edits, nil)
	case entryTally:
		holder, t, err := parseTally(entry)
		p.tallies[holder] = t
		return err
	case entryMark, entryKicked, entryParked, entryOutdated, entryOpen, entrySubject:
		err = p.door.replay(entry)
	case entryPlayer:
		err = p.players.replay(entry)
	case entryTurn:
		err = p.matches.Replay(entry[1:])
	default:
		err = fmt.Errorf("it has the unknown type %d", entry[0])
	}
	return err
}

func (p *replay) readRulings(entry []byte) error {
	zone, rulings, err := ownership.Parse(entry, p.Schema)
	for _, ruling := range rulings {
		t := storedTitle{zone: zone, at: p.ledger.Announced.Epoch()}
		switch r := ruling.(type) {
		case ownership.Grant:
			t.Grant = r
		case ownership.Tombstone:
			t.Grant, t.gone = ownership.Grant{ID: r.ID, Owner: r.Owner, Term: r.Term, Estate: r.Estate}, true
		default:
			return wire.ErrMalformed
		}
		old := p.titles[t.ID]
		if !t.gone && t.Estate == nil && old.Estate != nil && !old.gone && !p.ended(old) { // the title has moved on, and perhaps not the values
			t.Estate, old.Estate.Ran, old.Estate.LostAt, old.Estate.Stored = old.Estate, nil, 0, true
		}
		p.weight += t.weight() - old.weight()
		switch _, spawned := t.ID.Block(); {
		case t.ID == ownership.Level:
			p.levels[zone] = t
		case t.gone && spawned && t.Handovers == 0 && t.Estate == nil:
			delete(p.titles, t.ID)
		default:
			p.titles[t.ID] = t
		}
	}
	return err
}

// ended reports whether a title went with its zone or its member.
func (p *replay) ended(t storedTitle) bool {
	state := &p.ledger.Announced
	if t.shared() {
		z, occupied := state.Zone(t.zone)
		return !occupied || z.Epoch > t.at
	}
	owner := state.Member(t.Owner)
	return owner == nil || owner.Since > t.at || t.gone && owner.Zone != t.zone
}

// reserve asks for the memory that the room will hold once its seats and entities are back.
func (p *replay) reserve() error {
	slots := map[wire.ZoneID]int{}
	for _, t := range p.titles {
		slots[t.zone]++
		p.accounts.lent, p.accounts.widest = p.accounts.lent+titleMemory+t.weight(), max(p.accounts.widest, slots[t.zone])
	}
	p.accounts.weighLedger()
	p.accounts.inMatches = int64(p.matches.Memory())
	p.Account.Set(0)
	return p.needMemory(p.Account.Stretch(p.accounts.memory()) || p.Account.Reserve(p.accounts.memory()))
}

// dropWhatEnded removes what the last records ended, since the journal may stop before their effects.
func (p *replay) dropWhatEnded() {
	state := &p.ledger.Announced
	occupied := func(id wire.ZoneID) bool {
		_, ok := state.Zone(id)
		return ok
	}
	for _, scope := range p.objects.table.Scopes() {
		if id := wire.ZoneID(scope.ID); scope.Reach == schema.PerZone && !occupied(id) {
			p.objects.dropEncounter(id)
		}
	}
	p.door.takeStock()
	p.players.dropAbsent(p.door.kicked)
	p.matches.Prune(func(id wire.MemberID) (wire.ZoneID, bool) {
		if m := state.Member(id); m != nil {
			return m.Zone, true
		}
		return 0, false
	}, occupied)
	maps.DeleteFunc(p.titles, func(_ wire.EntityID, t storedTitle) bool { return p.ended(t) })
}

// reseat brings a restored room's seats and entities back, once its journal is known to be this host's.
func (p *replay) reseat(now time.Duration) {
	h := p.Host
	members := ledger.InOrderOfJoining(h.ledger.Announced.Members())
	state := h.ledger.Announced.Marshal()
	h.accounts.hold(&h.accounts.common, state)
	defer h.accounts.release(state)
	for _, m := range members {
		s := h.occupy(now, m, state)
		s.tally, s.kept, s.unlisted = p.tallies[m.Holder()], true, true
	}
	var owed []*entity
	for _, id := range slices.Sorted(maps.Keys(p.titles)) {
		if e := h.zones.recall(now, p.titles[id]); e != nil && p.titles[id].gone {
			owed = append(owed, e)
		}
	}
	for _, level := range p.levels {
		if !p.ended(level) {
			h.zones.recall(now, level)
		}
	}
	for _, m := range members {
		s := h.seats[m.ID]
		h.zones.enter(now, s)
		h.matches.SetActive(m.ID, m.Active())
		if m.Zone >= wire.FirstEncounter && !m.Trusted() {
			h.zones.zone(m.Home)
		}
	}
	for _, m := range members {
		h.greet(now, h.seats[m.ID])
	}
	for _, z := range h.zones.sorted() {
		z.remind()
	}
	for _, e := range owed {
		e.zone.Confirm(e.Entity)
		h.zones.despawn(now, e)
	}
	for _, s := range h.order {
		if s.member.Away {
			h.zones.giveUpOn(s)
		}
	}
	h.restored, h.accounts.lent = nil, 0
	h.tidyZones(now)
}
