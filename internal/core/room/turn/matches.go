package turn

import (
	"errors"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Out takes what a room's matches produce.
type Out interface {
	// Store adds an entry, which is never changed afterwards, to the room's journal.
	Store(entry []byte)
	// Send must hold msg back until all that has been stored so far is on disk.
	// It may be given the same msg for several members.
	Send(to wire.MemberID, msg []byte)
}

// A Player is a member as the ledger knows it.
type Player struct {
	ID    wire.MemberID
	Block uint32 // unique to each process that ever holds a seat
	Zone  wire.ZoneID
	Epoch wire.Epoch // of its stay in that zone
}

// Matches is the server's half of one room's matches, of which a zone has at
// most one. It is not safe for concurrent use.
type Matches struct {
	schema  *schema.Schema
	out     Out
	matches []*match // in order of beginning
	byZone  map[wire.ZoneID]*match
	players map[wire.MemberID]*player // but for those who are leaving
	serial  uint64                    // the highest so far
}

// NewMatches returns a room's matches before any has begun.
func NewMatches(s *schema.Schema, out Out) *Matches {
	return &Matches{schema: s, out: out, byZone: map[wire.ZoneID]*match{}, players: map[wire.MemberID]*player{}}
}

// Receive takes a member's message, which it does not keep. An error means that no correct member would send it.
func (ms *Matches) Receive(now time.Duration, from Player, msg []byte) error {
	kind, r := open(msg)
	if kind == msgFollow {
		ms.follow(now, from, r)
		return malformed("a request for turns", r)
	}
	// What a member sent before it learnt that it had left a match comes to nothing.
	if p := ms.players[from.ID]; p != nil && p.following && p.block == from.Block {
		switch {
		case kind == msgEnd:
			ms.finish(p)
		case !p.match.over():
			p.match.receive(now, p, kind, r)
		case kind == msgStop:
			ms.Leave(p.id)
		}
	}
	return malformed("a message about a match", r)
}

func (ms *Matches) follow(now time.Duration, from Player, r *bits.Reader) {
	f := readFollow(r)
	if f.rules >= uint64(len(ms.schema.Rules)) {
		r.Fail(errors.New("the game has no such rules"))
	}
	if r.Err() != nil || f.stay != from.Epoch {
		return
	}
	if p := ms.players[from.ID]; p != nil && p.match.serial == f.match && f.snapshot == nil {
		p.match.follow(now, p, from.Block, f) // even if it has ended
		return
	}
	if m := ms.byZone[from.Zone]; m != nil && m.serial == f.match && f.snapshot != nil {
		ms.finish(ms.player(m, from.ID))
	}
	rules, m := ms.schema.Rules[f.rules], ms.byZone[from.Zone]
	switch {
	case f.snapshot == nil && (m == nil || m.serial != f.match):
		ms.out.Send(from.ID, refusal{request: f.request}.marshal())
		return
	case m == nil:
		m = ms.begin(from.Zone, rules, state{snapshot: f.snapshot})
		// A restart forgets the serials of the matches that are gone, but the room's clock goes on.
		ms.number(m, max(ms.serial, firstSerial, uint64(now/time.Millisecond))+1)
		m.startClock(now)
		ms.out.Store(m.beginEntry())
		ms.out.Store(m.serialEntry())
	case m.rules != rules:
		ms.out.Send(from.ID, refusal{f.request, m.rules.Name}.marshal())
		return
	}
	m.follow(now, ms.player(m, from.ID), from.Block, f)
}

// firstSerial is that of a match that was stored with none.
const firstSerial = 1

func (ms *Matches) number(m *match, serial uint64) {
	m.serial, ms.serial = serial, max(ms.serial, serial)
}

func (ms *Matches) begin(zone wire.ZoneID, rules *schema.Rules, base state) *match {
	m := &match{serial: firstSerial, zone: zone, rules: rules, out: ms.out, base: base}
	ms.matches, ms.byZone[zone] = append(ms.matches, m), m
	return m
}

// player returns a member's place in m, which is new if it had none.
func (ms *Matches) player(m *match, id wire.MemberID) *player {
	p := ms.players[id]
	if p == nil || p.match != m {
		ms.Leave(id)
		p = &player{id: id, match: m}
		m.players, ms.players[id] = append(m.players, p), p
	}
	return p
}

// Leave says that a member has left its zone or the room. A turn will say so too, after its last orders.
func (ms *Matches) Leave(id wire.MemberID) {
	if p := ms.players[id]; p != nil {
		if ms.leave(p); p.joined {
			ms.out.Store(p.leaveEntry())
		}
	}
}

func (ms *Matches) leave(p *player) {
	delete(ms.players, p.id)
	p.unfollow()
	p.leaving = true
	m := p.match
	if !p.joined || m.over() {
		m.remove(p)
	}
	if m.over() && len(m.players) == 0 {
		ms.end(m)
	}
}

// Unfollow says that what was sent to a member is lost. It stays a player, and is sent nothing until it asks again.
func (ms *Matches) Unfollow(id wire.MemberID) {
	if p := ms.players[id]; p != nil {
		p.unfollow()
	}
}

// SetActive says whether a member is in reach and calling Update. One that is
// not is sent no turns, and nobody waits for its hashes.
func (ms *Matches) SetActive(id wire.MemberID, active bool) {
	if p := ms.players[id]; p != nil {
		if p.active = active && p.following; p.active {
			p.match.bringUp(p)
		}
	}
}

// Forget ends the match of a zone that has emptied.
func (ms *Matches) Forget(zone wire.ZoneID) {
	if m := ms.byZone[zone]; m != nil {
		ms.end(m)
		ms.out.Store(m.entry(entryEnd).Data())
	}
}

func (ms *Matches) end(m *match) {
	for _, p := range m.players {
		if !p.leaving {
			delete(ms.players, p.id)
		}
	}
	delete(ms.byZone, m.zone)
	ms.matches = slices.DeleteFunc(ms.matches, func(other *match) bool { return other == m })
}

// Advance closes the turns that are due.
func (ms *Matches) Advance(now time.Duration) {
	for _, m := range ms.matches {
		m.advance(now)
	}
}

// Deadline is when Advance will next have work without further input.
func (ms *Matches) Deadline() time.Duration {
	deadline := wire.Forever
	for _, m := range ms.matches {
		if m.next < deadline && (m.running() || m.judging()) {
			deadline = m.next
		}
	}
	return deadline
}

// Busy reports whether a turn is coming that is not empty, or a member is about to be repaired.
func (ms *Matches) Busy() bool {
	return slices.ContainsFunc(ms.matches, func(m *match) bool {
		return m.repairing() || m.running() && slices.ContainsFunc(m.players, (*player).waiting)
	})
}

// Queued is the weight of a member's orders that are in no turn yet.
func (ms *Matches) Queued(id wire.MemberID) int {
	if p := ms.players[id]; p != nil {
		return p.queued
	}
	return 0
}

// Memory is about the bytes that the matches hold, with their copy in a snapshot, apart from what Queued counts.
func (ms *Matches) Memory() (n int) {
	const turnMemory, voteMemory = 64, 48
	for _, m := range ms.matches {
		n += 2*(len(m.base.snapshot)+m.logBytes) + m.log.Len()*turnMemory + len(m.checks)*len(m.players)*voteMemory
		for _, s := range m.searches {
			n += len(s.good) + len(s.bad)
		}
		for _, p := range m.players {
			if p.leaving {
				n += p.queued
			}
		}
	}
	return n
}
