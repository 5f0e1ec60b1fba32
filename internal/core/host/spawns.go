package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/replica"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A member spawns without asking, so a spawn that is past a limit has to be taken back.
// The member is also told that the kind is full, and refuses further ones at the call until it is not.

// weighing is what the accounts know of an entity.
type weighing struct {
	payer   *tab // for all of weight that is not added
	weight  int64
	history int64      // the part of weight that its samples take
	added   []addition // one for each tab, the latest last

	tenant *tab  // who last made it take more of the store
	stores int64 // its footprint
}

// An addition is what a member's writes have put into an entity.
type addition struct {
	by     *tab
	weight int64
}

// A fullKind is one of which a member has had a spawn taken back.
type fullKind struct {
	world.Identity
	weight int64
}

// weigh returns about the bytes that an entity holds, with its copy in a snapshot.
func weigh(k *schema.Kind, state, motion schema.Part, samples int) int64 {
	const fixed = 640
	fields := len(state.Codes) + len(state.Blobs) + 2*len(k.Handover.Lanes) + 4*len(k.Handover.Blobs)
	return int64(fixed+2*(state.Memory()+motion.Memory())+4*fields) + weighSamples(k, samples)
}

func weighSamples(k *schema.Kind, samples int) int64 {
	const mark = 16
	return int64(samples * (mark + 8*len(k.Motion.Lanes)))
}

func weighEstate(estate *ownership.Estate) int64 {
	if estate == nil {
		return 0
	}
	return int64(2*estate.Value.Handover.Memory() + len(estate.Ran)*itemMemory)
}

// weigh returns an entity's weight, and how much of that is its history.
func (e *entity) weigh() (weight, history int64) {
	samples, inTow := e.Samples(), 0
	if e.tow != nil {
		if inTow = 4; !e.Lean { // it will move with no further write
			samples = world.History
		}
	}
	return weigh(e.Kind, e.State, e.Motion(), samples+inTow) + weighEstate(e.estate), weighSamples(e.Kind, samples)
}

// chargeEntity has a tab pay for all of an entity as it is now.
func (h *Host) chargeEntity(t *tab, e *entity) {
	if e.payer != nil {
		h.refund(e, e.weight)
		e.payer.entities--
		e.tenant.footprint -= e.stores
	}
	if e.weighing = (weighing{payer: t, tenant: t}); t != nil {
		e.weight, e.history = e.weigh()
		e.stores = e.footprint()
		h.charge(t, forEntities, e.weight)
		t.entities++
		t.footprint += e.stores
	}
}

// refund pays back so much of an entity's weight, the latest additions first.
func (h *Host) refund(e *entity, n int64) {
	for n > 0 && len(e.added) > 0 {
		last := &e.added[len(e.added)-1]
		part := min(n, last.weight)
		h.charge(last.by, forEntities, -part)
		if n, last.weight = n-part, last.weight-part; last.weight == 0 {
			e.added = slices.Delete(e.added, len(e.added)-1, len(e.added))
		}
	}
	h.charge(e.payer, forEntities, -n)
}

// chargeWrite has a writer pay for what it has added to an entity, and reports
// whether there is any. History is not the writer's: see limitHistory.
func (h *Host) chargeWrite(by *tab, e *entity) (grew bool) {
	weight, history := e.weigh()
	if weight == e.weight && history == e.history {
		return false
	}
	longer := history - e.history
	h.charge(e.payer, forEntities, longer)
	e.payer.granted += longer

	more := weight - e.weight - longer
	if more > 0 {
		sum := addition{by, more}
		if i := slices.IndexFunc(e.added, func(a addition) bool { return a.by == by }); i >= 0 {
			sum.weight += e.added[i].weight
			e.added = slices.Delete(e.added, i, i+1)
		}
		e.added = append(e.added, sum)
		h.charge(by, forEntities, more)
	} else {
		h.refund(e, -more)
	}

	stores := e.footprint()
	if e.tenant.footprint -= e.stores; stores > e.stores {
		e.tenant = by
	}
	e.tenant.footprint += stores
	e.weight, e.history, e.stores = weight, history, stores
	return more > 0
}

// limitHistory comes before a move. A short history costs only bandwidth, and anyone may be
// the mover, so it grows only while its payer could afford all its entities twice over.
func (h *Host) limitHistory(e *entity) {
	if e.Samples() < world.History {
		has := e.payer.held[forEntities]
		e.Lean = h.short(e.payer, has, has+weighSamples(e.Kind, world.History)-e.history) != ""
	}
}

// grantEntity is chargeEntity for one that has been allowed, or that the room had before.
func (h *Host) grantEntity(t *tab, e *entity) {
	h.chargeEntity(t, e)
	t.granted = t.held[forEntities]
}

// freeEntities stops charging for the despawned entities that nothing holds any more.
func (h *Host) freeEntities() {
	h.despawned = slices.DeleteFunc(h.despawned, func(e *entity) bool {
		free := e.Unburied == 0 && !e.packed
		if free {
			h.chargeEntity(nil, e)
		}
		return free
	})
	if len(h.despawned) == 0 {
		h.despawned = nil
	}
}

// spawnLimit returns the name of the limit that keeps a member from adding an entity of some weight, or "".
func (h *Host) spawnLimit(s *seat, id *world.Identity, weight int64) (limit string) {
	t := s.tab
	has := t.held[forEntities] + h.viewing(t.entities)
	if t.entities > 0 { // a seat's first is there for all to see, however large the room
		weight += h.viewing(1)
	}
	switch carried := s.luggage[id.ID]; {
	case !h.quota.Allows(id, wire.EntityCeiling, h.Settings.Seats):
		return wire.LimitEntities
	case carried != nil && weight <= carried.weight+h.viewing(1):
		return ""
	}
	return h.short(t, has, weight)
}

// admitSpawn returns the entity of a spawn that has the authority, or nil if it is past a limit.
func (h *Host) admitSpawn(now time.Duration, s *seat, z *zone, r *replica.Replica) *entity {
	sample, motion := r.Newest()
	weight := weigh(r.Kind, r.State, motion, 1)
	limit := h.spawnLimit(s, &r.Identity, weight)
	if limit == "" {
		return h.spawn(z, r.Identity, r.State, sample, motion)
	}
	h.Drops[wire.DropLimit]++
	gone := ownership.Deed{ID: r.ID, Term: r.Term, Gone: true}
	switch _, placed := r.ID.Placed(); {
	case placed && r.Gone && !r.Withdrawn:
		h.bury(z, r.ID, r.Term)
	case placed:
		h.settleFirstChange(z, r, nil)
	case h.Settings.Mode == wire.Mesh:
		z.tell(gone)
	default:
		s.tell(z, gone)
	}
	why := func() string {
		if limit == wire.LimitEntities {
			return "the server has reached its limit of 200,000 entities in one room (" + limit + ")"
		}
		return h.shortage(s.tab, limit)
	}
	h.warn(now, s, limit, func() string { return why() + ", so this member's newest entities have been taken back" })
	if !slices.ContainsFunc(s.full, func(f fullKind) bool { return f.Kind == r.Kind }) {
		s.full = append(s.full, fullKind{r.Identity, weight})
		s.note(wire.Note{Verb: wire.Full, Number: uint64(r.Kind.Index), Text: why()})
	}
	s.peer.Discard(r)
	return nil
}

// reviewFull tells a member of the kinds that it may spawn again.
func (h *Host) reviewFull(s *seat) {
	s.full = slices.DeleteFunc(s.full, func(f fullKind) bool {
		free := h.spawnLimit(s, &f.Identity, f.weight) == ""
		if free {
			s.note(wire.Note{Verb: wire.Full, Number: uint64(f.Kind.Index)})
		}
		return free
	})
}

// growthLimit returns the name of the limit that keeps a member's entities from holding n more
// bytes, or "". A write cannot be refused, so they may grow by a quarter past what it can afford.
func (h *Host) growthLimit(t *tab, n int64) (limit string) {
	has := t.held[forEntities]
	if limit = h.short(t, has, n); limit == "" {
		t.granted = has + n
	} else if has+n <= t.granted+t.granted/4+2*modest {
		return ""
	}
	return limit
}

// admitGrowth charges for a write, and despawns the entity if it has grown past the writer's limit.
// It then goes back to the blobs of state that it had, since it stays in memory until every viewer has heard.
func (h *Host) admitGrowth(now time.Duration, s *seat, e *entity, had []string) (kept bool) {
	if !h.chargeWrite(s.tab, e) || !Serves {
		return true
	}
	limit := h.growthLimit(s.tab, 0)
	if limit != "" {
		h.Drops[wire.DropLimit]++
		h.warnShort(now, s, limit, "so entities that went on growing have been despawned")
		e.zone.SetState(e.Entity, schema.Part{Codes: e.State.Codes, Blobs: had})
		h.chargeWrite(s.tab, e)
		h.despawn(e)
		e.zone.tell(ownership.Deed{ID: e.ID, Term: e.Term, Gone: true})
	}
	return limit == ""
}

// admitEstate returns an estate that a member has yielded, or nil if it is past that member's limit.
func (h *Host) admitEstate(now time.Duration, s *seat, estate *ownership.Estate) *ownership.Estate {
	limit := h.growthLimit(s.tab, weighEstate(estate))
	if limit == "" || len(estate.Ran) == 0 && estate.Value.Handover.Memory() <= estate.Kind.Handover.New().Memory() {
		return estate // which may weigh no more than a blank one
	}
	h.Drops[wire.DropLimit]++
	h.warnShort(now, s, limit, "so entities have been handed on without their handover fields")
	return nil
}

// ignore deals with a replica that is no entity's. Its owner will withdraw it, if it is honest.
func (h *Host) ignore(s *seat, r *replica.Replica) {
	if h.weighLink(s); h.short(s.tab, s.tab.held[forLink], 0) != "" {
		s.peer.Discard(r)
	}
}
