package bind

import (
	"slices"
	"strings"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

func (r *room) target(audience uint32, entity wire.EntityID, named []wire.MemberID) (member.Target, error) {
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
		to.Master = true
	default:
		return to, misuse("there is no audience %d", audience)
	}
	slices.Sort(to.To)
	to.To = slices.Compact(to.To)
	return to, nil
}

func (r *room) send(m *message, audience uint32, entity wire.EntityID, named []wire.MemberID, data []byte) error {
	to, err := r.target(audience, entity, named)
	if err == nil {
		err = m.plan.lower(data, m.Event, &r.scratch)
	}
	if err == nil {
		err = r.core.Send(m.Event, to, r.scratch)
	}
	clear(r.scratch.Blobs)
	return err
}

func (r *room) sendQuestion(promise uint32, q *question, audience uint32, entity wire.EntityID, named []wire.MemberID, data []byte) error {
	if audience == toParty {
		audience = toAll // which is refused, however small the party is just now
	}
	to, err := r.target(audience, entity, named)
	if err == nil {
		err = q.plan.lower(data, q.Event, &r.scratch)
	}
	if err == nil {
		err = r.core.Ask(q.Event, to, r.scratch, func(v schema.Part, err error) {
			if noticeAnswered(r, promise, err); err == nil {
				r.notices.value(q.answer, parts{v}, nil)
			} else {
				r.notices.bytes(nil)
			}
		})
	}
	clear(r.scratch.Blobs)
	return err
}

// answer and answerFailed report no failure to send, since the asker then finds out by itself.

func (r *room) answer(q *question, asker wire.MemberID, asked uint64, data []byte) error {
	err := q.answer.lower(data, q.Answer, &r.scratch)
	if err == nil {
		_ = r.core.Answer(client.Question{Event: q.Event, From: asker, Asked: asked}, r.scratch)
	}
	if clear(r.scratch.Blobs); err == nil {
		return nil
	}
	r.warnOnce("warren: an answer to " + q.Name + " cannot be sent, so its asker gets an error that says why")
	return r.answerFailed(q, asker, asked, err.Error())
}

func (r *room) answerFailed(q *question, asker wire.MemberID, asked uint64, reason string) error {
	_ = r.core.Refuse(client.Question{Event: q.Event, From: asker, Asked: asked}, strings.TrimPrefix(reason, "warren: "))
	return nil
}
