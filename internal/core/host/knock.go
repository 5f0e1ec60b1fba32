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
	// masterPatience is how long a joiner waits for a trusted master to start.
	masterPatience = 5 * time.Second
	// RemindEvery keeps a joiner from giving the server up meanwhile.
	RemindEvery = 2 * time.Second
	// MaxKnocks wait at once.
	MaxKnocks = 64

	// A joiner costs as much as the room is large, so a storm of them waits in line while the room plays on. Seats are stored
	// and announced maxArriving at a time, and maxEntering joiners take in the room at once, each for enterFor at most.
	maxArriving = 16
	maxEntering = 64
	enterFor    = time.Second
	// One that does not answer its welcome costs little, and keeps the rest waiting only for answerWithin.
	answerWithin = 200 * time.Millisecond
)

// A knock is a joiner who waits for the porter: the moderator, or in a trusted room the master of zone 0.
// Where nobody is to be asked, it waits only for that master to start, and for those ahead of it.
type knock struct {
	joiner
	asked           wire.Holder
	since, remindAt time.Duration
	// One of a group goes on waiting once it has its answer: see group.go.
	cleared, refused bool
}

// porter returns nil while there is none. A trusted master counts once it has run a frame.
func (d *door) porter() *seat {
	if s := d.trustedMaster(0); s != nil && s.tended != 0 && !s.leaving && !s.quitting {
		return s
	}
	return d.seats[d.moderator()]
}

// An entrant is a joiner who has lately been given a seat.
type entrant struct {
	conn  *Conn
	since time.Duration
}

func (e entrant) over(now time.Duration) bool {
	v, spent := e.conn.viewer, now-e.since
	return e.conn.ended || spent >= enterFor || v != nil && (!v.joining() || spent >= answerWithin && v.peer.Link.Newest() == 0)
}

// thronged reports whether the room has as many joiners as it takes at once.
func (d *door) thronged() bool {
	n := len(d.entering)
	return n >= maxEntering || n >= maxArriving && d.entering[n-maxArriving].conn.viewer == nil
}

func (d *door) forgetEntered(now time.Duration) {
	d.entering = slices.DeleteFunc(d.entering, func(e entrant) bool { return e.over(now) })
}

// mustKnock reports whether a joiner has to wait for a free seat.
func (d *door) mustKnock() bool {
	if d.Settings.Moderated {
		return d.trusted() || !d.empty()
	}
	return d.trusted() && d.porter() == nil || len(d.knocks) > 0 || d.thronged()
}

func (d *door) knock(now time.Duration, j joiner) error {
	k := &knock{joiner: j, since: now}
	switch {
	case d.Settings.Moderated && len(d.knocks) >= MaxKnocks:
		return wire.Errorf(wire.ErrRefused, "the limit of %d joiners are waiting for the moderator of room %q already; try again later", MaxKnocks, d.Name)
	case d.Settings.Moderated:
	case len(d.knocks) >= max(MaxKnocks, d.Settings.Seats):
		return d.errFull()
	default:
		k.remindAt = now + RemindEvery
	}
	d.knocks = append(d.knocks, k)
	d.tendKnocks(now)
	return nil
}

// tendKnocks puts each knock to whoever is the porter now, and ends those that have waited too long.
func (d *door) tendKnocks(now time.Duration) {
	if d.forgetEntered(now); len(d.knocks) == 0 {
		return
	}
	porter := d.porter()
	if d.masters.dueAt = now; porter != nil {
		d.porterAt = now
	}
	d.knocks = slices.DeleteFunc(d.knocks, func(k *knock) (over bool) {
		switch {
		case k.conn.ended:
			return true
		case k.cleared:
		case d.trusted() && now-max(k.since, d.porterAt) >= masterPatience:
			k.conn.end(d.masters.lack(0))
			return true
		case !d.trusted() && len(d.ledger.Proposed.Members()) == 0, // nobody is to be asked
			!d.Settings.Moderated && (!d.trusted() || porter != nil) && !d.thronged():
			return d.letIn(now, k)
		case !d.Settings.Moderated:
		case now-k.since >= knockPatience || k.picked && now-k.since >= pickedPatience:
			return d.turnDown(k, wire.Errorf(wire.ErrRefused, "the moderator of room %q did not answer within %v", d.Name, knockPatience))
		case porter != nil && k.asked != porter.member.Holder():
			k.asked = porter.member.Holder()
			knock := wire.Knock{Number: k.conn.keys.Conn, Name: k.member.Name, Token: k.member.Token}
			porter.viewer.peer.Link.Send(link.Control, knock.Marshal())
			porter.viewer.push()
		}
		if now >= k.remindAt {
			k.remindAt = now + RemindEvery
			k.conn.paths.Stream([]byte{wire.FrameKnocking})
		}
		return false
	})
	if Serves {
		d.tendGroups(now)
	}
}

// answerKnock takes the answer of whoever is the porter by now.
func (d *door) answerKnock(now time.Duration, s *seat, n wire.Note) {
	i := slices.IndexFunc(d.knocks, func(k *knock) bool { return k.conn.keys.Conn == n.Number })
	if i < 0 || d.knocks[i].conn.ended || d.knocks[i].cleared || d.knocks[i].refused {
		return
	}
	over := false
	switch k := d.knocks[i]; {
	case d.trusted() && s != d.trustedMaster(0), !d.trusted() && ledger.Moderator(d.ledger.Proposed.Members()) != s.id:
		if k.asked == s.member.Holder() {
			k.asked = 0 // it is asked again if it is the porter again
		}
	case n.Verb == wire.Admit:
		over = d.letIn(now, k)
	default:
		over = d.turnDown(k, wire.Errorf(wire.ErrRefused, "the moderator of room %q refused this join: %q", d.Name, n.Text))
	}
	if over {
		d.knocks = slices.Delete(d.knocks, i, i+1)
	}
}

// letIn and turnDown answer a knock, and report whether that ends it.
func (d *door) letIn(now time.Duration, k *knock) (over bool) {
	if k.cleared = k.inGroup(); k.cleared {
		return false
	}
	err := d.enter(now, k)
	return err == nil || d.turnDown(k, err)
}

func (d *door) enter(now time.Duration, k *knock) error {
	err := d.recognise(now, &k.joiner) // the room may have been closed, or its subject seated, meanwhile
	if err == nil && d.kicked[k.member.ID] > k.since {
		err = wire.Errorf(ErrKeptOut, "this member has just been banned from room %q", d.Name)
	}
	if err == nil {
		err = d.seat(now, k.joiner)
	}
	return err
}

func (d *door) turnDown(k *knock, why error) (over bool) {
	switch {
	case k.inGroup():
		k.refused = true
	case k.picked:
		d.sendBack(k)
	default:
		k.conn.end(why)
	}
	return !k.refused
}

// sendBack has a quick join ask the lobby again.
func (d *door) sendBack(k *knock) {
	k.conn.paths.Stream(wire.Redirect{Avoid: d.Name}.Marshal())
	k.conn.close()
}
