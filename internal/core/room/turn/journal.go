package turn

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// An entry of the journal starts with its type and its match's zone. A new layout takes a new type.
const (
	entryBegin  = 1  // the rules and a state
	entryTurn   = 2  // a turn's message
	entryPast   = 3  // the same, for a turn that the players' entries already allow for
	entryBase   = 4  // a state, which replaces the turns up to it
	entryPlayer = 5  // a member, the block of its process, and the number of that one's next order
	entryLeave  = 6  // a member, whose departure is yet to be in a turn
	entryPause  = 7  // a flag
	entryEnd    = 8  // its zone has emptied
	entryOrders = 9  // a member, and a batch of its orders that is in no turn
	entrySerial = 10 // a number
	entryOver   = 11 // the member who has ended it. From here on its zone is nowhere
)

func (m *match) entry(kind byte) *bits.Writer {
	w := begin(kind)
	w.Golomb(uint64(m.zone), 0)
	return w
}

func (m *match) beginEntry() []byte {
	w := m.entry(entryBegin)
	w.String(m.rules.Name)
	w.Uint(fingerprint(m.rules), 64)
	w.Golomb(m.base.turn, numberOrder)
	return writeSnapshot(w, m.base.snapshot)
}

func (m *match) serialEntry() []byte {
	w := m.entry(entrySerial)
	w.Golomb(m.serial, numberOrder)
	return w.Data()
}

func (m *match) overEntry(by wire.MemberID) []byte {
	w := m.entry(entryOver)
	w.Golomb(uint64(by-1), 2)
	return w.Data()
}

func (m *match) baseEntry() []byte {
	w := m.entry(entryBase)
	w.Golomb(m.base.turn, numberOrder)
	return writeSnapshot(w, m.base.snapshot)
}

func (m *match) turnEntry(kind byte, msg []byte) []byte {
	w := m.entry(kind)
	w.Align()
	w.Raw(msg)
	return w.Data()
}

func (m *match) pauseEntry() []byte {
	w := m.entry(entryPause)
	w.Bool(m.paused)
	return w.Data()
}

func (p *player) entry() []byte {
	w := p.match.entry(entryPlayer)
	w.Golomb(uint64(p.id-1), 2)
	w.Golomb(uint64(p.block), 2)
	w.Golomb(p.taken, numberOrder)
	return w.Data()
}

func (p *player) leaveEntry() []byte {
	w := p.match.entry(entryLeave)
	w.Golomb(uint64(p.id-1), 2)
	return w.Data()
}

// orderEntries returns an entry for each batch in the queue from order first up to end.
func (p *player) orderEntries(first, end uint64) (entries [][]byte) {
	from := sort.Search(p.queue.Len(), func(i int) bool { return (*p.queue.At(i)).first >= first })
	for i := from; i < p.queue.Len() && (*p.queue.At(i)).end() <= end; i++ {
		w := p.match.entry(entryOrders)
		w.Golomb(uint64(p.id-1), 2)
		entries = append(entries, (*p.queue.At(i)).write(w))
	}
	return entries
}

// fingerprint changes when the rules gain an order or a field.
func fingerprint(rules *schema.Rules) uint64 {
	var w bits.Writer
	var describe func(l *schema.Layout)
	describe = func(l *schema.Layout) {
		w.String(schema.Fold(l.Path()))
		for _, lane := range l.Lanes {
			w.String(schema.Fold(lane.Name()))
			w.Uint(lane.Max, 64)
		}
		for _, blob := range l.Blobs {
			if w.String(schema.Fold(blob.Name)); blob.Elem != nil {
				describe(blob.Elem)
			}
		}
	}
	for _, order := range rules.Orders {
		describe(&order.Layout)
	}
	return Hash(w.Data())
}

// Snapshot returns entries that rebuild every match.
func (ms *Matches) Snapshot() (entries [][]byte) {
	live := slices.DeleteFunc(slices.Clone(ms.matches), (*match).over)
	for _, m := range live {
		entries = m.appendTurns(entries)
	}
	// A member may be leaving one match and playing another, so those who are leaving come first.
	for _, leaving := range []bool{true, false} {
		for _, m := range live {
			entries = m.appendPlayers(entries, leaving)
		}
	}
	for _, m := range ms.matches {
		if m.over() { // these all have one zone, so each is written whole
			entries = append(m.appendPlayers(m.appendTurns(entries), false), m.overEntry(m.endedBy))
		}
	}
	return entries
}

func (m *match) appendTurns(entries [][]byte) [][]byte {
	entries = append(entries, m.beginEntry(), m.serialEntry(), m.pauseEntry())
	for i := range m.log.Len() {
		entries = append(entries, m.turnEntry(entryPast, *m.log.At(i)))
	}
	return entries
}

func (m *match) appendPlayers(entries [][]byte, leaving bool) [][]byte {
	for _, p := range m.players {
		if !p.joined || p.leaving != leaving {
			continue
		}
		entries = append(append(entries, p.entry()), p.orderEntries(p.taken, p.stored)...)
		if leaving {
			entries = append(entries, p.leaveEntry())
		}
	}
	return entries
}

// Replay takes the entries of a Snapshot and those stored since, in order. A
// match whose rules have gained orders or fields since then is passed over.
func (ms *Matches) Replay(entry []byte) error {
	kind, r := open(entry)
	zone := wire.ZoneID(wire.Read32(r, 0))
	switch m := ms.byZone[zone]; {
	case r.Err() != nil:
	case kind < entryBegin || kind > entryOver:
		r.Fail(fmt.Errorf("its type, %d, is not known to this release", kind))
	case kind == entryBegin:
		if m != nil {
			ms.end(m)
		}
		ms.replayBegin(zone, r)
	case kind == entryLeave:
		if p := ms.players[readMember(r)]; p != nil && p.match.zone == zone {
			ms.leave(p)
		}
	case m != nil:
		ms.replay(m, kind, r)
	}
	return malformed("a stored entry of a match", r)
}

func (ms *Matches) replayBegin(zone wire.ZoneID, r *bits.Reader) {
	rules, stored, base := ms.schema.RulesNamed(r.String(schema.MaxName)), r.Uint(64), readState(r)
	if base.snapshot == nil {
		r.Fail(errors.New("it has no snapshot"))
	} else if rules != nil && fingerprint(rules) == stored {
		ms.begin(zone, rules, base)
	}
}

func (ms *Matches) replay(m *match, kind byte, r *bits.Reader) {
	switch kind {
	case entryTurn, entryPast:
		t, err := Parse(slices.Clone(r.Rest()))
		if r.Fail(err); err != nil {
			return
		}
		if m.append(t.msg, t.Check); kind == entryTurn {
			m.recount(&t)
		}
	case entryBase:
		if s := readState(r); s.snapshot == nil || s.turn <= m.base.turn || s.turn > m.head() {
			r.Fail(errors.New("it is not a snapshot of a turn in the log"))
		} else {
			m.rebase(s)
		}
	case entryPlayer:
		if id, block, taken := readMember(r), wire.Read32(r, 2), readNumber(r); r.Err() == nil {
			if p := ms.players[id]; p != nil && p.match != m {
				ms.leave(p)
			}
			p := ms.player(m, id)
			p.joined, p.active = true, true
			p.restart(block, taken)
		}
	case entryOrders:
		if p, b := ms.players[readMember(r)], readBatch(r, m.rules); r.Err() == nil && p != nil && p.match == m {
			r.Fail(p.enqueue(b))
			p.stored = p.next()
		}
	case entrySerial:
		ms.number(m, readNumber(r))
	case entryOver:
		if by := readMember(r); r.Err() == nil {
			ms.retire(m, by)
		}
	case entryPause:
		m.paused = r.Bool()
	case entryEnd:
		ms.end(m)
	}
}

// recount does to the players what closing t did.
func (m *match) recount(t *Turn) {
	for _, g := range t.groups {
		if i := slices.IndexFunc(m.players, func(p *player) bool { return p.id == g.from }); i >= 0 {
			p := m.players[i]
			end := p.taken + g.count
			for p.queue.Len() > 0 && (*p.queue.At(0)).end() <= end {
				p.take()
			}
			p.taken = end
		}
	}
	m.dismiss(t.Left)
}

// Prune follows Replay. It calls Leave and Forget for whatever the ledger had stored and the matches had not.
func (ms *Matches) Prune(zoneOf func(wire.MemberID) (wire.ZoneID, bool), occupied func(wire.ZoneID) bool) {
	for _, m := range slices.Clone(ms.matches) {
		switch {
		case m.over() && len(m.players) == 0: // none of them had been in a turn
			ms.end(m)
		case !m.over() && !occupied(m.zone):
			ms.Forget(m.zone)
		default:
			for _, p := range slices.Clone(m.players) {
				if zone, seated := zoneOf(p.id); !p.leaving && (!seated || zone != m.zone && !m.over()) {
					ms.Leave(p.id)
				}
			}
		}
	}
}

// Resume follows Prune. Each match goes on once one of its players asks for turns again.
func (ms *Matches) Resume(now time.Duration) {
	for _, m := range ms.matches {
		m.startClock(now)
	}
}
