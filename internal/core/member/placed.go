package member

import (
	"cmp"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// place returns the zone's entity at an index, which has a copy of v unless it is there already.
func (z *zone) place(kind *schema.Kind, index int, v *schema.Value) (*Entity, error) {
	st := z.here
	id := wire.PlacedID(st.zone, index)
	e := st.entities[id]
	switch _, dead := st.buried[id]; {
	case e != nil && e.Kind != kind:
		return nil, wire.Errorf(wire.ErrSchema, "cannot place a %s at index %d: a %s is there, and a zone's kinds share its indexes", kind.Name, index, e.Kind.Name)
	case e == nil && dead:
		return nil, wire.Errorf(wire.ErrGone, "the %s at index %d has been despawned", kind.Name, index)
	case e == nil:
		e = &Entity{ID: id, Kind: kind}
		st.add(e)
	}
	if e.placed == nil {
		e.placed = new(schema.Value)
		e.placed.CopyFrom(v)
		if e.asPlaced() {
			z.assignAsPlaced(e)
		}
	}
	if kind.Control == schema.Nearest && !st.placedNearest {
		st.placedNearest = !z.seat.shape.serverHasViews() || z.requests.send(wire.Note{Verb: wire.PlacedNearest}) == nil
	}
	return e, nil
}

// assignAsPlaced gives a placed entity that has never changed to the master.
func (z *zone) assignAsPlaced(e *Entity) {
	if z.disown(e); e.title == (wire.Term{}) {
		e.owner = z.here.keeper.Master
	}
	if e.title == (wire.Term{}) && e.owner == z.seat.id {
		e.own = &Owned{entity: e, Ran: ownership.Ran{}}
		e.own.Value.CopyFrom(e.placed)
	}
}

func (z *zone) followMaster(now time.Duration) {
	st := z.here
	master, _ := z.ledger.Zone(st.zone)
	if z.next != nil {
		return
	}
	if st.master = master; master.Since == st.keeper.Since {
		st.keptUntil = 0
		return
	}
	if old := z.ledger.Member(st.keeper.Master); old != nil && old.Active() && old.Epoch > st.keeper.Since {
		if st.keptUntil = cmp.Or(st.keptUntil, now+ownership.Patience); now < st.keptUntil {
			return
		}
	}
	st.keeper, st.keptUntil = master, 0
	for _, e := range st.where((*Entity).asPlaced) {
		z.assignAsPlaced(e)
		z.news.touch(now, e, z.links.server.behind)
	}
}

// unchange takes back a spawn, or a first change to a placed entity, that never counted.
func (z *zone) unchange(now time.Duration, e *Entity) {
	z.news.touch(now, e, true)
	if grave, dead := z.here.buried[e.ID]; dead || e.placed == nil {
		z.end(now, e, e.basis)
		if delete(z.here.buried, e.ID); dead {
			z.here.buried[e.ID] = grave
		}
		return
	}
	e.title, e.basis, e.replica = wire.Term{}, wire.Term{}, nil
	z.assignAsPlaced(e)
}
