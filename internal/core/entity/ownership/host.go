package ownership

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

// A Zone is a zone as its Host sees it.
type Zone interface {
	// Entity returns the host's copy of an entity that is in the zone, or nil.
	Entity(id wire.EntityID) *world.Entity
	// Copy returns that copy as an estate, or nil. It outlasts a despawn until every viewer has had that.
	Copy(id wire.EntityID) *Estate
	// Awaited reports whether a member who has moved out, or has not been heard since
	// a restart, is still expected to hand in what it owns.
	Awaited(id wire.MemberID) bool
	// WentInOrder reports whether a member who is no longer there has moved out or left without being lost.
	WentInOrder(id wire.MemberID) bool
	// Resumed reports whether a member's process has come back after a restart, and handed in what it owns.
	Resumed(id wire.MemberID) bool

	// Shows reports whether a member may know of an entity.
	Shows(to wire.MemberID, id wire.EntityID) bool
	// Store has a title stored. If it is Storing, Stored must be called once it is safe.
	Store(t *Title)
	// Send tells a member, if it is in the zone, and Announce tells all who are but one.
	Send(to wire.MemberID, m Message)
	Announce(m Message, but wire.MemberID)
	// Answer ends a hold with wire.Held, HeldBy or HoldGone.
	Answer(h Hold, verb wire.Verb, holder wire.MemberID)
}

// A Host decides who owns the shared entities of one zone.
type Host struct {
	book
	// Crowd is for the caller to keep up to date.
	Crowd Crowd
	// Unsettled says that Review has work, whatever the views and the holds. The caller sets it when the crowd has changed.
	Unsettled bool

	ledger *ledger.State
	scene  Zone
	holds  holds
	// pastLevels has the last term in which each member had the level, for RememberFor after it ended.
	pastLevels map[wire.MemberID]Title
}

// NewHost returns the titles of an occupied zone, whose level starts as its master's.
func NewHost(id wire.ZoneID, state *ledger.State, scene Zone) *Host {
	zone, _ := state.Zone(id)
	level := Title{Owner: zone.Master, Term: wire.Term{Epoch: zone.Since}, State: Granted}
	return &Host{
		book: book{zone: id, level: level, rememberFor: RememberFor}, ledger: state, scene: scene,
		holds: holds{byMember: map[wire.MemberID]*memberHolds{}}, pastLevels: map[wire.MemberID]Title{},
	}
}

// Judge rules on a write by the member that it names. It never says Early, since no member knows more than the host.
func (h *Host) Judge(w *world.Identity) ledger.Verdict {
	switch verdict := h.judge(h.ledger, w, h.scene.Awaited(w.Owner)); {
	case verdict != ledger.Early:
		return verdict
	case h.Title(w.ID) == nil && w.Epoch <= h.ledger.Epoch():
		return ledger.Stale // it ended too long ago to be remembered
	}
	return ledger.Forged
}

// Wrote takes the first write of a term on its link, which has been judged Current. It returns the entity's title, if it is shared.
func (h *Host) Wrote(now time.Duration, w *world.Identity) *Title {
	t := h.titles[w.ID]
	switch {
	case !w.Shared():
		return nil
	case t == nil || t.State == Gone:
		h.Unsettled = true
		return h.add(now, Title{ID: w.ID, Owner: w.Owner, Term: w.Term, State: Owned})
	}
	t.on(now, write)
	t.Estate = nil
	return t
}

// Despawned takes the end of an entity. One that has only ever been its spawner's needs no tombstone, since nobody else can write it.
func (h *Host) Despawned(now time.Duration, id wire.EntityID) {
	t := h.titles[id]
	if t == nil {
		return
	}
	h.end(now, id, t.Owner, t.Term)
	if t.Handovers == 0 && !id.IsPlaced() {
		h.forget(id)
	}
}

// Export ends an entity's time in this zone, and returns the term in which another is to Import it. Its owner is treated as lost.
func (h *Host) Export(now time.Duration, id wire.EntityID) wire.Term {
	t := h.titles[id]
	h.end(now, id, t.Owner, t.Term)
	h.publish(t)
	return wire.Term{Epoch: h.ledger.Epoch(), Handovers: t.Handovers + 1}
}

// Import takes an entity that has come from another zone with its driver. It has no owner until the next Review.
func (h *Host) Import(now time.Duration, g Grant) *Title {
	t := h.add(now, Title{ID: g.ID, Term: g.Term, State: Yielded, Estate: g.Estate})
	h.Unsettled = true
	h.scene.Store(t)
	return t
}

// Refused takes a first change to a placed entity that was judged Stale, or for which there was no room, and has it undone.
func (h *Host) Refused(w *world.Identity, despawned bool) {
	if w.ID != Level && h.Unchanged(w.ID) && (despawned || w.Term == h.level.Term) { // or else the level's next grant undoes it
		h.scene.Send(w.Owner, Void{w.ID, w.Term})
	}
}

// EndLate is in place of Refused for a despawn, and reports whether that stands after
// all. It does if its writer had the level lately, and nobody has changed the entity since.
func (h *Host) EndLate(now time.Duration, w *world.Identity) bool {
	past, had := h.pastLevels[w.Owner]
	had = had && past.Term == w.Term && now-past.since <= RememberFor || h.level.Owner == w.Owner && h.level.Term == w.Term
	if w.ID == Level || !h.Unchanged(w.ID) || !had {
		return false
	}
	t := h.end(now, w.ID, w.Owner, w.Term)
	h.scene.Store(t)
	h.publish(t)
	return true
}

// Yielded takes a yield whose term has been judged Current, and finds an heir.
func (h *Host) Yielded(now time.Duration, y Yield) {
	t := h.Title(y.ID)
	t.on(now, yield)
	t.Estate, t.TakenOver = y.Estate, false
	h.handOn(now, t, y.Heir)
}

// Review answers holds and, if the zone is Unsettled, sees that each title has the owner that it should. Views are compared only in a round.
func (h *Host) Review(now time.Duration, round bool) {
	if !h.Unsettled && len(h.holds.queue) == 0 {
		return
	}
	h.Unsettled = false
	h.reviewHolds(now)
	h.living = slices.DeleteFunc(h.living, isGone)
	// While the store is stalled, an entity is better off with a distant owner than with none.
	round = round && !slices.ContainsFunc(h.living, func(t *Title) bool { return t.State == Storing && now-t.since >= Every })
	for _, t := range h.living {
		h.review(now, t, round)
	}
	h.review(now, &h.level, round)
}

func (h *Host) review(now time.Duration, t *Title, round bool) {
	// A title lapses with the stay in which it was given, even if its owner has come back since.
	owner := h.Crowd.member(t.Owner)
	there := owner.ID != 0 && owner.Stay <= t.Epoch
	if t.State == Storing || t.Open() && (!there || !owner.Active) && h.scene.Awaited(t.Owner) {
		return
	}
	if t.holder != 0 && (!h.Crowd.member(t.holder).Active && h.Crowd.anyoneThere || t.holder != t.Owner && !h.Crowd.admits(h.subject(t), t.holder)) {
		t.holder = 0
	}
	switch {
	case t.State == Yielded:
		h.handOn(now, t, 0)
	case there && owner.Active:
		h.askIfBetter(now, t, round)
	case !there || h.Crowd.anyoneThere && h.Crowd.Choose(h.subject(t), 0, t.holder) != t.Owner: // nobody who is active may be allowed to see it
		h.takeOver(now, t)
	}
}

func (h *Host) askIfBetter(now time.Duration, t *Title, round bool) {
	if t.State == Asked && now-t.since < Every {
		return
	}
	s := h.subject(t)
	s.Located = s.Located && round && h.scene.Entity(t.ID).Following == nil
	if heir := h.Crowd.Choose(s, t.Owner, t.holder); heir != t.Owner && heir != 0 && t.on(now, ask) {
		h.scene.Send(t.Owner, Ask{t.ID, heir, t.Term})
	}
}

// takeOver ends the term of an owner who will not yield.
func (h *Host) takeOver(now time.Duration, t *Title) {
	// An owner who has gone in good order without yielding never heard that it had the entity.
	// After a restart that is known only of one who has moved out and is still here, since it repeats its yields.
	m := h.ledger.Member(t.Owner)
	movedOut := m != nil && t.Epoch < m.Epoch && h.scene.Resumed(t.Owner)
	neverHad := (t.State == Granted || t.Estate != nil && t.State != Doubted || movedOut && (t.Estate != nil || t.ID == Level)) && h.scene.WentInOrder(t.Owner)
	switch {
	case neverHad:
	case t.ID == Level:
		t.LostAt = now
	default:
		t.Estate = h.salvage(now, t)
	}
	if t.ID != Level && t.Estate == nil {
		h.abandon(now, t)
		return
	}
	t.on(now, yield)
	t.TakenOver = t.TakenOver || !neverHad
	h.handOn(now, t, 0)
}

// salvage returns the estate of a lost owner, or nil: the one that it was given if it has not written since, or else the host's copy.
func (h *Host) salvage(now time.Duration, t *Title) *Estate {
	from := t.Estate
	if from == nil {
		from = h.scene.Copy(t.ID)
	}
	if from == nil {
		return nil
	}
	// It may have run commands, and if the host has restarted, have written too.
	estate := *from
	estate.Ran, estate.LostAt, estate.Stored = nil, now, from.Stored || t.Estate != nil && t.State == Doubted
	return &estate
}

// abandon is for an entity whose title a full store kept without its values, and whose
// owner has not brought them. A placed one goes back to the level, and any other ends.
func (h *Host) abandon(now time.Duration, t *Title) {
	if t.ID.IsPlaced() {
		h.forget(t.ID)
		h.scene.Announce(Void{t.ID, t.Term}, 0)
		return
	}
	t.on(now, despawn)
	h.scene.Store(t)
	h.publish(t)
}

// handOn begins the next term of a title that has been yielded, for the heir
// that its owner has named if that will do. With nobody in the zone it waits.
func (h *Host) handOn(now time.Duration, t *Title, heir wire.MemberID) {
	if s := h.subject(t); h.Crowd.member(t.holder).Active || !h.Crowd.member(heir).Active || h.Crowd.reserves(s) || !h.Crowd.admits(s, heir) {
		heir = h.Crowd.Choose(s, 0, t.holder)
	}
	if heir == 0 && t.Owner == 0 {
		return
	}
	if t.ID == Level {
		maps.DeleteFunc(h.pastLevels, func(_ wire.MemberID, past Title) bool { return now-past.since > RememberFor })
		h.pastLevels[t.Owner] = Title{Term: t.Term, since: now}
	}
	t.Owner = heir
	if heir != 0 {
		t.on(now, decide)
		t.Term = wire.Term{Epoch: h.ledger.Epoch(), Handovers: t.Handovers + 1}
	}
	h.scene.Store(t)
}

// Stored makes a title's new term known, and reports whether it still had one.
func (h *Host) Stored(now time.Duration, t *Title) bool {
	if t.State != Storing {
		return false
	}
	t.on(now, grant)
	t.public, h.Unsettled = true, true
	if t.ID == Level {
		// Whatever placed entity a member has not been told of by now, it takes to be unchanged.
		for _, id := range h.ids(func(t *Title) bool { return t.ID.IsPlaced() && !t.public && t.State != Storing }) {
			h.publish(h.titles[id])
		}
	}
	h.scene.Send(t.Owner, t.Grant())
	h.scene.Announce(t.Ruling(), t.Owner)
	return true
}

func (h *Host) publish(t *Title) {
	t.public = true
	h.scene.Announce(h.ruling(t), 0)
}

// ruling is for viewers, to whom a despawn may still be on its way.
func (h *Host) ruling(t *Title) Message {
	if t.State != Gone {
		return t.Ruling()
	}
	last := h.scene.Copy(t.ID)
	if last != nil && !last.Kind.Private.Empty() {
		last = last.forViewers()
	}
	return Tombstone{t.ID, t.Owner, t.Term, last}
}

// Queried answers a member's query, unless what it asks about may yet arrive.
func (h *Host) Queried(by wire.MemberID, q Query) {
	switch t := h.titles[q.ID]; {
	case !h.scene.Shows(by, q.ID):
		h.scene.Send(by, Void{q.ID, q.Term})
	case t != nil && t.State == Storing:
	case t != nil && !t.Before(q.Term):
		h.scene.Send(by, h.ruling(t))
	case t != nil || !h.scene.Awaited(q.Owner):
		h.scene.Send(by, Void{q.ID, q.Term})
	}
}

// Greet tells a member who has entered what the zone's entities cannot: which placed ones are gone, and who has the level.
func (h *Host) Greet(id wire.MemberID) {
	for _, t := range h.Titles(func(t *Title) bool { return t.ID == Level && t.State != Storing || t.State == Gone && t.ID.IsPlaced() }) {
		h.scene.Send(id, t.Ruling())
	}
}

// Rulings returns every title's, for the members of a restored zone, who may have missed any of them.
func (h *Host) Rulings() (all []Message) {
	for _, t := range h.Titles(func(t *Title) bool { return t.State != Storing }) {
		all = append(all, t.Ruling())
	}
	return all
}

// Titles returns those that match, in order, and the level's last.
func (h *Host) Titles(match func(*Title) bool) (found []*Title) {
	for _, id := range h.ids(match) {
		found = append(found, h.titles[id])
	}
	if match(&h.level) {
		found = append(found, &h.level)
	}
	return found
}

// Restore takes a title from the journal. An entity's is in doubt until its owner has Listed.
func (h *Host) Restore(now time.Duration, g Grant, gone bool) *Title {
	t := Title{ID: g.ID, Owner: g.Owner, Term: g.Term, Estate: g.Estate, LostAt: g.LostAt, State: Doubted, public: true}
	switch {
	case gone:
		t.State, t.Estate = Gone, nil
	case g.Owner == 0:
		t.State = Yielded
	case g.ID == Level:
		t.State = Owned
	}
	if g.ID != Level {
		return h.add(now, t)
	}
	h.level = t
	return &h.level
}

// Reopen lets an owner repeat a despawn that was stored, so that viewers who missed it get its last values.
func (h *Host) Reopen(now time.Duration, w *world.Identity) {
	if t := h.titles[w.ID]; t != nil && t.State == Gone && t.Owner == w.Owner && t.Term == w.Term {
		h.add(now, Title{ID: t.ID, Owner: t.Owner, Term: t.Term, State: Doubted})
	}
}

// Listed takes a member's word that it has written all that it owns. It never got the grant of any other title in its name, so that is sent again.
func (h *Host) Listed(now time.Duration, id wire.MemberID) {
	h.Unsettled = true
	for _, t := range h.living {
		switch {
		case t.State != Doubted || t.Owner != id || h.ledger.Member(id).Epoch > t.Epoch:
		case t.Estate == nil:
			h.abandon(now, t)
		default:
			t.on(now, grant)
			h.scene.Send(id, t.Grant())
		}
	}
}

// subject treats the level, and a placed entity of Spawner control, as the master's.
func (h *Host) subject(t *Title) Subject {
	s, e := Subject{Control: schema.ZoneMaster}, h.scene.Entity(t.ID)
	if e != nil && e.Kind.Control == schema.Nearest {
		s = Subject{Control: schema.Nearest, X: e.X, Y: e.Y, Located: e.Kind.Positioned && e.Audience == nil}
	}
	if e != nil && e.Veiled() {
		s.Audience, s.Local = e.Audience, e.Kind.Local
		s.X, s.Y = e.Place() // as its heir would have it, after a jump that no sample has followed
	}
	return s
}
