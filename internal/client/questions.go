package client

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/warren/warren/internal/core/member"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// maxUnanswered of one member's requests may wait for a trusted master's answer, so that none can fill its queue of commits for all.
const maxUnanswered = 64

// A Question is a request that has come. It is all that Answer needs.
type Question struct {
	Event  *schema.Event
	From   wire.MemberID
	Entity wire.EntityID // if it was to that entity's owner
	Asked  uint64
}

// questions are those that a trusted master's game has yet to answer, by their askers.
type questions map[wire.MemberID][]unanswered

type unanswered struct {
	asked uint64
	until time.Duration // when its asker gives up
}

func (qs questions) forget(from wire.MemberID, over func(unanswered) bool) {
	if left := slices.DeleteFunc(qs[from], over); len(left) > 0 {
		qs[from] = left
	} else {
		delete(qs, from)
	}
}

func (qs questions) answered(q Question) {
	qs.forget(q.From, func(u unanswered) bool { return u.asked == q.Asked })
}

func (r *Room) announceQuestion(l Listener, q Question) {
	if now := r.scene.Frame(); r.Self.Trusted() {
		r.questions.forget(q.From, func(u unanswered) bool { return now >= u.until })
		if len(r.questions) > len(r.Members()) {
			maps.DeleteFunc(r.questions, func(id wire.MemberID, _ []unanswered) bool { return r.Member(id) == nil })
		}
		waiting := r.questions[q.From]
		if len(waiting) >= maxUnanswered || slices.ContainsFunc(waiting, func(u unanswered) bool { return u.asked == q.Asked }) {
			reason := fmt.Sprintf("the limit of %d requests from this member are waiting for the master already", maxUnanswered)
			_ = r.answer(q, wire.Request{Asked: q.Asked, Refused: true, Reason: reason}, nil)
			return
		}
		r.questions[q.From] = append(waiting, unanswered{q.Asked, now + answerWithin})
	}
	l.Question(q, r.codec.value)
}

// Answer answers a question with a value that has passed Check.
func (r *Room) Answer(q Question, v schema.Part) error {
	r.questions.answered(q)
	return r.answer(q, wire.Request{Asked: q.Asked}, r.codec.encode(q.Event.Answer, v))
}

// Refuse answers a question with a reason, which may be cut short.
func (r *Room) Refuse(q Question, reason string) error {
	r.questions.answered(q)
	reason = strings.ToValidUTF8(reason[:min(len(reason), wire.MaxReason)], "")
	return r.answer(q, wire.Request{Asked: q.Asked, Refused: true, Reason: reason}, nil)
}

func (r *Room) answer(q Question, request wire.Request, payload []byte) error {
	now, err := r.pump.lockAndCheck()
	defer r.pump.unlock()
	if err != nil {
		return err
	}
	return r.pump.member.Send(now, q.Event.Answer, member.Target{Audience: wire.Named, To: []wire.MemberID{q.From}}, request, payload)
}
