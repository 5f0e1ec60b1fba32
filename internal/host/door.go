package host

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/ledger"
	"github.com/warren/warren/internal/link"
	"github.com/warren/warren/internal/object"
	"github.com/warren/warren/internal/route"
	"github.com/warren/warren/internal/schema"
	"github.com/warren/warren/internal/turn"
	"github.com/warren/warren/internal/wire"
)

const (
	// knockPatience is long enough for a person to notice a dialog and answer it.
	knockPatience = time.Minute
	// remindEvery keeps a joiner from giving the server up meanwhile.
	remindEvery = 2 * time.Second
	// maxKnocks wait at once.
	maxKnocks = 64
)

// door holds the connections that have no seat yet.
type door struct {
	arriving map[wire.Holder]*Conn // their seats are being stored
	knocks   []*knock
	// marks holds a random number for each member with a seat or private objects. Its ticket
	// and secrets depend on that, so they are no use to whoever gets its ID after a backup is restored.
	marks map[wire.MemberID]uint64
}

// A knock is a joiner who waits for the moderator.
type knock struct {
	conn            *Conn
	member          ledger.Member
	mark            uint64
	asked           wire.Holder
	since, remindAt time.Duration
}

// Admit answers a Hello, whose definitions are theirs and whose passphrase is
// right. The welcome is sent once the seat is stored. An error is for the caller to pass on.
func (h *Host) Admit(now time.Duration, hello *wire.Hello, theirs *schema.Schema, paths Paths, e Entropy) (*Conn, error) {
	c := &Conn{paths: paths, route: route.NewServer(now, paths, e.Keys, e.Proof), keys: e.Keys}
	if hello.Member != 0 {
		return c, h.resume(now, c, hello)
	}
	m := ledger.Member{Zone: hello.Zone, Name: hello.Name, Token: hello.Token, RelayOnly: hello.RelayOnly}
	mark := e.Keys.Conn
	if hello.Ticket != "" {
		var err error
		if m.ID, mark, err = h.Key.Redeem(h.Name, hello.Ticket); err != nil {
			return nil, err
		}
		if known, ok := h.marks[m.ID]; ok && known != mark || !h.ledger.Proposed.Knows(m.ID) {
			return nil, wire.Errorf(wire.ErrRefused, "the ticket is newer than room %q, which must have been restored from a backup; join without it", h.Name)
		}
	}
	if err := h.agree(theirs); err != nil {
		return nil, err
	}
	switch {
	case !h.Settings.Moderated || h.Empty() || h.ledger.Proposed.Member(m.ID) != nil || !h.ledger.HasSeat(m.ID, h.Settings.Seats):
		return c, h.seat(c, m, mark)
	case len(h.knocks) >= maxKnocks:
		return nil, wire.Errorf(wire.ErrRefused, "the limit of %d joiners are waiting for the moderator of room %q already; try again later", maxKnocks, h.Name)
	}
	h.knocks = append(h.knocks, &knock{conn: c, member: m, mark: mark, since: now})
	h.tendKnocks(now)
	return c, nil
}

func (h *Host) resume(now time.Duration, c *Conn, hello *wire.Hello) error {
	m := h.ledger.Proposed.Member(hello.Member)
	switch s := h.seats[hello.Member]; {
	case m == nil:
		return h.noSeat()
	case !h.Key.Resumes(m.Holder(), h.marks[m.ID], hello.Secret):
		return h.ousted()
	case s != nil && s.member.Block == m.Block:
		h.welcome(now, s, c)
	default:
		h.await(m.Holder(), c)
	}
	return nil
}

// agree checks a joiner's definitions. An empty room takes on those that only add to its own.
func (h *Host) agree(theirs *schema.Schema) error {
	diff := schema.Diff(h.Schema, theirs)
	if diff == "" {
		return nil
	}
	if other := schema.Extends(h.Schema, theirs); !h.Empty() {
		return wire.Errorf(wire.ErrSchema, "room %q runs another version of game %q: %s", h.Name, theirs.Name, diff)
	} else if other != "" {
		return wire.Errorf(wire.ErrSchema, "room %q was stored by another version of game %q, and only added types and fields can be taken on: %s", h.Name, theirs.Name, other)
	}
	objects, err := h.objects.Convert(h.Schema, theirs)
	if err != nil {
		return wire.Errorf(wire.ErrSchema, "the objects of room %q do not fit this version of game %q: %s", h.Name, theirs.Name, wire.Text(err))
	}
	h.Schema, h.objects, h.matches = theirs, objects, turn.NewMatches(theirs, (*turnOut)(h))
	h.journalSize = 0 // what is stored was written under the old ones
	return nil
}

// seat proposes a seat for a connection, or the taking over of one.
func (h *Host) seat(c *Conn, m ledger.Member, mark uint64) error {
	if !h.ledger.HasSeat(m.ID, h.Settings.Seats) {
		return wire.Errorf(wire.ErrRoomFull, "room %q is full: all of its %d seats are taken", h.Name, h.Settings.Seats)
	}
	if old := h.ledger.Proposed.Member(m.ID); old != nil {
		m.Former = h.oust(old)
	}
	seated := h.ledger.Seat(m, h.Settings.Seats)
	h.marks[seated.ID] = mark
	h.save(markEntry(seated.ID, mark))
	h.await(seated.Holder(), c)
	return nil
}

func (h *Host) forgetMark(id wire.MemberID) {
	if h.ledger.Proposed.Member(id) == nil && !h.objects.Has(object.Standpoint{Member: id}.Scope(schema.Private)) {
		delete(h.marks, id)
	}
}

func (h *Host) await(holder wire.Holder, c *Conn) {
	if old := h.arriving[holder]; old != nil {
		old.close()
	}
	h.arriving[holder] = c
}

func (h *Host) welcome(now time.Duration, s *seat, c *Conn) {
	if s.conn != nil {
		s.conn.close()
	}
	s.conn, c.seat = c, s
	w := wire.Welcome{
		Member: s.id, Secret: h.Key.Secret(s.member.Holder(), h.marks[s.id]), Settings: h.Settings, Keys: c.keys,
		Ticket: h.Key.Ticket(h.Name, s.id, h.marks[s.id]), Run: h.run,
	}
	c.paths.Stream(w.Marshal())
	s.peer.Link.Hail(now)
	h.schedule(s)
}

// tendKnocks puts each knock to whoever is the moderator now, and ends those that have waited too long.
func (h *Host) tendKnocks(now time.Duration) {
	if len(h.knocks) == 0 {
		return
	}
	moderator := h.seats[h.moderator()]
	h.knocks = slices.DeleteFunc(h.knocks, func(k *knock) (over bool) {
		switch {
		case k.conn.ended:
			return true
		case len(h.ledger.Proposed.Members()) == 0: // nobody is left to ask
			h.letIn(k)
			return true
		case now-k.since >= knockPatience:
			k.conn.end(wire.Errorf(wire.ErrRefused, "the moderator of room %q did not answer within %v", h.Name, knockPatience))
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
func (h *Host) answerKnock(s *seat, n wire.Note) {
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
		h.letIn(k)
	} else {
		k.conn.end(wire.Errorf(wire.ErrRefused, "the moderator of room %q refused this join: %q", h.Name, n.Text))
	}
	h.knocks = slices.Delete(h.knocks, i, i+1)
}

func (h *Host) letIn(k *knock) {
	if err := h.seat(k.conn, k.member, k.mark); err != nil {
		k.conn.end(err)
	}
}

// turnAway ends every connection that has no seat.
func (h *Host) turnAway(err error) {
	for _, holder := range slices.Sorted(maps.Keys(h.arriving)) {
		h.arriving[holder].end(err)
	}
	for _, k := range h.knocks {
		k.conn.end(err)
	}
}
