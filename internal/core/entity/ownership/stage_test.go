package ownership

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A stage is a mesh of one zone, in which an entity's only value is its HP. Every message goes through the codec.
type stage struct {
	t      *testing.T
	schema *schema.Schema
	out    strings.Builder
	now    time.Duration

	ledger  ledger.State
	host    *Host
	copies  map[wire.EntityID]int
	players []*player

	stalled, restarted bool
	storing            []*Title
	journal            map[wire.EntityID]Message
}

type player struct {
	inbox Inbox
	*Member
	*stage
	id    wire.MemberID
	x     float64
	looks bool
	hp    map[wire.EntityID]int

	cut, crashed, awaited bool
	toHost                []func()
	fromHost              []Message
	early                 []*world.Identity
}

func (s *stage) record(r ledger.Record) {
	r.Epoch = s.ledger.Epoch() + 1
	if _, err := s.ledger.Apply(r); err != nil {
		s.t.Fatal(err)
	}
	if s.host == nil {
		s.host, s.copies, s.journal = NewHost(cave, &s.ledger, s), map[wire.EntityID]int{}, map[wire.EntityID]Message{}
	}
	s.gather()
}

func (s *stage) gather() {
	zone, _ := s.ledger.Zone(cave)
	s.host.Crowd.Reset(zone.Master)
	for _, p := range s.players {
		if m := s.ledger.Member(p.id); m.Zone == cave {
			s.host.Crowd.Add(Candidate{ID: p.id, Stay: m.Epoch, Active: m.Active() && !p.awaited, View: view(p.x, 0, 10), Looks: p.looks})
		}
	}
	s.host.Unsettled = true
}

func (s *stage) join(p *player) {
	s.record(ledger.Record{Op: ledger.Joined, Member: ledger.Member{ID: p.id, Zone: cave, Block: uint32(p.id - 1)}})
	p.Member = NewMember(p.id, &s.ledger, p, RememberFor)
	p.Enter(s.now, cave, s.ledger.Epoch())
	s.host.Greet(p.id)
}

func (s *stage) move(p *player) {
	p.awaited = true
	s.record(ledger.Record{Op: ledger.Moved, Member: ledger.Member{ID: p.id, Zone: cave + 1}})
	s.host.Left(p.id)
	p.YieldAll(s.now)
	p.list()
}

func (s *stage) restart() {
	s.restarted = true
	s.host, s.copies, s.storing, s.stalled = NewHost(cave, &s.ledger, s), map[wire.EntityID]int{}, nil, false
	for _, id := range slices.Sorted(maps.Keys(s.journal)) {
		r := s.journal[id].record()
		s.host.Restore(s.now, Grant{id, r.member, r.term, r.estate, r.lostAt}, r.sort == sortTombstone)
		if r.estate != nil {
			s.copies[id] = int(r.estate.Value.State.Codes[0])
		}
	}
	for _, p := range s.players {
		p.awaited, p.toHost, p.fromHost = true, nil, nil
		p.inbox.Restarted()
		for _, m := range s.host.Rulings() {
			s.Send(p.id, m)
		}
		p.Restarted()
		for _, id := range slices.Sorted(maps.Keys(p.hp)) {
			if p.Mine(id) {
				p.write(id, p.hp[id])
			}
		}
		p.list()
	}
	s.gather()
}

// settle runs both ends until neither has more to say.
func (s *stage) settle() {
	waits := func(p *player) bool { return !p.cut && len(p.toHost)+len(p.fromHost) > 0 }
	for said := -1; said != s.out.Len() || slices.ContainsFunc(s.players, waits); {
		said = s.out.Len()
		for _, p := range s.players {
			p.frame()
		}
		if s.host.Unsettled {
			s.host.Review(s.now, false)
		}
		for ; len(s.storing) > 0 && !s.stalled; s.storing = s.storing[1:] {
			t := s.storing[0]
			s.say("host stores %s %s %s, %s", nameOf(t.ID), termOf(t.Term), names[t.Owner], states[t.State])
			if s.journal[t.ID] = t.Ruling(); t.State != Gone {
				s.journal[t.ID] = t.Grant()
			}
			s.host.Stored(s.now, t)
		}
	}
}

func (s *stage) wait(d time.Duration) {
	for end := s.now + d; s.now < end; {
		s.now += Every
		for _, p := range s.players {
			if !p.crashed {
				p.Unanswered(s.now, !p.cut)
			}
			if !p.cut {
				p.Query(s.now)
			}
		}
		s.settle()
	}
}

func (s *stage) identity(id wire.EntityID, owner wire.MemberID, term wire.Term) *world.Identity {
	return &world.Identity{ID: id, Kind: s.schema.Kinds[0], Owner: owner, Zone: cave, Term: term}
}

func (s *stage) carry(m Message) Message {
	batch, _ := Marshal(cave, []Message{m})
	_, read, err := Parse(batch, s.schema)
	if err != nil {
		s.t.Fatal(err)
	}
	return read[0]
}

// The host's side.

func (s *stage) Entity(id wire.EntityID) *world.Entity {
	if _, ok := s.copies[id]; !ok {
		return nil
	}
	return &world.Entity{Identity: *s.identity(id, 0, wire.Term{})}
}

func (s *stage) Copy(id wire.EntityID) *Estate {
	if s.Entity(id) == nil {
		return nil
	}
	return wolf(s.t, s.schema, 0, s.copies[id], "")
}

func (s *stage) Awaited(id wire.MemberID) bool {
	return id != 0 && s.players[id-1].awaited && s.ledger.Member(id).Active()
}

func (s *stage) Resumed(id wire.MemberID) bool { return s.restarted && !s.Awaited(id) }

func (s *stage) WentInOrder(id wire.MemberID) bool { return id != 0 && s.ledger.Member(id).Active() }

func (s *stage) Shows(wire.MemberID, wire.EntityID) bool { return true }

func (s *stage) Store(t *Title) { s.storing = append(s.storing, t) }

func (s *stage) Send(to wire.MemberID, m Message) {
	if s.ledger.Member(to).Zone == cave {
		s.players[to-1].fromHost = append(s.players[to-1].fromHost, s.carry(m))
	}
}

func (s *stage) Announce(m Message, but wire.MemberID) {
	for _, p := range s.players {
		if p.id != but {
			s.Send(p.id, m)
		}
	}
}

func (s *stage) Answer(h Hold, verb wire.Verb, _ wire.MemberID) {
	s.say("host -> %s: %s %s", names[h.By], []string{"Held", "HeldBy", "HoldGone"}[verb-wire.Held], nameOf(h.ID))
	if p := s.players[h.By-1]; verb == wire.Held {
		p.Held(h.ID)
	} else {
		p.Release(h.ID)
	}
}

// hear judges a write, or a claim, and keeps its values if it counts.
func (s *stage) hear(what string, w *world.Identity, hp int, gone bool) bool {
	verdict := s.host.Judge(w)
	s.say("%s -> host: %s: %s", names[w.Owner], what, verdicts[verdict])
	switch {
	case verdict != ledger.Current:
		if verdict == ledger.Stale && w.ID.IsPlaced() && (!gone || !s.host.EndLate(s.now, w)) {
			s.host.Refused(w, gone)
		}
		return false
	case w.ID == Level:
		return true
	}
	s.host.Wrote(s.now, w)
	if s.copies[w.ID] = hp; gone {
		delete(s.copies, w.ID)
		s.host.Despawned(s.now, w.ID)
	}
	return true
}

// A member's side.

func (p *player) up(f func()) { p.toHost = append(p.toHost, f) }

func (p *player) list() {
	p.up(func() {
		p.awaited = false
		p.gather()
		p.host.Listed(p.now, p.id)
	})
}

func (p *player) frame() {
	if p.cut {
		return
	}
	for ; len(p.toHost) > 0; p.toHost = p.toHost[1:] {
		p.toHost[0]()
	}
	for _, m := range p.fromHost {
		p.say("host -> %s: %s", names[p.id], describe(m))
		p.inbox.Add(m)
	}
	p.fromHost = nil
	p.Take(p.now, &p.inbox)
	p.early = slices.DeleteFunc(p.early, func(w *world.Identity) bool {
		verdict := p.Judge(w)
		if verdict != ledger.Early {
			p.say("%s finds %s's write %s", names[p.id], names[w.Owner], verdicts[verdict])
		}
		return verdict != ledger.Early
	})
	p.YieldAsked(p.now)
	p.Flush()
}

func (p *player) change(id wire.EntityID) bool {
	if !p.Mine(id) {
		p.say("%s may not", names[p.id])
		return false
	}
	if p.Unchanged(id) {
		p.Spawned(p.now, id, p.Title(id).Term)
	}
	return true
}

func (p *player) set(id wire.EntityID, hp int) {
	if p.change(id) {
		p.write(id, hp)
	}
}

func (p *player) write(id wire.EntityID, hp int) {
	p.hp[id] = hp
	p.send(p.identity(id, p.id, p.Title(id).Term), hp, false)
}

func (p *player) despawn(id wire.EntityID) {
	if p.change(id) {
		term := p.Title(id).Term
		delete(p.hp, id)
		p.Despawned(p.now, id, term, nil)
		p.send(p.identity(id, p.id, term), 0, true)
	}
}

// send gives a write to the peers at once, and to the host when that is in reach.
func (p *player) send(w *world.Identity, hp int, gone bool) {
	what := map[bool]string{false: "writes ", true: "despawns "}[gone] + nameOf(w.ID) + " " + termOf(w.Term)
	p.up(func() { p.hear(what, w, hp, gone) })
	for _, peer := range p.players {
		if peer == p || peer.crashed || p.stage.ledger.Member(peer.id).Zone != cave {
			continue
		}
		switch verdict := peer.Judge(w); {
		case verdict == ledger.Current && gone:
			peer.Ends(p.now, w.ID, w.Owner, w.Term, false)
		case verdict == ledger.Current:
			peer.Saw(p.now, w, false)
		default:
			p.say("%s finds %s's write %s", names[peer.id], names[p.id], verdicts[verdict])
			if verdict == ledger.Early {
				peer.early = append(peer.early, w)
			}
		}
	}
}

func (p *player) Inherit(_ time.Duration, g Grant) { p.write(g.ID, int(g.Estate.Value.State.Codes[0])) }

func (p *player) Retitle(_ time.Duration, id wire.EntityID) {
	if t := p.Title(id); t.Owner == p.id {
		p.say("%s has %s %s", names[p.id], nameOf(id), states[t.State])
	}
}

func (p *player) End(_ time.Duration, t Tombstone) { p.say("%s ends %s", names[p.id], nameOf(t.ID)) }

func (p *player) Undo(_ time.Duration, id wire.EntityID) {
	p.say("%s undoes %s", names[p.id], nameOf(id))
	delete(p.hp, id)
}

func (p *player) Stop(_ time.Duration, id wire.EntityID) *Estate {
	if id == Level {
		return nil
	}
	if p.Unchanged(id) {
		p.set(id, 50)
	}
	estate := wolf(p.t, p.schema, 0, p.hp[id], "")
	estate.Ran = Ran{}
	return estate
}

func (p *player) Streams(t *Title) bool { return !p.players[t.Owner-1].crashed }

func (p *player) Claim(_ wire.ZoneID, claims []Message) {
	for _, claim := range claims {
		p.up(func() {
			switch m := p.carry(claim).(type) {
			case Yield:
				var hp int
				if m.Estate != nil {
					hp = int(m.Estate.Value.State.Codes[0])
				}
				if p.hear(describe(m), p.identity(m.ID, p.id, m.Term), hp, false) {
					p.host.Yielded(p.now, m)
				}
			case Despawn:
				p.hear(describe(m), p.identity(m.ID, p.id, m.Term), 0, true)
			case Query:
				p.say("%s -> host: %s", names[p.id], describe(m))
				p.host.Queried(p.id, m)
			}
		})
	}
}
