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

func (d *door) knock(now time.Duration, j joiner) error {
	if len(d.knocks) >= MaxKnocks {
		return wire.Errorf(wire.ErrRefused, "the limit of %d joiners are waiting for the moderator of room %q already; try again later", MaxKnocks, d.Name)
	}
	d.knocks = append(d.knocks, &knock{joiner: j, since: now})
	d.tendKnocks(now)
	return nil
}

// tendKnocks puts each knock to whoever is the moderator now, and ends those that have waited too long.
func (d *door) tendKnocks(now time.Duration) {
	if !Serves || len(d.knocks) == 0 {
		return
	}
	moderator := d.seats[d.moderator()]
	d.knocks = slices.DeleteFunc(d.knocks, func(k *knock) (over bool) {
		switch {
		case k.conn.ended:
			return true
		case len(d.ledger.Proposed.Members()) == 0: // nobody is left to ask
			d.letIn(now, k)
			return true
		case now-k.since >= knockPatience || k.picked && now-k.since >= pickedPatience:
			d.turnDown(k, wire.Errorf(wire.ErrRefused, "the moderator of room %q did not answer within %v", d.Name, knockPatience))
			return true
		case moderator != nil && k.asked != moderator.member.Holder():
			k.asked = moderator.member.Holder()
			moderator.viewer.peer.Link.Send(link.Control, wire.Knock{Number: k.conn.keys.Conn, Name: k.member.Name, Token: k.member.Token}.Marshal())
			moderator.viewer.push()
		}
		if now >= k.remindAt {
			k.remindAt = now + remindEvery
			k.conn.paths.Stream([]byte{wire.FrameKnocking})
		}
		return false
	})
}

// answerKnock takes the answer of whoever is the moderator by now.
func (d *door) answerKnock(now time.Duration, s *seat, n wire.Note) {
	i := slices.IndexFunc(d.knocks, func(k *knock) bool { return k.conn.keys.Conn == n.Number })
	if !Serves || i < 0 || d.knocks[i].conn.ended {
		return
	}
	switch k := d.knocks[i]; {
	case ledger.Moderator(d.ledger.Proposed.Members()) != s.id:
		if k.asked == s.member.Holder() {
			k.asked = 0 // it is asked again if it is the moderator again
		}
		return
	case n.Verb == wire.Admit:
		d.letIn(now, k)
	default:
		d.turnDown(k, wire.Errorf(wire.ErrRefused, "the moderator of room %q refused this join: %q", d.Name, n.Text))
	}
	d.knocks = slices.Delete(d.knocks, i, i+1)
}

func (d *door) letIn(now time.Duration, k *knock) {
	err := d.recognise(now, &k.joiner) // the room may have been closed, or its subject seated, meanwhile
	if err == nil {
		err = d.seat(k.joiner)
	}
	if err != nil {
		d.turnDown(k, err)
	}
}

// turnDown ends a knock. A quick join is sent back to the lobby instead.
func (d *door) turnDown(k *knock, why error) {
	if !k.picked {
		k.conn.end(why)
		return
	}
	k.conn.paths.Stream(wire.Redirect{Avoid: d.Name}.Marshal())
	k.conn.close()
}
