package host

import (
	"slices"
	"time"

	"github.com/warren/warren/internal/core/net/link"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/ledger"
)

const (
	// knockPatience is long enough for a person to notice a dialog and answer it.
	knockPatience = time.Minute
	// pickedPatience is for a quick join, which would sooner play elsewhere.
	pickedPatience = 10 * time.Second
	// remindEvery keeps a joiner from giving the server up meanwhile.
	remindEvery = 2 * time.Second
	// MaxKnocks wait at once.
	MaxKnocks = 64
)

// A knock is a joiner who waits for the moderator.
type knock struct {
	joiner
	asked           wire.Holder
	since, remindAt time.Duration
}

// tendKnocks puts each knock to whoever is the moderator now, and ends those that have waited too long.
func (h *Host) tendKnocks(now time.Duration) {
	if !Serves || len(h.knocks) == 0 {
		return
	}
	moderator := h.seats[h.moderator()]
	h.knocks = slices.DeleteFunc(h.knocks, func(k *knock) (over bool) {
		switch {
		case k.conn.ended:
			return true
		case len(h.ledger.Proposed.Members()) == 0: // nobody is left to ask
			h.letIn(now, k)
			return true
		case now-k.since >= knockPatience || k.picked && now-k.since >= pickedPatience:
			h.turnDown(k, wire.Errorf(wire.ErrRefused, "the moderator of room %q did not answer within %v", h.Name, knockPatience))
			return true
		case moderator != nil && k.asked != moderator.member.Holder():
			k.asked = moderator.member.Holder()
			moderator.peer.Link.Send(link.Control, wire.Knock{Number: k.conn.keys.Conn, Name: k.member.Name, Token: k.member.Token}.Marshal())
			moderator.peer.Push()
			h.schedule(moderator)
		}
		if now >= k.remindAt {
			k.remindAt = now + remindEvery
			k.conn.paths.Stream([]byte{wire.FrameKnocking})
		}
		return false
	})
}

// answerKnock takes the answer of whoever is the moderator by now.
func (h *Host) answerKnock(now time.Duration, s *seat, n wire.Note) {
	i := slices.IndexFunc(h.knocks, func(k *knock) bool { return k.conn.keys.Conn == n.Number })
	if i < 0 || h.knocks[i].conn.ended {
		return
	}
	if ledger.Moderator(h.ledger.Proposed.Members()) != s.id {
		if k := h.knocks[i]; k.asked == s.member.Holder() {
			k.asked = 0 // it is asked again if it is the moderator again
		}
		return
	}
	if k := h.knocks[i]; n.Verb == wire.Admit {
		h.letIn(now, k)
	} else {
		h.turnDown(k, wire.Errorf(wire.ErrRefused, "the moderator of room %q refused this join: %q", h.Name, n.Text))
	}
	h.knocks = slices.Delete(h.knocks, i, i+1)
}

func (h *Host) letIn(now time.Duration, k *knock) {
	err := h.recognise(now, &k.joiner) // the room may have been closed, or its subject seated, meanwhile
	if err == nil {
		err = h.seat(k.joiner)
	}
	if err != nil {
		h.turnDown(k, err)
	}
}

// turnDown ends a knock. A quick join is sent back to the lobby instead.
func (h *Host) turnDown(k *knock, why error) {
	if !k.picked {
		k.conn.end(why)
		return
	}
	k.conn.paths.Stream(wire.Redirect{Avoid: h.Name}.Marshal())
	k.conn.close()
}
