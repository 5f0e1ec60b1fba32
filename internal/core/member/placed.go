package member

import (
	"cmp"
	"time"

	"github.com/warren/warren/internal/core/entity/ownership"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// Place returns the zone's entity at an index, which has a copy of v unless it is there already.
func (m *Member) Place(kind *schema.Kind, index int, v *schema.Value) (*Entity, error) {
	st := m.here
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
	if e.Placed == nil {
		e.Placed = new(schema.Value)
		e.Placed.CopyFrom(v)
		if e.Pristine() {
			m.assignPristine(e)
		}
	}
	if kind.Control == schema.Nearest && !st.placedNearest {
		st.placedNearest = m.settings.Mode == wire.Mesh || m.Request(wire.Note{Verb: wire.PlacedNearest}) == nil
	}
	return e, nil
}

// assignPristine gives a placed entity that has never changed to the master.
func (m *Member) assignPristine(e *Entity) {
	if m.disown(e); e.title == (wire.Term{}) {
		e.Owner = m.here.keeper.Master
	}
	if e.title == (wire.Term{}) && e.Owner == m.id {
		e.Own = &Owned{entity: e, Ran: ownership.Ran{}}
		e.Own.Value.CopyFrom(e.Placed)
	}
}

func (m *Member) followMaster(now time.Duration) {
	st := m.here
	z, _ := m.ledger.Zone(st.zone)
	if m.next != nil {
		return
	}
	if st.master = z; z.Since == st.keeper.Since {
		st.keptUntil = 0
		return
	}
	if old := m.ledger.Member(st.keeper.Master); old != nil && old.Active() && old.Epoch > st.keeper.Since {
		if st.keptUntil = cmp.Or(st.keptUntil, now+ownership.Patience); now < st.keptUntil {
			return
		}
	}
	st.keeper, st.keptUntil = z, 0
	for _, e := range st.where((*Entity).Pristine) {
		m.assignPristine(e)
		m.touch(now, e, m.server.behind)
	}
}

// unchange takes back a spawn, or a first change to a placed entity, that never counted.
func (m *Member) unchange(now time.Duration, e *Entity) {
	m.touch(now, e, true)
	if grave, dead := m.here.buried[e.ID]; dead || e.Placed == nil {
		m.end(now, e, e.basis)
		if delete(m.here.buried, e.ID); dead {
			m.here.buried[e.ID] = grave
		}
		return
	}
	e.title, e.basis, e.Replica = wire.Term{}, wire.Term{}, nil
	m.assignPristine(e)
}
