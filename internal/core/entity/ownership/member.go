package ownership

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/ring"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A Game is a member's entities, as its titles see them. The ID may be the Level's, or of an entity that it lacks.
type Game interface {
	// Inherit makes an entity this member's own, with the values of the grant's estate.
	Inherit(now time.Duration, g Grant)
	// Retitle says that an entity's owner has changed, or whether this member may write it.
	Retitle(now time.Duration, id wire.EntityID)
	// End removes an entity that has been despawned.
	End(now time.Duration, t Tombstone)
	// Undo removes an entity that the host never had, or if it is placed, returns it to the level.
	Undo(now time.Duration, id wire.EntityID)

	// Stop makes this member's last write to an entity, and returns its values. They are nil if it has none.
	Stop(now time.Duration, id wire.EntityID) *Estate
	// Streams reports whether a title's owner is in reach, and is sending the entity itself.
	Streams(t *Title) bool
	// Claim sends messages to the host.
	Claim(zone wire.ZoneID, claims []Message)
}

// A Member follows the host's rulings for the zone that its game is in, and gives up what it is asked to.
type Member struct {
	book
	me     wire.MemberID
	stay   wire.Epoch
	ledger *ledger.State
	game   Game

	asks   []Ask
	claims []Message // that have yet to be sent
	// recent has the last yields and despawns, which a host that stops now may not have stored.
	recent   ring.Queue[claim]
	yielding []*Title
	// holds has the entities that this member has asked to hold, and whether it has been answered.
	holds map[wire.EntityID]bool

	doubts
}

// NewMember returns a member's titles. It remembers the end of a spawned entity for some time.
func NewMember(me wire.MemberID, state *ledger.State, game Game, rememberFor time.Duration) *Member {
	return &Member{book: book{rememberFor: rememberFor}, me: me, ledger: state, game: game}
}

// Enter starts on a zone. It keeps the titles of despawned entities, so that an older copy at the host cannot bring them back.
func (m *Member) Enter(now time.Duration, id wire.ZoneID, stay wire.Epoch) {
	const whileOutOfDate = 30 * time.Second
	zone, _ := m.ledger.Zone(id)
	maps.DeleteFunc(m.titles, func(entity wire.EntityID, t *Title) bool {
		of, placed := entity.Placed()
		return t.State != Gone || placed && (now-t.since > whileOutOfDate || of == id && t.Epoch < zone.Epoch)
	})
	m.zone, m.stay, m.level, m.living = id, stay, Title{State: Granted}, nil
	m.asks, m.yielding, m.holds, m.queries = nil, nil, map[wire.EntityID]bool{}, map[queryKey]*query{}
}

// An Inbox holds rulings until the game's next Update, so that nothing changes hands between
// two of its calls. It keeps only what counts for each entity, however long that takes.
type Inbox struct {
	rulings map[wire.EntityID]Message
	asks    map[wire.EntityID]Ask
	earlier *Inbox // from before the host restarted
}

// Restarted says that the rulings that follow are a restarted host's.
func (in *Inbox) Restarted() {
	earlier := *in
	*in = Inbox{earlier: &earlier}
}

// Add takes a ruling.
func (in *Inbox) Add(m Message) {
	if in.rulings == nil {
		in.rulings, in.asks = map[wire.EntityID]Message{}, map[wire.EntityID]Ask{}
	}
	r := m.record()
	if ask, ok := m.(Ask); ok {
		in.asks[r.id] = ask
		return
	}
	if old := in.rulings[r.id]; old != nil {
		had := old.record()
		repeats := r.term == had.term && r.sort == sortGrant && r.estate == nil
		if had.sort != sortVoid && (r.sort == sortVoid || r.term.Before(had.term) || repeats) {
			return
		}
	}
	in.rulings[r.id] = m
}

// Empty reports whether there is nothing to take.
func (in *Inbox) Empty() bool { return len(in.rulings)+len(in.asks) == 0 && in.earlier == nil }

// Take acts on what is in an inbox, and empties it.
func (m *Member) Take(now time.Duration, in *Inbox) {
	if in.Empty() {
		return
	}
	if in.earlier != nil {
		// An heir that has been overruled since must not get an entity that nobody will send it.
		maps.DeleteFunc(in.earlier.rulings, func(id wire.EntityID, old Message) bool {
			_, granted := old.(Grant)
			_, ended := in.rulings[id].(Tombstone)
			return granted && id != Level && in.rulings[id] != nil && (ended || old.record().term.Before(in.rulings[id].record().term))
		})
		m.Take(now, in.earlier)
		for _, t := range m.titles {
			t.public = false // until the new host has vouched for it too
		}
		m.unvouched = true
	}
	rulings := slices.Collect(maps.Values(in.rulings))
	for _, a := range in.asks {
		rulings = append(rulings, a)
	}
	*in = Inbox{}
	Sort(rulings)
	for _, ruling := range rulings {
		switch r := ruling.(type) {
		case Grant:
			m.granted(now, r)
		case Tombstone:
			if m.Ends(now, r.ID, r.Owner, r.Term, true) {
				m.game.End(now, r)
			}
		case Void:
			m.voided(now, r)
		case Ask:
			m.asked(now, r)
		}
	}
}

func (m *Member) granted(now time.Duration, g Grant) {
	if g.Estate != nil && !(&world.Identity{ID: g.ID, Kind: g.Estate.Kind}).Shared() {
		m.game.Inherit(now, g) // it has come with the seat
		return
	}
	t, newTerm := m.learn(now, g.ID, g.Owner, g.Term)
	if t.Term != g.Term {
		return
	}
	t.public, t.takenBack = true, t.takenBack && t.handedIn // a restarted host tells every title before it reads any yield
	switch {
	case g.ID == Level && newTerm:
		if g.Owner != m.me || g.Epoch >= m.stay { // a grant to this member from before this stay is one that it has yielded since
			t.on(now, write)
		}
		t.LostAt = g.LostAt
		m.undoFirstChanges(now)
		m.game.Retitle(now, Level)
	case g.Estate != nil && t.State == Granted:
		t.on(now, write)
		m.game.Inherit(now, g)
	case g.Estate != nil && t.State == Gone: // a restarted host has not heard
		m.claims = append(m.claims, Despawn{ID: t.ID, Term: t.Term})
	case newTerm:
		m.game.Retitle(now, g.ID)
	case t.State == Doubted:
		t.on(now, grant)
	}
}

// learn takes the word that a term has begun, and returns the entity's title and whether the term is new to it.
func (m *Member) learn(now time.Duration, id wire.EntityID, owner wire.MemberID, term wire.Term) (t *Title, newTerm bool) {
	if t = m.titles[id]; id == Level {
		t = &m.level
	}
	switch {
	case t != nil && !t.Before(term):
		return t, false
	case t == nil || t.State == Gone:
		t = m.add(now, Title{ID: id, State: Granted})
	}
	m.endHold(id) // its holder was lost
	t.on(now, grant)
	t.Owner, t.Term, t.public, t.takenBack = owner, term, false, false
	return t, true
}

// undoFirstChanges follows a new term of the level. The host has vouched for every change that
// reached it in the last, and will refuse the rest. This member's own despawns may yet stand.
func (m *Member) undoFirstChanges(now time.Duration) {
	late := func(t *Title) bool {
		zone, placed := t.ID.Placed()
		return placed && zone == m.zone && !t.public && t.Before(m.level.Term) && (t.State != Gone || t.Owner != m.me)
	}
	for _, id := range m.ids(late) {
		m.forget(id)
		m.game.Undo(now, id)
	}
}

// Saw takes the first write of a term that is to be shown: one that the host has passed on, or a peer's that was judged Current.
func (m *Member) Saw(now time.Duration, w *world.Identity, byHost bool) {
	if !w.Shared() {
		return
	}
	if t, _ := m.learn(now, w.ID, w.Owner, w.Term); t.Term == w.Term {
		t.public = t.public || byHost
		m.unvouched = m.unvouched || !t.public
		if t.Owner != m.me { // or else it waits for the estate
			t.on(now, write)
		}
	}
}

// Ends takes another member's despawn, and reports whether it counts.
func (m *Member) Ends(now time.Duration, id wire.EntityID, owner wire.MemberID, term wire.Term, byHost bool) bool {
	t := m.end(now, id, owner, term)
	if t != nil {
		t.public = t.public || byHost
		m.endHold(id)
	}
	return t != nil
}

// Hidden takes the word that an entity has gone out of this member's sight, and with it any hold.
func (m *Member) Hidden(id wire.EntityID) {
	m.forget(id)
	m.endHold(id)
}

// endHold ends a hold that has been granted. One that has no answer yet stands, since the entity may be back by then.
func (m *Member) endHold(id wire.EntityID) {
	if m.holds[id] {
		delete(m.holds, id)
	}
}

// Spawned takes this member's spawn of a shared entity, or its first change to a placed one.
func (m *Member) Spawned(now time.Duration, id wire.EntityID, term wire.Term) {
	m.add(now, Title{ID: id, Owner: m.me, Term: term, State: Owned})
}

// Mine reports whether this member may write an entity that has a title.
func (m *Member) Mine(id wire.EntityID) bool {
	t := m.Title(id)
	return t != nil && t.Owner == m.me && (t.State == Owned || t.State == Asked)
}

// Hold keeps this member from yielding an entity that it has asked to hold.
func (m *Member) Hold(id wire.EntityID) { m.holds[id] = false }

// Held takes the host's consent to a hold. Call it after Take, for the grant that came first.
func (m *Member) Held(id wire.EntityID) {
	if m.Holds(id) {
		m.holds[id] = true
	}
}

// Release ends a hold.
func (m *Member) Release(id wire.EntityID) { delete(m.holds, id) }

// Holds reports whether this member holds an entity, or is asking to.
func (m *Member) Holds(id wire.EntityID) bool {
	_, ok := m.holds[id]
	return ok
}

// Holding lists those entities.
func (m *Member) Holding() []wire.EntityID { return slices.Sorted(maps.Keys(m.holds)) }
