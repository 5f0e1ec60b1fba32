package warren

import (
	"reflect"
	"strings"

	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/client/define"
	"github.com/warren/warren/internal/client/structs"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A Request is a type of question Q for one member, which has one answer A.
type Request[Q, A any] struct {
	definition
	question *schema.Event
	asks     *structs.EventCodec[Q]
	answers  *structs.EventCodec[A]
}

// DefineRequest adds a request to a game. Q and A are structs of exported
// fields, or tokens. A bad definition is reported by [Game.Err] and by [Join].
func DefineRequest[Q, A any](g *Game, name string) *Request[Q, A] {
	q := &Request[Q, A]{definition: definition{game: g, name: name}}
	define.Of(g).Add(name, reflect.TypeFor[Q](), func(data *schema.Game, fields []schema.Field) error {
		answer, err := structs.Describe(name+"'s answer", reflect.TypeFor[A](), shapes)
		data.Requests = append(data.Requests, schema.RequestDef{Name: name, Fields: fields, Answer: answer})
		return err
	}, func(s *schema.Schema) {
		q.question = s.Request(name)
		q.slot, q.asks, q.answers = q.question.Index+1, structs.BindEvent[Q](q.question, shapes), structs.BindEvent[A](q.question.Answer, shapes)
	})
	return q
}

// requestInRoom is a request's handlers and scratch space in one room.
type requestInRoom[Q, A any] struct {
	*Request[Q, A]
	room             *Room
	on               handlers[func(Message[Q], func(A, error))]
	flat, flatAnswer schema.Part
}

func (q *Request[Q, A]) in(r *Room) (*requestInRoom[Q, A], error) {
	return partIn(r, &q.definition, r.events, func() *requestInRoom[Q, A] {
		return &requestInRoom[Q, A]{Request: q, room: r, flat: q.question.Layout.New(), flatAnswer: q.question.Answer.Layout.New()}
	})
}

// Ask sends a question, as a reliable event, to one receiver: To with one member, ToMaster or ToOwner.
//
// If it returns an error nothing is sent, and done is not called. Otherwise done, which may be nil, runs once in a later Update:
//
//   - with the answer;
//   - with ErrRefused, if the receiver answered with an error or has no handler, or the zone has had no master for 10 seconds;
//   - with ErrGone, if this member left its zone while the question waited for a master;
//   - with ErrClosed if the outcome is unknown: the receiver has gone, the room is over, or a minute has passed.
func (q *Request[Q, A]) Ask(r *Room, to Target, v Q, done func(A, error)) error {
	in, err := q.in(r)
	if err != nil {
		return err
	}
	defer clear(in.flat.Blobs)
	if err := q.asks.Lower(&v, &in.flat); err != nil {
		return err
	}
	if to.sort == toParty {
		to = ToAll() // however small the party is just now
	}
	return r.core.Ask(q.question, to.in(r), in.flat, func(flat schema.Part, err error) {
		var answer A
		if err == nil {
			if err = q.answers.Raise(flat, &answer); err != nil {
				r.noteUnreadable(q.name, err)
				answer, err = *new(A), wire.Errorf(ErrClosed, "the answer to %s cannot be read: %v", q.name, err)
			}
		}
		if done != nil {
			done(answer, err)
		}
	})
}

// On calls f for each question that comes. f calls answer at once or in a later frame, as when a commit is done.
// Only the first answer counts. An error reaches the asker as ErrRefused, with up to 1,024 bytes of its text.
// While 64 of one member's questions wait for a trusted master's answer, its next are refused unheard.
func (q *Request[Q, A]) On(r *Room, f func(m Message[Q], answer func(A, error))) (remove func()) {
	in, err := q.in(r)
	if !r.usable(err) {
		return func() {}
	}
	return in.on.add(f)
}

// asked reports whether there was a handler.
func (in *requestInRoom[Q, A]) asked(q client.Question, flat schema.Part) bool {
	answered, handled := false, len(in.on.list) > 0
	answer := func(v A, err error) {
		if !answered {
			answered = true
			in.answer(q, v, err)
		}
	}
	for f := range in.on.all {
		m := Message[Q]{From: MemberID(q.From), Entity: EntityID(q.Entity)}
		if err := in.asks.Raise(flat, &m.Value); err != nil {
			in.room.noteUnreadable(in.name, err)
			answer(*new(A), err)
			return true
		}
		f(m, answer)
	}
	return handled
}

// answer reports no failure to send, since the asker then finds out by itself.
func (in *requestInRoom[Q, A]) answer(q client.Question, v A, err error) {
	defer clear(in.flatAnswer.Blobs)
	if err == nil {
		if err = in.answers.Lower(&v, &in.flatAnswer); err == nil {
			_ = in.room.core.Answer(q, in.flatAnswer)
			return
		}
		in.room.warnOnce("warren: an answer to "+in.name+" cannot be sent, so its asker gets an error", "error", err)
	}
	_ = in.room.core.Refuse(q, strings.TrimPrefix(err.Error(), "warren: "))
}
