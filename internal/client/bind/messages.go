package bind

import (
	"slices"

	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/wire"
)

func (r *room) send(in *reader) error {
	m, data := pick(in, r.game.events, "event"), in.bytes()
	to := r.readTarget(in)
	if err := in.end(); err != nil {
		return err
	}
	defer func() { clear(r.scratch.Blobs) }()
	if err := m.plan.lower(data, m.Event, &r.scratch); err != nil {
		return err
	}
	return r.core.Send(m.Event, to, r.scratch)
}

func (r *room) readTarget(in *reader) member.Target {
	audience, entity := in.u32(), wire.EntityID(in.u64())
	named := readList(in, func() wire.MemberID { return wire.MemberID(in.u32()) })
	switch audience {
	case toNamed:
	case toAll, toOthers:
		return member.Target{Audience: wire.Everyone, Self: audience == toAll}
	case toZone:
		return member.Target{Audience: wire.SameZone, Self: true}
	case toOwner:
		return member.Target{Audience: wire.Owner, Entity: entity}
	case toParty:
		named = append(r.core.Party(), r.core.Self.ID)
	case toMaster:
		named = []wire.MemberID{r.core.Master}
	default:
		in.fail(misuse("there is no audience %d", audience))
	}
	slices.Sort(named)
	return member.Target{Audience: wire.Named, To: slices.Compact(named)}
}

// requests are those of opAsk, by number.
var requests = [...]wire.Verb{
	wire.Enter, wire.StartEncounter, wire.EndEncounter,
	wire.Invite, wire.Accept, wire.Decline, wire.LeaveParty,
	wire.Kick, wire.Admit, wire.Refuse, wire.SetOpen,
}

func (r *room) request(in *reader) error {
	i := in.u32()
	n := wire.Note{Member: wire.MemberID(in.u32()), Number: in.u64(), Text: in.text()}
	if err := in.end(); err != nil {
		return err
	}
	if i >= uint32(len(requests)) {
		return misuse("there is no request %d", i)
	}
	n.Verb = requests[i]
	return r.core.Ask(n)
}
