package host

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/internal/core/net/route"
	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/core/room/admit"
	"github.com/warren/warren/internal/core/room/journal"
	"github.com/warren/warren/internal/core/room/ledger"
)

// door holds the connections that have no seat yet.
type door struct {
	arriving map[wire.Holder]*Conn // their seats are being stored
	knocks   []*knock
	// marks holds a random number for each member with a seat, and until it is parked. Its ticket
	// and secrets depend on that, so they are no use to whoever gets its ID after a backup is restored.
	marks    map[wire.MemberID]uint64
	subjects admit.Subjects
	kicked   kicked
	closed   bool // to newcomers
}

// anyMark stands for that of a member who had no objects, and was given some while it was absent. Any ticket to its ID fits.
const anyMark = 0

// A joiner is a connection that asks for a seat.
type joiner struct {
	conn    *Conn
	member  ledger.Member // with an ID if it has been here before
	mark    uint64
	subject admit.Subject // zero if it has none
	save    *save         // nil if none was found
	picked  bool          // any other room would do
}

// A Visitor is a Hello that the server has checked. Its passphrase is right.
type Visitor struct {
	wire.Hello
	Definitions *schema.Schema // nil for a member who is coming back
	Subject     string         // whom the server knows it to be, if anyone
	Saves       []journal.Save // see Expect
	Payer       Payer
}

// Admit answers a visitor. The welcome is sent once the seat is stored. An error is for the caller to pass on.
func (h *Host) Admit(now time.Duration, v *Visitor, paths Paths, e Entropy) (*Conn, error) {
	c := &Conn{paths: paths, route: route.NewServer(now, paths, e.Keys, e.Proof), keys: e.Keys, payer: v.Payer, spent: &h.spent}
	if v.Member != 0 {
		return c, h.resume(now, c, &v.Hello)
	}
	// Anyone may find a room that has labels, so there an address is shown only by choice.
	relayed := v.RelayOnly || len(h.Labels) > 0 && !v.Direct
	j := joiner{conn: c, member: ledger.Member{Zone: v.Zone, Name: v.Name, Token: v.Token, RelayOnly: relayed}, mark: e.Keys.Conn, picked: v.Picked}
	if err := h.identify(&j, v); err != nil {
		return nil, err
	}
	if err := h.recognise(now, &j); err != nil {
		return nil, err
	}
	if err := h.agree(v, j.member.ID); err != nil {
		return nil, err
	}
	if err := h.affordSeat(&j.member); err != nil {
		return nil, err
	}
	switch id := j.member.ID; {
	case !h.Settings.Moderated || h.Empty() || h.ledger.Proposed.Member(id) != nil || !h.ledger.HasSeat(id, h.Settings.Seats):
		return c, h.seat(j)
	case len(h.knocks) >= MaxKnocks:
		return nil, wire.Errorf(wire.ErrRefused, "the limit of %d joiners are waiting for the moderator of room %q already; try again later", MaxKnocks, h.Name)
	}
	h.knocks = append(h.knocks, &knock{joiner: j, since: now})
	h.tendKnocks(now)
	return c, nil
}

func (h *Host) subjectOf(v *Visitor) admit.Subject {
	if v.Subject == "" {
		return admit.Subject{}
	}
	return h.Key.Subject(v.Subject)
}

// identify gives a joiner its subject, its save, and the ID and mark of its ticket, as far as it has those.
func (h *Host) identify(j *joiner, v *Visitor) (err error) {
	if j.subject = h.subjectOf(v); v.Ticket != "" {
		if j.member.ID, j.mark, err = h.Key.Redeem(h.Name, v.Ticket); err != nil {
			return err
		}
	}
	j.save, err = h.saveOf(j, v.Saves)
	return err
}

// whois returns what the room, or else a joiner's save, has of a member: its mark and its subject.
func (h *Host) whois(j *joiner, id wire.MemberID) (mark uint64, subject admit.Subject) {
	if s := j.save; s != nil && s.member == id && !h.marked(id) {
		return s.mark, s.subject
	}
	return h.marks[id], h.subjects.Of(id)
}

// recognise makes a joiner the member that its subject has been, and keeps out those who are not welcome.
func (h *Host) recognise(now time.Duration, j *joiner) error {
	id := j.member.ID
	mark, owner := h.whois(j, id)
	if id != 0 && (mark != anyMark && mark != j.mark || !h.ledger.Proposed.Knows(id)) {
		return wire.Errorf(wire.ErrRefused, "the ticket is newer than room %q, which must have been restored from a backup; join without it", h.Name)
	}
	if none := (admit.Subject{}); j.subject != none {
		claim, known := h.subjects.Claim(j.subject)
		if s := j.save; !known && s != nil && s.subject == j.subject {
			claim, known = admit.Claim{Member: s.member, Mark: s.mark}, true
		}
		switch {
		case known && (id == 0 || id == claim.Member):
			j.member.ID, j.mark = claim.Member, claim.Mark
		case known || owner != none:
			return wire.Errorf(wire.ErrRefused, "the ticket and the subject of JoinOptions.Auth are of different members of room %q; join without the ticket", h.Name)
		}
	}
	if h.closed && j.member.ID == 0 {
		return wire.Errorf(wire.ErrRefused, "room %q is closed to newcomers", h.Name)
	}
	return h.checkKicked(now, j.member.ID)
}

func (h *Host) resume(now time.Duration, c *Conn, hello *wire.Hello) error {
	m := h.ledger.Proposed.Member(hello.Member)
	switch s := h.seats[hello.Member]; {
	case m == nil || !h.Key.Resumes(m.Holder(), h.marks[m.ID], hello.Secret):
		return NoSeat(h.Name)
	case s != nil && s.member.Block == m.Block:
		h.welcome(now, s, c)
	default:
		h.await(m.Holder(), c)
	}
	return nil
}

// seat proposes a seat for a connection, or the taking over of one.
func (h *Host) seat(j joiner) error {
	m := j.member
	if !h.ledger.HasSeat(m.ID, h.Settings.Seats) {
		return wire.Errorf(wire.ErrRoomFull, "room %q is full: all of its %d seats are taken", h.Name, h.Settings.Seats)
	}
	if err := h.unpark(&j); err != nil {
		return err
	}
	if old := h.ledger.Proposed.Member(m.ID); old != nil {
		m.Former = h.oust(old)
	}
	seated := h.ledger.Seat(m, h.Settings.Seats)
	h.marks[seated.ID] = j.mark
	h.save(numbersEntry(entryMark, seated.ID, j.mark))
	if h.kicked[seated.ID] != 0 {
		h.setKicked(seated.ID, 0)
	}
	h.bindSubject(j.subject, admit.Claim{Member: seated.ID, Mark: j.mark})
	h.await(seated.Holder(), j.conn)
	return nil
}

// bindSubject remembers a member's subject, unless that is zero or it has one.
func (h *Host) bindSubject(subject admit.Subject, claim admit.Claim) {
	if none := (admit.Subject{}); subject == none || h.subjects.Of(claim.Member) != none {
		return
	}
	h.subjects.Prune(func(id wire.MemberID) bool { return h.marked(id) || h.kicked[id] != 0 })
	h.subjects.Bind(subject, claim)
	h.save(subjectEntry(subject, claim))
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
	if s.tab.payer == nil { // the first is the one that knows its subject, and is owed any refund
		s.tab.payer = c.payer
	}
	w := wire.Welcome{
		Member: s.id, Secret: h.Key.Secret(s.member.Holder(), h.marks[s.id]), Settings: h.Settings, Keys: c.keys,
		Ticket: h.Key.Ticket(h.Name, s.id, h.marks[s.id]), Run: h.run, Room: h.Name, Simulate: h.Simulate,
	}
	c.paths.Stream(w.Marshal())
	s.peer.Link.Hail(now)
	h.schedule(s)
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

// Occupancy is what the lobby needs to know of a room, beyond its charter.
type Occupancy struct {
	Members, Knocking int
	Open              bool
	Deserted          bool // it has members, and all are Away
}

// Occupancy counts seats as soon as they are proposed, so that two joiners are not sent to one.
func (h *Host) Occupancy() Occupancy {
	members := h.ledger.Proposed.Members()
	present := slices.ContainsFunc(members, func(m *ledger.Member) bool { return !m.Away })
	return Occupancy{len(members), len(h.knocks), !h.closed, len(members) > 0 && !present}
}
