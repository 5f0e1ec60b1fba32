package bind

import (
	"slices"

	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/wire"
)

func (r *room) send(m *message, audience uint32, entity wire.EntityID, named []wire.MemberID, data []byte) error {
	to := member.Target{Audience: wire.Named}
	switch audience {
	case toNamed:
		to.To = named
	case toAll, toOthers:
		to.Audience, to.Self = wire.Everyone, audience == toAll
	case toZone:
		to.Audience, to.Self = wire.SameZone, true
	case toOwner:
		to.Audience, to.Entity = wire.Owner, entity
	case toParty:
		to.To = append(r.core.Party(), r.core.Self.ID)
	case toMaster:
		to.To = []wire.MemberID{r.core.Master}
	default:
		return misuse("there is no audience %d", audience)
	}
	slices.Sort(to.To)
	to.To = slices.Compact(to.To)
	err := m.plan.lower(data, m.Event, &r.scratch)
	if err == nil {
		err = r.core.Send(m.Event, to, r.scratch)
	}
	clear(r.scratch.Blobs)
	return err
}
