package host

import (
	"slices"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/entity/world"
	"github.com/warren/warren/internal/core/proto/schema"
)

// weighing is what the accounts know of an entity.
type weighing struct {
	payer   *account // for all of weight that is not added
	weight  int64
	history int64      // the part of weight that its samples and its Recent take
	added   []addition // one for each account, the latest last

	tenant *account // who last made it take more of the store
	stores int64    // its footprint
}

// An addition is what a member's writes have put into an entity.
type addition struct {
	by     *account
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
	return int64(2*(estate.Value.Handover.Memory()+estate.Value.Private.Memory()) + estate.Ran.Len()*itemMemory)
}

// weigh returns an entity's weight, and how much of that is its history.
func (e *entity) weigh() (weight, history int64) {
	var estate *ownership.Estate
	if e.title != nil {
		estate = e.title.Estate
	}
	samples, inTow := e.Samples(), 0
	if e.tow != nil {
		inTow = 4
		if !e.Lean { // it will move with no further write
			samples = world.History
		}
	}
	recent := int64(e.Recent.Memory())
	return weigh(e.Kind, e.State, e.Motion(), samples+inTow) + weighEstate(estate) + recent + int64(2*(e.Audience.Memory()+e.Private.Memory())), weighSamples(e.Kind, samples) + recent
}

// chargeEntity has an account pay for all of an entity as it is now. With nil, nobody pays any more.
func (a *accounts) chargeEntity(to *account, e *entity) {
	if e.payer != nil {
		a.refund(e, e.weight)
		e.payer.entities--
		e.tenant.footprint -= e.stores
	}
	e.weighing = weighing{payer: to, tenant: to}
	if to != nil {
		e.weight, e.history = e.weigh()
		e.stores = e.footprint()
		a.charge(to, forEntities, e.weight)
		to.entities++
		to.footprint += e.stores
	}
}

// refund pays back so much of an entity's weight, the latest additions first.
func (a *accounts) refund(e *entity, n int64) {
	for n > 0 && len(e.added) > 0 {
		last := &e.added[len(e.added)-1]
		part := min(n, last.weight)
		a.charge(last.by, forEntities, -part)
		n, last.weight = n-part, last.weight-part
		if last.weight == 0 {
			e.added = slices.Delete(e.added, len(e.added)-1, len(e.added))
		}
	}
	a.charge(e.payer, forEntities, -n)
}

// chargeWrite has a writer pay for what it has added to an entity, and reports
// whether there is any. History is not the writer's: see limitHistory.
func (a *accounts) chargeWrite(by *account, e *entity) (grew bool) {
	a.limitRecent(e)
	weight, history := e.weigh()
	if weight == e.weight && history == e.history {
		return false
	}
	longer := history - e.history
	a.charge(e.payer, forEntities, longer)
	e.payer.granted += longer

	more := weight - e.weight - longer
	if more > 0 {
		sum := addition{by, more}
		if i := slices.IndexFunc(e.added, func(x addition) bool { return x.by == by }); i >= 0 {
			sum.weight += e.added[i].weight
			e.added = slices.Delete(e.added, i, i+1)
		}
		e.added = append(e.added, sum)
		a.charge(by, forEntities, more)
	} else {
		a.refund(e, -more)
	}

	stores := e.footprint()
	e.tenant.footprint -= e.stores
	if stores > e.stores {
		e.tenant = by
	}
	e.tenant.footprint += stores
	e.weight, e.history, e.stores = weight, history, stores
	return more > 0
}

// limitHistory comes before a move. A short history costs only bandwidth, and anyone may be
// the mover, so it grows only while its payer could afford all its entities twice over.
func (a *accounts) limitHistory(e *entity) {
	if e.Samples() < world.History {
		has := e.payer.held[forEntities]
		e.Lean = a.short(e.payer, has, has+weighSamples(e.Kind, world.History)-e.history) != ""
	}
}

// limitRecent is limitHistory for keys and earlier states, without which a spawn or a jump is only drawn less exactly.
func (a *accounts) limitRecent(e *entity) {
	if r := e.Recent; r != nil && len(r.Keys)+len(r.States) > 0 {
		if has := e.payer.held[forEntities]; a.short(e.payer, has, has+int64(r.Memory())) != "" {
			e.Forget()
		}
	}
}

// grantEntity is chargeEntity for one that has been allowed, or that the room had before.
func (a *accounts) grantEntity(to *account, e *entity) {
	a.chargeEntity(to, e)
	to.granted = to.held[forEntities]
}

// growthLimit returns the name of the limit that keeps a member's entities from holding n more
// bytes, or "". A write cannot be refused, so they may grow by a quarter past what it can afford.
func (a *accounts) growthLimit(to *account, n int64) (limit string) {
	has := to.held[forEntities]
	limit = a.short(to, has, n)
	if limit == "" {
		to.granted = has + n
	} else if has+n <= to.granted+to.granted/4+2*modest {
		return ""
	}
	return limit
}
