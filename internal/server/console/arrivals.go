package console

import (
	"strconv"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
)

// tapFor is how long arrivals are noted after a page last asked. A developer with one screen hides the page in order to play.
const tapFor = 2 * time.Minute

type arrivalRow struct {
	Number uint64        `json:"number"`
	At     float64       `json:"at"` // milliseconds since 1970
	From   wire.MemberID `json:"from"`
	Entity wire.EntityID `json:"entity"`
	Fate   host.Fate     `json:"fate"`
	Why    string        `json:"why"`
	Event  *eventRow     `json:"event,omitempty"`
	Commit *commitRow    `json:"commit,omitempty"`
}

type eventRow struct {
	// Sort is event, command, request, answer or refusal, or return for a command that has found the wrong owner.
	Sort      string          `json:"sort"`
	Name      string          `json:"name"`
	Pair      uint32          `json:"pair"` // the same for a request and its answer
	To        []wire.MemberID `json:"to"`   // the first few
	Receivers int             `json:"receivers"`
	Absent    int             `json:"absent"`
	Value     string          `json:"value"`
	Hidden    bool            `json:"hidden"`
}

type commitRow struct {
	Objects []objectRow `json:"objects"` // the first few
	Edits   int         `json:"edits"`
}

// arrivals returns those after a number, the oldest first. Asking is what makes the room note them.
func (c *Console) arrivals(q *query) ([]arrivalRow, error) {
	after := uint64(q.optional("after", 53, 0))
	var zero time.Time // of the room's clock
	var private bool
	var game *schema.Schema
	var tapped []host.Arrival
	err := c.inspect(q, func(now time.Duration, h *host.Host) {
		zero, private, game, tapped = time.Now().Add(-now), c.passes.admit(q, h), h.Schema, h.Tap(now+tapFor, after)
	})
	return convert(tapped, func(a host.Arrival) arrivalRow {
		row := arrivalRow{Number: a.Number, At: float64(zero.Add(a.At).UnixMicro()) / 1000, From: a.From, Entity: a.Entity, Fate: a.Fate, Why: a.Why}
		if a.Event != nil {
			row.Event = rowOfEvent(game, a.Event, private)
		}
		if a.Commit != nil {
			row.Commit = &commitRow{convert(a.Commit.Objects, func(o host.Object) objectRow { return rowOfObject(o, private, maxBriefValues) }), a.Commit.Edits}
		}
		return row
	}), err
}

func rowOfEvent(game *schema.Schema, e *host.TappedEvent, private bool) *eventRow {
	// Whoever has the whole of a request's number can answer it.
	row := &eventRow{Sort: sortOf(e), Name: e.Definition.Name, Pair: uint32(e.Asked >> 32), To: append([]wire.MemberID{}, e.To...), Receivers: e.Receivers, Absent: e.Absent}
	for _, question := range game.Requests {
		if question.Answer == e.Definition {
			row.Name = question.Name
		}
	}
	layout := &e.Definition.Layout
	switch forAll := e.Audience == wire.Everyone || e.Audience == wire.SameZone; {
	case e.Audience == wire.Returned, layout.Empty() && !e.Refused:
	case !forAll && !private:
		row.Hidden = true
	case e.Refused:
		row.Value = strconv.Quote(e.Reason)
	case len(e.Payload) < e.Size:
		row.Value = tooLong(e.Size)
	default:
		row.Value = payloadText(layout, e.Payload)
	}
	return row
}

func sortOf(e *host.TappedEvent) string {
	switch {
	case e.Audience == wire.Returned:
		return "return"
	case e.Refused:
		return "refusal"
	case e.Definition.Answers:
		return "answer"
	case e.Definition.Answer != nil:
		return "request"
	case e.Audience == wire.Owner:
		return "command"
	}
	return "event"
}

// payloadText may be the first to read an event, since the host passes them on unread.
func payloadText(l *schema.Layout, payload []byte) string {
	var r bits.Reader
	var p schema.Part
	r.Reset(payload)
	if l.Read(&r, &p); r.Err() != nil {
		return "(malformed, so its receivers drop it)"
	}
	return partText(l, p, maxBriefValues)
}
