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
	deeds   map[wire.EntityID]storedDeed
	weight  int64 // of their entities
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
	p := &replay{Host: h, tallies: map[wire.Holder]tally{}, deeds: map[wire.EntityID]storedDeed{}}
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
		h.restored, h.zones.recovery = p, recovery{restoring: true, recovering: true, fallen: map[wire.EntityID]wire.Term{}}
		h.ledger.Propose(ledger.Restored, 0)
	}
	h.run = h.ledger.Proposed.Epoch()
	return h, now, nil
}

func (p *replay) read(entry []byte) (err error) {
	switch entry[0] {
	case wire.MsgLedger, wire.MsgRecord:
		err = p.ledger.Replay(entry)
	case wire.MsgDeeds:
		err = p.readDeeds(entry)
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
	case entryTurn:
		err = p.matches.Replay(entry[1:])
	default:
		err = fmt.Errorf("it has the unknown type %d", entry[0])
	}
	return err
}

func (p *replay) readDeeds(entry []byte) error {
	zone, deeds, err := ownership.Parse(entry, p.Schema)
	for _, d := range deeds {
		p.weight += storedWeight(d) - storedWeight(p.deeds[d.ID].Deed)
		if _, placed := d.ID.Placed(); d.Estate != nil || placed {
			p.deeds[d.ID] = storedDeed{d, zone, p.ledger.Announced.Epoch()}
		} else {
			delete(p.deeds, d.ID)
		}
	}
	return err
}

// reserve asks for the memory that the room will hold once its seats and entities are back.
func (p *replay) reserve() error {
	slots := map[wire.ZoneID]int{}
	for _, d := range p.deeds {
		slots[d.zone]++
		p.accounts.lent, p.accounts.widest = p.accounts.lent+itemMemory+storedWeight(d.Deed), max(p.accounts.widest, slots[d.zone])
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
	p.matches.Prune(func(id wire.MemberID) (wire.ZoneID, bool) {
		if m := state.Member(id); m != nil {
			return m.Zone, true
		}
		return 0, false
	}, occupied)
	maps.DeleteFunc(p.deeds, func(id wire.EntityID, d storedDeed) bool {
		if _, placed := id.Placed(); placed || d.Estate.Kind.Control != schema.Spawner {
			z, occupied := state.Zone(d.zone)
			return !occupied || z.Epoch > d.at
		}
		owner := state.Member(d.Owner)
		return owner == nil || owner.Since > d.at
	})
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
	for _, id := range slices.Sorted(maps.Keys(p.deeds)) {
		h.zones.recall(p.deeds[id])
	}
	for _, m := range members {
		s := h.seats[m.ID]
		h.enterZone(now, s, true)
		h.matches.SetActive(m.ID, m.Active())
		if m.Zone >= wire.FirstEncounter {
			h.zones.zone(m.Home)
		}
		h.greet(now, s)
	}
	for _, s := range h.order {
		if s.member.Away {
			h.zones.giveUpOn(s)
		}
	}
	h.restored, h.zones.restoring, h.accounts.lent = nil, false, 0
	h.tidyZones(now)
}
